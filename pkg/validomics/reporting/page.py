"""A self-contained HTML page. Everything passed in is escaped, so users' names stay text."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import resources
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd

from validomics.base.inputs import listing
from validomics.base.versions import versions

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot

Files = dict[str, pd.DataFrame | str | bytes]

# Without a date, the same figure gives the same bytes.
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Page:
    """A report that opens with its answer, followed by blocks in the order they are added.

    Args:
        title: Its heading.
        answer: The paragraph under that.
        figures: "svg" or "pdf", to have each figure as a file of its own among `files()`.
    """

    def __init__(self, title: str, answer: str, figures: str | None = None) -> None:
        if figures is not None and figures not in _UNDATED:
            raise ValueError(f"figures must be one of {listing(_UNDATED)}; got {figures!r}")
        self._title, self._answer, self._format = title, answer, figures
        self._blocks: list[dict[str, Any]] = []
        self._figures: Files = {}

    def section(self, heading: str, text: str = "") -> None:
        self._blocks.append({"kind": "heading", "text": heading})
        self.paragraph(text)

    def subsection(self, heading: str, text: str = "") -> None:
        self._blocks.append({"kind": "subheading", "text": heading})
        self.paragraph(text)

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """Hide what is added meanwhile under a title. It is printed all the same."""
        self._blocks.append({"kind": "fold", "text": title})
        yield
        self._blocks.append({"kind": "unfold"})

    def paragraph(self, text: str) -> None:
        if text:
            self._blocks.append({"kind": "paragraph", "text": text})

    def formula(self, *lines: str) -> None:
        self._blocks.append({"kind": "formula", "lines": lines})

    def notes(self, items: Iterable[str]) -> None:
        if lines := list(items):
            self._blocks.append({"kind": "notes", "lines": lines})

    def links(self, targets: Mapping[str, str]) -> None:
        """A list of links, from their text to the name of a file beside the page."""
        self._blocks.append({"kind": "links", "targets": dict(targets)})

    def figure(self, plot: Plot, caption: str, name: str = "") -> None:
        """Add a figure; its file is called by `name`, or else by its number."""
        number = 1 + sum(block["kind"] == "figure" for block in self._blocks)
        drawing = _saved(plot, "svg")
        if self._format:
            content = drawing if self._format == "svg" else _saved(plot, self._format)
            self._figures[f"figure_{name or number}.{self._format}"] = content
        image = base64.b64encode(drawing).decode("ascii")
        self._blocks.append({"kind": "figure", "image": image, "text": caption, "number": number})

    def table(self, frame: pd.DataFrame, *, folded: str = "", figures: bool = False) -> None:
        """Add a table, with its index where that is named.

        Args:
            frame: The table.
            folded: Hides it under this title.
            figures: Whether its text is figures, such as intervals, to be aligned as numbers are.
        """
        if folded:
            with self.folded(folded):
                return self.table(frame, figures=figures)
        numeric = [figures or dtype.kind in "iuf" for dtype in frame.dtypes]
        if any(name is not None for name in frame.index.names):
            numeric = [False] * frame.index.nlevels + numeric
            frame = frame.reset_index(allow_duplicates=True)
        self._blocks.append(
            {
                "kind": "table",
                "columns": [str(name) for name in frame.columns],
                "numeric": numeric,
                "rows": [[cell(v) for v in row] for row in frame.itertuples(index=False)],
            }
        )

    def settings(self, settings: Mapping[str, Any]) -> None:
        """Close the report with what is needed to repeat it."""
        rows = {**settings, **{k: v for k, v in versions().items() if k not in settings}}
        table = pd.DataFrame({"setting": list(rows), "value": [_words(v) for v in rows.values()]})
        self.table(table, folded="Settings and versions")

    def html(self) -> str:
        source = resources.files(__package__).joinpath("page.html").read_text("utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True)
        return template.render(title=self._title, answer=self._answer, blocks=self._blocks)

    def files(self, tables: Mapping[str, pd.DataFrame]) -> Files:
        """By file name: these tables, the page, and any figures."""
        named: Files = {f"{name}.csv": table for name, table in tables.items()}
        return named | {"report.html": self.html()} | self._figures


def cell(value: Any) -> str:
    """A value as a table prints it."""
    if value is None or value is pd.NA or value != value:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 5e-4 else f"{value:.3f}"
    return str(value)


def _words(setting: Any) -> str:
    if isinstance(setting, list):
        return ", ".join(map(str, setting)) or "none"
    return "none" if setting is None else str(setting)


def _saved(plot: Plot, kind: str) -> bytes:
    buffer = io.BytesIO()
    plot.savefig(buffer, format=kind, dpi=150, metadata=_UNDATED[kind])
    return buffer.getvalue()
