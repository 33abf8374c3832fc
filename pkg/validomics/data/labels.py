"""Yes/no outcomes and event indicators: read when the coding is stated or certain."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import listing, place

Flags = NDArray[np.bool_]

_YES = {"1", "true", "t", "yes", "y"}
_NO = {"0", "false", "f", "no", "n"}
_POSITIVE = _YES | {"positive", "pos", "p", "+", "case"}
_NEGATIVE = _NO | {"-1", "negative", "neg", "-", "control"}
_EVENT = _YES | {"dead", "deceased", "died", "event"}
_CENSORED = _NO | {"alive", "living", "censored"}


def binary_outcome(y: Any, positive: Any = None, name: str = "y") -> Flags:
    """True for the positive class. Both classes must be present."""
    flags = _flags(y, name, positive, "positive", _POSITIVE, _NEGATIVE)
    if flags.all() or not flags.any():
        raise ValueError(f"{name} has only one class; it needs both positive and negative cases")
    return flags


def event_indicator(event: Any, event_value: Any = None, name: str = "event") -> Flags:
    """True where the event was seen, false where follow-up was censored."""
    return _flags(event, name, event_value, "event_value", _EVENT, _CENSORED)


def label_key(label: Any) -> str:
    """One spelling for labels that differ in letter case, spaces or number format."""
    text = str(label).strip().casefold()
    try:
        number = float(text)
    except ValueError:
        return text
    return str(int(number)) if number.is_integer() else text


def _flags(values: Any, name: str, stated: Any, option: str, yes: set[str], no: set[str]) -> Flags:
    array = np.asarray(values)
    if array.dtype.kind == "U":
        array = np.asarray(values, dtype=object)  # keeps a NaN among strings a NaN
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each sample; its shape is {array.shape}")
    if stated is None and array.dtype.kind == "b":
        return np.ascontiguousarray(array)
    if stated is None and array.dtype.kind in "iuf":
        ones = array == 1
        if np.count_nonzero(ones) == np.count_nonzero(array):
            return ones

    codes, labels = pd.factorize(array)
    if (codes < 0).any():
        raise ValueError(f"{name} is missing at {place(values, int(codes.argmin()))}")
    keys = [label_key(label) for label in labels]
    if stated is None:
        keys = [_leading_code(key) for key in keys]
        if set(keys) <= yes | no and len(set(keys) & yes) <= 1 and len(set(keys) & no) <= 1:
            return np.array([key in yes for key in keys], dtype=bool)[codes]
    if len(set(keys)) > 2:
        raise ValueError(f"{name} must have two classes, but has the values {listing(labels)}")
    if stated is None:
        raise ValueError(f"{name} has the values {listing(labels)}: name one with `{option}`")
    if label_key(stated) not in keys:
        raise ValueError(f"{option} is {stated!r}, but {name} has the values {listing(labels)}")
    return np.array([key == label_key(stated) for key in keys], dtype=bool)[codes]


def _leading_code(key: str) -> str:
    """cBioPortal states its coding in each label, as in `1:DECEASED`."""
    return key[0] if key[:2] in ("0:", "1:") else key
