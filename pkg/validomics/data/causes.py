"""How each follow-up ended, where other events compete with the one that is predicted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import group_codes, listing
from validomics.data.labels import event_indicator, label_key, label_vector

# 0 for censored, 1 for the event, and 2 for a competing one.
Causes = NDArray[np.int8]


@dataclass(frozen=True)
class Cause:
    """The label of the event among competing ones, and that of censoring if it is not plain."""

    label: Any
    censored: Any = None


def stated_event(event_value: Any, cause: Any, censored: Any) -> Any:
    """What users said of the event column, as `event_causes` takes it."""
    if cause is None:
        if censored is not None:
            raise ValueError("`censored` goes with `cause`; without it, use `event_value`")
        return event_value
    if event_value is not None:
        raise ValueError("give `cause` or `event_value`, not both")
    return Cause(cause, censored)


def event_causes(event: Any, stated: Any = None, name: str = "event") -> Causes:
    """Events compete only if `stated` is a `Cause`; else it is `event_indicator`'s value."""
    if isinstance(stated, Cause):
        return _competing(event, stated, name)
    try:
        return event_indicator(event, stated, name).astype(np.int8)
    except ValueError as error:
        if len(group_codes(label_vector(event, name), name)[1]) <= 2:
            raise
        raise ValueError(f"{error}. If events compete, name one with `cause`") from None


def _competing(event: Any, cause: Cause, name: str) -> Causes:
    codes, labels = group_codes(label_vector(event, name), name)
    keys, found = np.array([label_key(label) for label in labels]), listing(labels)
    if not (wanted := keys == label_key(cause.label)).any():
        raise ValueError(f"cause is {cause.label!r}, but {name} has the values {found}")
    if cause.censored is None:
        censored = np.array([_means_censored(label) for label in labels])
        if len(set(keys[censored])) != 1:
            raise ValueError(
                f"{name} has the values {found}: name the one for censored follow-up with "
                "`censored`, or give it as 0 if no one was censored"
            )
    elif not (censored := keys == (key := label_key(cause.censored))).any() and key != "0":
        raise ValueError(f"censored is {cause.censored!r}, but {name} has the values {found}")
    if censored[wanted].any():
        raise ValueError(f"cause is {cause.label!r}, which means that follow-up was censored")
    return np.select([censored, wanted], [0, 1], 2).astype(np.int8)[codes]


def _means_censored(label: Any) -> bool:
    try:
        return not event_indicator([label])[0]
    except ValueError:
        return False
