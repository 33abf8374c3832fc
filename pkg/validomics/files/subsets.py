"""Pick samples by what the sample table says of them."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from validomics.base.inputs import listing
from validomics.base.names import column_key, find_column
from validomics.data.labels import Flags, label_key

_TRAINING_LABELS = {"train", "training", "discovery", "development", "derivation"}
_PATIENT = re.compile(
    r"(?:bcr)?(?:patient|subject|participant|individual|donor)"
    r"(?:id|identifier|no|number|barcode)?(?:\(\d+\))?|(?:case|casesubmitter|usubj)id"
)
# With fewer labels, a column called `subject` may say what kind each is, not which one.
_FEWEST_PATIENTS = 7


def _keys(table: pd.DataFrame, name: str) -> pd.Series:
    return table[find_column(table, name)].astype(object).map(label_key, na_action="ignore")


def in_subset(table: pd.DataFrame, conditions: Iterable[str], cohort: str) -> Flags:
    """The rows that meet every `COLUMN=VALUE`; `COLUMN=A,B` takes either value."""
    keep = np.ones(len(table), bool)
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"write a subset as COLUMN=VALUE, such as er=0; got {condition!r}")
        keys = _keys(table, name)
        found = keys[keep].dropna().unique()
        values = [value] if label_key(value) in found else value.split(",")
        for one in values:
            if label_key(one) not in found:
                raise ValueError(f"no sample of {cohort} has {name}={one}; it has {listing(found)}")
        keep &= keys.isin(list(map(label_key, values))).to_numpy()
    return keep


def training_label(table: pd.DataFrame, name: str, stated: str | None) -> str:
    """Which of a split column's labels marks the training samples."""
    found = _keys(table, name).dropna().unique()
    training = [
        key for key in found if key in ({label_key(stated)} if stated else _TRAINING_LABELS)
    ]
    # Beside train and test, a third label may be a slip, so it must be meant.
    if len(found) < 2 or len(training) != 1 or (len(found) > 2 and not stated):
        fix = "name the training one with --training" if len(found) > 1 else "it needs two"
        raise ValueError(f"the split column {name!r} has the labels {listing(found)}; {fix}")
    return training[0]


def repeated_patients(table: pd.DataFrame) -> str | None:
    """The column, such as `PATIENT_ID`, which shows that some patient gave several samples."""
    found = {
        name: pd.factorize(_keys(table, name))[0].tobytes()
        for name in table
        if _PATIENT.fullmatch(column_key(name)) and _repeats_ids(table[name].dropna())
    }
    if len(set(found.values())) > 1:
        raise ValueError(
            f"the columns {listing(found)} disagree on which samples share a patient; "
            "name the right one with --groups"
        )
    return next(iter(found), None)


def _repeats_ids(labels: pd.Series) -> bool:
    """Two labels may be yes and no. A few more are IDs if each has a number in it."""
    distinct = labels.unique()
    numbered = len(distinct) > 2 and all(re.search(r"\d", str(label)) for label in distinct)
    return len(distinct) < len(labels) and (numbered or len(distinct) >= _FEWEST_PATIENTS)


def patients_of(table: pd.DataFrame, name: str) -> pd.Series:
    """Each sample's patient. Where the table names none, the sample is a patient of its own."""
    own = pd.Series("sample " + table.index, table.index)
    known = column_key(name) in map(column_key, table)
    return _keys(table, name).astype(object).fillna(own) if known else own
