"""From what users pass to arrays that a kernel can trust: aligned by name, numeric and finite."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_LABELLED = (pd.Series, pd.DataFrame)


def listing(values: Iterable[Any], most: int = 5) -> str:
    """Quote the first few values for a message."""
    items = list(values)
    shown = ", ".join(repr(v.item() if isinstance(v, np.generic) else v) for v in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def has_names(index: pd.Index | None) -> bool:
    """Whether an index holds identifiers; pandas' own row numbers are none."""
    return index is not None and not (index.name is None and index.dtype.kind in "iu")


def align(**inputs: Any) -> tuple[list[Any], pd.Index | None]:
    """Put every labelled input in the sample order of the first labelled one.

    Unlabelled inputs must have the same length, and None passes through.
    Returns the inputs, in the order given, and their common index, if there is one.
    """
    given = {name: value for name, value in inputs.items() if value is not None}
    labelled = [name for name, v in given.items() if isinstance(v, _LABELLED)]
    index = given[labelled[0]].index if labelled else None
    for name in labelled[1:]:
        if not given[name].index.equals(index):
            given[name] = given[name].iloc[_positions(index, labelled[0], given[name].index, name)]
    lengths = {name: _length(value, name) for name, value in given.items()}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise ValueError(f"the inputs must have one row for each sample, but {counts}")
    return [given.get(name) for name in inputs], index


def _length(value: Any, name: str) -> int:
    try:
        return len(value)
    except TypeError:
        raise ValueError(f"{name} must be an array with one row for each sample") from None


def _positions(wanted: pd.Index, first: str, found: pd.Index, second: str) -> NDArray[np.intp]:
    for name, index in ((first, wanted), (second, found)):
        if index.has_duplicates:
            repeated = listing(index[index.duplicated()].unique())
            raise ValueError(f"{name} repeats the sample IDs {repeated}, so it cannot be aligned")
    if (wanted.dtype.kind in "iu") != (found.dtype.kind in "iu"):
        # One file's 157 is another's "157".
        wanted, found = wanted.astype(str), found.astype(str)
    positions = found.get_indexer(wanted)
    if len(wanted) != len(found) or (positions < 0).any():
        strays = {first: wanted.difference(found), second: found.difference(wanted)}
        detail = "; ".join(f"only in {k}: {listing(v)}" for k, v in strays.items() if len(v))
        raise ValueError(
            f"{first} and {second} do not hold the same samples ({detail}). Samples go in rows "
            "and are matched by index; pass an array to match by position"
        )
    return positions


def place(values: Any, position: int) -> str:
    """Name a row for a message: by its label where it has one."""
    if isinstance(values, _LABELLED):
        return f"sample {listing([values.index[position]])}"
    return f"position {position}"


def _as_floats(values: Any, name: str) -> Floats:
    try:
        if isinstance(values, _LABELLED):
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        if isinstance(values, np.ma.MaskedArray):
            return np.ma.filled(values.astype(np.float64), np.nan)
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers: {error}") from None


def as_vector(values: Any, name: str, *, allow_infinite: bool = False) -> Floats:
    """A contiguous float vector with no missing value."""
    array = _as_floats(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each sample; its shape is {array.shape}")
    good = array == array if allow_infinite else np.isfinite(array)
    if np.count_nonzero(good) < len(good):  # on a small cohort, far quicker than `all`
        position = int(good.argmin())
        raise ValueError(f"{name} is {_fault(array[position])} at {place(values, position)}")
    return np.ascontiguousarray(array)


def as_matrix(values: Any, name: str, *, check: bool = True, allow_missing: bool = False) -> Floats:
    """A float matrix in the memory order it came in, copied only if its type differs.

    A kernel that sees every value anyway passes `check=False`, and calls `require_finite`
    when its own result shows the need.
    """
    array = _as_floats(values, name)
    if array.ndim != 2 or 0 in array.shape:
        raise ValueError(
            f"{name} must be a matrix with rows and columns; its shape is {array.shape}"
        )
    if check:
        require_finite(array, values, name, allow_missing=allow_missing)
    return array


def require_finite(array: Floats, values: Any, name: str, *, allow_missing: bool = False) -> None:
    """Raise an error that names the first bad cell of `array`, in the labels of `values`."""
    bad = np.isinf(array) if allow_missing else ~np.isfinite(array)
    if bad.any():
        row, column = (int(i) for i in np.unravel_index(bad.argmax(), bad.shape))
        label = values.columns[column] if isinstance(values, pd.DataFrame) else column
        raise ValueError(
            f"{name} is {_fault(array[row, column])} at {place(values, row)}, "
            f"column {listing([label])}"
        )


def _fault(value: float) -> str:
    return "missing (NaN)" if np.isnan(value) else "infinite"


def as_count(value: Any, name: str, minimum: int = 0) -> int:
    """A whole-number setting."""
    whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}")
    return int(value)


def group_codes(groups: Any, name: str) -> tuple[NDArray[np.intp], Any]:
    """Number the groups in order of first appearance; also return their labels."""
    labels = groups if hasattr(groups, "ndim") else np.asarray(groups, dtype=object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = np.asarray(labels)[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must have one label for each sample; its shape is {labels.shape}")
    codes, distinct = pd.factorize(labels)
    if np.count_nonzero(codes < 0):
        raise ValueError(f"{name} is missing at {place(groups, int(codes.argmin()))}")
    return codes, distinct
