"""Probabilities from scores, and how well they hold on cases that they were not fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from validomics.base.estimates import critical_value
from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.learners.grid.engine import Fit
from validomics.learners.grid.grid import Logistic
from validomics.learners.grid.rules import LinearRule, fit_rule, standardisation

# Scores with no signal get a slope of almost 0, never one that would turn their order round.
_LEAST_SLOPE = 1e-3
_BINS = 5


@dataclass(frozen=True)
class Calibration:
    """Log odds = intercept + slope × score."""

    intercept: float = 0.0
    slope: float = 1.0

    def log_odds(self, scores: Floats) -> Floats:
        return self.intercept + self.slope * scores

    def probabilities(self, scores: Floats) -> Floats:
        return expit(self.log_odds(scores))

    def after(self, first: Calibration) -> Calibration:
        return Calibration(self.intercept + self.slope * first.intercept, self.slope * first.slope)


def calibrate(scores: Floats, positive: Flags) -> Calibration:
    """Platt's method: a logistic regression of the class on out-of-fold scores."""
    if positive.all() or not positive.any():
        return Calibration()
    centre, scale = standardisation(scores[:, None])
    rule = cast(LinearRule, fit_rule(Logistic(), (scores[:, None] - centre) * scale, positive, 0))
    intercept, slope = rule.intercept, rule.slopes[0]
    if slope < _LEAST_SLOPE:
        intercept, slope = logit(positive.mean()), _LEAST_SLOPE
    return Calibration(float(intercept - slope * scale[0] * centre[0]), float(slope * scale[0]))


def inner_calibration(fit: Fit) -> Calibration:
    """For the best of the grid, from its inner folds. Having won on them, it is overconfident."""
    copies = fit.inner_copies.ravel()
    rows = np.repeat(np.arange(len(copies)), np.abs(copies))
    return calibrate(fit.inner_scores.ravel()[rows], copies[rows] > 0)


def performance(
    probabilities: Floats, positive: Flags, threshold: float, prevalence: float
) -> dict[str, float]:
    """Brier score, sensitivity and specificity. `probabilities` is resample × case, with NaN."""
    seen = ~np.isnan(probabilities)
    outcomes, predicted = np.broadcast_to(positive, seen.shape)[seen], probabilities[seen]
    row = {
        "brier": np.square(predicted - outcomes).mean(),
        "brier_of_prevalence": np.square(prevalence - outcomes).mean(),
        "threshold": threshold,
    }
    for name, label in (("sensitivity", True), ("specificity", False)):
        share = ((predicted > threshold) == label)[outcomes == label].mean()
        low, high = _wilson(share, (seen.any(axis=0) & (positive == label)).sum())
        row |= {name: share, f"{name}_low": low, f"{name}_high": high}
    return row


def reliability(probabilities: Floats, positive: Flags) -> pd.DataFrame:
    """Predicted against observed shares in fifths of the predictions."""
    seen = ~np.isnan(probabilities)
    outcomes, predicted = np.broadcast_to(positive, seen.shape)[seen], probabilities[seen]
    bins = np.searchsorted(np.quantile(predicted, np.arange(1, _BINS) / _BINS), predicted)
    grouped = pd.DataFrame({"predicted": predicted, "observed": outcomes}).groupby(bins)
    table = grouped.mean().assign(cases=grouped.size() * seen.any(axis=0).sum() / seen.sum())
    table["low"], table["high"] = _wilson(table["observed"], table["cases"])
    return table.reset_index(drop=True).rename_axis("bin")


def _wilson(share: Floats, n: float) -> tuple[Floats, Floats]:
    squared = critical_value(0.95) ** 2 / n
    margin = np.sqrt(squared * (share * (1 - share) + squared / 4))
    return (share + squared / 2 - margin) / (1 + squared), (share + squared / 2 + margin) / (
        1 + squared
    )
