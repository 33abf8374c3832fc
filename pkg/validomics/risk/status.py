"""Who has had the event by a horizon, and the weights that make up for censoring.

A yes/no outcome is the case with no censoring, so every measure is written once for both.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.data.causes import Causes
from validomics.data.labels import Flags


@dataclass(frozen=True)
class Censoring:
    """The reverse Kaplan-Meier curve up to a horizon, as it depends on each patient.

    Attributes:
        order: The patients by time, with events before tied censorings.
        starts: At each censoring time, the place in `order` of the first one censored.
        stops: The place after the last one.
        seen: For each patient, the number of censoring times at which they were at risk.
        censored: Whether they were censored at the last of those.
    """

    order: NDArray[np.intp]
    starts: NDArray[np.intp]
    stops: NDArray[np.intp]
    seen: NDArray[np.intp]
    censored: Flags

    def influence(self, terms: Floats) -> Floats:
        """How each patient moves a sum of weighted terms, through the weights of the others."""
        count = len(self.order)
        running = np.cumsum(terms.take(self.order, axis=-1), axis=-1)
        later = running[..., -1:] - running[..., self.stops - 1]
        # With one censoring at a time, the divisor is the number at risk, as in Nelson and
        # Aalen's estimator. With many it is near the survivors', as the exact derivative has it.
        jump = np.zeros((*terms.shape[:-1], len(self.stops) + 1))
        jump[..., 1:] = later / (count - self.stops + 1)
        hazard = np.append(0, (self.stops - self.starts) / (count - self.starts))
        expected = np.cumsum(jump * hazard, axis=-1).take(self.seen, axis=-1)
        return jump.take(self.seen * self.censored, axis=-1) - expected


@dataclass(frozen=True)
class Status:
    """Each patient's outcome as yes or no.

    Attributes:
        case: Whether the event had happened.
        weight: One over the chance that the outcome was seen, or 0 where it was not. The mean is 1.
        censoring: What the weights were estimated from, if anyone was censored.
    """

    case: Flags
    weight: Floats
    censoring: Censoring | None = None

    @classmethod
    def known(cls, positive: Flags) -> Status:
        """A yes/no outcome."""
        return cls(positive, np.ones(len(positive)))

    @classmethod
    def at(cls, time: Floats, causes: Causes | Flags, horizon: float) -> Status:
        """A survival outcome at a horizon. A competing event by then is a no."""
        ended = time <= horizon
        case, censored = ended & (causes == 1), ended & (causes == 0)
        if not censored.any():
            return cls.known(case)
        # Times from 0 up order as their bits do, which leaves the sign's bit for breaking ties.
        keys = (np.asarray(time + 0.0).view(np.uint64) << np.uint64(1)) | censored
        order = np.argsort(keys)
        places = np.flatnonzero(censored[order])
        changes = np.diff(keys[order[places]]) != 0
        starts, stops = places[np.append(True, changes)], places[np.append(changes, True)] + 1
        count = len(time)
        seen = np.empty(count, dtype=np.intp)
        seen[order] = np.repeat(
            np.arange(len(starts) + 1), np.diff(starts, prepend=0, append=count)
        )
        uncensored = np.append(1, np.cumprod((count - stops) / (count - starts)))
        weight = np.divide(1, uncensored[seen], out=np.zeros(count), where=~censored)
        return cls(case, weight, Censoring(order, starts, stops, seen, censored))

    @property
    def share(self) -> float:
        """The share with the event: Aalen and Johansen's estimate, or 1 − Kaplan-Meier."""
        return float((self.weight * self.case).mean())

    def influence(self, terms: Floats) -> Floats:
        """Each patient's influence on the sum of `terms`, each of which holds its own weight."""
        return terms if self.censoring is None else terms + self.censoring.influence(terms)
