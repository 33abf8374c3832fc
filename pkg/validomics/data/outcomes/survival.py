"""A time to an event, which may be censored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.containers import name_of
from validomics.base.inputs import Codes, Floats, Ints, as_vector, listing
from validomics.data.causes import Cause, Causes, event_causes
from validomics.data.labels import (
    Flags,
    is_missing,
    label_key,
    label_vector,
    may_mark_censoring,
    plain_label,
)
from validomics.data.outcomes.binary import require_same_coding
from validomics.data.outcomes.outcome import Columns, Outcome, groups_with
from validomics.data.times import (
    as_times,
    follow_up_times,
    is_duration,
    refuse_placeholders,
    require_same_unit,
    time_unit,
)

_EVENTS_PER_FOLD = 2
_SUSPICIOUS = 1e-3


@dataclass(frozen=True, eq=False)
class SurvivalOutcome(Outcome):
    """Follow-up times and how they ended. `name` is the event column's.

    Attributes:
        time: Follow-up times.
        event: Whether each ended in the event.
        time_name: The time column's name.
        labels: The values that the event column held, the event's last.
        unit: The unit of the times, where the input told it.
        durations: Whether the times came as durations, so that horizons must too.
        competing: Whether each ended in another event, where a `Cause` was stated.
    """

    time: Floats
    event: Flags
    time_name: str = "time"
    labels: tuple[Any, ...] = (False, True)
    unit: str | None = None
    durations: bool = False
    competing: Flags | None = None

    kind: ClassVar[str] = "survival"

    @classmethod
    def unusable(cls, given: Columns, whose: str, stated: object) -> dict[str, Flags]:
        time, event = as_times(given["time"], f"{whose}time"), given["event"]
        missing = is_missing(time, f"{whose}time") | is_missing(event, f"{whose}event")
        negative = np.zeros_like(missing)
        negative[~missing] = as_vector(np.ravel(time)[~missing], f"{whose}time") < 0
        refuse_loss_by_outcome(time, event, whose)
        return {"no outcome": missing, "a negative time": negative}

    @classmethod
    def read(cls, given: Columns, whose: str, stated: object, training: Self | None) -> Self:
        time, event = given["time"], given["event"]
        causes = event_causes(event, stated, f"{whose}event")
        flags = causes == 1
        firsts = np.unique(flags, return_index=True)[1]
        outcome = cls(
            name=name_of(event) or "event",
            time=follow_up_times(time, f"{whose}time").copy(),
            event=flags,
            time_name=name_of(time) or "time",
            labels=tuple(map(plain_label, label_vector(event, "event")[firsts])),
            unit=time_unit(time),
            durations=is_duration(time),
            competing=causes == 2 if isinstance(stated, Cause) else None,
        )
        refuse_placeholders(outcome.time, causes > 0, f"{whose}time")
        if not flags.any():
            raise ValueError(f"{whose}cohort has no event, so no pair of patients can be ordered")
        if training is not None:
            outcome._require_like(training, whose, stated)
        return outcome

    def _require_like(self, training: SurvivalOutcome, whose: str, stated: object) -> None:
        if self.competing is not None and training.competing is not None:
            if training.competing.any() and not self.competing.any() and _is_code(stated):
                raise ValueError(
                    f"{whose}event marks no competing event, and the training cohort's does; "
                    "code both cohorts alike, or in words if it truly has none"
                )
        elif stated is not None:
            require_same_coding(self.labels, training.labels, f"{whose}event")
            names = self.name, training.name
            opposed = "event" not in names and len(set(map(may_mark_censoring, names))) == 2
            if opposed and not isinstance(self.labels[-1], str):
                raise ValueError(
                    f"{whose}event is {self.name!r} and the training cohort's {training.name!r}, "
                    "and by their names they may be coded the other way round; code both cohorts "
                    "alike, under one name"
                )
        units = self.unit, training.unit
        if self.durations or training.durations:
            units = self.unit or "an unknown unit", training.unit or "an unknown unit"
        ours, theirs = (float(np.quantile(outcome.time, 0.95)) for outcome in (self, training))
        require_same_unit(units, (ours, theirs), whose)

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        columns = {"time": self.time, "event": self.event}
        if self.competing is None:
            return columns
        return columns | {"competing": self.competing, "any event": self.event | self.competing}

    @property
    def causes(self) -> Causes | Flags:
        return self.event if self.competing is None else self.event + np.int8(2) * self.competing

    @property
    def strata(self) -> Codes:
        return self.event.astype(np.intp)

    @property
    def response(self) -> Floats:
        return log_rank_scores(self.time, self.event)[:, None]

    @property
    def target(self) -> NDArray[Any]:
        return survival_target(self.time, self.event)

    @property
    def reading(self) -> str:
        unit = f", in {self.unit}" if self.unit else ""
        others = "" if self.competing is None else f"; {self.competing.sum():,} had a competing one"
        return (
            f"Follow-up is {self.time_name!r}{unit}, and an event is {self.name!r} = "
            f"{self.labels[-1]!r} ({int(self.event.sum()):,} of {len(self):,}){others}."
        )

    @property
    def counts(self) -> dict[str, int]:
        counts = {"events": int(self.event.sum())}
        if self.competing is not None:
            counts["competing events"] = int(self.competing.sum())
        return counts

    def usable(self, weights: Ints) -> Flags:
        return np.asarray(((weights > 0) & self.event).any(axis=-1))

    def scarcest(self, groups: Codes, weights: Ints | int = 1) -> int:
        return groups_with(self.event, groups, weights)

    def require_size(self, groups: Codes, folds: int, nested: bool, purpose: str) -> None:
        if (events := self.scarcest(groups)) < _EVENTS_PER_FOLD * folds:
            raise ValueError(
                f"{folds} folds need at least {_EVENTS_PER_FOLD * folds} events, and there are "
                f"{events}: too few for {purpose}"
            )


def _is_code(stated: object) -> bool:
    """A cohort coded 0/1 beside one coded 0/1/2 may have merged its causes."""
    return isinstance(stated, Cause) and label_key(stated.label).isdigit()


def log_rank_scores(time: Floats, event: Flags) -> Floats:
    """Observed minus expected events of each patient: high for an early event."""
    position, counts = np.unique(time, return_inverse=True, return_counts=True)[1:]
    at_risk = np.cumsum(counts[::-1])[::-1]
    return event - np.cumsum(np.bincount(position, event) / at_risk)[position]


def survival_target(time: Floats, event: Flags) -> NDArray[np.void]:
    """A `y` that scikit-survival's estimators take too."""
    return np.asarray(np.rec.fromarrays([event, time], dtype=[("event", bool), ("time", float)]))


