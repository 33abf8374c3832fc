"""Steps that make cohorts and batches comparable. None sees an outcome."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from validomics._core import group_moments as kernel
from validomics.base.inputs import Codes, Floats, Ints
from validomics.preparation.linear import keep, sample_totals, well_counted
from validomics.preparation.memo import Memo
from validomics.preparation.steps import FittedStep, Origins, Step

# A new cohort's own means stand in for its platform's, so they must rest on several patients.
MIN_COHORT = 10

_FEW = 3  # a smaller batch has no spread worth estimating, and is only shifted


@dataclass(frozen=True, eq=False)
class Standardized(FittedStep):
    """Gives each group of samples the training set's means and SDs.

    A group is a cohort, or a batch within one. One that had no training sample is measured on its
    own samples.

    Attributes:
        means: Each feature's mean in training.
        variances: Its variance within the training groups.
        groups: The training groups' names.
        slopes: Features × those groups.
        shifts: Likewise.
    """

    means: Floats
    variances: Floats
    groups: tuple[str, ...]
    slopes: Floats
    shifts: Floats

    needs_cohort: ClassVar[bool] = True

    def apply(self, values: Floats, origins: Origins) -> Floats:
        names, codes = _groups(origins)
        if names == self.groups and len(names) == 1:
            return values
        values = np.ascontiguousarray(values)
        slopes, shifts = np.empty((2, len(values), len(names)))
        new = np.array([name not in self.groups for name in names])
        known = [self.groups.index(name) for name in names if name in self.groups]
        slopes[:, ~new], shifts[:, ~new] = self.slopes[:, known], self.shifts[:, known]
        if new.any():
            measured = _measure(values, codes, new[codes].astype(np.int32))
            slopes[:, new], shifts[:, new] = self.lines(*measured)
        return kernel.move(values, codes, slopes, shifts)

    def lines(self, moments: Floats, sizes: Codes) -> Floats:
        """Slopes and shifts, each features × groups, that take groups to the training set."""
        lines = np.empty((2, moments.shape[2], len(sizes)))
        for group, size in enumerate(sizes):
            counts, means, squares = moments[:, group]
            varies = (squares > 0) & (self.variances > 0) & (size >= _FEW)
            centres, slopes = means.copy(), np.ones(len(means))
            if varies.any():
                part = (v[varies] for v in (counts, means, squares, self.means, self.variances))
                centres[varies], slopes[varies] = self.adjustment(*part)
            slopes[self.variances == 0] = 0
            lines[:, :, group] = slopes, self.means - slopes * centres
        # A feature that the group lacks in training stays missing in its held-out samples.
        return lines

    @staticmethod
    def adjustment(
        counts: Floats, means: Floats, squares: Floats, target: Floats, variances: Floats
    ) -> tuple[Floats, Floats]:
        """A group's centres, and the slopes that give it the target variances."""
        return means, np.sqrt(variances * counts / squares)

    def subset(self, features: Codes) -> Self:
        fields = ("means", "variances", "slopes", "shifts")
        return replace(self, **{name: getattr(self, name)[features] for name in fields})


@dataclass(frozen=True, eq=False)
class ComBat(Standardized):
    """As `Standardized`, with each group's effects shrunk towards those of its other features.

    Parametric ComBat (Johnson, Li and Rabinovic 2007) without covariates.
    """

    needs_all_features: ClassVar[bool] = True

    @staticmethod
    def adjustment(
        counts: Floats, means: Floats, squares: Floats, target: Floats, variances: Floats
    ) -> tuple[Floats, Floats]:
        deviations = np.sqrt(variances)
        shifts, scatter = (means - target) / deviations, squares / variances
        spreads = scatter / (counts - 1)
        if len(shifts) < 2 or not (shifts.var() > 0 and spreads.var() > 0):
            return Standardized.adjustment(counts, means, squares, target, variances)
        usual, precision = shifts.mean(), counts * shifts.var(ddof=1)
        shape = 2 + spreads.mean() ** 2 / spreads.var(ddof=1)
        rate = spreads.mean() * (shape - 1)
        shift, spread = shifts, spreads
        for _ in range(1000):
            before, spread_before = shift, spread
            shift = (precision * shifts + spread * usual) / (precision + spread)
            misfit = scatter + counts * (shifts - shift) ** 2
            spread = (misfit / 2 + rate) / (counts / 2 + shape - 1)
            # sva stops here, heeding only positive shifts; going on would move the fifth digit.
            moving = (before > 0) & (np.abs(shift - before) > 1e-4 * before)
            if not (moving | (np.abs(spread - spread_before) > 1e-4 * spread_before)).any():
                break
        return target + deviations * shift, spread**-0.5


