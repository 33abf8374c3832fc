"""Whether gaps, depth or batch alone predict the outcome, so that the genes may only echo them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from validomics.base.inputs import Codes, Floats
from validomics.base.names import words_of
from validomics.data.dataset import Dataset, Members
from validomics.metrics.metric import Metric, Predictions

_LEVEL = 0.01
_BATCH_WORDS = {"batch", "plate", "flowcell", "lane"}


class Association(NamedTuple):
    """`strength` runs from 0 to 1: Cramér's V for classes, and else the multiple correlation."""

    strength: float
    pvalue: float


def association(training: Members, design: Floats) -> Association:
    """Of the outcome with the columns of `design`. A patient counts once for each value of both.

    It is the score test: Pearson's χ² for classes and batches, and close to the log-rank test.
    """
    outcome = training.outcome
    cells = np.column_stack([training.groups, outcome.strata, design])
    rows = np.unique(cells, axis=0, return_index=True)[1]
    left, right = _basis(outcome.response[rows]), _basis(design[rows])
    if not (left.size and right.size):
        return Association(0.0, 1.0)
    shared = float(np.square(left.T @ right).sum())
    pvalue = float(chdtrc(left.shape[1] * right.shape[1], len(rows) * shared))
    return Association((shared / min(left.shape[1], right.shape[1])) ** 0.5, pvalue)


def _basis(columns: Floats) -> Floats:
    vectors, sizes, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return vectors[:, sizes > 1e-9 * max(sizes.max(), 1)]


def indicators(codes: Codes) -> Floats:
    return (codes[:, None] == np.unique(codes)).astype(float)


def is_batch_column(name: object) -> bool:
    return bool(_BATCH_WORDS & set(words_of(str(name))))


def technical_signals(data: Dataset, metric: Metric) -> list[str]:
    """A sentence for each technical variable that goes with the outcome."""
    sentences, training = [], data.training
    for what, design in _variables(data):
        found = association(training, design)
        if found.pvalue >= _LEVEL:
            continue
        how_well = f"a correlation of {found.strength:.2f}"
        if metric.chance == 0.5 and training.outcome.response.shape[1] == 1:
            basis = _basis(design)
            scores = (basis @ (basis.T @ training.outcome.response)).round(9)
            value = metric.values(training.outcome, Predictions(scores, scores[:, :, None]))[0]
            how_well = f"{metric.label} {value:.2f}"
        sentences.append(
            f"{what} alone predicts the outcome ({how_well}, p = {found.pvalue:.1g}), so the "
            "figure may reflect how the samples were processed."
        )
    return sentences


def _variables(data: Dataset) -> Iterator[tuple[str, Floats]]:
    def ranked(values: Floats) -> Floats:
        return pd.DataFrame(values).rank().to_numpy()

    n = len(data.training.rows)
    if (preparation := data.preparation) is not None:
        genes = data.genes[:, :n]
        if (gaps := np.isnan(genes).sum(axis=0)).any():
            yield "The number of missing values in a sample", ranked(gaps)
        if data.treatment.scale in ("tpm", "fpkm"):  # whose totals no longer show it
            yield "A sample's depth (its number of zeros)", ranked((genes == 0).sum(axis=0))
        lowest, highest = preparation.lows.min(), preparation.highs.max()
        logged_counts = len(genes) >= 100 and lowest == 0 and 8 < highest < 25
        logged = preparation.log2 or logged_counts
        if logged or data.treatment.scale == "counts" or (lowest >= 0 and highest > 1000):
            totals = np.nansum(np.exp2(genes) if logged else genes, axis=0)
            if np.ptp(totals) > 0.01 * totals.mean():
                yield "A sample's depth (its total of all values)", ranked(totals)
    if data.batches is not None:
        yield "Batch", indicators(data.batches)
    if data.sites is not None:
        yield "The cohort", indicators(data.sites)
    for name, column in () if data.clinical is None else data.clinical.items():
        if is_batch_column(name):
            yield f"The batch column {name!r}", indicators(pd.factorize(column)[0][:n])
