"""Two tests of whether an AUC means what it seems to: permuted outcomes, and batches left out."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.data.splits import Codes
from validomics.discrimination.auc import auc


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """The best of the grid's cross-validated AUC, against the same with shuffled outcomes.

    Attributes:
        statistic: The observed AUC.
        pvalue: The share of permutations, the observed one included, with an AUC at least as high.
        null: The AUC under each permutation.
    """

    statistic: float
    pvalue: float
    null: Floats

    def to_frame(self) -> pd.DataFrame:
        index = pd.RangeIndex(1, len(self.null) + 1, name="permutation")
        return pd.DataFrame({"cv_auc": self.null}, index)

    def __repr__(self) -> str:
        return f"AUC {self.statistic:.4f}, p = {self.pvalue:.3g} from {len(self.null)} permutations"


def permutation_pvalues(observed: Floats, null: Floats) -> Floats:
    return (1 + (null >= observed - 1e-12).sum(axis=0)) / (1 + len(null))


@dataclass(frozen=True, eq=False, repr=False)
class BatchCheck:
    """Whether the outcome goes with batch, and how well prediction carries to an unseen batch.

    Attributes:
        table: By batch: `samples`, `positives`, and the best of the grid's `auc` and `se` there
            when trained on the other batches. A batch with one class has no AUC.
        auc: The mean of those AUCs, weighted by each batch's number of pairs.
        cramers_v: The association of outcome with batch, from 0 (none) to 1 (complete).
        pvalue: Pearson's χ² test of that association, counting a group once in each cell.
        confounded: Whether that p-value is below 0.05.
    """

    table: pd.DataFrame
    auc: float
    cramers_v: float
    pvalue: float
    confounded: bool

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def __repr__(self) -> str:
        verdict = "is confounded" if self.confounded else "is not clearly confounded"
        carried = (
            "No batch can be left out and scored on both classes, so the outcome cannot be told "
            "apart from batch."
            if math.isnan(self.auc)
            else f"In a batch left out of training, the AUC is {self.auc:.2f}."
        )
        association = f"Cramér's V {self.cramers_v:.2f}, p = {self.pvalue:.2g}"
        return f"The outcome {verdict} with batch ({association}). {carried}"


def mean_over_batches(aucs: Floats, positive: Flags, batches: Codes) -> Floats:
    """From batch × model, weighting each batch that could be scored by its pairs."""
    scored = ~np.isnan(aucs[:, 0])
    if not scored.any():
        return np.full(aucs.shape[1], np.nan)
    pairs = np.bincount(batches, positive) * np.bincount(batches, ~positive)
    return np.average(aucs[scored], axis=0, weights=pairs[scored])


def check_batches(
    positive: Flags, groups: Codes, batches: Codes, labels: pd.Index, aucs: Floats, ranks: Floats
) -> BatchCheck:
    """`aucs` and `ranks` (batch × case) are the best of the grid's, with each batch left out."""
    table = pd.DataFrame(index=labels.rename("batch"))
    table["samples"] = np.bincount(batches)
    table["positives"] = np.bincount(batches, positive).astype(int)
    table["auc"], table["se"] = aucs, np.nan
    for batch in np.flatnonzero(~np.isnan(aucs)):
        rows = batches == batch
        table.iloc[batch, -1] = auc(positive[rows], ranks[batch, rows], cluster=groups[rows]).se

    _, batch_of, class_of = np.unique([groups, batches, positive], axis=1)
    observed = np.bincount(2 * batch_of + class_of, minlength=2 * len(labels)).reshape(-1, 2)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    statistic = (np.square(observed - expected) / expected).sum()
    pvalue = float(chdtrc(len(labels) - 1, statistic))
    mean = float(mean_over_batches(aucs[:, None], positive, batches)[0])
    return BatchCheck(table, mean, math.sqrt(statistic / observed.sum()), pvalue, pvalue < 0.05)
