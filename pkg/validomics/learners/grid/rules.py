"""Fitted classifiers as plain numbers. Each scores standardised features; above 0 is positive."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from validomics.base.inputs import Floats
from validomics.base.seeding import seeded_copy
from validomics.data.labels import Flags
from validomics.learners.grid import kernels
from validomics.learners.grid.grid import KNN, QDA, SVM, Classifier
from validomics.learners.grid.selection import Signatures


@dataclass(frozen=True, eq=False)
class LinearRule:
    intercept: float
    slopes: Floats

    def scores(self, Z: Floats) -> Floats:
        return self.intercept + (Z * self.slopes).sum(axis=1)


@dataclass(frozen=True, eq=False)
class QuadraticRule:
    offset: float
    means: Floats  # class × feature
    factors: Floats  # each class's lower Cholesky factor

    def scores(self, Z: Floats) -> Floats:
        whitened = np.linalg.solve(self.factors, Z.T - self.means[:, :, None])
        negative, positive = np.square(whitened).sum(axis=1)
        return self.offset + (negative - positive) / 2


@dataclass(frozen=True, eq=False)
class KernelRule:
    gamma: float
    bias: float
    duals: Floats
    points: Floats  # support vectors

    def scores(self, Z: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        similarity = np.exp(-self.gamma * cdist(Z, self.points, "sqeuclidean"))
        return self.bias + (similarity * self.duals).sum(axis=1)


@dataclass(frozen=True, eq=False)
class NeighbourRule:
    k: int
    points: Floats
    positive: Flags

    def scores(self, Z: Floats) -> Floats:
        return _run(KNN(self.k), self.points, self.positive, Z)[0] - 0.5


@dataclass(frozen=True, eq=False)
class EstimatorRule:
    """A user's fitted scikit-learn classifier, the one rule that is not plain numbers."""

    estimator: Any

    def scores(self, Z: Floats) -> Floats:
        if hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(Z)
        return self.estimator.predict_proba(Z)[:, 1] - 0.5


Rule = LinearRule | QuadraticRule | KernelRule | NeighbourRule | EstimatorRule


def standardisation(training: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and 1 / SD, which is 0 for a constant one."""
    sd = (training - training[0]).std(axis=0, ddof=1)
    return training.mean(axis=0), np.divide(1, sd, out=np.zeros_like(sd), where=sd > 0)


def fit_rule(classifier: Any, Z: Floats, positive: Flags, seed: int) -> Rule:
    """Fit one of our classifiers, or one of scikit-learn's, to standardised features."""
    if not Z.shape[1]:
        return LinearRule(float(np.log(positive.sum() / (~positive).sum())), np.empty(0))
    if not isinstance(classifier, Classifier):
        return EstimatorRule(seeded_copy(classifier, seed).fit(Z, positive.astype(int)))
    if isinstance(classifier, KNN):
        return NeighbourRule(int(classifier.k), Z, positive)
    _, fit = _run(classifier, Z, positive, Z[:1])
    if isinstance(classifier, QDA):
        return QuadraticRule(float(fit["offset"]), fit["means"], fit["factors"])
    if isinstance(classifier, SVM):
        support = np.flatnonzero(fit["duals"])
        return KernelRule(float(classifier.gamma), fit["bias"], fit["duals"][support], Z[support])
    return LinearRule(float(fit["coefficients"][0]), fit["coefficients"][1:])


def _run(
    classifier: Classifier, training: Floats, positive: Flags, test: Floats
) -> tuple[Floats, dict[str, Any]]:
    """One fit in the engine, with the given features as its covariates and no genes."""
    n, k = training.shape
    no_term = np.full((1, 1, 1), -1, np.int32)
    scores = np.empty((1, len(test), 1, 1, 1))
    fit = kernels.compiled.score_folds(
        np.ascontiguousarray(np.vstack([training, test]).T),
        k,
        positive,
        np.ones((1, n), np.int32),
        np.arange(n, n + len(test), dtype=np.int32)[None],
        Signatures(no_term, no_term, np.zeros((1, 1, 1))),
        np.array([k], np.intp),
        {0: classifier.for_kernel()},
        scores,
        np.zeros(1, np.uint8),
        export=True,
    )
    return scores.ravel(), fit
