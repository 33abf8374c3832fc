"""Inputs that the statistics here share: matrices with a column for each case."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Floats, as_matrix, place
from validomics.base.pair_interval import Support
from validomics.data.labels import Flags


def cases_in_rows(matrix: Any, name: str, y: Any) -> Any:
    """Transpose a models × cases matrix, so that `align` can match its cases."""
    if not isinstance(matrix, pd.DataFrame | np.ndarray) or np.ma.isMaskedArray(matrix):
        matrix = as_matrix(matrix, name, check=False)
    if matrix.ndim != 2 or matrix.shape[1] != np.size(y) or not len(matrix):
        raise ValueError(
            f"{name} must have a row for each model and a column for each of the "
            f"{np.size(y):,} cases; its shape is {matrix.shape}"
        )
    return matrix.T


def refuse_missing(missing: NDArray[np.bool_], by_case: Any, name: str, why: str = "") -> None:
    """Name the first true cell of a models × cases mask, in the labels of `by_case`."""
    if missing.any():
        row, case = divmod(int(missing.argmax()), missing.shape[1])
        raise ValueError(f"{name} is missing (NaN) in row {row} at {place(by_case, case)}{why}")


def class_support(is_positive: Flags, patients: NDArray[np.intp] | None) -> Support:
    """What an AUC rests on, given the code of each case's patient where some gave several."""
    n1 = int(np.count_nonzero(is_positive))
    n0 = len(is_positive) - n1
    if patients is None:
        return Support.of(1 / n1 + 1 / n0, n1**-3 + n0**-3, 1 / min(n1, n0))
    return Support.of_shares(np.bincount(patients, np.where(is_positive, 1 / n1, 1 / n0)))


def labelled(values: Floats, index: pd.Index | None, name: str) -> Floats | pd.Series:
    """A Series where the input had labels, else the array itself."""
    return values if index is None else pd.Series(values, index, name=name, copy=False)
