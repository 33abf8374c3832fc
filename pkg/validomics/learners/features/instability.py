"""The genomic instability index: how much of a tumour's genome is gained or lost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from validomics.base.inputs import Floats, as_matrix, as_vector, listing, place
from validomics.data.labels import Flags
from validomics.learners.survival.base import RiskEstimator
from validomics.learners.survival.tables import as_table

_VALUES_A_BLOCK = 1 << 16


def genomic_instability(copy_number: Any, threshold: float = 0.2, lengths: Any = None) -> pd.Series:
    """The share of genes, or of the genome, whose copy-number log ratio passes ±`threshold`.

    Args:
        copy_number: Patients × genes or regions, as log2 ratios or as calls such as −2 to 2, with
            0 for normal. A missing value is left out of that patient's share.
        threshold: The absolute value that a gain or loss exceeds.
        lengths: Each column's length, which makes this a share of the genome. A Series is matched
            to the columns by name.
    """
    if not 0 <= threshold < np.inf:
        raise ValueError(f"threshold must be a log ratio from 0 up; got {threshold!r}")
    table = as_table(copy_number, "copy_number")
    values = as_matrix(table, "copy_number", check=False)
    weights = None if lengths is None else _lengths(lengths, table.columns)
    altered, missing, lowest = np.zeros(len(values)), np.zeros(len(values)), 0.0
    for rows, columns in _blocks(values):
        block, part = values[rows, columns], None if weights is None else weights[columns]
        altered[rows] += _total((block > threshold) | (block < -threshold), part)
        if np.isnan(least := block.min()):
            missing[rows] += _total(np.isnan(block), part)
            least = np.nan_to_num(block).min()
        lowest = min(lowest, least)
    measured = (values.shape[1] if weights is None else weights.sum()) - missing
    if len(empty := np.flatnonzero(measured <= 1e-9 * missing)):
        raise ValueError(f"copy_number has no value at {place(table, int(empty[0]))}")
    if lowest == 0 and altered.sum() > 0.9 * measured.sum():
        raise ValueError(
            "copy_number has no negative value and nearly all pass the threshold, like counts of "
            "copies; give log ratios, such as log2(copies / 2)"
        )
    return pd.Series(altered / measured, table.index, name="instability")


def _blocks(values: Floats) -> Iterator[tuple[slice, slice]]:
    """Runs of rows or of columns, whichever are contiguous, that stay in cache."""
    axis = int(abs(values.strides[0]) < abs(values.strides[1]))
    step = max(_VALUES_A_BLOCK // values.shape[1 - axis], 1)
    for first in range(0, values.shape[axis], step):
        run = slice(first, first + step)
        yield (slice(None), run) if axis else (run, slice(None))


def _total(flags: Flags, weights: Floats | None) -> Floats:
    if weights is not None:
        return (flags * weights).sum(axis=1)
    # Narrow counters add many flags an instruction.
    return flags.view(np.uint8).sum(axis=1, dtype=np.min_scalar_type(flags.shape[1]))


def _lengths(lengths: Any, columns: pd.Index) -> Floats:
    if isinstance(lengths, pd.Series):
        if len(absent := columns.difference(lengths.index)):
            raise ValueError(f"lengths lacks the columns {listing(absent)}")
        lengths = lengths.loc[columns]
    weights = as_vector(lengths, "lengths")
    if len(weights) != len(columns) or (weights < 0).any():
        raise ValueError("lengths must hold one length, from 0 up, for each column of copy_number")
    return weights


class GenomicInstability(TransformerMixin, RiskEstimator):
    """`genomic_instability` as a risk, or as one column for another model. Nothing is learnt."""

    def __init__(self, threshold: float = 0.2, lengths: Any = None) -> None:
        self.threshold = threshold
        self.lengths = lengths

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = as_table(X).shape[1]
        return self

    def predict(self, X: Any) -> Floats:
        return genomic_instability(X, self.threshold, self.lengths).to_numpy()

    def transform(self, X: Any) -> Floats:
        return self.predict(X)[:, None]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(["instability"], dtype=object)
