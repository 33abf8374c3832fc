"""Which columns of a table are the time and the event of one and the same endpoint."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import listing
from validomics.base.names import column_key, find_column
from validomics.data.column_names import ColumnName
from validomics.data.labels import event_indicator, label_key

_UNKNOWN_STATUS = {"'--", "--", "not reported", "unknown", "missing", ".", "?"}


@dataclass(frozen=True)
class EndpointColumns:
    """The columns of an endpoint.

    Attributes:
        last_contact: The time of those with no event, where `time` holds only that of the others,
            as TCGA's `days_to_death` does.
    """

    time: str
    event: str
    last_contact: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.time, self.event, self.last_contact) if name]

    def read(self, table: pd.DataFrame, event_value: Any = None) -> tuple[pd.Series, pd.Series]:
        """Each patient's time and label, named for their columns, and NaN where unknown."""
        time, labels = _numbers(table, self.time), _labels(table[find_column(table, self.event)])
        if self.last_contact is not None:
            flags = event_flags(labels, event_value)
            time = time.where(flags == 1, _numbers(table, self.last_contact).where(flags == 0))
        return time, labels

    def describe(self, table: pd.DataFrame, event_value: Any = None) -> str:
        """A sentence that lets the user check what was taken."""
        labels = _labels(table[find_column(table, self.event)])
        seen = labels[event_flags(labels, event_value) == 1].unique().tolist()
        seen = [int(v) if isinstance(v, float) and v.is_integer() else v for v in seen]
        time = repr(self.time)
        if self.last_contact is not None:
            time += f", or {self.last_contact!r} for patients with no event"
        event = f"is {listing(seen)}" if seen else "marks one, which it does for nobody"
        return f"The time is {time}; an event is where {self.event!r} {event}."


def event_flags(labels: pd.Series, event_value: Any) -> pd.Series:
    """1 for an event, 0 for censoring, and NaN for a missing label."""
    known = labels.notna().to_numpy()
    flags = np.full(len(labels), np.nan)
    flags[known] = event_indicator(labels[known], event_value, str(labels.name))
    return pd.Series(flags, labels.index)


