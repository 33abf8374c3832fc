"""From users' outcomes, horizons and risks to what the measures take."""

from __future__ import annotations

from typing import Any

import numpy as np

from validomics.base.inputs import Floats, align, as_vector, place
from validomics.data.causes import event_causes
from validomics.data.labels import binary_outcome
from validomics.data.times import as_horizon, follow_up_times, is_duration
from validomics.risk.status import Status


def as_horizons(
    horizons: Any, durations: bool, follow_up: float, whose: str = "the follow-up"
) -> Floats:
    """One or more distinct times, in rising order, each of which someone was followed beyond."""
    given = list(horizons) if np.ndim(horizons) else [horizons]
    if not given or any(horizon is None for horizon in given):
        raise ValueError(f"a horizon must be a time after 0; got {horizons!r}")
    values = np.unique([as_horizon(horizon, durations) for horizon in given])
    if values[0] <= 0:
        raise ValueError(f"a horizon must be a time after 0; got {horizons!r}")
    if values[-1] >= follow_up:
        raise ValueError(
            f"the horizon {values[-1]:g} is not inside {whose}, which ends at {follow_up:g}. "
            "Give an earlier one, in the unit of the times"
        )
    return values


def require_event(status: Status, horizon: float, follow_up: float, who: str = "no one") -> None:
    if not status.case.any():
        raise ValueError(
            f"{who} has had the event by the horizon {horizon:g}. Give a later one, in the unit "
            f"of the times, which run to {follow_up:g}"
        )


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


def yes_or_no(y: Any, p: Any, positive: Any) -> tuple[Status, Floats]:
    """A checked yes/no outcome and its probabilities."""
    (y, p), _ = align(y=y, p=p)
    return Status.known(binary_outcome(y, positive)), as_risks(p, "p")


def at_horizon(
    time: Any, event: Any, horizon: Any, stated: Any, **prediction: Any
) -> tuple[Status, float, Any]:
    """A checked outcome, its horizon, and the one prediction in the same order."""
    (time, event, aligned), _ = align(time=time, event=event, **prediction)
    if np.ndim(horizon):
        raise ValueError(f"horizon must be one time; got {horizon!r}")
    times = follow_up_times(time)
    (limit,) = as_horizons(horizon, is_duration(time), times.max(initial=0))
    status = Status.at(times, event_causes(event, stated), limit)
    require_event(status, limit, times.max())
    return status, float(limit), aligned
