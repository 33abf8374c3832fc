"""Two tests of whether a figure means what it seems to: permuted outcomes, and batches left out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.data.dataset import Dataset
from validomics.metrics.metric import Metric, Predictions
from validomics.resampling.scheme import Record
from validomics.studies.signals import association, indicators


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """The headline's cross-validated figure, against the same with shuffled outcomes.

    Attributes:
        statistic: The observed figure.
        pvalue: The share of permutations, the observed one included, that did at least as well.
        null: The figure under each permutation.
        metric: Its name.
        label: What sentences call it.
        pvalues: The same test of each model, unadjusted.
    """

    statistic: float
    pvalue: float
    null: Floats
    metric: str = "auc"
    label: str = "AUC"
    pvalues: pd.Series | None = None

    def to_frame(self) -> pd.DataFrame:
        index = pd.RangeIndex(1, len(self.null) + 1, name="permutation")
        return pd.DataFrame({f"cv_{self.metric}": self.null}, index)

    def __repr__(self) -> str:
        test = f"p = {self.pvalue:.3g} from {len(self.null)} permutations"
        return f"{self.label} {self.statistic:.4f}, {test}"


def test_permutations(
    metric: Metric, names: Sequence[str], headline: int, observed: Sequence[float], null: Floats
) -> PermutationTest:
    """`null` is permutation × model."""
    lead = (null - np.array(observed)) * (1 if metric.higher_is_better else -1)
    pvalues = (1 + (lead >= -1e-12).sum(axis=0)) / (1 + len(null))
    own = observed[headline], float(pvalues[headline]), null[:, headline].copy()
    return PermutationTest(*own, metric.name, metric.label, pd.Series(pvalues, list(names)))


@dataclass(frozen=True, eq=False, repr=False)
class BatchCheck:
    """Whether the outcome goes with batch, and how well prediction carries to an unseen batch.

    Attributes:
        table: By batch: its `samples`, and the headline's figure and `se` there when trained on
            the other batches. A batch with one class, or with no event, has no figure.
        estimate: The mean of those figures, weighted by each batch's pairs or samples.
        cramers_v: The association of outcome with batch, from 0 (none) to 1 (complete).
        pvalue: The χ² test of that association, counting a group once in each cell.
        confounded: Whether that p-value is below 0.05.
        label: What sentences call the figure.
        estimates: The same mean for each model.
    """

    table: pd.DataFrame
    estimate: float
    cramers_v: float
    pvalue: float
    confounded: bool
    label: str = "AUC"
    estimates: pd.Series | None = None

    @property
    def auc(self) -> float:
        """`estimate`, where that is an AUC."""
        return self.estimate if self.label == "AUC" else math.nan

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def __repr__(self) -> str:
        verdict = "is confounded" if self.confounded else "is not clearly confounded"
        carried = (
            "No batch can be left out and scored, so the outcome cannot be told apart from batch."
            if math.isnan(self.estimate)
            else f"In a batch left out of training, the {self.label} is {self.estimate:.2f}."
        )
        strength = f"Cramér's V {self.cramers_v:.2f}, p = {self.pvalue:.2g}"
        return f"The outcome {verdict} with batch ({strength}). {carried}"


def check_batches(
    data: Dataset, metric: Metric, names: Sequence[str], headline: int, records: Sequence[Record]
) -> BatchCheck:
    """`records` are those of leaving out each batch."""
    assert data.batches is not None
    training, rows = data.training, []
    values, weights = np.full((len(records), len(names)), np.nan), np.zeros(len(records))
    for batch, record in enumerate(records):
        members = data.batches == batch
        outcome, se = training.outcome.take(members), math.nan
        if record and not np.isnan(record["values"][headline]):
            values[batch], weights[batch] = record["values"], metric.pairs(outcome) or len(outcome)
            own = Predictions(record["scores"], record["calibrated"]).of_models([headline])
            se = metric.fixed(outcome, own, pd.factorize(training.groups[members])[0]).se
        figures = {metric.name: values[batch, headline], "se": se}
        rows.append({"samples": len(outcome), **outcome.counts, **figures})
    means = np.full(len(names), np.nan)
    if (scored := weights > 0).any():
        means = np.average(values[scored], axis=0, weights=weights[scored])
    strength, pvalue = association(training, indicators(data.batches))
    table, by_model = pd.DataFrame(rows, data.batch_labels), pd.Series(means, list(names))
    mean = float(means[headline])
    return BatchCheck(table, mean, strength, pvalue, pvalue < 0.05, metric.label, by_model)
