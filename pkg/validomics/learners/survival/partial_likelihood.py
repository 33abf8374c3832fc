"""Maximising Efron's partial likelihood, with any ridge penalty on each column."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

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
DAMPING = 1e-10
# With more columns than this, conjugate gradients beat forming the information matrix.
_MOST_DIRECT = 64
_STEP_TOLERANCE = 1e-3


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
        step = _newton_step(likelihood, design, beta, penalties + DAMPING, score)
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
    if len(beta) <= _MOST_DIRECT or ridge.max() <= DAMPING:
        step = np.linalg.solve(likelihood.information(design, beta) + np.diag(ridge), score)
        return np.asarray(step, dtype=np.float64)
    curvature = likelihood.curvature(design @ beta)
    # SciPy's conjugate gradients spend longer on each round's checks than on such small products.
    diagonal = ridge + np.einsum("ij,ij->j", design, design) / 2  # as if half had an event
    step, left = np.zeros(len(beta)), score.copy()
    direction, last, enough = step, 1.0, _STEP_TOLERANCE**2 * (score @ score)
    for _ in range(10 * len(beta)):
        if left @ left <= enough:
            break
        scaled = left / diagonal
        size = left @ scaled
        direction, last = scaled + size / last * direction, size
        image = curvature(design @ direction) @ design + ridge * direction
        length = size / (direction @ image)
        step = step + length * direction
        left -= length * image
    return step
