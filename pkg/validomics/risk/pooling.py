"""The errors of the figures in a curve, for fixed risks or as resampling supplies them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from validomics.base.estimates import Estimate, Interval, critical_value
from validomics.base.inputs import Codes, Floats
from validomics.risk.measures import Measured

# From repeat × figure values, figure × sample influences and whether higher is better, to the
# standard errors below and above each figure.
Errors = Callable[[Floats, Floats, bool | None], Floats]


def fixed_errors(patients: Codes | None) -> Errors:
    """For one set of risks."""
    return lambda values, influence, _: np.tile(
        Measured(values, influence).by_patient(patients).se, (2, 1)
    )


def limits(middle: Floats, errors: Floats) -> Floats:
    """The two ends of each figure's 95% interval."""
    return middle + critical_value(0.95) * errors * [[-1], [1]]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Share(Estimate):
    """A share of some patients, with Wilson's interval.

    Attributes:
        patients: How many it is a share of. Repeated samples count for what the SE shows.
    """

    patients: int

    label: ClassVar[str] = "Share"
    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def confidence_interval(self, level: float = 0.95) -> Interval:
        spread = self.estimate * (1 - self.estimate)
        trials = spread / self.se**2 if spread > 1e-12 else max(self.patients, 1)
        return Interval(*map(float, wilson(np.asarray(self.estimate), trials, level)))


def wilson(share: Floats, n: Floats | float, level: float = 0.95) -> tuple[Floats, Floats]:
    """Wilson's interval for a share of n."""
    squared = critical_value(level) ** 2 / n
    middle, margin = share + squared / 2, np.sqrt(squared * (share * (1 - share) + squared / 4))
    return np.maximum((middle - margin) / (1 + squared), 0), np.minimum(
        (middle + margin) / (1 + squared), 1
    )
