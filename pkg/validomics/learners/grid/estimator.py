"""The engine as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from validomics.base.containers import as_labelled
from validomics.base.inputs import Floats, align, as_count, group_codes
from validomics.data.dataset import by_feature
from validomics.data.outcomes import BinaryOutcome
from validomics.data.splits import Stream, generator, inner_folds
from validomics.learners.by_name import ScoresByName, training_inputs
from validomics.learners.grid.engine import Engine
from validomics.learners.grid.grid import make_grid
from validomics.learners.grid.learner import fit_predictor
from validomics.learners.learner import Inputs


class SignatureClassifier(ScoresByName, ClassifierMixin, BaseEstimator):
    """Select features and fit a two-class classifier, choosing the size by inner 5 × 5-fold CV.

    Args:
        selector: A selector as `study` takes it.
        classifier: A classifier as `study` takes it.
        sizes: The signature sizes to choose from (default: 2, 5, …, 41), capped at the number of
            features. With one size there is no inner loop.
        random_state: The seed of the inner folds.

    Attributes:
        classes_: The two labels, sorted. A higher score means the second.
        size_: The chosen size.
        selected_: The columns that the model uses, best first.
        inner_auc_: The mean inner AUC at each size, or NaN with no inner loop.
    """

    def __init__(
        self,
        selector: Any = "welch",
        classifier: Any = "dlda",
        sizes: Any = None,
        random_state: int = 0,
    ) -> None:
        self.selector = selector
        self.classifier = classifier
        self.sizes = sizes
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to samples in rows. The samples of a group stay together in the inner folds."""
        X, y, groups = training_inputs(X, y, groups)
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if (found := len(self.classes_)) != 2:
            kinds = "one class" if found == 1 else f"{found} classes"
            raise ValueError(f"Only binary classification is supported. y has {kinds}.")
        (_, groups), _ = align(y=y, groups=groups)
        codes = np.arange(len(y)) if groups is None else group_codes(groups, "groups")[0]
        grid = make_grid([self.selector], [self.classifier], self.sizes, X.shape[1])
        seed = as_count(self.random_state or 0, "random_state")
        engine = Engine(by_feature([X], [X[:, :0]]), 0, classes == 1, grid, seed)
        everyone = np.ones(len(y), np.int32)

        folds = np.empty((0, len(y)), np.int32)
        if len(grid.sizes) > 1:
            folds = inner_folds(
                BinaryOutcome("y", classes == 1), codes, everyone, generator(seed, Stream.FINAL)
            )
        fit = engine.fit(everyone, folds, np.empty(0, np.intp))
        self.predictor_ = fit_predictor(engine, fit, -1, np.arange(len(y)))
        self.size_, self.selected_ = self.predictor_.size, self.predictor_.columns
        self.inner_auc_ = fit.inner_auc.ravel()
        return self

    def decision_function(self, X: Any) -> Floats:
        """Log odds; for an SVM its margin; for kNN the share of positive neighbours less ½."""
        check_is_fitted(self)
        X = validate_data(self, as_labelled(X), dtype=np.float64, reset=False)
        return self.predictor_.scores(Inputs(X[:, self.selected_], X[:, :0]))

    def predict(self, X: Any) -> Any:
        calls = self.decision_function(X) > 0
        return self.classes_[calls.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_class = False
        return tags
