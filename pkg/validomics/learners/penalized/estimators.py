"""Penalised models and shrunken centroids as scikit-learn estimators."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from validomics.base.containers import as_labelled
from validomics.base.inputs import Floats, align, as_count, group_codes
from validomics.data.labels import Flags
from validomics.data.splits import Stream, fold_weights, generator
from validomics.learners.by_name import ScoresByName, training_inputs
from validomics.learners.penalized.centroids import fit_centroids
from validomics.learners.penalized.path import Problem, as_l1_ratio, as_penalties, free_columns
from validomics.learners.penalized.response import Response
from validomics.learners.penalized.solver import INNER_REPEATS, Penalties
from validomics.learners.survival.base import RiskModel
from validomics.learners.survival.rules import CoxRule


def _folds(problem: Problem, groups: Any, seed: int | None) -> Floats:
    """Training weights of repeated 5-fold CV, less the folds that leave nothing to fit."""
    count, response = len(problem.weights), problem.response
    codes = np.arange(count) if groups is None else group_codes(groups, "groups")[0]
    strata = response.indicators.argmax(axis=0) * (response.family != "gaussian")
    rng = generator(as_count(seed or 0, "random_state"), Stream.FINAL)
    seen = (problem.weights > 0).astype(np.int32)
    folds = fold_weights(strata, codes, seen, INNER_REPEATS, rng) * problem.weights
    usable = [response.varies(fold) and (fold != problem.weights).any() for fold in folds]
    if not any(usable):
        raise ValueError("there are too few samples or groups to tune by cross-validation")
    return folds[usable]


class _Penalized(BaseEstimator):
    def __init__(
        self,
        l1_ratio: float = 1.0,
        penalty: float | None = None,
        unpenalized: Any = None,
        random_state: int = 0,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.penalty = penalty
        self.unpenalized = unpenalized
        self.random_state = random_state

    def _solve(self, problem: Problem, groups: Any) -> tuple[Floats, Floats]:
        given = None if self.penalty is None else as_penalties([self.penalty], "penalty")
        folds = _folds(problem, groups, self.random_state) if given is None else None
        solution = problem.solve(Penalties(as_l1_ratio(self.l1_ratio), given), folds)
        self.penalty_ = float(solution.lambdas[solution.best])
        intercept, coef = problem.coefficients(solution, solution.best, solution.best)
        return intercept[0], coef[0]


class _Linear(BaseEstimator):
    coef_: Floats
    intercept_: Any

    def _checked(self, X: Any, y: Any, groups: Any) -> tuple[Floats, Any, Any, pd.Index]:
        X, y, groups = training_inputs(X, y, groups)
        matrix, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        (_, groups), _ = align(y=y, groups=groups)
        names = X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(matrix.shape[1])
        return matrix, y, groups, names

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return (
            validate_data(self, as_labelled(X), dtype=np.float64, reset=False) @ self.coef_.T
            + self.intercept_
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class _LinearClassifier(ScoresByName, ClassifierMixin, _Linear):
    def _response(self, y: Any) -> Response:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) <= 2:
            return Response.of_vector("binomial", codes)
        return Response.of_classes(codes, len(self.classes_))

    def decision_function(self, X: Any) -> Floats:
        """The log odds of the second of two classes; or a score for each of more."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Floats:
        scores = self.decision_function(X)
        return expit(np.outer(scores, [-1, 1])) if scores.ndim == 1 else softmax(scores, axis=1)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class PenalizedClassifier(_LinearClassifier, _Penalized):
    """Logistic or multinomial regression with the penalty of `penalized_path`.

    Args:
        l1_ratio: From 0, the ridge, to 1, the lasso.
        penalty: λ. By default, the one of 100 with the least deviance in 2 × 5-fold CV.
        unpenalized: Columns that are never shrunk: names, positions or flags.
        random_state: The seed of the folds.

    Attributes:
        coef_: A row for each class, or one row for two classes, on the scale of X.
        intercept_: One for each row.
        penalty_: The λ that was used.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to samples in rows. The samples of a group stay together in the folds."""
        matrix, y, groups, names = self._checked(X, y, groups)
        problem = Problem(matrix, free_columns(self.unpenalized, names), self._response(y), None)
        self.intercept_, self.coef_ = self._solve(problem, groups)
        return self


class PenalizedRegressor(ScoresByName, RegressorMixin, _Linear, _Penalized):
    """Least squares, with the arguments and attributes of `PenalizedClassifier`."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to samples in rows. The samples of a group stay together in the folds."""
        matrix, y, groups, names = self._checked(X, y, groups)
        response = Response.of_vector("gaussian", y)
        problem = Problem(matrix, free_columns(self.unpenalized, names), response, None)
        (self.intercept_,), (self.coef_,) = self._solve(problem, groups)
        return self

    def predict(self, X: Any) -> Floats:
        return self._scores(X)


class PenalizedCox(RiskModel, _Penalized):
    """Cox's model with Efron's ties, and the arguments of `PenalizedClassifier`.

    Attributes:
        coef_: Log hazard ratios per unit of each encoded column.
        penalty_: The λ that was used.
    """

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        columns = sources = pd.Index(range(matrix.shape[1]))
        if hasattr(self, "encoding_"):
            columns, sources = self.encoding_.columns, pd.Index(self.encoding_.sources)
        free = sources.isin(columns[free_columns(self.unpenalized, columns)])
        problem = Problem(matrix, free, Response.of_vector("cox", event, time), None)
        self.coef_ = self._solve(problem, None)[1][0]
        self.rule_ = CoxRule(matrix.mean(axis=0), self.coef_, np.full(len(free), np.nan))
        return self


class ShrunkenCentroids(_LinearClassifier):
    """Nearest shrunken centroids (PAM), with the training set's class shares as priors.

    Args:
        threshold: Δ. By default, the one of 30 with the least Brier score in 2 × 5-fold CV.
        random_state: The seed of the folds.

    Attributes:
        coef_: The discriminants' coefficients: a row for each class, or one row for two classes.
        intercept_: One for each row.
        threshold_: The Δ that was used.
    """

    def __init__(self, threshold: float | None = None, random_state: int = 0) -> None:
        self.threshold = threshold
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to samples in rows. The samples of a group stay together in the folds."""
        matrix, y, groups, names = self._checked(X, y, groups)
        problem = Problem(matrix, np.zeros(len(names), bool), self._response(y), None)
        given = None if self.threshold is None else as_penalties([self.threshold], "threshold")[0]
        folds = _folds(problem, groups, self.random_state) if given is None else None
        self.intercept_, self.coef_, self.threshold_ = fit_centroids(problem.resample(folds), given)
        return self
