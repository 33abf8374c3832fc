"""Whether new samples are like a model's training samples. Matrices are features × samples.

The limits are this project's own. They were set so that under 1% of the honest samples of a dozen
public cohorts are withheld.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats

Reasons = NDArray[np.object_]  # a sentence for each sample; empty where there is nothing to say

SENTINELS = 300
MIN_SENTINELS = 30
MIN_SHIFTED = 10  # fewer samples are judged one by one only

_SD_PER_MAD = 1.4826
_FLAT = "all its values are the same"


def no_reasons(samples: int) -> Reasons:
    return np.full(samples, "", dtype=object)


def _median(values: Floats, axis: int) -> Floats:
    """Without gaps, and NaN for a line of nothing else."""
    ordered = np.sort(values, axis)
    count = np.expand_dims((ordered == ordered).sum(axis), axis)
    low, high = (np.take_along_axis(ordered, at, axis) for at in ((count - 1) // 2, count // 2))
    return ((low + high) / 2).squeeze(axis)


def _spread(values: Floats, axis: int) -> Floats:
    return _SD_PER_MAD * _median(np.abs(values - np.expand_dims(_median(values, axis), axis)), axis)


def _flat(values: Floats) -> NDArray[np.bool_]:
    return np.fmax.reduce(values, axis=0) == np.fmin.reduce(values, axis=0)


@dataclass(frozen=True, eq=False)
class Profile:
    """What a training sample looks like over a few hundred features from all over the matrix.

    A signature's own genes cannot tell an unusual patient from a shifted scale. These can.

    Attributes:
        positions: The features' rows in the training matrix.
        medians: Their training medians.
        spreads: Their SDs, taken from quantiles.
        level: How far a sample's median deviation may lie from 0, in those SDs.
        distance: The most that its median absolute deviation may be.
    """

    positions: Codes
    medians: Floats
    spreads: Floats
    level: float
    distance: float

    @classmethod
    def learn(cls, values: Floats, trusted: bool = True) -> Self | None:
        """None where too few features vary, or there are too few samples.

        The limits take in a rare kind of patient among `trusted` samples. Otherwise they follow
        the majority, and are wide enough to catch only what is grossly wrong.
        """
        looked_at = np.arange(len(values))[:: max(len(values) // (4 * SENTINELS), 1)]
        spreads = _spread(values[looked_at], 1)
        varied = np.flatnonzero(spreads > 0)
        if len(varied) < MIN_SENTINELS or values.shape[1] < MIN_SHIFTED:
            return None
        at = varied[np.linspace(0, len(varied) - 1, min(SENTINELS, len(varied))).astype(np.intp)]
        part = values[looked_at[at]]
        profile = cls(looked_at[at], _median(part, 1), spreads[at], 0.0, 0.0)
        levels, distances = profile.measure(part)
        level = max(5 * float(_spread(levels, 0)), 1.5)
        distance = max(float(_median(distances, 0) + 8 * _spread(distances, 0)), 2.5)
        if not trusted:
            return replace(profile, level=2 * level, distance=2 * distance)
        usual, far = (1.25 * np.nanquantile(np.abs([levels, distances]), 0.98, axis=1)).tolist()
        return replace(profile, level=max(level, usual), distance=max(distance, far))

    def _deviations(self, values: Floats) -> Floats:
        return (values - self.medians[:, None]) / self.spreads[:, None]

    def measure(self, values: Floats) -> tuple[Floats, Floats]:
        """Each sample's level and distance, from its values of the profile's features."""
        deviations = self._deviations(values)
        deviations[:, (~np.isnan(values)).sum(axis=0) < MIN_SENTINELS] = np.nan
        return _median(deviations, 0), _median(np.abs(deviations), 0)

    def judge(self, values: Floats) -> Reasons:
        reasons = no_reasons(values.shape[1])
        levels, distances = self.measure(values)
        for at in np.flatnonzero(distances > self.distance):
            reasons[at] = (
                f"unlike the training samples: its typical gene is {distances[at]:.3g} SD from the "
                "training median"
            )
        for at in np.flatnonzero(np.abs(levels) > self.level):
            reasons[at] = (
                f"on another scale or level than the training samples: its typical gene is "
                f"{abs(levels[at]):.3g} SD too {'high' if levels[at] > 0 else 'low'}"
            )
        reasons[_flat(values) & ~np.isnan(levels)] = _FLAT
        return reasons

    def shift(self, values: Floats) -> str:
        """How a whole cohort is shifted, or nothing if it is not."""
        moved = np.abs(_median(self._deviations(values), 1))
        if values.shape[1] < MIN_SHIFTED or (~np.isnan(moved)).sum() < MIN_SENTINELS:
            return ""
        typical = float(_median(moved, 0))
        # A cohort of one kind of patient may lie as far off as such patients did in training.
        if typical < (0.7 + values.shape[1] ** -0.5) * max(self.distance / 2.5, 1):
            return ""
        return f"its typical gene has moved by {typical:.3g} training SDs"


def far_from_the_rest(values: Floats) -> NDArray[np.bool_]:
    """Which samples lie grossly apart from their cohort, in too few features for a profile."""
    quartiles = np.array(
        [np.nanquantile(row, [0.25, 0.75]) for row in values if (row == row).any()]
    )
    seen = values[~np.isnan(values).all(axis=1)]
    low, high = quartiles.reshape(-1, 2).T[:, :, None]
    beyond = np.maximum(low - seen, seen - high) / np.where(high > low, high - low, np.nan)
    return _median(beyond, 0) > 10 if len(seen) else np.zeros(values.shape[1], bool)


class Ranges(Protocol):
    """What every frozen model knows of its signature's features in training."""

    @property
    def medians(self) -> Floats: ...
    @property
    def lows(self) -> Floats: ...
    @property
    def highs(self) -> Floats: ...


