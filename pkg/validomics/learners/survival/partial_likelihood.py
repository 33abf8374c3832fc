"""Maximising Efron's partial likelihood under a ridge penalty, and choosing that penalty."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy import linalg, special
from scipy.sparse.linalg import LinearOperator, cg

from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.learners.penalized import kernels
from validomics.learners.penalized.response import Response

_MOST_STEPS = 50
_GAIN_TOLERANCE = 1e-10
_ROUNDING = 1e-13
# In SDs of the log hazard. A wild step lands where the likelihood's sums lose their digits.
_LONGEST_STEP = 1.0
# Keeps a step finite where columns are collinear or constant.
_DAMPING = 1e-10
# With more columns than this, conjugate gradients beat forming the information matrix.
_MOST_DIRECT = 64
_MOST_RELEASED = 10
# Of the log hazard. Past it, the quadratic stand-in for the likelihood misleads.
_MOST_PRIOR_VARIANCE = 2


@dataclass(frozen=True)
class Fit:
    """Coefficients, and each patient's observed minus expected events under them."""

    coefficients: Floats
    residuals: Floats
    finite: bool


class Likelihood:
    """Minus the log partial likelihood, as a function of the patients' log hazards."""

    def __init__(self, time: Floats, event: Flags) -> None:
        response, ones = Response.of_vector("cox", event, time), np.ones(len(time))
        self._order = response.cases(ones)
        self._places = np.empty_like(self._order)
        self._places[self._order] = np.arange(len(time))
        self._loss = cast("kernels.compiled.Cox", response.loss(self._order, ones[None]))

    def evaluate(self, log_hazards: Floats) -> tuple[float, Floats]:
        """The value, up to a constant, and the residuals: minus its gradient."""
        mean, residuals = self._loss.at(log_hazards[None, self._order])
        return mean * self._loss.n, residuals[0, self._places] * self._loss.n

    def curvature(self, log_hazards: Floats) -> Callable[[Floats], Floats]:
        """Multiplication of a vector by the Hessian, until the likelihood is next used."""
        self.evaluate(log_hazards)
        return lambda vector: (
            self._loss.times_hessian(vector[None, self._order])[0, self._places] * self._loss.n
        )

    def information(self, design: Floats, coefficients: Floats) -> Floats:
        self.evaluate(design @ coefficients)
        columns = np.ascontiguousarray(design.take(self._order, axis=0).T)
        return columns @ self._loss.times_hessian(columns).T * self._loss.n


def maximise(
    likelihood: Likelihood, design: Floats, penalties: Floats, start: Floats | None = None
) -> Fit:
    """Newton's method with step halving, on log L − ½ Σ penalty × coefficient²."""

    def evaluate(beta: Floats) -> tuple[float, Floats]:
        loss, residuals = likelihood.evaluate(design @ beta)
        return loss + float(penalties @ beta**2) / 2, residuals

    beta = np.zeros(design.shape[1]) if start is None else start
    loss, residuals = evaluate(beta)
    for _ in range(_MOST_STEPS):
        score = residuals @ design - penalties * beta
        step = _newton_step(likelihood, design, beta, penalties + _DAMPING, score)
        if score @ step < _GAIN_TOLERANCE:
            # A long step that gains nothing means a likelihood that rises without end.
            if not np.abs(step).max(initial=0) < 1e-2:
                break
            return Fit(beta + step, evaluate(beta + step)[1], True)
        step /= max(np.std(design @ step) / _LONGEST_STEP, 1)
        for _ in range(_MOST_STEPS):
            if (trial := evaluate(beta + step))[0] <= loss + _ROUNDING * abs(loss):
                break
            step = step / 2
        else:
            break
        beta, (loss, residuals) = beta + step, trial
    return Fit(beta, residuals, False)


def _newton_step(
    likelihood: Likelihood, design: Floats, beta: Floats, ridge: Floats, score: Floats
) -> Floats:
    if len(beta) <= _MOST_DIRECT or ridge.max() <= _DAMPING:
        step = np.linalg.solve(likelihood.information(design, beta) + np.diag(ridge), score)
        return np.asarray(step, dtype=np.float64)
    curvature = likelihood.curvature(design @ beta)
    shape = (len(beta), len(beta))
    system = LinearOperator(shape, lambda v: curvature(design @ v) @ design + ridge * v, float)
    diagonal = ridge + np.einsum("ij,ij->j", design, design) / 2  # as if half had an event
    return cg(system, score, rtol=1e-3, M=LinearOperator(shape, lambda v: v / diagonal, float))[0]


