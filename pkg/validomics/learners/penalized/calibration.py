"""Putting a gene score on the scale of the outcome, beside the covariates."""

from __future__ import annotations

import numpy as np

from validomics.base.inputs import Floats
from validomics.learners.penalized import kernels

# The score is already shrunk, so a gamma prior centres its slope on 1. That steadies a weak
# signal's slope, keeps it above 0 on noise, and finite where the score separates.
_SLOPE_SHAPE, _SLOPE_RATE = 2.0, 2.0
_FREE_PRECISION = 0.01  # faint, for intercepts and standardised covariates
_NUDGE = 1e-5
_MOST_STEPS = 50


def calibrate(
    loss: kernels.compiled.Loss, count: float, scores: Floats, covariates: Floats
) -> tuple[float, Floats, Floats]:
    """One positive slope for the outputs × cases `scores`, and each output's other coefficients.

    Args:
        loss: The mean loss of the cases.
        count: Their total weight.
        scores: What the slope multiplies.
        covariates: Covariates × cases, standardised.

    Returns:
        The slope, the intercepts, and outputs × covariates.
    """
    outputs, n = scores.shape
    free = np.vstack([np.ones(n), covariates])
    terms = np.vstack([scores.ravel(), np.kron(np.eye(outputs), free)])
    precision = np.append(0, np.full(len(terms) - 1, _FREE_PRECISION))

    def residuals(predictor: Floats) -> Floats:
        return count * loss.at(predictor.reshape(outputs, n))[1].ravel()

    def objective(beta: Floats) -> float:
        prior = precision @ beta**2 / 2 + _SLOPE_RATE * beta[0] - _SLOPE_SHAPE * np.log(beta[0])
        return count * loss.at((beta @ terms).reshape(outputs, n))[0] + prior

    beta = np.append(1, np.zeros(len(terms) - 1))
    value = objective(beta)
    for _ in range(_MOST_STEPS):
        here = residuals(predictor := beta @ terms)
        changes = np.array([here - residuals(row) for row in predictor + _NUDGE * terms])
        hessian, downhill = terms @ changes.T / _NUDGE + np.diag(precision), terms @ here
        downhill -= precision * beta
        downhill[0] += _SLOPE_SHAPE / beta[0] - _SLOPE_RATE
        hessian[0, 0] += _SLOPE_SHAPE / beta[0] ** 2
        step = np.linalg.solve(hessian, downhill)
        if not downhill @ step > 1e-6:
            break
        step /= max(-1.25 * step[0] / beta[0], 1)
        for _ in range(_MOST_STEPS):
            if (trial := objective(beta + step)) < value:
                beta, value = beta + step, trial
                break
            step /= 2
    others = beta[1:].reshape(outputs, -1)
    return float(beta[0]), others[:, 0], others[:, 1:]
