"""A self-contained HTML page. Everything passed in is escaped, so users' names stay text."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd

from validomics.base.versions import versions
from validomics.files.source import readable_name

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot


class Page:
    """A report that opens with its answer, followed by blocks in the order they are added."""

    def __init__(self, title: str, answer: str) -> None:
        self._title, self._answer = title, answer
        self._blocks: list[dict[str, Any]] = []

    def section(self, heading: str, text: str = "") -> None:
        self._blocks.append({"kind": "heading", "text": heading})
        if text:
            self.paragraph(text)

    def paragraph(self, text: str) -> None:
        self._blocks.append({"kind": "paragraph", "text": text})

    def notes(self, items: Iterable[str]) -> None:
        self._blocks.append({"kind": "notes", "lines": list(items)})

    def figure(self, plot: Plot, caption: str) -> None:
        buffer = io.BytesIO()
        plot.savefig(buffer, format="svg", dpi=150, metadata={"Date": None})
        image = base64.b64encode(buffer.getvalue()).decode("ascii")
        self._blocks.append({"kind": "figure", "image": image, "text": caption})

    def table(self, frame: pd.DataFrame, *, folded: str = "") -> None:
        """Add a table, with its index where that is named; `folded` hides it under a title."""
        if any(name is not None for name in frame.index.names):
            frame = frame.reset_index()
        self._blocks.append(
            {
                "kind": "table",
                "columns": [str(name) for name in frame.columns],
                "numeric": [dtype.kind in "iuf" for dtype in frame.dtypes],
                "rows": [[_cell(v) for v in row] for row in frame.itertuples(index=False)],
                "folded": folded,
            }
        )

    def settings(self, settings: Mapping[str, Any]) -> None:
        """Close the report with what is needed to repeat it."""
        self.section("Settings and versions")
        rows = {**settings, **{k: v for k, v in versions().items() if k not in settings}}
        values = [readable_name(str(value)) for value in rows.values()]  # some are files' names
        self.table(pd.DataFrame({"setting": list(rows), "value": values}))

    def html(self) -> str:
        source = resources.files(__package__).joinpath("page.html").read_text("utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True)
        return template.render(title=self._title, answer=self._answer, blocks=self._blocks)


def _cell(value: Any) -> str:
    if value is None or value is pd.NA or value != value:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 5e-4 else f"{value:.3f}"
    return str(value)
