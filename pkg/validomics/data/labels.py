"""Yes/no outcomes and event indicators: read when the coding is stated or certain."""

from __future__ import annotations

import re
from collections.abc import Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.containers import as_labelled, name_of
from validomics.base.inputs import listing, place
from validomics.base.names import find_column, words_of

Flags = NDArray[np.bool_]

# Labels are compared without their spaces and punctuation.
_YES = {"1", "true", "t", "yes", "y"}
_NO = {"0", "false", "f", "no", "n"}
_POSITIVE = _YES | {"positive", "pos", "p", "+", "case"}
_NEGATIVE = _NO | {"-1", "negative", "neg", "-", "control"}
_HAPPENINGS = {"event", "recurred", "recurrence", "relapse", "relapsed", "progressed"}
_HAPPENINGS |= {"progression", "recurredprogressed", "metastasis", "death", "dead"}
_EVENT = _YES | _HAPPENINGS | {"deceased", "died", "dod"}
_CENSORED = _NO | {"alive", "living", "censored", "censor", "diseasefree", "ned"}
_CENSORED |= {form.format(word) for word in _HAPPENINGS for form in ("no{}", "not{}", "{}free")}
# In a column's words, which may be run together, as in OSCNSR and isalive.
_NO_EVENT_NAME = re.compile(
    r"cens(or|\b)|cnsr|alive|living|remission|surviv(ed|or|ing)"
    r"|(free( flag| fl| ind| yn)?|\bsurvival)$"
    rf"|^(no|not|non|without) ?({'|'.join(sorted(_HAPPENINGS))})"
)


def binary_outcome(y: Any, positive: Any = None, name: str = "y") -> Flags:
    """True for the positive class. Both classes must be present."""
    flags = _flags(y, name, positive, "positive", _POSITIVE, _NEGATIVE)
    if flags.all() or not flags.any():
        raise ValueError(f"{name} has only one class; it needs both positive and negative cases")
    return flags


def event_indicator(event: Any, event_value: Any = None, name: str = "event") -> Flags:
    """True where the event was seen, false where follow-up was censored."""
    column = name_of(event) or name
    if event_value is not None and label_key(event_value) == "0" and "cnsr" in column.casefold():
        # CDISC numbers the reasons for censoring from 1.
        codes = pd.to_numeric(label_vector(event, name), errors="coerce")
        event = np.minimum(codes, 1) if (codes >= 0).all() else event
    flags = _flags(event, name, event_value, "event_value", _EVENT, _CENSORED)
    if event_value is None and column != "event" and may_mark_censoring(column):
        labels = pd.unique(np.ravel(event))
        if {label_key(label) for label in labels} <= _YES | _NO:
            raise ValueError(
                f"by its name, {column!r} may mark the patients who had no event. Say which of its "
                f"values ({listing(labels)}) means an event, with `event_value`"
            )
    return flags


def may_mark_censoring(column: str) -> bool:
    """Such columns are coded both ways round in real tables, so neither way is assumed."""
    name = " ".join(words_of(re.sub(r"\(?[01]\s*[=:].*", "", column)))
    legend = re.findall(r"([01])\s*[=:]\s*([a-z]+)", column.casefold())
    reversed_legend = any(word in (_EVENT if code == "0" else _CENSORED) for code, word in legend)
    return reversed_legend or bool(_NO_EVENT_NAME.search(name))


def positive_reading(y: Any, flags: Flags, stated: Any) -> str | None:
    """Which word was taken for the positive class; nothing where a number or the user said it."""
    return None if _is_plain(y, stated) else _reading(y, flags, "The positive class")


def event_reading(event: Any, stated: Any) -> str | None:
    """The same for an event."""
    return None if _is_plain(event, stated) else _reading(event, event_indicator(event), "An event")


def _is_plain(values: Any, stated: Any) -> bool:
    return stated is not None or getattr(getattr(values, "dtype", None), "kind", "O") in "biuf"


def _reading(values: Any, flags: Flags, what: str) -> str | None:
    label = label_vector(values, what)[flags.argmax()] if flags.any() else None
    return f"{what} is {str(label)!r}." if isinstance(label, str) else None


def label_key(label: Any) -> str:
    """One spelling for labels that differ in letter case, spaces or number format."""
    text = str(label).strip().casefold()
    try:
        number = float(text)
    except ValueError:
        return text
    return str(int(number)) if number.is_integer() and abs(number) < 2**53 else text


def label_keys(table: pd.DataFrame, name: str) -> pd.Series:
    """Each label of the column that is so called, in that one spelling."""
    return table[find_column(table, name)].astype(object).map(label_key, na_action="ignore")


def plain_label(label: Any) -> Any:
    """A label as Python's own type, with 1.0 as 1."""
    label = label.item() if isinstance(label, np.generic) else label
    return int(label) if isinstance(label, float) and label.is_integer() else label


def label_vector(values: Any, name: str) -> NDArray[Any]:
    """One label for each sample, with NaN for a missing one."""
    values = as_labelled(values, name)
    array = np.asarray(values)
    if array.dtype.kind == "U":
        array = np.asarray(values, dtype=object)  # keeps a NaN among strings a NaN
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each sample; its shape is {array.shape}")
    return array


def is_missing(values: Any, name: str) -> Flags:
    """True where a label is NaN, None or blank."""
    codes, labels = pd.factorize(label_vector(values, name))
    if labels.dtype.kind != "O":
        return codes < 0
    return np.array([not str(label).strip() for label in labels] + [True])[codes]


def _flags(values: Any, name: str, stated: Any, option: str, yes: Set[str], no: Set[str]) -> Flags:
    array = label_vector(values, name)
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
        meant = _meanings(keys, yes, no)
        if set(meant) <= yes | no and len(set(meant) & yes) <= 1 and len(set(meant) & no) <= 1:
            return np.array([key in yes for key in meant], dtype=bool)[codes]
    if len(set(keys)) > 2:
        raise ValueError(f"{name} must have two classes, but has the values {listing(labels)}")
    if stated is None:
        raise ValueError(f"{name} has the values {listing(labels)}: name one with `{option}`")
    same = {"true": "1", "false": "0"}
    wanted, *keys = (same.get(key, key) for key in [label_key(stated), *keys])
    if wanted not in keys:
        raise ValueError(f"{option} is {stated!r}, but {name} has the values {listing(labels)}")
    return np.array([key == wanted for key in keys], dtype=bool)[codes]


def _meanings(keys: list[str], yes: Set[str], no: Set[str]) -> list[str]:
    """cBioPortal's labels have a code and a word, as in `1:DECEASED`. The word outranks it."""
    coded = [re.fullmatch(r"(?:([01])\s*:)?(.*)", key, re.DOTALL) for key in keys]
    pairs = [(found[1], found[2]) for found in coded if found]
    words = [re.sub(r"(?<=[a-z])[ _/-]+(?=[a-z])", "", word.strip()) for _, word in pairs]
    codes = [code or word for (code, _), word in zip(pairs, words, strict=True)]
    contradicted = any(
        word in (no if code == "1" else yes) and code != word
        for code, word in zip(codes, words, strict=True)
    )
    return words if contradicted else codes
