"""How well several classes are told apart."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
from scipy.special import softmax

from validomics._core.auc import auc_and_influence
from validomics.base.inputs import Codes, Floats
from validomics.data.outcomes import Outcome
from validomics.metrics.metric import Metric, Predictions, Scoring


@dataclass(frozen=True)
class _OverClasses(Metric):
    """A mean over classes, whose precision is set by the small ones."""

    trials = 1  # that a case is worth

    def pairs(self, outcome: Outcome) -> float:
        sizes = np.unique(outcome.strata, return_counts=True)[1]
        return float(self.trials * len(sizes) ** 2 / (1 / sizes).sum() * len(outcome) / 8)


@dataclass(frozen=True)
class _PairwiseAuc(_OverClasses):
    """Hand and Till's: the mean AUC of each class's probability against each other class."""

    trials = 2

    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        codes, probabilities = outcome.strata, softmax(predictions.scores, axis=2)
        pairs, n_models = list(permutations(np.unique(codes), 2)), probabilities.shape[1]
        values, influence = np.zeros(n_models), np.zeros((n_models, len(codes)))
        sizes = np.bincount(codes)[codes]
        for (own, other), model in product(pairs, range(n_models)):
            rows = np.flatnonzero((codes == own) | (codes == other))
            value, shares = auc_and_influence(codes[rows] == own, probabilities[rows, model, own])
            values[model] += value
            influence[model, rows] += shares / sizes[rows]
        return values / (len(pairs) or np.nan), influence / max(len(pairs), 1)


@dataclass(frozen=True)
class _BalancedAccuracy(_OverClasses):
    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        _, codes, sizes = np.unique(outcome.strata, return_inverse=True, return_counts=True)
        right = _calls(predictions) == outcome.strata
        recalls = right @ np.eye(len(sizes))[codes] / sizes
        return recalls.mean(axis=1), (right - recalls[:, codes]) / (sizes[codes] * len(sizes))


@dataclass(frozen=True)
class _Kappa(Metric):
    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        codes, calls = outcome.strata, _calls(predictions)
        shares = outcome.response.mean(axis=0)
        called = np.eye(len(shares))[calls].mean(axis=1)
        right = calls == codes
        observed, expected = right.mean(axis=1)[:, None], (called @ shares)[:, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            kappa = (observed - expected) / (1 - expected)
            pull = (1 - kappa) * (called[:, codes] + shares[calls] - 2 * expected)
            return kappa[:, 0], (right - observed - pull) / (1 - expected) / len(codes)


def _calls(predictions: Predictions) -> Codes:
    """Model × sample: the likeliest class."""
    return predictions.scores.argmax(axis=2).T


def metrics(scoring: Scoring) -> list[Metric]:
    unit, guess = (0.0, 1.0), 1 / len(scoring.labels)
    return [
        _PairwiseAuc("auc", "pairwise AUC", unit, chance=0.5, within_folds=True),
        _BalancedAccuracy("balanced_accuracy", "balanced accuracy", unit, chance=guess),
        _Kappa("kappa", "kappa", (-1.0, 1.0), chance=0.0),
    ]