def fit_ridge(
    likelihood: Likelihood, free: Floats, shrunk: Floats, penalty: float
) -> tuple[Fit, float]:
    """Fit standardised columns, `free` then `shrunk`, with a given penalty on the latter."""
    return _Ridge(likelihood, shrunk).fit(free, penalty)


def fit_adaptive_ridge(
    likelihood: Likelihood, free: Floats, shrunk: Floats, event: Flags
) -> tuple[Fit, float, list[int]]:
    """Fit with the likeliest penalty, from which the columns that stand out are released.

    A ridge suits many small effects, and would bury a few large ones among thousands of genes.
    Returns the fit, the penalty and the released columns of `shrunk`.
    """
    ridge, first = _Ridge(likelihood, shrunk), free.shape[1]
    fit, penalty = ridge.fit(free, None)
    size = np.abs(fit.coefficients[first:])
    bound = -special.ndtri(0.025 / len(size)) * np.sqrt(np.mean(size**2))
    largest = np.argsort(-size, kind="stable")[: min(_MOST_RELEASED, event.sum() // 10)]
    released = largest[size[largest] > bound]
    if len(released):
        fit, penalty = ridge.fit(np.hstack([free, shrunk[:, released]]), None)
        last = first + len(released)
        merged = np.delete(fit.coefficients, np.s_[first:last])
        merged[first + released] += fit.coefficients[first:last]
        fit = Fit(merged, fit.residuals, fit.finite)
    return fit, penalty, released.tolist()


class _Ridge:
    """Penalised columns, replaced by as few as give the same fit where they outnumber the rows."""

    def __init__(self, likelihood: Likelihood, shrunk: Floats) -> None:
        self.likelihood, self.shrunk, self.factor = likelihood, shrunk, shrunk
        if shrunk.shape[1] > len(shrunk):
            gram = shrunk @ shrunk.T
            gram[np.diag_indices_from(gram)] += _DAMPING * shrunk.shape[1]
            self.factor = linalg.cholesky(gram, lower=True, check_finite=False)

    def fit(self, free: Floats, penalty: float | None) -> tuple[Fit, float]:
        first, width = free.shape[1], self.factor.shape[1]
        design, start = np.hstack([free, self.factor]), np.zeros(first + width)
        if penalty is None:
            without = maximise(self.likelihood, free, np.zeros(first))
            start[:first] = without.coefficients
            curvature = self.likelihood.information(design, start)
            least = self.shrunk.shape[1] / _MOST_PRIOR_VARIANCE
            penalty = _likeliest_penalty(curvature, without.residuals @ self.factor, first, least)
        fit = maximise(self.likelihood, design, np.repeat([0, penalty], [first, width]), start)
        if self.factor is not self.shrunk:
            # At the maximum, the score of each column balances its penalty.
            expanded = np.append(fit.coefficients[:first], fit.residuals @ self.shrunk / penalty)
            fit = Fit(expanded, fit.residuals, fit.finite)
        return fit, penalty


def _likeliest_penalty(curvature: Floats, score: Floats, first: int, least: float) -> float:
    """Empirical Bayes: the penalty is the precision of a normal prior on the coefficients.

    The likelihood is taken as quadratic about the fit without the penalised columns, which gives
    the marginal likelihood of every penalty from one eigendecomposition.
    """
    cross = curvature[:first, first:]
    explained = cross.T @ np.linalg.solve(
        curvature[:first, :first] + _DAMPING * np.eye(first), cross
    )
    values, vectors = np.linalg.eigh(curvature[first:, first:] - explained)
    values, squares = np.maximum(values, 0), (score @ vectors) ** 2
    # The largest leaves a hundredth of a degree of freedom to all the columns together.
    penalties = np.geomspace(least, max(100 * values.sum(), least), 200)[:, None]
    evidence = (squares / (values + penalties) - np.log1p(values / penalties)).sum(axis=1)
    return float(penalties[evidence.argmax(), 0])
