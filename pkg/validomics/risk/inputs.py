"""From users' outcomes, horizons and risks to what the measures take."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, align, as_vector, group_codes, listing, place
from validomics.data.labels import binary_outcome, event_indicator, label_key
from validomics.risk.status import Causes, Status
from validomics.survival.follow_up import follow_up_times


def event_causes(
    event: Any, cause: Any = None, event_value: Any = None, censored: Any = None
) -> Causes:
    """0 for censored, 1 for the event and, where `cause` names it, 2 for any other event."""
    if cause is None:
        if censored is not None:
            raise ValueError("`censored` goes with `cause`; without it, use `event_value`")
        try:
            return event_indicator(event, event_value).astype(np.int8)
        except ValueError as error:
            if len(group_codes(event, "event")[1]) <= 2:
                raise
            raise ValueError(f"{error}. If events compete, name one with `cause`") from None
    if event_value is not None:
        raise ValueError("give `cause` or `event_value`, not both")
    codes, labels = group_codes(event, "event")
    keys = np.array([label_key(label) for label in labels])
    if label_key(cause) not in keys:
        raise ValueError(f"cause is {cause!r}, but event has the values {listing(labels)}")
    if censored is None:
        alive = np.array([_means_censored(label) for label in labels])
        if len(set(keys[alive])) != 1:
            raise ValueError(
                f"event has the values {listing(labels)}: name the one for censored follow-up "
                "with `censored`, or pass censored=0 if no one was censored"
            )
    elif not (alive := keys == label_key(censored)).any() and label_key(censored) != "0":
        raise ValueError(f"censored is {censored!r}, but event has the values {listing(labels)}")
    if alive[wanted := keys == label_key(cause)].any():
        raise ValueError(f"cause is {cause!r}, which means that follow-up was censored")
    return np.select([alive, wanted], [0, 1], 2).astype(np.int8)[codes]


def _means_censored(label: Any) -> bool:
    try:
        return not event_indicator([label])[0]
    except ValueError:
        return False


def as_horizons(horizons: Any, follow_up: float, whose: str = "the follow-up") -> Floats:
    """One or more times, each of which someone was followed beyond."""
    values = follow_up_times(np.atleast_1d(horizons), "horizon")
    if not len(values) or values.min() <= 0:
        raise ValueError(f"a horizon must be a time after 0; got {horizons!r}")
    if values.max() >= follow_up:
        raise ValueError(
            f"the horizon {values.max():g} is not inside {whose}, which ends at {follow_up:g}. "
            "Give an earlier one, in the unit of the times"
        )
    return values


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
    time: Any, event: Any, horizon: Any, coding: tuple[Any, Any, Any], **prediction: Any
) -> tuple[Status, float, Any]:
    """A checked outcome, its horizon, and the one prediction in the same order.

    `coding` is the `cause`, `event_value` and `censored` of `event_causes`.
    """
    (time, event, aligned), _ = align(time=time, event=event, **prediction)
    if np.ndim(horizon):
        raise ValueError(f"horizon must be one time; got {horizon!r}")
    if isinstance(horizon, datetime.timedelta):
        horizon = pd.Timedelta(horizon).to_timedelta64()
    if _is_duration(time) != _is_duration(horizon):
        raise ValueError("time and horizon must both be durations, or numbers in one unit")
    times = follow_up_times(time)
    (limit,) = as_horizons(horizon, times.max(initial=0))
    status = Status.at(times, event_causes(event, *coding), limit)
    if not status.case.any():
        raise ValueError(
            f"no one has had the event by the horizon {limit:g}. Give a later one, in the unit of "
            f"the times, which run to {times.max():g}"
        )
    return status, float(limit), aligned


def _is_duration(values: Any) -> bool:
    return np.asarray(values).dtype.kind == "m"
