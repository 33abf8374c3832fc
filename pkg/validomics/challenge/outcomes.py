"""The patients who can be scored, and the column of their test sets."""

from __future__ import annotations

import numpy as np
import pandas as pd

from validomics.base.inputs import listing
from validomics.base.names import column_key
from validomics.challenge.phases import KNOWN_SET_NAMES, TRAINING_NAMES
from validomics.data.labels import label_key
from validomics.data.outcomes.survival import SurvivalOutcome
from validomics.survival.endpoints import EndpointColumns

_SET_COLUMNS = {"set", "testset", "phase", "split"}


def with_outcomes(
    patients: pd.DataFrame, endpoint: EndpointColumns, event_value: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """The patients with a usable outcome, and notes on the others, who must not differ in it."""
    time, labels = endpoint.read(patients, event_value)
    lacks = SurvivalOutcome.unusable({"time": time, "event": labels}, "the ", event_value)
    lost = np.any(list(lacks.values()), axis=0)
    if lost.all():
        raise ValueError(f"no patient to score has both {endpoint.time!r} and {endpoint.event!r}")
    notes = [
        f"Left out for every model, for having {what}: {who.sum():,} ({listing(time.index[who])})."
        for what, who in lacks.items()
        if who.any()
    ]
    return patients[~lost], notes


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
