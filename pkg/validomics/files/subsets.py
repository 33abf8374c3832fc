"""Pick samples by what the sample table says of them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from validomics.base.inputs import listing
from validomics.data.labels import Flags, label_key, label_keys

_TRAINING_LABELS = {"train", "training", "discovery", "development", "derivation"}


def in_subset(table: pd.DataFrame, conditions: Iterable[str], cohort: str) -> Flags:
    """The rows that meet every `COLUMN=VALUE`; `COLUMN=A,B` takes either value."""
    keep = np.ones(len(table), bool)
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"write a subset as COLUMN=VALUE, such as er=0; got {condition!r}")
        keys = label_keys(table, name)
        found = keys[keep].dropna().unique()
        values = [value] if label_key(value) in found else value.split(",")
        for one in values:
            if label_key(one) not in found:
                raise ValueError(f"no sample of {cohort} has {name}={one}; it has {listing(found)}")
        keep &= keys.isin(list(map(label_key, values))).to_numpy()
    return keep


def training_label(table: pd.DataFrame, name: str, stated: str | None) -> str:
    """Which of a split column's labels marks the training samples."""
    found = label_keys(table, name).dropna().unique()
    training = [
        key for key in found if key in ({label_key(stated)} if stated else _TRAINING_LABELS)
    ]
    # Beside train and test, a third label may be a slip, so it must be meant.
    if len(found) < 2 or len(training) != 1 or (len(found) > 2 and not stated):
        fix = "name the training one with --training" if len(found) > 1 else "it needs two"
        raise ValueError(f"the split column {name!r} has the labels {listing(found)}; {fix}")
    return training[0]
