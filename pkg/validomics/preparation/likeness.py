"""Whether new samples are like a model's training samples. Matrices are features × samples.

The limits are this project's own. They were set so that under 1% of the honest samples of a dozen
public cohorts are withheld.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats
from validomics.preparation.scales import MIN_FEATURES

Reasons = NDArray[np.object_]  # a sentence for each sample; empty where there is nothing to say

SENTINELS = 300
MIN_SENTINELS = 30
WIDE = 150  # fewer genes may be a panel, which all move with the outcome
MIN_SHIFTED = 10  # fewer samples are judged one by one only

_ROUNDS = 8
_SD_PER_MAD = 1.4826
FLAT = "all its values are the same"


def no_reasons(samples: int) -> Reasons:
    return np.full(samples, "", dtype=object)


def median(values: Floats, axis: int) -> Floats:
    """Without gaps, and NaN for a line of nothing else."""
    ordered = np.sort(values, axis)
    count = np.expand_dims((ordered == ordered).sum(axis), axis)
    low, high = (np.take_along_axis(ordered, at, axis) for at in ((count - 1) // 2, count // 2))
    return ((low + high) / 2).squeeze(axis)


def _spread(values: Floats, axis: int) -> Floats:
    return _SD_PER_MAD * median(np.abs(values - np.expand_dims(median(values, axis), axis)), axis)


def looked_at(values: Floats) -> slice:
    """Enough features to judge samples by, from all over the matrix."""
    return slice(None, None, max(len(values) // (4 * SENTINELS), 1))


def is_flat(values: Floats) -> NDArray[np.bool_]:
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
        pattern: The least that it may correlate with `medians`; -1 where training samples hardly
            do, as with ratios or centred genes.
        usual: The distance within which nineteen training samples in twenty lie.
    """

    positions: Codes
    medians: Floats
    spreads: Floats
    level: float
    distance: float
    pattern: float = -1.0
    usual: float = 0.0

    @classmethod
    def learn(cls, values: Floats, ranks: bool = False) -> Self | None:
        """None where too few features vary, or there are too few samples.

        The limits take in any kind of patient that makes up 2% of these. `ranks` are for any
        platform, and platforms differ in which genes are high.
        """
        rows = np.arange(len(values))[looked_at(values)]
        spreads = _spread(values[rows], 1)
        varied = np.flatnonzero(spreads > 0)
        if len(varied) < MIN_SENTINELS or values.shape[1] < MIN_SHIFTED:
            return None
        at = varied[np.linspace(0, len(varied) - 1, min(SENTINELS, len(varied))).astype(np.intp)]
        part = values[rows[at]]
        profile = cls(rows[at], median(part, 1), spreads[at], 0.0, 0.0)
        levels, distances = profile.measure(part)
        level = max(5 * float(_spread(levels, 0)), 1.5)
        distance = max(float(median(distances, 0) + 8 * _spread(distances, 0)), 2.5)
        profile = replace(profile, usual=float(np.nanquantile(distances, 0.95)))
        high, far = (1.25 * np.nanquantile(np.abs([levels, distances]), 0.98, axis=1)).tolist()
        least = float(np.quantile(np.nan_to_num(profile._patterns(part)), 0.02))
        pattern = least / 3 if least > 0.4 and not ranks else -1.0
        return replace(
            profile, level=max(level, high), distance=max(distance, far), pattern=pattern
        )

    def _patterns(self, values: Floats) -> Floats:
        """Each sample's correlation with the medians, over the features that it has."""
        seen = ~np.isnan(values)
        count = np.maximum(seen.sum(axis=0), 1)
        reach = np.ptp(self.medians)  # so that one wild value decides nothing
        values = values.clip(self.medians.min() - reach, self.medians.max() + reach)
        pair = np.where(seen, values, 0), seen * self.medians[:, None]
        own, usual = (seen * (part - part.sum(axis=0) / count) for part in pair)
        sizes = np.linalg.norm(own, axis=0) * np.linalg.norm(usual, axis=0)
        return (own * usual).sum(axis=0) / np.where(sizes > 0, sizes, np.nan)

    def _deviations(self, values: Floats) -> Floats:
        return (values - self.medians[:, None]) / self.spreads[:, None]

    def measure(self, values: Floats) -> tuple[Floats, Floats]:
        """Each sample's level and distance, from its values of the profile's features."""
        deviations = self._deviations(values)
        deviations[:, (~np.isnan(values)).sum(axis=0) < MIN_SENTINELS] = np.nan
        return median(deviations, 0), median(np.abs(deviations), 0)

    def judge(self, values: Floats) -> Reasons:
        reasons = no_reasons(values.shape[1])
        levels, distances = self.measure(values)
        watched = (~np.isnan(values)).sum(axis=0) >= MIN_FEATURES
        reasons[watched & (self._patterns(values) < self.pattern)] = (
            "unlike the training samples: other genes are high and low in it, as if names and "
            "values had been parted"
        )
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
        reasons[is_flat(values) & ~np.isnan(levels)] = FLAT
        return reasons

    def shift(self, values: Floats) -> str:
        """How a whole cohort is shifted, or nothing if it is not."""
        moved = np.abs(median(self._deviations(values), 1))
        if values.shape[1] < MIN_SHIFTED or (~np.isnan(moved)).sum() < MIN_SENTINELS:
            return ""
        typical = float(median(moved, 0))
        # A cohort of one kind of patient may lie as far off as such patients did in training.
        limit = (0.7 + values.shape[1] ** -0.5) * max(self.distance / 2.5, 1)
        if typical < (limit if self.distance < 5 else self.distance):
            return ""
        if median(self.measure(values)[1], 0) <= self.usual:
            return ""
        return f"its typical gene has moved by {typical:.3g} training SDs"


def strangers(values: Floats) -> NDArray[np.bool_]:
    """Which samples of a cohort are on another scale or level than most of it."""
    flat = is_flat(values) & (len(values) >= MIN_SENTINELS)
    if (~flat).sum() < MIN_SHIFTED:
        return flat
    # A second platform would widen every spread, so only the half that is most alike sets them.
    part = values[looked_at(values)]
    levels = np.where(flat, np.nan, median(part - median(part, 1)[:, None], 0))
    order, half = levels.argsort(), max((~flat).sum() // 2, MIN_SHIFTED)
    reach = levels[order[half - 1 :]] - levels[order[: len(order) - half + 1]]
    first = np.nan_to_num(reach, nan=np.inf).argmin()
    odd = np.ones(len(order), bool)
    odd[order[first : first + half]] = False
    # That half is narrower than its cohort, so those who pass judge again, until no more do.
    for _ in range(_ROUNDS):
        if (profile := Profile.learn(values[:, ~odd])) is None:
            return flat | _far_from_the_rest(values)
        if len(values) < WIDE:
            profile = replace(profile, level=2 * profile.level, distance=2 * profile.distance)
        before, odd = odd, profile.judge(values[profile.positions]) != ""
        if not odd.any() or (odd == before).all():
            break
    return flat | odd


def _far_from_the_rest(values: Floats) -> NDArray[np.bool_]:
    """Which samples lie grossly apart from their cohort, in too few features for a profile."""
    seen = values[~np.isnan(values).all(axis=1)]
    if not len(seen):
        return np.zeros(values.shape[1], bool)
    low, high = np.nanquantile(seen, [0.25, 0.75], axis=1)[:, :, None]
    beyond = np.maximum(low - seen, seen - high) / np.where(high > low, high - low, np.nan)
    return median(beyond, 0) > 10
