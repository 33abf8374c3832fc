"""How close predicted numbers come."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from validomics.base.inputs import Floats
from validomics.data.outcomes import Outcome
from validomics.metrics.metric import Metric, Predictions, Scoring


@dataclass(frozen=True)
class _Explained(Metric):
    """One less the squared error over that of each model's own training mean."""

    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        errors = np.square(outcome.target - predictions.scores.T)
        baseline = np.square(outcome.target - predictions.calibrated[:, :, 0].T)
        total = baseline.sum(axis=1, keepdims=True)
        ratio = errors.sum(axis=1, keepdims=True) / total
        return 1 - ratio[:, 0], (ratio * baseline - errors) / total


@dataclass(frozen=True)
class _RootMeanSquare(Metric):
    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        errors = np.square(outcome.target - predictions.scores.T)
        mean = errors.mean(axis=1, keepdims=True)
        root = np.sqrt(mean)
        return root[:, 0], (errors - mean) / (2 * len(outcome) * np.where(root > 0, root, 1))


@dataclass(frozen=True)
class _Correlation(Metric):
    """Pearson's, after taking off each training mean, which runs against its fold's own."""

    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        observed = _standard(outcome.target[None])
        predicted = _standard((predictions.scores - predictions.calibrated[:, :, 0]).T)
        products = observed * predicted
        value = products.mean(axis=1, keepdims=True)
        return value[:, 0], (products - value * (observed**2 + predicted**2) / 2) / len(outcome)


def _standard(rows: Floats) -> Floats:
    """A constant row becomes 0, and so correlates with nothing."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1, keepdims=True)
    return centred / np.where(spread > 0, spread, 1)


def metrics(scoring: Scoring) -> list[Metric]:
    return [
        _Explained("r2", "R²", (-math.inf, 1.0), chance=0.0, needs_calibration=True, skewed=True),
        _RootMeanSquare("rmse", "RMSE", (0.0, math.inf), higher_is_better=False),
        _Correlation("correlation", "correlation", (-1.0, 1.0), chance=0.0, needs_calibration=True),
    ]
