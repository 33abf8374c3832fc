"""Remembering what snm protected, so that it is never cross-validated as an outcome.

snm keeps, in every sample, the variation that follows a biological variable. Held-out samples
then carry their own labels, and a predictor of that variable looks better than it is.
"""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import has_names
from validomics.data.labels import label_key

# The key in `DataFrame.attrs`. Its value is one JSON string: pandas copies attrs on every step.
MARK = "validomics_protected"


def mark_protected(normalized: pd.DataFrame, biological: pd.DataFrame, source: Any) -> None:
    """Record the protected variables on `normalized`, after any that `source` already carries."""
    samples = [str(sample) for sample in normalized.index]
    variables = _marks(source) + [
        {"name": str(name), "samples": samples, "values": column.tolist()}
        for name, column in biological.items()
    ]
    if variables:
        normalized.attrs[MARK] = json.dumps(variables, default=str)


def refuse_protected_outcome(X: Any, outcome: Any) -> None:
    """Raise ValueError if `X` comes from `snm` with `outcome` as a biological variable.

    The outcome is recognised by its values, so it may be renamed, recoded, cut at a threshold or
    restricted to some samples. Its name decides only where the samples can no longer be traced.

    Args:
        X: The expression matrix as the user gave it. Anything unmarked passes.
        outcome: One value a sample: a Series, or anything else in the row order of `X`.
    """
    for variable in _marks(X):
        if _is_outcome(variable, X.index, outcome):
            raise ValueError(
                f"snm protected {variable['name']!r} in this matrix, and that is the outcome. "
                "Held-out samples would carry their own labels, and every estimate would be too "
                "good. Run snm again without it among the biological variables"
            )


def _marks(X: Any) -> list[dict[str, Any]]:
    return json.loads(X.attrs.get(MARK, "[]")) if isinstance(X, pd.DataFrame) else []


def _is_outcome(variable: dict[str, Any], index: pd.Index, outcome: Any) -> bool:
    values = np.asarray(outcome, dtype=object).ravel()
    labelled = isinstance(outcome, pd.Series | pd.DataFrame) and len(outcome) == len(values)
    protected = pd.Series(variable["values"], variable["samples"], dtype=object)
    by_id = protected[~protected.index.duplicated()]
    candidates = [protected, *(by_id.reindex(ids.astype(str)) for ids in _orders(index, outcome))]
    if any(len(c) == len(values) and _same_variable(c.to_numpy(), values) for c in candidates):
        return True
    traced = has_names(index) and index.astype(str).isin(by_id.index).all()
    name = pd.DataFrame(outcome).columns[0] if labelled else None
    return not traced and isinstance(name, str) and label_key(name) == label_key(variable["name"])


def _orders(index: pd.Index, outcome: Any) -> list[pd.Index]:
    """The sample IDs that the outcome's values may belong to."""
    return [index, outcome.index] if isinstance(outcome, pd.Series | pd.DataFrame) else [index]


def _same_variable(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether one is a recoding of the other: merged classes, or a monotone function."""
    known = ~(pd.isna(first) | pd.isna(second))
    (a, a_ordered), (b, b_ordered) = _codes(first[known]), _codes(second[known])
    levels = len(np.unique(a)), len(np.unique(b))
    nested = len(set(zip(a, b, strict=True))) == max(levels)
    if min(levels) < 2 or not nested:
        return False
    if len(a) >= 3 * max(levels):
        return True
    # Classes of one or two samples nest by chance; then the order must agree too.
    steps = np.diff(b[np.lexsort((b, a))])
    return a_ordered and b_ordered and bool((steps >= 0).all() or (steps <= 0).all())


def _codes(values: np.ndarray) -> tuple[np.ndarray, bool]:
    """Class codes, and whether they have an order: those of numbers or of two classes do."""
    keys = pd.Series([label_key(value) for value in values], dtype=object)
    numbers = pd.to_numeric(keys, errors="coerce")
    numeric = bool(numbers.notna().all())
    codes, classes = pd.factorize(numbers if numeric else keys, sort=True)
    return codes, numeric or len(classes) == 2
