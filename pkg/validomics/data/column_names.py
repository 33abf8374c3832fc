"""What a column's name says: whether it is a time or an event, and of which endpoint."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Self

from validomics.base.names import words_of

_UNITS = {"days", "weeks", "months", "years"}
_TIME = _UNITS | {"time", "futime", "duration", "aval"}
_CENSORING = {"censored", "censor", "censoring", "cens", "cnsr"}
_EVENT = _CENSORING | {"event", "status", "fustat", "observed", "indicator"}
_DEATH = {"dead", "death", "died", "deceased", "vital", "alive", "living"}
_FILLERS = {"in", "to", "is", "t", "e", "free", "last", "known", "demographic", "diagnoses"}
_FILLERS |= {"patient", "first"}
# These mean overall survival only if no other word names an endpoint.
_GENERAL = _DEATH | {"os", "overall", "survival", "surv", "followup", "contact"}
_ENDPOINTS = {word: word for word in ("pfi", "dfi", "efs", "ttp", "ttr", "drfs", "lrfs", "idfs")}
_ENDPOINTS |= dict.fromkeys(("dss", "css", "bcss", "specific"), "dss")
_ENDPOINTS |= dict.fromkeys(("dfs", "disease"), "dfs")
_ENDPOINTS |= dict.fromkeys(("rfs", "relapse", "relapsed", "recurrence", "recurred"), "rfs")
_ENDPOINTS |= dict.fromkeys(("pfs", "progression", "progressed"), "pfs")
_ENDPOINTS |= dict.fromkeys(("dmfs", "mfs", "distant", "metastasis"), "dmfs")
_HAPPENINGS = {"relapse", "relapsed", "recurrence", "recurred", "progression", "metastasis"}
_KNOWN = _GENERAL | set(_ENDPOINTS)
_RUN_TOGETHER = re.compile(f"({'|'.join(sorted(_KNOWN))})({'|'.join(sorted(_TIME | _EVENT))})")
_BY_DEATH = ({"os"}, {"dss"})


@dataclass(frozen=True)
class ColumnName:
    """A name such as `PFI.time` or `days_to_death`, taken apart.

    Attributes:
        text: The name as it is written.
        words: All its words and numbers.
        stem: Those that say which endpoint it belongs to; none for `time` or `status`.
    """

    text: str
    words: frozenset[str]
    stem: frozenset[str]

    @classmethod
    def of(cls, text: str) -> Self:
        words = set(re.findall(r"\d+", text))
        phrase = " ".join(words_of(text)).replace("follow up", "followup")
        for word in phrase.replace("event free", "efs").split():
            words.update(parts.groups() if (parts := _RUN_TOGETHER.fullmatch(word)) else [word])
        return cls(text, frozenset(words), frozenset(words - _TIME - _EVENT - _FILLERS))

    @property
    def role(self) -> str | None:
        """Either "time" or "event"; None for a name such as `PFI`, which could be both."""
        if self.words & _TIME or (self.is_last_contact and not self.words & _EVENT):
            return "time"
        return "event" if self.words & (_EVENT | _DEATH) else None

    @property
    def is_plain(self) -> bool:
        """`er_status` and `age_years` hold the words too, but also others."""
        return all(word in _KNOWN or word.isdigit() for word in self.stem)

    @property
    def is_last_contact(self) -> bool:
        """Whether a time runs to the end of observation, whatever happened before."""
        seen = "followup" in self.words or (
            "last" in self.words and self.words & {"contact", "alive"}
        )
        return bool(seen) and self.endpoint == {"os"}

    @property
    def runs_to_event(self) -> bool:
        """Whether a time may be recorded only for those who had the event."""
        return bool(self.words & (_DEATH | {"to"})) and not self.is_last_contact

    @property
    def endpoint(self) -> frozenset[str]:
        """One spelling for `OS`, `vital` and `death`; empty if the name does not say."""
        named = {_ENDPOINTS.get(word, word) for word in self.stem - _GENERAL}
        if "dss" in named or (named == {"dfs"} and self.words & _DEATH):  # died of disease
            named = named - {"dfs"} | {"dss"}
        return frozenset(named or ({"os"} if self.stem else ()))

    @property
    def ends_in_death(self) -> bool:
        """Overall and disease-specific survival share one time."""
        return self.endpoint in _BY_DEATH

    @property
    def units(self) -> frozenset[str]:
        return self.words & _UNITS

    def may_end_in(self, event: ColumnName) -> bool:
        """Whether this time may be that of an event such as `relapse`, as `dfs_time` may."""
        open_ended = self.is_last_contact or not self.ends_in_death
        return open_ended and not event.stem.isdisjoint(_HAPPENINGS) and event.role != "time"

    def contradicts(self, other: ColumnName) -> bool:
        """Whether both plainly name an endpoint, and the two cannot share a time."""
        named = all(name.is_plain and name.stem & _KNOWN for name in (self, other))
        same = self.endpoint == other.endpoint or (self.ends_in_death and other.ends_in_death)
        return named and not same
