"""Follow-up times and horizons as numbers in one unit."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.containers import name_of
from validomics.base.inputs import NINES, Floats, as_vector, place, refuse_unknown_code
from validomics.base.names import words_of

_DAY = pd.Timedelta(days=1)
_TIME_TOLERANCE = np.sqrt(np.finfo(float).eps)  # relative, and the same as in R's survival
_OTHER_UNIT = 6  # days and weeks differ by more, and follow-up seldom does
_UNITS = {
    "days": {"day", "days"},
    "weeks": {"week", "weeks"},
    "months": {"month", "months", "mo", "mos"},
    "years": {"year", "years", "yr", "yrs"},
}


def is_duration(time: Any) -> bool:
    if getattr(getattr(time, "dtype", None), "kind", None) in ("f", "i", "u"):
        return False
    return pd.api.types.infer_dtype(np.ravel(time)).startswith("timedelta")


def as_times(time: Any, name: str = "time") -> Any:
    """Durations become days, and numbers pass through. Dates are refused."""
    if getattr(getattr(time, "dtype", None), "kind", None) in ("f", "i", "u"):
        return time
    if pd.api.types.infer_dtype(np.ravel(time)).startswith("date"):
        raise ValueError(f"{name} holds dates; subtract the date of each patient's entry")
    if not is_duration(time):
        return time
    days = (pd.to_timedelta(np.ravel(time)) / _DAY).to_numpy()
    return pd.Series(days, time.index) if isinstance(time, pd.Series | pd.DataFrame) else days


def follow_up_times(time: Any, name: str = "time") -> Floats:
    """Times as a vector. A negative one is refused: it is usually a code for "unknown"."""
    return not_negative(as_times(time, name), name)


def refuse_placeholders(times: Floats, ended: NDArray[np.bool_], name: str = "time") -> None:
    """Refuse numbers that stand for no time: a registry's 9999, or 0 for those with no event."""
    # On a small cohort, far quicker than `min` and `max`. A negative time has its own rule.
    if not len(times) or (earliest := times[times.argmin()]) < 0:
        return
    if times[times.argmax()] in NINES:
        refuse_unknown_code(times, name)
    if earliest == 0 and (zeros := (times[~ended] == 0).sum()) >= max(5, (~ended).sum() / 2):
        raise ValueError(
            f"{name} is 0 for {zeros:,} of the {(~ended).sum():,} patients who had no event, so "
            "they would be dropped by their outcome; give them their last follow-up"
        )


def not_negative(values: Any, name: str) -> Floats:
    vector = as_vector(values, name)
    if vector.size and vector[lowest := int(vector.argmin())] < 0:
        raise ValueError(f"{name} is negative ({vector[lowest]:g}) at {place(values, lowest)}")
    return vector


def merge_near_times(time: Floats) -> Floats:
    """Make times equal that differ only by rounding, as 0.1 + 0.2 and 0.3 do."""
    distinct, position = np.unique(time, return_inverse=True)
    first = np.diff(distinct, prepend=-np.inf) > _TIME_TOLERANCE * distinct.mean()
    return time if first.all() else distinct[first][np.cumsum(first)[position] - 1]


def time_unit(time: Any) -> str | None:
    """The unit of `follow_up_times(time)`, where the type or the column's name tells it."""
    if is_duration(time):
        return "days"
    words = set(words_of(name_of(time) or ""))
    found = [unit for unit, spellings in _UNITS.items() if words & spellings]
    return found[0] if len(found) == 1 else None


def require_same_unit(
    units: tuple[str | None, str | None], reaches: tuple[float, float], whose: str
) -> None:
    """Of a cohort and the training cohort: the units where known, and how long follow-up runs."""
    if None not in units and units[0] != units[1]:
        raise ValueError(
            f"{whose}times are in {units[0]}, and the training cohort's in {units[1]}; give both "
            "in one unit"
        )
    if None in units and max(reaches) > _OTHER_UNIT * min(reaches):
        raise ValueError(
            f"{whose}times run to about {reaches[0]:.3g}, and the training cohort's to "
            f"{reaches[1]:.3g}, as if in another unit. Give both in one unit; if they are, say "
            "so by durations, or by names such as 'os_months'"
        )


def as_horizon(horizon: Any, durations: bool, name: str = "horizon") -> float:
    """A horizon in the unit of the times. `durations` says whether those were durations."""
    if isinstance(horizon, datetime.timedelta | np.timedelta64) != durations:
        given, other = ("durations", "a duration") if durations else ("plain numbers", "a number")
        raise ValueError(
            f"the times are {given}, so {name} must be {other} too, or its unit is unknown; "
            f"got {horizon!r}"
        )
    number = pd.Timedelta(horizon) / _DAY if durations else horizon
    if isinstance(number, str | bool) or not number >= 0:
        raise ValueError(f"{name} must be a time, in the units of `time`; got {horizon!r}")
    return float(number)