class MatchGroups(Step):
    """Learn the training set's means and SDs, and how far each of its groups is from them."""

    def __init__(self, kind: type[Standardized] = Standardized) -> None:
        self.kind = kind

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> Standardized:
        names, codes = _groups(origins)
        moments, sizes = _measure(np.ascontiguousarray(values), codes, weights)
        counts, means, squares = moments
        seen = np.maximum(counts.sum(axis=0), 1)
        target = np.nansum(counts / seen * means, axis=0)
        trained = tuple(names[code] for code in np.unique(codes[weights > 0]))
        same = np.ones((len(values), 1)), np.zeros((len(values), 1))
        fitted = self.kind(target, squares.sum(axis=0) / seen, trained, *same)
        if len(trained) == 1:
            return fitted
        slopes, shifts = fitted.lines(moments, sizes)
        return replace(fitted, slopes=slopes, shifts=shifts)


def _groups(origins: Origins) -> tuple[tuple[str, ...], Codes]:
    labels = origins.cohorts.astype(str)
    if origins.batches is not None:
        labels = np.strings.add(np.strings.add(labels, "/"), origins.batches)
    names, codes = np.unique(labels, return_inverse=True)
    return tuple(names.tolist()), codes


def _measure(values: Floats, codes: Codes, weights: Ints) -> tuple[Floats, Codes]:
    """The moments of each group that has any weight, and its number of distinct samples."""
    used = np.flatnonzero(weights)
    used = used[np.argsort(codes[used], kind="stable")]
    sizes = np.unique(codes[used], return_counts=True)[1]
    starts = np.concatenate([[0], sizes.cumsum()])
    return kernel.moments(values, used, weights[used].astype(float), starts), sizes


@dataclass(frozen=True, eq=False)
class Ranked(FittedStep):
    """Each value's rank within its sample, from 0 to 1. Features that are not `kept` become 0."""

    kept: NDArray[np.bool_]

    needs_all_features: ClassVar[bool] = True

    def apply(self, values: Floats, origins: Origins) -> Floats:
        return keep(_ranks(values), self.kept)


class Ranks(Step):
    """Ranks within each sample, which need no logs. Counts keep their low-count filter."""

    def __init__(self, reads: bool = False) -> None:
        self.reads, self._memo = reads, Memo()

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> Ranked:
        if self.reads:
            return Ranked(well_counted(values, weights, sample_totals(values, self._memo)))
        return Ranked(np.ones(len(values), bool))

    def fit_apply(self, values: Floats, weights: Ints, origins: Origins) -> tuple[Ranked, Floats]:
        fitted = self.fit(values, weights, origins)
        return fitted, keep(self._memo.get(values, "ranks", lambda: _ranks(values)), fitted.kept)


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank, but the lowest get 0: the number of zeros measures depth."""
    result = np.full(values.shape, np.nan)
    for sample in range(values.shape[1]):
        seen = ~np.isnan(values[:, sample])
        _, codes, ties = np.unique(values[seen, sample], return_inverse=True, return_counts=True)
        ranks = ties.cumsum() - (ties + 1) / 2
        ranks[:1] = 0
        result[seen, sample] = ranks[codes] / max(len(codes) - 1, 1)
    return result
