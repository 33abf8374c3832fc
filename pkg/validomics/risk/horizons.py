"""The times by which risks are given: checked where users name them, and else chosen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.data.outcomes import SurvivalOutcome
from validomics.data.times import as_horizon
from validomics.risk.status import Status

_A_YEAR = {"days": 365.25, "weeks": 52.18, "months": 12, "years": 1}
_USUAL_YEARS = (5, 3, 2, 1)
_STILL_FOLLOWED = 0.2
_ENOUGH_EVENTS = 0.2
_FEW = 10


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


def require_event(time: Floats, event: Flags, horizon: float, who: str = "no one") -> None:
    if not event[time <= horizon].any():
        raise ValueError(
            f"{who} has had the event by the horizon {horizon:g}. Give a later one, in the unit "
            f"of the times, which run to {time.max():g}"
        )


def horizon_label(horizon: float) -> str:
    """As it ends the names of columns and metrics."""
    return f"{horizon:.12g}"


def horizon_words(horizon: float, unit: str | None) -> str:
    if unit is None:
        return f"time {horizon:g}"
    return f"{horizon:g} {unit.removesuffix('s') if horizon == 1 else unit}"


def choose_horizons(
    given: Any, outcomes: Mapping[str, SurvivalOutcome], preferred: float | None = None
) -> tuple[dict[str, Any], list[str]]:
    """The `horizons` and `thresholds` for judging some cohorts, the training one first; and notes.

    Each horizon's threshold is the training cohort's risk by then, at which treating all and
    treating none are equally good.
    """
    training, notes = next(iter(outcomes.values())), []
    if given is None:
        given = _default(list(outcomes.values()), preferred)
        notes += [
            f"Risks are judged by {horizon_words(h, training.unit)}; `horizons` names other times."
            for h in given
        ] or ["No time inside the follow-up has enough events before it, so no risk is judged."]
        horizons = np.array(given)
    else:
        for name, own in outcomes.items():
            whose = f"the {name} cohort's follow-up"
            horizons = as_horizons(given, training.durations, own.time.max(), whose)
            require_event(own.time, own.event, horizons[0], f"no one of the {name} cohort")
    for name, own in outcomes.items():
        if len(horizons) and (left := (own.time > horizons[-1]).sum()) < _FEW:
            notes.append(
                f"Only {left} of the {name} cohort were followed beyond "
                f"{horizon_words(horizons[-1], training.unit)}, and the figures there rest on them."
            )
    shares = tuple(Status.at(training.time, training.causes, h).share for h in horizons)
    return {"horizons": tuple(horizons.tolist()), "thresholds": shares}, notes


def _default(outcomes: list[SurvivalOutcome], preferred: float | None) -> list[float]:
    """Five years, or the next usual or round time, at which every cohort can be judged."""
    latest = min(np.quantile(own.time, 1 - _STILL_FOLLOWED) for own in outcomes)
    earliest = max(np.quantile(own.time[own.event], _ENOUGH_EVENTS) for own in outcomes)
    end = min(own.time.max() for own in outcomes)
    if preferred and max(own.time[own.event].min() for own in outcomes) <= preferred < end:
        return [preferred]
    if latest <= 0:
        return []
    year, decade = _A_YEAR.get(outcomes[0].unit or "", 0), np.floor(np.log10(latest))
    candidates = [float(round(years * year)) for years in _USUAL_YEARS if year]
    for digits in (5, 2, 1), range(9, 0, -1), np.arange(99, 0, -1) / 10:
        candidates += [float(f"{digit}e{decade:.0f}") for digit in digits]
    return [h for h in candidates if earliest <= h <= latest and h < end][:1]
