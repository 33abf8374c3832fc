"""Pick a study's samples from a sample table: a subset, and training against validation."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from validomics.files import find_column
from validomics.inputs import listing
from validomics.outcomes import Flags, label_key

_TRAINING_LABELS = {"train", "training", "discovery", "development", "derivation"}


def _labels(table: pd.DataFrame, name: str) -> tuple[pd.Series, list[str]]:
    column = table[find_column(table, name)].astype(object)
    keys = column.map(label_key, na_action="ignore")
    return keys, list(keys.dropna().unique())


def in_subset(table: pd.DataFrame, conditions: Iterable[str]) -> Flags:
    """The rows that meet every `COLUMN=VALUE`."""
    keep = np.ones(len(table), bool)
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"write a subset as COLUMN=VALUE, such as er=0; got {condition!r}")
        keys, found = _labels(table, name)
        if label_key(value) not in found:
            raise ValueError(f"no sample has {condition}; {name} holds {listing(found)}")
        keep &= keys.isin([label_key(value)]).to_numpy()
    return keep


def in_training(table: pd.DataFrame, name: str, label: str | None) -> tuple[Flags, Flags]:
    """The training rows and the validation rows. A row with no label is neither."""
    keys, found = _labels(table, name)
    training = [key for key in found if key in ({label_key(label)} if label else _TRAINING_LABELS)]
    if len(found) != 2 or len(training) != 1:
        fix = "name the training one with --training" if len(found) == 2 else "it needs two"
        raise ValueError(f"the split column {name!r} has the labels {listing(found)}; {fix}")
    trains = keys.isin(training).to_numpy()
    return trains, keys.notna().to_numpy() & ~trains
