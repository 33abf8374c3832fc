"""Finding the follow-up and the test sets in a table of patients."""

from __future__ import annotations

import pandas as pd

from validomics.base.inputs import listing
from validomics.base.names import column_key
from validomics.challenge.phases import KNOWN_SET_NAMES, TRAINING_NAMES
from validomics.data.labels import label_key
from validomics.files import find_column
from validomics.survival.follow_up import EVENT_WORDS, TIME_WORDS, names_with

_SET_COLUMNS = {"set", "testset", "phase", "split"}
# `er_status` and `age_years` hold the words too, so a name is taken only if all its words fit.
_QUALIFIERS = {"os", "dss", "dfs", "rfs", "pfs", "dmfs", "overall", "survival", "surv", "vital"}
_QUALIFIERS |= {"follow", "up", "in", "to"}


def outcome_columns(
    table: pd.DataFrame, time: str | None = None, event: str | None = None
) -> tuple[str, str]:
    """The time and event columns: those named, or else the only ones that could be meant."""
    time = find_column(table, time) if time else _sole(table, "time", TIME_WORDS, EVENT_WORDS)
    rest = table.drop(columns=time)
    return time, find_column(rest, event) if event else _sole(rest, "event", EVENT_WORDS)


def _sole(
    table: pd.DataFrame, role: str, words: frozenset[str], also: frozenset[str] = frozenset()
) -> str:
    found = [name for name in table if column_key(name) == role] or names_with(
        words, table.columns, only=words | also | _QUALIFIERS
    )
    if len(found) != 1:
        raise ValueError(
            f"name the {role} column with --{role}; "
            + (
                f"it could be any of {listing(found)}"
                if found
                else f"there are {listing(table, 30)}"
            )
        )
    return found[0]


def set_column(table: pd.DataFrame) -> str | None:
    """The column that plainly names training or test sets, lest they be pooled by oversight."""
    for name, labels in table.items():
        if labels.dtype.kind in "biuf":
            continue
        keys = {*map(label_key, labels.dropna().unique())}
        telling = keys & TRAINING_NAMES and keys <= KNOWN_SET_NAMES | {"test", "validation"}
        if telling or (column_key(name) in _SET_COLUMNS and keys & KNOWN_SET_NAMES):
            return str(name)
    return None
