"""How well a procedure carries to another cohort: the estimate that sees a change of hospital."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import logit

from validomics.base.estimates import Comparison, Estimate, critical_value
from validomics.base.inputs import Codes
from validomics.base.pooling import Pooled, pool
from validomics.data.dataset import Dataset
from validomics.metrics.metric import Metric, Predictions
from validomics.resampling.evidence import Evidence, External
from validomics.resampling.scheme import Record

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot


@dataclass(frozen=True, eq=False, repr=False)
class Transfer(Evidence):
    """The headline's figure in each cohort that it was not trained on, and their summary.

    Attributes:
        table: By cohort: `samples`, `estimate`, `se`, `ci_low` and `ci_high`.
        summary: Their random-effects mean, with the interval for a new cohort.
        matrix: With `cohorts`, the figure when trained on the row's cohort alone and tested on
            the column's. None for validation cohorts.
        label: What sentences call the figure.
        chance: Its value for a model that knows nothing, where that is fixed.
        held_out: Every model's predictions for each cohort that could be scored.
    """

    table: pd.DataFrame
    summary: Pooled
    matrix: pd.DataFrame | None
    label: str
    chance: float | None
    held_out: dict[str, External]

    def estimate(self, metric: Metric, model: int) -> Estimate:
        return _summary(self.held_out, metric, model)

    def compare(self, metric: Metric, a: int, b: int | None, baseline: int = 0) -> Comparison:
        gaps = [cohort.compare(metric, a, b) for cohort in self.held_out.values()]
        figures = np.array([(gap.estimate, gap.se) for gap in gaps]).reshape(-1, 2)
        pooled = pool(figures[:, 0], figures[:, 1], (-math.inf, math.inf))
        return Comparison.from_difference(pooled.estimate, pooled.se, pooled.df)

    def measures(self, metric: Metric, model: int) -> bool:
        return all(cohort.measures(metric, model) for cohort in self.held_out.values())

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def plot(self) -> Plot:
        """The forest plot."""
        from validomics.reporting.forest_plot import plot_forest

        return plot_forest(self.table, self.summary, self.label, self.chance)

    def __repr__(self) -> str:
        how = "Over the validation cohorts" if self.matrix is None else "Leaving out each cohort"
        summary, figures = self.summary, self.table["estimate"]
        if math.isnan(summary.estimate):
            return f"{how}, fewer than two could be scored, so there is no summary."
        text = f"{how}, the {self.label} runs from {figures.min():.2f} to {figures.max():.2f}"
        if summary.cohorts < 3:
            return f"{text}; two cohorts are too few to say what a new one would give."
        (low, high), new = summary.confidence_interval(), summary.new_cohort()
        return (
            f"{text}, with a random-effects mean of {summary.estimate:.2f} (95% CI {low:.2f} to "
            f"{high:.2f}); in a new cohort, expect {new.low:.2f} to {new.high:.2f}."
        )


def across_cohorts(
    data: Dataset,
    metric: Metric,
    model: int,
    records: Mapping[str, Sequence[Record]],
    external: Mapping[str, External],
) -> Transfer | None:
    """Of the cohorts within training, if there are such; or else of several validation cohorts."""
    if data.sites is None or data.site_labels is None:
        sizes = {name: len(cohort.ids) for name, cohort in external.items()}
        return _transfer(dict(external), sizes, None, metric, model) if len(sizes) > 1 else None
    names, held_out = data.site_labels.astype(str), {}
    matrix = pd.DataFrame(np.nan, names.rename("trained_on"), names.rename("tested_on"))
    for site, (without, alone) in enumerate(zip(records["cohorts"], records["pairs"], strict=True)):
        if without:
            held_out[names[site]] = _external(data, np.flatnonzero(data.sites == site), without)
        for other in np.unique(data.sites[alone["rows"]]) if alone else ():
            at = data.sites[alone["rows"]] == other
            own = Predictions(alone["scores"][at], alone["calibrated"][at]).of_models([model])
            matrix.iloc[site, other] = metric.values(
                data.training.outcome.take(alone["rows"][at]), own
            )[0]
    sizes = dict(zip(names, np.bincount(data.sites).tolist(), strict=True))
    return _transfer(held_out, sizes, matrix, metric, model)


def _external(data: Dataset, rows: Codes, record: Record) -> External:
    training = data.training
    cases = training.ids[rows], training.outcome.take(rows), pd.factorize(training.groups[rows])[0]
    return External(*cases, record["scores"], record["calibrated"])


def _transfer(
    held_out: dict[str, External],
    sizes: dict[str, int],
    matrix: pd.DataFrame | None,
    metric: Metric,
    model: int,
) -> Transfer:
    held_out = {name: own for name, own in held_out.items() if metric.pairs(own.outcome) != 0}
    found = {name: own.estimate(metric, model) for name, own in held_out.items()}
    figures = [(e.estimate, e.se, *e.confidence_interval()) for e in found.values()]
    table = pd.DataFrame(figures, list(found), ["estimate", "se", "ci_low", "ci_high"], float)
    table = table.reindex(pd.Index(list(sizes), name="cohort"))
    table.insert(0, "samples", list(sizes.values()))
    summary = _summary(held_out, metric, model)
    return Transfer(table, summary, matrix, metric.label, metric.chance, held_out)


def _summary(held_out: Mapping[str, External], metric: Metric, model: int) -> Pooled:
    figures = np.empty((2, len(held_out)))
    for at, cohort in enumerate(held_out.values()):
        found, pairs = cohort.estimate(metric, model), metric.pairs(cohort.outcome)
        figures[:, at] = found.estimate, found.se
        if pairs and found.estimate in (0, 1):
            # A perfect cohort has no logit and no SE. Take half a pair off, and ask its interval.
            share = (pairs * found.estimate + 0.5) / (pairs + 1)
            far = found.confidence_interval()[found.estimate == 0]
            margin = abs(logit(share) - logit(far)) / critical_value(0.95)
            figures[:, at] = share, margin * share * (1 - share)
    return pool(figures[0], figures[1], metric.bounds)
