"""How hard an endpoint is: Fisher scores and their running total."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core import fisher as kernel
from validomics.base.inputs import Floats, align, as_matrix, require_finite
from validomics.data.labels import binary_outcome
from validomics.discrimination.cases import labelled


def fisher_scores(X: Any, y: Any, *, positive: Any = None) -> Floats | pd.Series:
    """Score each feature by (mean₁ − mean₀)² / (var₁ + var₀), with variances over n − 1.

    A constant feature scores 0. One that separates the classes with no spread scores infinity.

    Args:
        X: Samples in rows, features in columns.
        y: The class of each sample; each class needs at least two.
        positive: The label of the positive class, where the labels do not make it certain.
            The scores are the same for either class.

    Returns:
        One score for each feature: a Series for a DataFrame, else an array.
    """
    (X, y), _ = align(X=X, y=y)
    is_positive = binary_outcome(y, positive)
    if not 2 <= np.count_nonzero(is_positive) <= len(is_positive) - 2:
        raise ValueError("y has a class with one sample; a Fisher score needs two in each class")
    values = _single_or_double(X)
    if abs(values.strides[0]) < abs(values.strides[1]):
        scores = kernel.from_features(np.ascontiguousarray(values.T), is_positive)
    else:
        scores = kernel.from_samples(np.ascontiguousarray(values), is_positive)
    if np.isnan(scores).any():
        require_finite(values, X, "X")
        raise ValueError("X has values too large to square; rescale it")
    return labelled(scores, X.columns if isinstance(X, pd.DataFrame) else None, "fisher_score")


def cumulative_information(X: Any, y: Any, *, positive: Any = None) -> Floats | pd.Series:
    """Sum the j highest Fisher scores, for each j up to the number of samples.

    An easier endpoint has the higher curve. With fewer features than samples, the curve ends at
    the last feature. The arguments are those of `fisher_scores`.

    Returns:
        The running total: for a DataFrame, a Series indexed by j from 1; else an array.
    """
    totals = np.sort(fisher_scores(X, y, positive=positive))[::-1][: len(X)].cumsum()
    sizes = pd.RangeIndex(1, len(totals) + 1, name="features")
    return labelled(totals, sizes if isinstance(X, pd.DataFrame) else None, "information")


def _single_or_double(X: Any) -> NDArray[Any]:
    """The kernel reads single precision as it is; widening it first would take longer."""
    values = X.to_numpy() if isinstance(X, pd.DataFrame) else X
    is_matrix = type(values) is np.ndarray and values.ndim == 2 and values.size
    if is_matrix and values.dtype in (np.float32, np.float64):
        return values
    return as_matrix(X, "X", check=False)
