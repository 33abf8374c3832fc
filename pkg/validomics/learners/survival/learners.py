"""The survival estimators as learners of the loop."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, cast

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.base.seeding import seeded_copy
from validomics.data.outcomes import SurvivalOutcome
from validomics.learners.learner import Fitted, OneModel, TrainingSet
from validomics.learners.survival.base import RiskModel
from validomics.learners.survival.boosting import BoostedCox
from validomics.learners.survival.cox import CoxRegression
from validomics.learners.survival.ensembles import WinnerEnsemble
from validomics.learners.survival.forest import SurvivalForest
from validomics.learners.survival.neighbours import SurvivalNeighbours
from validomics.learners.survival.predictors import RulePredictor, WinnerPredictor

_SEPARATION = (
    "a coefficient may be infinite, since some variable orders the events perfectly or a level "
    "has none (separation). Merge rare levels, or leave that variable out"
)


class _FittedRiskModel(Fitted):
    def __init__(self, training: TrainingSet, model: RiskModel, matrix: Floats) -> None:
        super().__init__(training, RulePredictor(np.arange(len(training.genes)), model.rule_))
        self._model, self._matrix = model, matrix
        self.caveats = () if getattr(model, "finite_", True) else (_SEPARATION,)

    def training_scores(self) -> Floats:
        return self._model.training_risk(self._matrix)


@dataclass(frozen=True, eq=False)
class RiskModelLearner(OneModel):
    """`cox`, with a ridge penalty on the genes alone; `boosting`; `forest`; or `knn`."""

    method: str = field(default="")

    kinds: ClassVar[tuple[str, ...]] = ("survival",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", self.method or self.name)

    def fit(self, training: TrainingSet) -> list[Fitted]:
        cases = training.cases
        outcome = cast(SurvivalOutcome, training.outcome)
        matrix = np.ascontiguousarray(training.inputs(np.arange(len(training.genes)), cases).matrix)
        model = self._model(training).fit_matrix(matrix, outcome.time[cases], outcome.event[cases])
        return [_FittedRiskModel(training, model, matrix)]

    def _model(self, training: TrainingSet) -> RiskModel:
        if self.method == "cox":
            return CoxRegression("auto", np.arange(len(training.covariates)))
        if self.method == "knn":
            return SurvivalNeighbours()
        return (BoostedCox if self.method == "boosting" else SurvivalForest)(seed=training.own_seed)


@dataclass(frozen=True, eq=False)
class WinnerLearner(OneModel):
    """The Challenge's winning recipe, which reads the clinical labels itself."""

    estimator: WinnerEnsemble

    kinds: ClassVar[tuple[str, ...]] = ("survival",)

    def fit(self, training: TrainingSet) -> list[Fitted]:
        inputs = training.inputs(np.arange(len(training.genes)), training.cases)
        estimator = seeded_copy(self.estimator, training.own_seed)
        if estimator.clinical is None:
            estimator.clinical = list(cast(pd.DataFrame, inputs.clinical).columns)
        estimator.fit(inputs.table(training.genes), training.outcome.take(training.cases).target)
        columns = training.genes.get_indexer_for(list(estimator.rule_.genes))
        return [Fitted(training, WinnerPredictor(columns, estimator.rule_))]
