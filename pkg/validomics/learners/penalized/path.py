"""Lasso, elastic-net and ridge paths from what users pass."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, align, as_matrix, as_vector, group_codes, listing
from validomics.data.labels import binary_outcome
from validomics.data.protection import refuse_protected_outcome
from validomics.learners.penalized.response import Family, Response
from validomics.learners.penalized.solver import TUNING_TOLERANCE, Penalties, Resample, Solution
from validomics.preparation.matrix import as_labelled
from validomics.survival.follow_up import survival_outcome

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot

_TOLERANCE = 1e-11  # for each penalty that is asked for: a few can be afforded more exactly
_SAMPLES_A_BLOCK = 32
_FAULTS = {"cox": "holds no event", "gaussian": "is constant"}


@dataclass(frozen=True, eq=False)
class PenalizedPath:
    """A linear model at each penalty.

    Attributes:
        family: The likelihood.
        l1_ratio: The lasso's share of the penalty.
        lambdas: The penalties.
        intercept: One for each penalty; 0 for Cox's model. For classes, penalty × class.
        coef: Penalty × feature, on the scale of X. For classes, penalty × class × feature.
        features: X's column names, or their positions.
        classes: The sorted labels of a multinomial outcome, or None.
    """

    family: str
    l1_ratio: float
    lambdas: Floats
    intercept: Floats
    coef: Floats
    features: pd.Index
    classes: pd.Index | None = None

    @property
    def answer(self) -> str:
        """The path in a sentence."""
        sizes = np.count_nonzero(self._by_class.any(axis=1), axis=1)
        return (
            f"A {self.family} path of {len(self.lambdas):,} penalties from {self.lambdas[0]:.3g} "
            f"to {self.lambdas[-1]:.3g} uses {sizes[0]:,} to {sizes[-1]:,} of "
            f"{len(self.features):,} features."
        )

    def __repr__(self) -> str:
        return self.answer

    @property
    def _by_class(self) -> Floats:
        return self.coef.reshape(len(self.lambdas), -1, len(self.features))

    def to_frame(self) -> pd.DataFrame:
        """The coefficients that are not 0: a row for each penalty, class and feature."""
        step, output, feature = np.nonzero(self._by_class)
        columns = {"lambda": self.lambdas[step], "feature": self.features[feature]}
        if self.classes is not None:
            columns["class"] = self.classes[output]
        return pd.DataFrame({**columns, "coefficient": self._by_class[step, output, feature]})

    def plot(self, which: str = "coefficients") -> Plot:
        """Each coefficient against the penalty."""
        from validomics.learners.penalized.plots import plot_coefficients

        if which != "coefficients":
            raise ValueError(f"a path has one plot, 'coefficients'; got {which!r}")
        return plot_coefficients(self.lambdas, self._by_class, self.features, self.classes)


def penalized_path(
    X: Any,
    y: Any,
    family: Family = "binomial",
    l1_ratio: float = 1.0,
    lambdas: Any = None,
    weights: Any = None,
    unpenalized: Any = None,
    *,
    positive: Any = None,
    ties: str = "efron",
) -> PenalizedPath:
    """Fit the lasso, the elastic net or the ridge at a sequence of penalties.

    It minimises the mean negative log likelihood + λ Σ (α|β| + (1 − α) β²/2), where α is
    `l1_ratio` and β are the coefficients of features standardised by their weighted mean and SD.

    Args:
        X: Samples × features, with no gaps. A constant feature gets a coefficient of 0.
        y: Two classes, numbers, several classes, or a frame with `time` and `event`.
        family: "binomial", "gaussian", "multinomial" or "cox", to match `y`.
        l1_ratio: From 0, the ridge, to 1, the lasso.
        lambdas: The penalties. By default 100, from the least that admits no feature down to 0.01
            of it, or to 0.0001 of it unless features outnumber samples.
        weights: One for each sample; 0 leaves it out.
        unpenalized: Columns that are never shrunk: names, positions, or a flag for each column.
        positive: The label of the positive class, where that is not certain.
        ties: "efron" or "breslow", for tied event times.
    """
    (X, y, weights), _ = align(X=as_labelled(X), y=y, weights=weights)
    matrix = as_matrix(X, "X")
    features = X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(matrix.shape[1])
    response, classes = _response(y, family, positive, ties)
    for part in (y,) if response.time is None else (response.time, response.target[0]):
        refuse_protected_outcome(X, part)
    given = None if lambdas is None else as_penalties(lambdas)
    falling = None if given is None else np.argsort(-given, kind="stable")
    penalties = Penalties(as_l1_ratio(l1_ratio), None if given is None else given[falling])
    problem = Problem(matrix, free_columns(unpenalized, features), response, weights)
    solution = problem.solve(penalties)
    intercept, coef = problem.coefficients(solution, 0, len(solution.lambdas) - 1)
    if classes is None:
        intercept, coef = intercept[:, 0], coef[:, 0]
    order = slice(None) if falling is None or (np.diff(falling) > 0).all() else falling.argsort()
    parts = solution.lambdas[order], intercept[order], coef[order]
    return PenalizedPath(family, penalties.l1_ratio, *parts, features, classes)


class Problem:
    """Samples × features, checked and laid out for the solver."""

    def __init__(self, matrix: Floats, free: np.ndarray, response: Response, weights: Any) -> None:
        self.response, self.n_free = response, int(free.sum())
        self.weights = np.ones(len(matrix)) if weights is None else as_vector(weights, "weights")
        if (self.weights < 0).any() or not self.weights.any():
            raise ValueError("weights must not be negative, nor all zero")
        if not response.varies(self.weights):
            fault = _FAULTS.get(response.family, "has one class, or lacks one,")
            raise ValueError(f"y {fault} among the samples that have weight")
        if self.n_free >= (count := np.count_nonzero(self.weights)):
            raise ValueError(
                f"{self.n_free:,} unpenalised columns are too many for {count:,} samples"
            )
        self.order = np.argsort(free, kind="stable") if (free[:-1] > free[1:]).any() else None
        self.values = _by_feature(matrix if self.order is None else matrix[:, self.order])

    def resample(self, folds: Floats | None) -> Resample:
        """All the samples, with `folds` (fold × sample weights) if there are any."""
        folds = np.empty((0, len(self.weights))) if folds is None else folds
        return Resample(self.values, self.n_free, self.response, self.weights, folds)

    def solve(self, penalties: Penalties, folds: Floats | None = None) -> Solution:
        count = penalties.count if penalties.values is None else min(len(penalties.values), 100)
        tolerance = _TOLERANCE * count if folds is None else TUNING_TOLERANCE
        solution = self.resample(folds).solve(penalties, tolerance)
        if not solution.converged:
            message = "the fit did not converge at some penalties; use larger ones"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return solution

    def coefficients(self, solution: Solution, first: int, last: int) -> tuple[Floats, Floats]:
        """As `Solution.coefficients`, with the features in their given order."""
        intercept, coef = solution.coefficients(first, last)
        if self.response.family == "cox":
            intercept[:] = 0
        return intercept, coef if self.order is None else coef[..., self.order.argsort()]


def _by_feature(matrix: Floats) -> Floats:
    if matrix.flags.f_contiguous:
        return matrix.T
    values = np.empty(matrix.shape[::-1])
    for first in range(0, len(matrix), _SAMPLES_A_BLOCK):  # in one go, every read misses the cache
        values[:, first : first + _SAMPLES_A_BLOCK] = matrix[first : first + _SAMPLES_A_BLOCK].T
    return values


def as_l1_ratio(value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"l1_ratio must be a number from 0 to 1; got {value!r}")
    return float(value)


def as_penalties(values: Any, name: str = "lambdas") -> Floats:
    penalties = as_vector(np.atleast_1d(values), name)
    if not len(penalties) or penalties.min() < 0:
        raise ValueError(f"{name} must be one or more numbers, none of them negative")
    return penalties


def free_columns(unpenalized: Any, features: pd.Index) -> np.ndarray:
    """Flags for the columns that are named, numbered or flagged."""
    named = [] if unpenalized is None else unpenalized
    named = [named] if np.isscalar(named) else list(named)
    if named and all(isinstance(name, bool | np.bool_) for name in named):
        if len(named) != len(features):
            raise ValueError(f"unpenalized has {len(named):,} flags for {len(features):,} columns")
        return np.array(named)
    if features.dtype.kind not in "iu" and all(isinstance(n, int | np.integer) for n in named):
        features = pd.RangeIndex(len(features))
    if absent := [name for name in named if name not in features]:
        raise ValueError(f"unpenalized names {listing(absent)}, which X does not have")
    return np.asarray(features.isin(named))


def _response(y: Any, family: Family, positive: Any, ties: str) -> tuple[Response, pd.Index | None]:
    if family not in get_args(Family):
        raise ValueError(f"family must be one of {listing(get_args(Family))}; got {family!r}")
    if ties not in ("efron", "breslow"):
        raise ValueError(f"ties must be 'efron' or 'breslow'; got {ties!r}")
    if family == "binomial":
        return Response.of_vector(family, binary_outcome(y, positive)), None
    if positive is not None:
        raise ValueError("`positive` is for family='binomial'")
    if family == "gaussian":
        return Response.of_vector(family, as_vector(y, "y")), None
    if family == "cox":
        time, event = survival_outcome(y)
        return Response.of_vector(family, event, time, ties == "efron"), None
    codes, labels = group_codes(y, "y")
    rank, classes = pd.factorize(pd.Index(labels), sort=True)
    return Response.of_classes(rank[codes], len(classes)), classes
