"""Pick samples by what the sample table says of them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from validomics.files.names import find_column
from validomics.inputs import listing
from validomics.outcomes import Flags, label_key

_TRAINING_LABELS = {"train", "training", "discovery", "development", "derivation"}


def _keys(table: pd.DataFrame, name: str) -> pd.Series:
    return table[find_column(table, name)].astype(object).map(label_key, na_action="ignore")


def in_subset(table: pd.DataFrame, conditions: Iterable[str], cohort: str) -> Flags:
    """The rows that meet every `COLUMN=VALUE`."""
    keep = np.ones(len(table), bool)
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"write a subset as COLUMN=VALUE, such as er=0; got {condition!r}")
        keys = _keys(table, name)
        found = keys[keep].dropna().unique()
        keep &= keys.isin([label_key(value)]).to_numpy()
        if not keep.any():
            raise ValueError(f"no sample of {cohort} has {condition}; it has {listing(found)}")
    return keep


def training_label(table: pd.DataFrame, name: str, stated: str | None) -> str:
    """Which of a split column's two labels marks the training samples."""
    found = _keys(table, name).dropna().unique()
    training = [
        key for key in found if key in ({label_key(stated)} if stated else _TRAINING_LABELS)
    ]
    if len(found) != 2 or len(training) != 1:
        fix = "name the training one with --training" if len(found) == 2 else "it needs two"
        raise ValueError(f"the split column {name!r} has the labels {listing(found)}; {fix}")
    return training[0]