def _labels(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biuf":
        return column
    return column.mask(column.astype(object).map(label_key).isin(_UNKNOWN_STATUS))


def _numbers(table: pd.DataFrame, name: str) -> pd.Series:
    column = table[find_column(table, name)]
    if column.dtype.kind != "O":
        return column
    from validomics.files.cells import parse_numbers

    return parse_numbers(_labels(column))


def find_endpoint(
    table: pd.DataFrame, time: str | None = None, event: str | None = None, option: str = "--"
) -> EndpointColumns:
    """The columns that are named, or else the only ones that belong together.

    Args:
        table: The patients.
        time: The time's column, if the user named it.
        event: The event's column, likewise.
        option: What messages put before "time" and "event", to name the options that settle them.
    """
    names = [ColumnName.of(name) for name in table]
    named_time, named_event = (n and ColumnName.of(find_column(table, n)) for n in (time, event))
    stems = {name.stem for name in (named_time, named_event) if name}
    names = [
        n for n in names if (n.is_plain or n.stem in stems) and n not in (named_time, named_event)
    ]
    roles = {name: _role(name, table[name.text]) for name in names}
    times = [name for name in names if roles[name] == "time"] + ([named_time] if named_time else [])
    events = [n for n in names if roles[n] == "event"] + ([named_event] if named_event else [])
    if named_time and named_event:
        chosen = named_time, named_event
    else:
        pairs = _pairs(named_time or None, named_event or None, times, events)
        if len(pairs) != 1:
            candidates = (
                [named_time] if named_time else times,
                [named_event] if named_event else events,
            )
            raise _unsettled(table, pairs, *candidates, bool(named_event), option)
        chosen = pairs[0]
    return _with_last_contact(table, *chosen, times)


def second_endpoint(
    table: pd.DataFrame, first: EndpointColumns, time: str | None, event: str
) -> EndpointColumns:
    """Another event, with its own time if it has one, or else the first's if that may be shared."""
    if time:
        return find_endpoint(table, time, event)
    try:
        return find_endpoint(table, event=event)
    except ValueError:
        own = ColumnName.of(find_column(table, event))
        if any(own.contradicts(ColumnName.of(name)) for name in (first.time, first.event)):
            raise ValueError(
                f"{first.time!r} may belong to another endpoint than {own.text!r}; "
                "name the second endpoint's time with --second-time"
            ) from None
        return find_endpoint(table, first.time, event)


def _role(name: ColumnName, column: pd.Series) -> str | None:
    if len(column) and (column.isna().all() or _labels(column).isna().all()):
        return None
    if name.role or not any(map(str.isalpha, name.stem)):
        return name.role
    if _labels(column).nunique() <= 2:
        return "event"
    return "time" if column.dtype.kind in "iuf" else None


def _pairs(
    time: ColumnName | None,
    event: ColumnName | None,
    times: list[ColumnName],
    events: list[ColumnName],
) -> list[tuple[ColumnName, ColumnName]]:
    """Each time that could be meant, with the events that fit it best."""
    plainest = [name for name in times if column_key(name.text) == "time" and not event]
    to_death = any(name.runs_to_event and name.ends_in_death for name in times)
    open_times = plainest or [name for name in times if not (to_death and name.is_last_contact)]
    fits = {
        (t, e): fit
        for t in ([time] if time else open_times)
        for e in ([event] if event else events)
        if (fit := _fit(t, e, times, events) or (bool(event) and _may_share(t, e, times, events)))
    }
    return [
        pair
        for pair, fit in fits.items()
        if fit == max(f for (t, _), f in fits.items() if event or t == pair[0])
    ]


def _fit(
    time: ColumnName, event: ColumnName, times: list[ColumnName], events: list[ColumnName]
) -> int:
    """How surely a time and an event belong together; 0 unless they certainly do."""
    called_event = column_key(event.text) == "event"
    if time.stem == event.stem:
        return 5 + (called_event or (column_key(time.text) == "time" and not event.role))
    if time.endpoint == event.endpoint:
        return 4
    if not (event.role and event.is_plain):
        return 0
    if not event.stem:  # beside the time to relapse, `status` may still be the vital status
        sole = all(name.endpoint == time.endpoint for name in times)
        return (2 + called_event) * (sole and not (_not_of_death(time) and "status" in event.words))
    sole = all(name.endpoint == event.endpoint for name in events)
    sole &= not any(name.stem and name.endpoint == event.endpoint for name in times)
    return int(sole and (not time.stem or (time.ends_in_death and event.ends_in_death)))


def _not_of_death(name: ColumnName) -> bool:
    return bool(name.stem) and name.is_plain and not name.ends_in_death


def _may_share(
    time: ColumnName, event: ColumnName, times: list[ColumnName], events: list[ColumnName]
) -> bool:
    """Whether an event that the user named can have a time that is not named after it."""
    if time.ends_in_death and event.ends_in_death:
        return True
    return not time.stem and len(times) == 1 and (len(events) == 1 or not _not_of_death(event))


def _unsettled(
    table: pd.DataFrame,
    pairs: list[tuple[ColumnName, ColumnName]],
    times: list[ColumnName],
    events: list[ColumnName],
    event_named: bool,
    option: str,
) -> ValueError:
    def texts(names: list[ColumnName]) -> str:
        return listing(dict.fromkeys(name.text for name in names), 10)

    if pairs:
        times, events = [time for time, _ in pairs], [event for _, event in pairs]
    role, open_to = ("time", times) if event_named or len(set(times)) != 1 else ("event", events)
    found = f"it could be any of {texts(open_to)}" if open_to else ""
    if times and events and not pairs:
        found = f"{texts(events)} may belong to another endpoint than the time {texts(times)}"
    how = f"with {option}{role}" if option else repr(role)
    return ValueError(f"name the {role} column {how}; {found or f'there are {listing(table, 30)}'}")


def _with_last_contact(
    table: pd.DataFrame, time: ColumnName, event: ColumnName, times: list[ColumnName]
) -> EndpointColumns:
    """Join two times, if one is kept only for patients with the event and one for the others."""
    contacts = [time] if time.is_last_contact else [n for n in times if n.is_last_contact]
    contacts = [name for name in contacts if "followup" in name.words] or contacts
    onsets = [n for n in times if not n.is_last_contact] if time.is_last_contact else [time]
    onsets = [name for name in onsets if contacts and not name.contradicts(event)]
    onsets = [name for name in onsets if _kept_for_one_label(table, name.text, event.text)]
    if not contacts and time.runs_to_event and _kept_for_one_label(table, time.text, event.text):
        raise ValueError(
            f"{time.text!r} is recorded for only one value of {event.text!r}, so using it would "
            "drop patients by their outcome. Add a column such as days_to_last_follow_up"
        )
    if not onsets:
        return EndpointColumns(time.text, event.text)
    if len(onsets + contacts) > 2 or onsets[0].units != contacts[0].units:
        raise ValueError(
            f"the times are spread over the columns {listing(n.text for n in onsets + contacts)}; "
            "make one column, with the time of the event or else that of the last contact"
        )
    return EndpointColumns(onsets[0].text, event.text, contacts[0].text)


def _kept_for_one_label(table: pd.DataFrame, time: str, event: str) -> bool:
    times = _numbers(table, time)
    recorded = times.notna() if times.dtype.kind == "m" else times > 0
    shares = recorded.groupby(_labels(table[event]).to_numpy()).mean()
    return bool(shares.min() < 0.5 <= shares.max())


def target_endpoint(y: pd.DataFrame) -> EndpointColumns:
    """The endpoint of a scikit-learn target. Of just two columns, one is the event."""
    if y.shape[1] != 2:
        try:
            return find_endpoint(y, option="")
        except ValueError as error:
            raise ValueError(f"cannot tell the time and the event in y: {error}") from None
    first, second = map(ColumnName.of, y)
    if first.contradicts(second) and not (first.may_end_in(second) or second.may_end_in(first)):
        raise ValueError(
            f"y's columns {listing(y)} belong to different endpoints; give the time and the event "
            "of one, or name them 'time' and 'event'"
        )
    for is_event in _signs_of_event(y):
        if sum(is_event) == 1:
            return EndpointColumns(
                y.columns[is_event.index(False)], y.columns[is_event.index(True)]
            )
    raise ValueError(
        f"cannot tell the time from the event among y's columns {listing(y)}; "
        "name them 'time' and 'event'"
    )


def _signs_of_event(y: pd.DataFrame) -> Iterator[list[bool]]:
    roles = [ColumnName.of(name).role for name in y]
    yield [column.dtype.kind == "b" for _, column in y.items()]
    yield [role != "time" for role in roles]
    yield [role == "event" for role in roles]
    yield [bool(column.isin([0, 1]).all()) for _, column in y.items()]
