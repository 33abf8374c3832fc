"""Logistic and Cox regressions on a few variables, as judging a model needs them.

A design has variables in rows and patients in columns.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.risk.risk_sets import RiskSets

# From coefficients to the log likelihood, its gradient and the information.
Likelihood = Callable[[Floats], tuple[Floats, Floats, Floats]]

_MOST_STEPS = 60
_GAIN_TOLERANCE = 1e-11
_ROUNDING = 1e-12
# In SDs of the linear predictor. A wild step lands where the information has lost its digits.
_LONGEST_STEP = 5.0


class Regression(NamedTuple):
    """Coefficients, their model-based covariance, and whether each has a finite maximum."""

    coefficients: Floats
    covariance: Floats
    finite: Flags


def fit_logistic(
    design: Floats, positive: Flags, weights: Floats, offset: Floats | float = 0.0
) -> Regression:
    """Weighted logistic regressions, one for each design along the leading axes."""
    sign = np.where(positive, 1.0, -1.0)

    def likelihood(coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        margin = ((coefficients[..., None, :] @ design)[..., 0, :] + offset) * sign
        odds = np.exp(np.minimum(-margin, 700))
        right = 1 / (1 + odds)
        residual = odds * right * weights
        score = (design @ (residual * sign)[..., None])[..., 0]
        information = (design * (residual * right)[..., None, :]) @ design.swapaxes(-1, -2)
        return np.log(right) @ weights, score, information

    return _maximise(likelihood, design)


def fit_cox(sets: RiskSets, design: Floats) -> Regression:
    """One Cox regression, with Efron's rule for ties."""
    ordered = design[:, sets.order]
    ordered -= ordered.mean(axis=1, keepdims=True)

    def likelihood(coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        value, (score,), (information,) = sets.derivatives(ordered, coefficients)
        return np.asarray(value), score, information

    return _maximise(likelihood, ordered)


def independent_rows(design: Floats) -> Flags:
    """False for each variable that is constant, or a combination of those before it."""
    left = design - design[:, :1]
    left -= left.mean(axis=1, keepdims=True)
    sizes, kept = np.square(left).sum(axis=1), np.zeros(len(design), dtype=bool)
    for row, variable in enumerate(left):
        if (size := variable @ variable) > 1e-12 * sizes[row]:
            kept[row] = True
            left[row + 1 :] -= np.outer(left[row + 1 :] @ variable / size, variable)
    return kept


def _maximise(likelihood: Likelihood, design: Floats) -> Regression:
    """Newton's method with step halving, on all the problems together."""
    scale = np.sqrt(np.square(design).mean(axis=-1))
    scale[scale == 0] = 1
    # Keeps a step finite where the likelihood is flat.
    damping = 1e-12 * np.square(scale)[..., None] * np.eye(scale.shape[-1])
    coefficients = np.zeros(scale.shape)
    value, score, information = likelihood(coefficients)
    for _ in range(_MOST_STEPS):
        covariance = np.linalg.inv(information + damping)
        step = (covariance @ score[..., None])[..., 0]
        length = np.abs(step) * scale
        moving = (score * step).sum(axis=-1) > _GAIN_TOLERANCE
        if not moving.any():
            coefficients += step
            break
        longest = np.maximum(_LONGEST_STEP, (np.abs(coefficients) * scale).max(axis=-1))
        step *= (moving / np.maximum(length.max(axis=-1) / longest, 1))[..., None]
        for _ in range(_MOST_STEPS):
            trial = likelihood(coefficients + step)
            worse = ~(trial[0] >= value - _ROUNDING * np.abs(value))
            if not worse.any():
                break
            step[worse] /= 2
        coefficients += step
        value, score, information = trial
    # A long step that gains nothing means a likelihood that rises without end.
    return Regression(coefficients, covariance, length < 1e-3)
