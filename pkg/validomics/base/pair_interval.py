"""The interval of a share of rightly ordered pairs, such as an AUC or C, for fixed scores."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from validomics.base.estimates import Estimate, Interval, critical_value

# Set by simulation. Scores at their most variable would need 1, and normal scores about 4.
_TRIALS_A_PATIENT = 2.5
FEWEST_DF = 0.5  # Student's critical value is 165 here, and soon overflows


class Support(NamedTuple):
    """How many patients a share of pairs rests on. Scores play no part in it."""

    effective_size: float
    df: float

    @classmethod
    def of(cls, squares: float, fourths: float, largest: float) -> Support:
        """From the patients' shares of the comparable pairs, which sum to 2."""
        if not squares > 0:
            return cls(0.0, 0.0)
        in_every_pair = largest > 1 - 1e-9
        return cls(1 / squares, 0.0 if in_every_pair else squares**2 / fourths - 1)

    @classmethod
    def of_shares(cls, shares: NDArray[Any]) -> Support:
        squares = np.square(shares)
        return cls.of(float(squares.sum()), float(np.square(squares).sum()), float(shares.max()))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PairShare(Estimate):
    """A share of rightly ordered pairs.

    Attributes:
        effective_size: One over the sum of the squares of the patients' shares of the pairs; for
            an AUC, n₁n₀ / (n₁ + n₀). Results saved by version 0.1.0 have none, and keep the Wald
            interval that they were saved with.
    """

    effective_size: float | None = None

    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """A score interval: each limit is judged by the variance that would hold at that limit.

        Few misordered pairs make the SE too small, and none make it 0. So towards ½ the variance
        grows as that of a proportion would, whatever the SE. Away from ½ it shrinks in proportion.
        """
        if self.effective_size is None or math.isnan(self.estimate + self.se):
            return super().confidence_interval(level)
        z = critical_value(level)
        if self.df < FEWEST_DF:
            return Interval(*self.bounds)
        margin = critical_value(level, self.df) * self.se
        room = min(self.estimate, 1 - self.estimate)

        def reach(growth: float, towards_half: int) -> float:
            """Solve d² = margin² + growth × (the change in θ(1 − θ) over a distance d)."""
            half = towards_half * growth * (0.5 - room)
            return (half + math.sqrt(half**2 + (1 + growth) * margin**2)) / (1 + growth)

        inward = max(reach(z**2 / (_TRIALS_A_PATIENT * self.effective_size), 1), margin)
        outward = reach(margin**2 / (room * (1 - room)), -1) if room > 0 else 0.0
        if self.estimate == 0.5:  # neither side is nearer its bound
            outward = inward
        down, up = (inward, outward) if self.estimate > 0.5 else (outward, inward)
        return Interval(max(self.estimate - down, 0.0), min(self.estimate + up, 1.0))