def judge_samples(
    signature: Floats, ranges: Ranges, profile: Profile | None = None, wide: Floats | None = None
) -> Reasons:
    """Why each sample should get no prediction.

    Args:
        signature: The values that the model reads, with their gaps.
        ranges: Those features in training.
        profile: The training profile, if the model has one.
        wide: The values of its features, with NaN for those that were not given.
    """
    reasons, size = no_reasons(signature.shape[1]), len(signature)
    if not size:
        return reasons
    seen = (~np.isnan(signature)).sum(axis=0)
    widths = np.where(ranges.highs > ranges.lows, ranges.highs - ranges.lows, np.nan)[:, None]
    beyond = np.maximum(ranges.lows[:, None] - signature, signature - ranges.highs[:, None])
    excess = np.maximum(beyond, 0) / widths
    outside = _median(excess, 0) > 0.25 + 0.5 / np.maximum(seen, 1)
    if (ranges.medians % 1).any():  # genotypes may well be all the same
        reasons[_flat(signature) & (seen >= 3)] = _FLAT
    if profile is not None and wide is not None:
        measured = ~np.isnan(profile.measure(wide)[0])
        outside &= ~measured
        reasons[measured] = profile.judge(wide)[measured]
    outside |= (excess > 10).any(axis=0)
    reasons[outside & (reasons == "")] = (
        "on another scale or level than the training samples: the signature's values lie far "
        "outside their training range"
    )
    for at in np.flatnonzero(seen < size / 2):
        reasons[at] = f"lacks {size - seen[at]:,} of the signature's {size:,} features"
    return reasons


def judge_cohort(
    signature: Floats, ranges: Ranges, profile: Profile | None = None, wide: Floats | None = None
) -> str:
    """How a cohort as a whole is shifted, or nothing. The arguments are `judge_samples`'s."""
    if profile is not None and wide is not None and np.isfinite(profile.measure(wide)[0]).any():
        return profile.shift(wide)
    usable = (ranges.highs > ranges.lows) & ~np.isnan(signature).all(axis=1)
    if signature.shape[1] < MIN_SHIFTED or not usable.any():
        return ""
    values, lows, highs = signature[usable], ranges.lows[usable], ranges.highs[usable]
    cells = (~np.isnan(values)).sum()
    below, above = (values < lows[:, None]).sum() / cells, (values > highs[:, None]).sum() / cells
    moved = _median(np.abs(_median(values, 1) - ranges.medians[usable]) / (highs - lows), 0)
    # Another mix of patients moves the medians too, but keeps within the training range.
    lopsided = abs(below - above) > 0.05 + 0.75 / np.sqrt(cells)
    if moved > 0.25 and (lopsided or below + above > 0.25 + 0.75 / np.sqrt(cells)):
        return f"{below + above:.0%} of its values lie outside their feature's training range"
    return ""
