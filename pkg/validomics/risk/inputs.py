"""From users' outcomes, horizons and risks to what the measures take."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, align, as_vector, place
from validomics.data.causes import event_causes
from validomics.data.labels import binary_outcome, event_reading, positive_reading
from validomics.data.patients import Patients, find_patients
from validomics.data.times import follow_up_times, is_duration, refuse_placeholders
from validomics.risk.horizons import as_horizons, require_event
from validomics.risk.status import Status


def as_risks(values: Any, name: str) -> Floats:
    """Probabilities."""
    risks = as_vector(values, name)
    if (outside := (risks < 0) | (risks > 1)).any():
        first = int(outside.argmax())
        raise ValueError(
            f"{name} must hold probabilities, from 0 to 1, but is {risks[first]:g} at "
            f"{place(values, first)}"
        )
    return risks


def yes_or_no(
    y: Any, positive: Any, cluster: Any, **prediction: Any
) -> tuple[Status, Patients, Any]:
    """A checked yes/no outcome, its patients, and the one prediction in the same order."""
    (y, aligned, cluster), index = align(y=y, **prediction, cluster=cluster)
    flags = binary_outcome(y, positive)
    patients = _patients(index, cluster).after(positive_reading(y, flags, positive))
    return Status.known(flags), patients, aligned


def at_horizon(
    time: Any, event: Any, horizon: Any, stated: Any, cluster: Any, **prediction: Any
) -> tuple[Status, Patients, float, Any]:
    """A checked outcome, its patients and horizon, and the one prediction in the same order."""
    (time, event, aligned, cluster), index = align(
        time=time, event=event, **prediction, cluster=cluster
    )
    if np.ndim(horizon):
        raise ValueError(f"horizon must be one time; got {horizon!r}")
    times = follow_up_times(time)
    (limit,) = as_horizons(horizon, is_duration(time), times.max(initial=0))
    causes = event_causes(event, stated)
    refuse_placeholders(times, causes > 0)
    require_event(times, causes == 1, limit)
    patients = _patients(index, cluster).after(event_reading(event, stated))
    return Status.at(times, causes, limit), patients, float(limit), aligned


def _patients(index: pd.Index | None, cluster: Any) -> Patients:
    patients = find_patients(index, cluster)
    if patients.codes is not None and not patients.codes.any():
        raise ValueError("all the samples are one patient's, so their uncertainty is unknown")
    return patients
