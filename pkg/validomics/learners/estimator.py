"""A user's own estimator inside the loop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from validomics.base.inputs import Floats
from validomics.base.seeding import seeded_copy
from validomics.learners.learner import Fitted, Inputs, OneModel, Predictor, TrainingSet

_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class EstimatorPredictor(Predictor):
    """A fitted estimator, the one predictor that is not plain data."""

    estimator: Any
    names: list[str]
    kind: str

    def scores(self, inputs: Inputs) -> Floats:
        table = pd.DataFrame(inputs.matrix, columns=self.names, copy=False)
        if self.kind == "classes":
            if not hasattr(self.estimator, "predict_proba"):
                raise ValueError("for classes, an estimator needs predict_proba")
            return np.log(np.maximum(self.estimator.predict_proba(table), _LEAST_PROBABILITY))
        if self.kind == "binary" and hasattr(self.estimator, "decision_function"):
            return np.asarray(self.estimator.decision_function(table), float)
        if self.kind == "binary" and hasattr(self.estimator, "predict_proba"):
            share = np.asarray(self.estimator.predict_proba(table), float)[:, 1]
            return logit(share.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
        scores = np.asarray(self.estimator.predict(table), float)
        return scores[:, 0] if scores.shape == (len(table), 1) else scores

    @property
    def is_storable(self) -> bool:
        return False


class _FittedEstimator(Fitted):
    def training_scores(self) -> Floats:
        predictor = self.predictor()
        assert isinstance(predictor, EstimatorPredictor)
        if not hasattr(predictor.estimator, "training_risk"):  # our survival estimators have it
            return super().training_scores()
        inputs = self.training.inputs(predictor.columns, self.training.cases)
        return predictor.estimator.training_risk(inputs.matrix)


@dataclass(frozen=True, eq=False)
class EstimatorLearner(OneModel):
    """Anything with `fit(X, y)` and `predict(X)`. X is a frame: the covariates, then the genes."""

    estimator: Any

    def fit(self, training: TrainingSet) -> list[Fitted]:
        columns, cases = np.arange(len(training.genes)), training.cases
        names = [str(name) for name in (*training.covariates, *training.genes)]
        table = pd.DataFrame(training.inputs(columns, cases).matrix, columns=names, copy=False)
        estimator = seeded_copy(self.estimator, training.own_seed)
        estimator.fit(table, training.outcome.take(cases).target)
        predictor = EstimatorPredictor(columns, estimator, names, training.outcome.kind)
        return [_FittedEstimator(training, predictor)]
