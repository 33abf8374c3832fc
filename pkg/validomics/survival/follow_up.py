"""Survival outcomes: checked, and turned into the timeline on which any risks can be scored."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core.concordance import Timeline
from validomics._core.concordance_order import sort_columns
from validomics.base.containers import Unindexed
from validomics.base.inputs import Floats, as_vector, group_codes, listing
from validomics.data.labels import Flags, event_indicator
from validomics.data.times import (
    as_horizon,
    as_times,
    follow_up_times,
    is_duration,
    not_negative,
    refuse_placeholders,
)
from validomics.survival.endpoints import target_endpoint

Entries = NDArray[np.uint64]  # columns as the kernel sorts them, one to a row
_FLOAT = np.dtype(np.float64)

METHODS = {"harrell": "Harrell's C", "uno": "Uno's C", "dream": "Challenge C"}


def sorted_vector(values: Any, name: str, allow_infinite: bool = False) -> tuple[Floats, Entries]:
    """A checked vector as one column, and its sorted entries."""
    # In a small cohort the usual checks cost more than the sort, which sees every value anyway.
    plain = type(values) is np.ndarray and values.ndim == 1 and values.dtype is _FLOAT
    column = (values if plain else as_vector(values, name, allow_infinite=allow_infinite))[:, None]
    entries, finite = sort_columns(column)
    if not finite:
        as_vector(values, name, allow_infinite=allow_infinite)
    return column, entries


def make_timeline(
    time: Any,
    event: Any,
    method: str = "harrell",
    strata: Any = None,
    weights: Any = None,
    horizon: float | None = None,
    event_value: Any = None,
) -> Timeline:
    """Check aligned outcomes and settle, once for all models, which pairs are comparable."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {listing(METHODS)}; got {method!r}")
    last = math.inf if horizon is None else as_horizon(horizon, is_duration(time))
    times, order = sorted_vector(as_times(time), "time")
    ended = event_indicator(event, event_value)
    refuse_placeholders(times[:, 0], ended)
    timeline = Timeline(
        times,
        order,
        ended,
        None if weights is None else not_negative(weights, "weights"),
        None if strata is None else group_codes(strata, "strata")[0],
        method,
        last,
    )
    if timeline.earliest < 0:
        follow_up_times(time)  # raises, and says where
    return timeline


def survival_outcome(y: Any) -> tuple[Floats, Flags]:
    """Split a scikit-learn style survival target into times and event flags.

    Args:
        y: A structured array as scikit-survival makes, or a data frame. Either holds columns
            named `time` and `event`, or just two columns that can be told apart: by a boolean
            type, by names such as `os_months` and `status`, or by one holding only 0 and 1.
            That last rule also serves a plain array of two columns. Of more columns, those of
            the one endpoint are taken, as the commands take them.

    Returns:
        The times, and True where the event was seen, in the order of `y`.
    """
    time, event = survival_columns(y).values()
    times, ended = follow_up_times(time, time.name), event_indicator(event, name=event.name)
    refuse_placeholders(times, ended, time.name)
    return times, ended


def survival_parts(y: Any) -> dict[str, Any]:
    """`survival_columns` for a cohort. Without row labels, they keep just their names."""
    columns = survival_columns(y)
    if isinstance(y, pd.DataFrame):
        return columns
    return {part: Unindexed(column.to_frame()) for part, column in columns.items()}


def survival_columns(y: Any) -> dict[str, pd.Series]:
    """The `time` and `event` of such a target, each under its own name and not yet checked."""
    if hasattr(y, "columns"):
        columns = {str(name): y[name] for name in y.columns}
    elif (array := np.asarray(y)).dtype.names:
        columns = {name: array[name] for name in array.dtype.names}
        if array.dtype.names[0] == "cens" and array.dtype[0].kind == "b":
            columns["event"] = columns.pop("cens")  # True is an event in scikit-survival's GBSG2
    elif array.ndim == 2:
        columns = {f"column {j}": values for j, values in enumerate(array.T)}
    else:
        raise ValueError("y must hold a time and an event for each patient, as two columns")
    plain = {name.strip().casefold(): name for name in columns}
    table = pd.DataFrame(columns)
    if "time" in plain and "event" in plain:
        return {"time": table[plain["time"]], "event": table[plain["event"]]}
    endpoint = target_endpoint(table)
    time, event = endpoint.read(table)
    return {"time": time.rename(endpoint.time), "event": event.rename(endpoint.event)}
