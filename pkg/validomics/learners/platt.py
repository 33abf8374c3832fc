"""Probabilities from scores, by a logistic regression on cases that the scores never saw."""

from __future__ import annotations

from typing import cast

from scipy.special import logit

from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.learners.grid.grid import Logistic
from validomics.learners.grid.rules import LinearRule, fit_rule, standardisation
from validomics.learners.links import Calibration

# Scores with no signal get a slope of almost 0, never one that would turn their order round.
_LEAST_SLOPE = 1e-3


def calibrate(scores: Floats, positive: Flags) -> Calibration:
    """Platt's method, on out-of-fold scores."""
    if positive.all() or not positive.any():
        return Calibration()
    centre, scale = standardisation(scores[:, None])
    rule = cast(LinearRule, fit_rule(Logistic(), (scores[:, None] - centre) * scale, positive, 0))
    intercept, slope = rule.intercept, rule.slopes[0]
    if slope < _LEAST_SLOPE:
        intercept, slope = logit(positive.mean()), _LEAST_SLOPE
    return Calibration(float(intercept - slope * scale[0] * centre[0]), float(slope * scale[0]))