def refuse_loss_by_outcome(time: Any, event: Any, whose: str = "the ") -> None:
    """Refuse gaps that would drop patients for how they fared, as TCGA's `days_to_death` does."""
    no_event = is_missing(event, f"{whose}event")
    time = as_times(time, f"{whose}time")
    no_time = is_missing(time, f"{whose}time")
    no_time[~no_time] = as_vector(np.ravel(time)[~no_time], f"{whose}time") < 0
    codes, labels = pd.factorize(label_vector(event, "event")[~no_event])
    if len(labels) == 1 and (no_event & ~no_time).any():
        raise ValueError(
            f"{whose}event is either {listing(labels)} or missing, so leaving out the missing "
            "would drop patients by their outcome; give the others a value of their own"
        )
    lacking, totals = np.bincount(codes, no_time[~no_event]), np.bincount(codes)
    if len(labels) < 2 or not lacking.any():
        return
    from scipy.stats import hypergeom

    chance = hypergeom.sf(lacking - 1, totals.sum(), lacking.sum(), totals)
    if (hit := (lacking == totals) | (chance < _SUSPICIOUS)).any():
        at = int(hit.argmax())
        raise ValueError(
            f"{whose}time is missing or negative for {lacking[at]:,.0f} of the {totals[at]:,} "
            f"patients whose event is {listing([labels[at]])}, and for "
            f"{lacking.sum() - lacking[at]:,.0f} of the others, so leaving them out would drop "
            "patients by their outcome. Give one time column for all, with the last follow-up "
            "of those who had no event"
        )
