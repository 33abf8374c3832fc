"""From what users pass to arrays that a kernel can trust: aligned by name, numeric and finite."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.containers import Unindexed, as_labelled
from validomics.base.messages import listing
from validomics.base.names import match_ids, refuse_unstated_ids

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Codes = NDArray[np.intp]
NINES = {999, 9999, 99999}  # what registries write for unknown
_LABELLED = (pd.Series, pd.DataFrame)


def has_names(index: pd.Index | None) -> bool:
    """Whether an index holds identifiers; pandas' own row numbers are none."""
    return index is not None and not (index.name is None and index.dtype.kind in "iu")


def align(**inputs: Any) -> tuple[list[Any], pd.Index | None]:
    """Put every labelled input in the sample order of the first labelled one.

    Unlabelled inputs go by position, which is only certain while the labelled ones agree on an
    order. None passes through. Returns the inputs, in the order given, and their common index, if
    there is one.
    """
    given = {name: as_labelled(value, name) for name, value in inputs.items() if value is not None}
    labelled = [
        name for name, v in given.items() if isinstance(v, _LABELLED) and type(v) is not Unindexed
    ]
    index = given[labelled[0]].index if labelled else None
    for name in labelled[1:]:
        if given[name].index.equals(index):
            continue
        positions = _positions(index, labelled[0], given[name].index, name)
        if len(labelled) < len(given) and (np.diff(positions) < 0).any():
            bare = " and ".join(other for other in given if other not in labelled)
            raise ValueError(
                f"{labelled[0]} and {name} list their samples in different orders, so the order of "
                f"{bare}, which has no sample names, is unknown. Give it names too, or put all "
                "the inputs in one order"
            )
        given[name] = given[name].iloc[positions].set_axis(index)
    lengths = {name: _length(value, name) for name, value in given.items()}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise ValueError(f"the inputs must have one row for each sample, but {counts}")
    if index is not None and len(labelled) < len(given):
        given |= {k: _by_position(v, index, k) for k, v in given.items() if type(v) is Unindexed}
    return [given.get(name) for name in inputs], index


def align_to_table(X: Any, **others: Any) -> tuple[list[Any], pd.Index | None]:
    """`align`, if `X` is a table. An estimator leaves anything else to scikit-learn's checks."""
    X = as_labelled(X)
    return align(X=X, **others) if isinstance(X, pd.DataFrame) else ([X, *others.values()], None)


def _by_position(table: pd.DataFrame, index: pd.Index, name: str) -> pd.DataFrame:
    if has_names(index):
        others = table.select_dtypes(exclude=["float", "bool"])
        columns = {str(k): v.tolist() for k, v in others.items() if v.is_unique}
        refuse_unstated_ids(columns, index.tolist(), name)
    return table.set_axis(index)


def _length(value: Any, name: str) -> int:
    try:
        return len(value)
    except TypeError:
        raise ValueError(f"{name} must be an array with one row for each sample") from None


def _positions(wanted: pd.Index, first: str, found: pd.Index, second: str) -> Codes:
    for name, index in ((first, wanted), (second, found)):
        if index.has_duplicates:
            repeated = listing(index[index.duplicated()].unique())
            raise ValueError(f"{name} repeats the sample IDs {repeated}, so it cannot be aligned")
    positions = found.get_indexer(wanted)
    if (positions < 0).any():  # one file's 157 is another's "157", and R's X157
        positions = match_ids(wanted, found)
    if len(wanted) != len(found) or (positions < 0).any():
        wanted, found = wanted.astype(str), found.astype(str)
        strays = {first: wanted[positions < 0], second: found.delete(positions[positions >= 0])}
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
    values = as_labelled(values, name)
    try:
        if isinstance(values, _LABELLED):
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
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


def refuse_unknown_code(values: Floats, name: str) -> None:
    """Refuse a 999 far above all the other values, or a −99 among values from 0 up."""
    code, lowest = values.max(initial=0), values.min(initial=0)
    is_code = code in NINES and 0 < 3 * values.max(initial=0, where=values < code) < code
    if not is_code and -lowest in {9, 99} | NINES:
        code, is_code = lowest, (values[values > lowest] >= 0).all() and (values > 0).sum() >= 10
    if is_code:
        raise ValueError(
            f"{name} is {code:g} for {(values == code).sum():,} of the patients, far beyond the "
            "others, like a code for unknown; make those values missing"
        )


def _fault(value: float) -> str:
    return "missing (NaN)" if np.isnan(value) else "infinite"


def as_count(value: Any, name: str, minimum: int = 0) -> int:
    """A whole-number setting."""
    whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}")
    return int(value)


def group_codes(groups: Any, name: str) -> tuple[Codes, Any]:
    """Number the groups in order of first appearance; also return their labels."""
    groups = as_labelled(groups, name)
    labels = groups if hasattr(groups, "ndim") else np.asarray(groups, dtype=object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = np.asarray(labels)[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must have one label for each sample; its shape is {labels.shape}")
    codes, distinct = pd.factorize(labels)
    if np.count_nonzero(codes < 0):
        raise ValueError(f"{name} is missing at {place(groups, int(codes.argmin()))}")
    return codes, distinct
