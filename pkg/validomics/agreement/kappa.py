"""Cohen's kappa between two raters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core import kappa as kernel
from validomics.base.estimates import Estimate
from validomics.base.inputs import align, listing, place
from validomics.data.patients import several_samples, shared_patients

Counts = NDArray[np.int64]

_POWERS = {None: 0, "linear": 1, "quadratic": 2}
_KERNEL_TYPES = {np.dtype(name) for name in ("int8", "int32", "int64", "float64")}
_MOST_LABELS = 5000  # their table takes 200 MB


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Kappa(Estimate):
    """Cohen's kappa with its large-sample standard error.

    Attributes:
        observed: The (weighted) share of cases on which the raters agree.
        expected: That share for independent raters with the same margins.
        labels: The labels, in the order of `counts`.
        counts: Cases by the first rater's label (rows) and the second's (columns).
    """

    observed: float
    expected: float
    labels: list[Any]
    counts: Counts

    label: ClassVar[str] = "Kappa"
    bounds: ClassVar[tuple[float, float]] = (-1.0, 1.0)

    @property
    def table(self) -> pd.DataFrame:
        """The counts, with their labels."""
        rows, columns = (pd.Index(self.labels, name=name) for name in "ab")
        return pd.DataFrame(self.counts, index=rows, columns=columns)


def cohen_kappa(
    a: Any, b: Any, weights: str | None = None, *, labels: Sequence[Any] | None = None
) -> Kappa:
    """Cohen's kappa: how far two raters agree beyond chance.

    Kappa is `(observed − expected) / (1 − expected)` agreement. Its standard error is that of
    Fleiss, Cohen and Everitt (1969), which does not assume that kappa is zero.

    Args:
        a: The first rater's label for each case: numbers, text, booleans or categories.
        b: The second rater's. Two Series are matched by index.
        weights: None counts only exact agreement. With k ordered labels, "linear" gives the
            i-th and j-th the credit `1 − |i − j|/(k − 1)`, and "quadratic" squares the fraction.
        labels: The whole scale, in order. By default, an ordered categorical's categories, or
            else the sorted labels in use. Text has no order, so weighting it needs this.

    Returns:
        The estimate, which is undefined where both raters use one and the same label.
    """
    if not isinstance(weights, str | None) or weights not in _POWERS:
        raise ValueError(f"weights must be None, 'linear' or 'quadratic'; got {weights!r}")
    index = None
    if not (type(a) is type(b) is np.ndarray and a.ndim and a.shape == b.shape):
        (a, b), index = align(a=a, b=b)
        labels = _ordered_categories(a, b) if labels is None else labels
    used, counts = _tally(a, b)
    if labels is not None:
        used, counts = list(labels), _on_scale(counts, used, list(labels))
    elif weights and len(used) > 2 and not all(isinstance(label, Real) for label in used):
        raise ValueError(
            f"weighted kappa needs the order of the labels {listing(used)}: "
            "list them from lowest to highest in `labels`"
        )
    estimate, se, observed, expected = kernel.score_table(counts, _POWERS[weights])
    reason = None
    if math.isnan(estimate):
        reason = "both raters gave every case the same label"
    elif (patients := shared_patients(index)) is not None:
        se, reason = math.nan, f"{several_samples(patients)}; keep one of each"
    return Kappa(
        estimate=estimate,
        se=se,
        reason=reason,
        observed=observed,
        expected=expected,
        labels=used,
        counts=counts,
    )


def _ordered_categories(a: Any, b: Any) -> list[Any] | None:
    types = [getattr(rater, "dtype", None) for rater in (a, b)]
    scales = [list(t.categories) for t in types if isinstance(t, pd.CategoricalDtype) and t.ordered]
    if len(scales) == 2 and scales[0] != scales[1]:
        raise ValueError("a and b have different ordered categories: give one scale in `labels`")
    return scales[0] if scales else None


def _as_labels(values: Any, name: str) -> Any:
    """A NumPy vector, or the pandas array that holds text or categories more compactly."""
    if type(values) is np.ndarray:
        array = values
    elif isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), np.nan, values.data.astype(object))
    elif isinstance(getattr(values, "dtype", None), pd.api.extensions.ExtensionDtype):
        return pd.array(values, copy=False)
    elif isinstance(values, list | tuple) and values and isinstance(values[0], str):
        array = np.asarray(values, dtype=object)
    elif (array := np.asarray(values)).dtype.kind == "U":
        array = np.asarray(values, dtype=object)  # keeps a NaN among strings a NaN
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must have one label for each case; its shape is {array.shape}")
    return array


def _tally(a: Any, b: Any) -> tuple[list[Any], Counts]:
    first, second = _as_labels(a, "a"), _as_labels(b, "b")
    if tallied := _tally_numbers(first, second):
        return tallied
    first_codes, first_labels = _factorise(first, a, "a")
    second_codes, second_labels = _factorise(second, b, "b")
    in_text = [all(isinstance(v, str) for v in found) for found in (first_labels, second_labels)]
    if in_text[0] != in_text[1] and set(first_labels).isdisjoint(second_labels):
        raise ValueError(
            f"a has the labels {listing(first_labels)} and b has {listing(second_labels)}: "
            "only one is text, so they could never agree"
        )
    labels = sorted(
        {*first_labels, *second_labels},
        key=lambda label: (0, label) if isinstance(label, Real) else (1, str(label)),
    )
    if len(labels) > _MOST_LABELS:
        raise ValueError(
            f"a and b hold {len(labels):,} different values; kappa is for categories, "
            "not measurements"
        )
    shape = len(first_labels), len(second_labels)
    cells = np.bincount(first_codes * shape[1] + second_codes, minlength=shape[0] * shape[1])
    return labels, _spread(cells.reshape(shape), first_labels, second_labels, labels)


def _tally_numbers(a: Any, b: Any) -> tuple[list[Any], Counts] | None:
    """One pass over whole numbers that lie close together; None for any other labels."""
    if not (type(a) is type(b) is np.ndarray and a.dtype.kind in "biuf" and b.dtype.kind in "biuf"):
        return None
    logical = a.dtype.kind == b.dtype.kind == "b"
    if logical:
        a, b = a.view(np.int8), b.view(np.int8)
    common = a.dtype
    if b.dtype != common or common not in _KERNEL_TYPES:
        common = np.result_type(a, b, np.int32)
    if common not in _KERNEL_TYPES:
        return None
    tallied = kernel.tally(np.ascontiguousarray(a, common), np.ascontiguousarray(b, common))
    return ([bool(label) for label in tallied[0]], tallied[1]) if tallied and logical else tallied


def _factorise(array: Any, given: Any, name: str) -> tuple[NDArray[Any], list[Any]]:
    if not len(array):
        raise ValueError(f"{name} must have one label for each case, but is empty")
    if array.dtype.kind in "OU" and type(array) is np.ndarray:
        codes, labels = kernel.number_labels(array.tolist())
    else:
        codes, distinct = pd.factorize(array, use_na_sentinel=False)
        labels = distinct.tolist()
    if any(pd.isna(label) is True for label in labels):
        raise ValueError(f"{name} is missing at {place(given, int(pd.isna(array).argmax()))}")
    return codes, labels


def _on_scale(counts: Counts, used: list[Any], scale: list[Any]) -> Counts:
    known = set(scale)
    if len(known) < len(scale):
        raise ValueError(f"labels must name each label once; got {listing(scale, 10)}")
    if strays := [label for label in used if label not in known]:
        raise ValueError(f"the raters use {listing(strays)}, which the scale of labels lacks")
    return _spread(counts, used, used, scale)


def _spread(counts: Counts, rows: list[Any], columns: list[Any], scale: list[Any]) -> Counts:
    """Move labelled counts into a square table in the order of `scale`."""
    position = {label: i for i, label in enumerate(scale)}
    table = np.zeros((len(scale), len(scale)), dtype=np.int64)
    table[np.ix_([position[v] for v in rows], [position[v] for v in columns])] = counts
    return table
