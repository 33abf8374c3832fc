"""One figure and its standard error from one set of predictions, or from repeats of CV."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from validomics.base.estimates import critical_value
from validomics.base.inputs import Floats
from validomics.risk.measures import Measured

Patients = NDArray[np.intp] | None  # the patient of each sample, where some gave several

# The default interval's allowance for an unstable procedure, where neither side is the worse one.
_INSTABILITY = 3


def pooled(repeats: Measured, patients: Patients = None) -> tuple[Floats, Floats]:
    """The mean over the first axis, and its SE. Repeats with no value are passed over."""
    defined = ~np.isnan(repeats.value).reshape(len(repeats.value), -1).any(axis=1)
    if defined.mean() <= 0.5:
        return (np.full(repeats.value.shape[1:], np.nan),) * 2
    values, influence = repeats.value[defined], repeats.influence[defined].mean(axis=0)
    return values.mean(axis=0), pooled_se(values, influence, patients)


def pooled_se(values: Floats, influence: Floats, patients: Patients) -> Floats:
    """From each repeat's value, and each sample's mean influence over the repeats."""
    if patients is not None:
        influence = np.apply_along_axis(lambda row: np.bincount(patients, row), -1, influence)
    spread = values.var(axis=0, ddof=1) if len(values) > 1 else 0
    return np.sqrt(Measured(values, influence).se ** 2 + _INSTABILITY * spread)


def wilson(share: Floats, n: Floats | float) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for a share of n."""
    squared = critical_value(0.95) ** 2 / n
    middle, margin = share + squared / 2, np.sqrt(squared * (share * (1 - share) + squared / 4))
    return np.maximum((middle - margin) / (1 + squared), 0), np.minimum(
        (middle + margin) / (1 + squared), 1
    )
