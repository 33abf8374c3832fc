"""Whether a new sample's signature can be trusted, by its genes' training ranges and coefficients.

Every model holds those, and a sample may come with no other gene. Matrices are features × samples.
The limits were set as those of `likeness` were.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from validomics.base.inputs import Floats
from validomics.preparation.level import Level
from validomics.preparation.likeness import (
    FLAT,
    MIN_SHIFTED,
    Reasons,
    is_flat,
    median,
    no_reasons,
)

_ELSEWHERE = "on another scale or level than the training samples"
_OUTSIDE = f"{_ELSEWHERE}: the signature lies far outside its training range"


@dataclass(frozen=True, eq=False)
class SignatureCheck:
    """The genes that a model reads, as they were in training.

    Attributes:
        coefficients: Genes × scores, with NaN where the model is not linear.
    """

    medians: Floats
    lows: Floats
    highs: Floats
    coefficients: Floats
    level: Level

    @cached_property
    def _widths(self) -> Floats:
        return np.where(self.highs > self.lows, self.highs - self.lows, np.nan)

    @cached_property
    def _shares(self) -> Floats:
        """How much of the score's range each gene spans; equal shares where that is unknown."""
        spans = np.abs(self.coefficients).sum(axis=1) * np.nan_to_num(self._widths)
        return spans / spans.sum() if spans.sum() > 0 else np.full(len(spans), 1 / len(spans))

    def _weighted(self, distances: Floats) -> Floats:
        """How far such distances would move each sample's score, as a share of its range."""
        return self._shares @ np.nan_to_num(distances / self._widths[:, None])

    def _beyond(self, values: Floats) -> Floats:
        return np.maximum(np.maximum(self.lows[:, None] - values, values - self.highs[:, None]), 0)

    def faults(self, values: Floats, ranks: bool, counted: bool) -> Reasons:
        """What is wrong with each sample's signature, whatever its other genes show.

        `ranks` may come from any platform, so their range says little, and one of them is 0.
        Where reads were `counted`, a few zeros are measurements.
        """
        reasons, size, gaps = no_reasons(values.shape[1]), len(values), np.isnan(values)
        beyond, lacking = self._beyond(values), gaps.sum(axis=0)
        if not ranks:
            luck = np.square(self._shares).sum()  # one over the number of genes that matter
            outside = self._weighted(np.minimum(beyond, self._widths[:, None])) > 0.12 + luck / 2
            reasons[outside | (self._weighted(beyond) > 0.5 + luck)] = _OUTSIDE
        zeros = (values == 0) & (beyond > self._widths[:, None] / 5)
        moved = self._weighted(zeros * np.abs(self.medians[:, None]))
        for at in np.flatnonzero(
            (moved > (0.3 if counted else 0.05)) & (zeros.sum(axis=0) > ranks)
        ):
            reasons[at] = (
                f"has 0 for {zeros[:, at].sum():,} of the signature's features, far from any "
                "training value; if they were not measured, leave them missing"
            )
        lost = self._shares @ gaps
        for at in np.flatnonzero((lacking > size / 2) | (lost > 0.5 + 1e-9)):
            reasons[at] = (
                f"lacks {lacking[at]:,} of the signature's {size:,} features, with "
                f"{lost[at]:.0%} of its weight"
            )
        return reasons

    def shifts(self, values: Floats, tops: Floats | None) -> tuple[Reasons, str]:
        """Which samples are on another level or log base, where no wide profile can tell.

        With each sample's reason comes the cohort's, if most of it is shifted alike.

        Args:
            values: The signature.
            tops: Each sample's highest value, if it came with many other genes.
        """
        reasons, seen = no_reasons(values.shape[1]), (~np.isnan(values)).sum(axis=0)
        if tops is not None and np.median(self.lows) > 0:
            # On a log scale of abundance, some gene of every sample is about as high as any can be.
            for at in np.flatnonzero(1.17 * tops < np.quantile(self.highs, 0.75)):
                reasons[at] = (
                    f"{_ELSEWHERE}: its highest value is {tops[at]:.3g}, where the signature's "
                    f"reached {self.highs.max():.3g}, as if its logs had another base"
                )
        levels, shared = self.level.shifts(values)
        for at in np.flatnonzero(levels):
            reasons[at] = f"{_ELSEWHERE}: {_throughout(levels[at])}"
        excess = median(self._beyond(values) / self._widths[:, None], 0)
        reasons[excess > 0.25 + 0.5 / np.maximum(seen, 1)] = _OUTSIDE
        if (self.medians % 1).any():  # genotypes may well be all the same
            silent = ~(np.abs(values - self.lows[:, None]) > 0).any(axis=0)
            reasons[is_flat(values) & (seen >= 3) & ~silent] = FLAT  # Y genes are all 0 in women
        return reasons, _throughout(shared) if shared else ""

    def cohort_shift(self, values: Floats) -> str:
        """How a cohort as a whole is shifted, or nothing."""
        usable = (self.highs > self.lows) & ~np.isnan(values).all(axis=1)
        if values.shape[1] < MIN_SHIFTED or not usable.any():
            return ""
        values, lows, highs = values[usable], self.lows[usable], self.highs[usable]
        cells = (~np.isnan(values)).sum()
        below = (values < lows[:, None]).sum() / cells
        above = (values > highs[:, None]).sum() / cells
        moved = median(np.abs(median(values, 1) - self.medians[usable]) / (highs - lows), 0)
        # Another mix of patients moves the medians too, but keeps within the training range.
        lopsided = abs(below - above) > 0.05 + 0.75 / np.sqrt(values.shape[1])
        if moved > 0.25 and (lopsided or below + above > 0.25 + 0.75 / np.sqrt(cells)):
            return f"{below + above:.0%} of its values lie outside their feature's training range"
        return ""


def _throughout(shift: float) -> str:
    return (
        f"its signature is about {abs(shift):.2g} too {'high' if shift > 0 else 'low'} throughout"
    )
