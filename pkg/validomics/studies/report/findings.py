"""What the report's parts read, and the words and figures that they share."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from validomics.learners.learner import CLINICAL
from validomics.resampling.evidence import HeldOut
from validomics.risk.horizons import horizon_words
from validomics.studies.evaluation import CHANCE, Evaluation

INTERVAL = ["estimate", "se", "ci_low", "ci_high"]
BOOTSTRAP = "The bootstrap is MAQC-II's estimate, for models trained on 63% of the patients."
_SOURCES = {
    "cv": "cross-validation",
    "held out": "held out in training",
    "training": "training cohort",
    "bootstrap": "bootstrap (trained on 63%)",
    "validation": "validation cohort",
}


@dataclass(frozen=True, eq=False)
class Findings:
    """A result, with its tables by the names of their files. Each part of the report adds its own.

    A table that does not apply is absent, so the parts ask what is there and not whose it is.
    """

    result: Evaluation
    tables: dict[str, pd.DataFrame]

    @cached_property
    def models(self) -> list[str]:
        """The models worth a row of their own: those of the grid last."""
        names = [name for name in self.result.names if not name.startswith(f"{CLINICAL}/")]
        return sorted(names, key=lambda name: name in self.grid)

    @cached_property
    def grid(self) -> list[str]:
        """The names of the grid's pairs of selector and classifier."""
        index = self.tables["models"].index
        return ["/".join(pair) for pair in index] if index.nlevels == 2 else []

    @property
    def quoted(self) -> list[str]:
        """The headline's model, and any that it is compared with."""
        return [name for name in self.result.compared or [self.result.headline] if name != CHANCE]

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """The headline's metric by `judged_by` and `model`."""
        result = self.result
        keys = [(by, name) for by in result.evidence for name in self.models]
        rows = [result.estimate(name, by).to_frame()[INTERVAL] for by, name in keys]
        index = pd.MultiIndex.from_tuples(keys, names=["judged_by", "model"])
        return pd.concat(rows).set_axis(index)

    @cached_property
    def variance(self) -> pd.DataFrame:
        """The components of each model that has them."""
        columns = ["training_sd", "testing_sd"]
        parts = [self.tables.get("comparison", pd.DataFrame())]
        parts += [self.tables["models"].set_axis(self.grid)] if self.grid else []
        table = pd.concat([part.reindex(columns=columns) for part in parts])
        return table.reindex(self.models).dropna()

    @property
    def has_held_out(self) -> bool:
        """False for a run without cross-validation, and for a result saved by version 0.1.0."""
        return isinstance(self.result.evidence.get("cv"), HeldOut)

    @property
    def horizons(self) -> list[float | None]:
        """The times by which risks are judged; a yes/no outcome has the one, None."""
        return [*self.result.scoring.horizons] or [None]

    @property
    def unit(self) -> str | None:
        return getattr(self.result.outcome, "unit", None)

    def when(self, horizon: float | None) -> str:
        return "" if horizon is None else f" by {horizon_words(horizon, self.unit)}"

    def title(self, model: str) -> str:
        if model in self.grid:
            return model.replace("/", " + ", 1)
        return "best of the grid" if model == "best" and self.grid else model


def source(by: str) -> str:
    """What tables and figures call a kind of evidence, or a cohort."""
    return _SOURCES.get(by, by)


def in_words(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def with_intervals(table: pd.DataFrame, column: str = "estimate", sign: str = "") -> pd.Series:
    """Each row as text, such as 0.812 (0.750 to 0.874)."""

    def text(estimate: float, low: float, high: float) -> str:
        if math.isnan(estimate):
            return "–"
        form = f"{sign}z.3f" if abs(estimate) < 100 else f"{sign},.0f"
        interval = "" if math.isnan(low) else f" ({low:{form}} to {high:{form}})"
        return f"{estimate:{form}}{interval}"

    figures = table[[column, "ci_low", "ci_high"]].to_numpy(float)
    return pd.Series([text(*row) for row in figures], table.index, object)


def pvalues(values: pd.Series) -> pd.Series:
    return values.map(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}", na_action="ignore")


def side_by_side(cells: pd.Series) -> pd.DataFrame:
    """A column for each source in the first level of the index. The rows keep their order."""
    parts = {by: own.droplevel(0) for by, own in cells.groupby(level=0, sort=False)}
    rows = cells.index.droplevel(0).unique()
    table = pd.DataFrame({by: own.reindex(rows) for by, own in parts.items()})
    return table.rename(columns=source)
