"""Telling a sample whose values are all shifted from an unusual patient, on a few genes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats

_MOST_GENES = 64  # more tell no more
_ROUNDING = 1e-6
_PER_KIND = 20
_BORROWED = 10  # samples' worth of the pooled covariance that each kind takes
_RARE, _FURTHER = 0.005, 3  # the outlying kind's share, and its SD along the axis over the cohort's
_TAILS = 20  # degrees of freedom of Student's t
_NOISE = 0.2  # in SDs of a typical gene: honest samples differ in level too
_SHIFTS = np.append(0, np.outer([1, -1], np.geomspace(1, 12, 19)))  # in those SDs; none comes first
# Other units move log abundances fourfold or more. Smaller shifts are seldom mistakes, and ratios
# and centred genes have no unit, so those need more evidence.
_OTHER_UNITS, _SELDOM = 2.0, 0.02
_ODDS = 8.0  # at 3, up to two of MAQC's hundred honest validation samples are withheld
_FEWEST_WITNESSES, _MOST_WITNESSES = 3, 50
_ONE_VOICE = 5.0  # the most log odds that one sample says of its cohort
# The shares of a gene's variance that follow the score, and the sample's level.
_GUESSES = (0.7, 0.0), (0.2, 0.15)


@dataclass(frozen=True, eq=False)
class Level:
    """A mixture of a few kinds of patient. Matrices are genes × samples.

    In one cloud, a tumour whose genes are all low lies where a shifted one does. The kinds, such as
    ER-positive and ER-negative, each have a narrower pattern, which a shifted sample misses.

    Attributes:
        positions: The signature's genes that are watched.
        shares: How common each kind is.
        centres: Kinds × those genes.
        covariances: Kinds × genes × genes.
        unit: A typical gene's SD.
    """

    positions: Codes
    shares: Floats
    centres: Floats
    covariances: Floats
    unit: float

    @classmethod
    def learn(cls, values: Floats) -> Level:
        """Each half of the first principal component, and the rare patient far out along it."""
        at = _watched(np.ptp(values, axis=1))
        values, n = values[at], values.shape[1]
        if not len(at):
            return UNKNOWN
        sds = values.std(axis=1)
        standard = (values - values.mean(axis=1, keepdims=True)) / sds[:, None]
        scores = np.linalg.eigh(standard @ standard.T)[1][:, -1] @ standard
        order, axis = scores.argsort(), values @ scores / (n * scores.std())
        kinds = [values[:, part] for part in np.array_split(order, 1 + (n >= 2 * _PER_KIND))]
        own = np.array([np.atleast_2d(np.cov(kind)) for kind in kinds])
        size = n / len(kinds)
        own = (size * own + _BORROWED * own.mean(axis=0)) / (size + _BORROWED)
        # Correlations are shrunk the more, the more genes there are for each sample.
        kept = (size + _BORROWED) / (size + _BORROWED + 2 * len(at))
        own = own * np.where(np.eye(len(at)), 1, kept) + np.diag(sds**2) / 100
        own = np.array([*own, own.mean(axis=0) + _FURTHER**2 * np.outer(axis, axis)])
        shares = np.array([*[1 / len(kinds)] * len(kinds), _RARE])
        centres = np.array([kind.mean(axis=1) for kind in (*kinds, values)])
        return cls(at, shares, centres, own, float(np.median(sds)))

    @classmethod
    def guess(cls, centres: Floats, sds: Floats, directions: Floats, marginal: bool) -> Self:
        """Where correlations are unknown: genes follow the score, closely or loosely.

        Directions that are not `marginal` were fitted together, and may hide that all genes rise
        as one.
        """
        guesses = _GUESSES if marginal else (*_GUESSES, (0.0, 0.7))
        at = _watched(sds)
        sds, signs = sds[at], np.sign(directions[at])
        linked = np.array([score * np.outer(signs, signs) + level for score, level in guesses])
        covariances = np.where(np.eye(len(at)), 1, linked) * np.outer(sds, sds)
        unit = float(np.median(sds)) if len(at) else 0.0
        return cls(
            at, np.ones(len(guesses)), np.tile(centres[at], (len(guesses), 1)), covariances, unit
        )

    def shifts(self, values: Floats) -> tuple[Floats, float]:
        """The constant that each sample has had added, and that most of them have.

        Either is 0 where patients explain the values about as well.
        """
        evidence, n = self._evidence(values), values.shape[1]
        # A cohort's samples share their hospital, so evidence grows more slowly than their number.
        count = min(n, _MOST_WITNESSES) * (n >= _FEWEST_WITNESSES)
        shared = evidence.clip(-_ONE_VOICE, _ONE_VOICE).mean(axis=1) * np.sqrt(count)
        evidence = np.column_stack([evidence, shared])
        found = self.unit * _SHIFTS[evidence.argmax(axis=0)] * self._is_decisive(evidence)
        return found[:-1], float(found[-1])

    def _evidence(self, values: Floats) -> Floats:
        """Shifts × samples: the log likelihood ratio against none, from the genes that each has."""
        values, evidence = values[self.positions], np.zeros((len(_SHIFTS), values.shape[1]))
        groups: dict[bytes, list[int]] = {}
        for at, seen in enumerate(~np.isnan(values.T)):
            groups.setdefault(seen.tobytes(), []).append(at)
        for samples in groups.values():
            if (seen := ~np.isnan(values[:, samples[0]])).any():
                fits = self._log_densities(values[seen][:, samples], seen, self.unit * _SHIFTS)
                evidence[:, samples] = fits - fits[0]
        return evidence

    def _is_decisive(self, evidence: Floats) -> NDArray[np.bool_]:
        abundances = self.centres.size and self.centres.mean() > 2 * self.unit
        likely = (self.unit * np.abs(_SHIFTS[1:]) >= _OTHER_UNITS) & bool(abundances)
        priors = np.where(likely, 1, _SELDOM) / len(likely)
        return np.logaddexp.reduce(evidence[1:] + np.log(priors)[:, None]) > np.log(_ODDS)

    def _log_densities(self, values: Floats, seen: NDArray[np.bool_], shifts: Floats) -> Floats:
        """Shifts × samples, each with that shift taken off, up to a constant."""
        covariances = self.covariances[:, seen][:, :, seen] + (_NOISE * self.unit) ** 2
        precisions, deviations = np.linalg.inv(covariances), values - self.centres[:, seen, None]
        pulls, shift = precisions @ deviations, shifts[:, None, None]
        distances = (pulls * deviations).sum(axis=1) - 2 * shift * pulls.sum(axis=1)
        distances += shift**2 * precisions.sum(axis=(1, 2))[:, None]
        fits = -(_TAILS + len(values)) / 2 * np.log1p(distances / _TAILS)
        heights = np.log(self.shares) - np.linalg.slogdet(covariances)[1] / 2
        return np.logaddexp.reduce(fits + heights[:, None], axis=1)


UNKNOWN = Level(np.empty(0, np.intp), np.empty(0), np.empty((0, 0)), np.empty((0, 0, 0)), 0.0)


def _watched(spreads: Floats) -> Codes:
    varied = np.flatnonzero(spreads > _ROUNDING * spreads.max(initial=0))
    return varied[np.linspace(0, len(varied) - 1, min(_MOST_GENES, len(varied))).astype(np.intp)]
