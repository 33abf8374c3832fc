"""The AUC of fixed scores, with DeLong's standard error and paired comparison."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core.auc import auc_and_influence
from validomics.base.estimates import BoundedComparison, Comparison
from validomics.base.inputs import Floats, align, as_vector
from validomics.base.pair_interval import PairShare
from validomics.data.labels import Flags, binary_outcome, positive_reading
from validomics.data.patients import find_patients
from validomics.discrimination.cases import class_support, labelled


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Auc(PairShare):
    """The area under the ROC curve.

    Attributes:
        positives: The number of positive cases.
        negatives: The number of negative cases.
        influence: For each case, the share of its pairs that are rightly ordered, less the AUC.
            Divided by the size of its class, this is the case's part in the estimate's error.
    """

    positives: int
    negatives: int
    influence: Floats | pd.Series

    label: ClassVar[str] = "AUC"


def auc(y: Any, score: Any, *, positive: Any = None, cluster: Any = None) -> Auc:
    """The chance that a positive case scores above a negative one; equal scores count a half.

    A higher score always means the positive class: an AUC below 0.5 is never flipped. The standard
    error is DeLong's, or Obuchowski's with `cluster`. It treats the scores as fixed, so it suits a
    model that was not trained on these cases.

    Args:
        y: The class of each case.
        score: The score of each case.
        positive: The label of the positive class, where the labels do not make it certain.
        cluster: The patient of each case, where a patient gave several samples. By default, the
            one that a barcode or a repeated ID names.
    """
    (y, score, cluster), index = align(y=y, score=score, cluster=cluster)
    is_positive = binary_outcome(y, positive)
    estimate, influence = _area(is_positive, score, "score")
    codes, note = find_patients(index, cluster).after(positive_reading(y, is_positive, positive))
    se, reason = _standard_error(influence, is_positive, codes)
    support = class_support(is_positive, codes)
    positives = int(np.count_nonzero(is_positive))
    return Auc(
        estimate=estimate,
        se=se,
        df=support.df,
        effective_size=support.effective_size,
        reason=reason,
        note=note,
        positives=positives,
        negatives=len(is_positive) - positives,
        influence=labelled(influence, index, "influence"),
    )


def compare_auc(y: Any, a: Any, b: Any, *, positive: Any = None, cluster: Any = None) -> Comparison:
    """DeLong's paired test of two scores on the same cases: the AUC of `a` less that of `b`.

    The other arguments are those of `auc`.
    """
    (y, a, b, cluster), index = align(y=y, a=a, b=b, cluster=cluster)
    is_positive = binary_outcome(y, positive)
    first, influence = _area(is_positive, a, "a")
    second, second_influence = _area(is_positive, b, "b")
    influence -= second_influence
    codes, note = find_patients(index, cluster).after(positive_reading(y, is_positive, positive))
    se, reason = _standard_error(influence, is_positive, codes)
    return BoundedComparison.from_difference(first - second, se, reason=reason, note=note)


def roc_curve(y: Any, score: Any, *, positive: Any = None) -> pd.DataFrame:
    """The ROC curve: a point for each distinct score, after the origin.

    The arguments are those of `auc`.

    Returns:
        The `false_positive_rate` and `true_positive_rate` of calling a case positive when its score
        is at least `threshold`. The first row calls no case positive; its threshold is infinite.
    """
    (y, score), _ = align(y=y, score=score)
    is_positive = binary_outcome(y, positive)
    values = as_vector(score, "score", allow_infinite=True)
    rising = np.sort(values)
    below = np.flatnonzero(np.concatenate(([True], rising[1:] != rising[:-1])))
    thresholds = rising[below]
    positives = np.sort(values[is_positive])
    true = len(positives) - np.searchsorted(positives, thresholds)
    false = len(values) - below - true
    columns = {
        "threshold": np.append(thresholds, math.inf),
        "false_positive_rate": np.append(false / false[0], 0),
        "true_positive_rate": np.append(true / true[0], 0),
    }
    return pd.DataFrame({name: column[::-1] for name, column in columns.items()}, copy=False)


def _area(is_positive: Flags, score: Any, name: str) -> tuple[float, Floats]:
    return auc_and_influence(is_positive, as_vector(score, name, allow_infinite=True))


def _standard_error(
    influence: Floats, is_positive: Flags, codes: NDArray[np.intp] | None
) -> tuple[float, str | None]:
    """Obuchowski's formula, which is DeLong's when each case is its own cluster."""
    n1 = units1 = int(np.count_nonzero(is_positive))
    n0 = units0 = len(is_positive) - n1
    of_positives: NDArray[Any] = influence * is_positive
    of_negatives: NDArray[Any] = influence - of_positives
    if codes is not None:
        of_positives = np.bincount(codes, of_positives)
        of_negatives = np.bincount(codes, of_negatives)
        units1 = int(np.count_nonzero(np.bincount(codes, is_positive)))
        units0 = int(np.count_nonzero(np.bincount(codes, ~is_positive)))
    if min(units1, units0) < 2:
        return math.nan, f"a class has only one {'case' if codes is None else 'cluster'}"
    variance = _products(of_positives, of_positives, units1) / n1**2
    variance += _products(of_negatives, of_negatives, units0) / n0**2
    if codes is not None:
        variance += 2 * _products(of_positives, of_negatives, len(of_positives)) / (n1 * n0)
    return math.sqrt(max(variance, 0)), None


def _products(a: Floats, b: Floats, units: int) -> float:
    # Not a BLAS dot product, whose last bits depend on the number of threads.
    return float(np.einsum("i,i", a, b)) * units / (units - 1)
