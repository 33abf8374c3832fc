"""The survival estimators as learners of the loop."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, cast

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.base.seeding import seeded_copy
from validomics.data.labels import Flags
from validomics.data.outcomes import SurvivalOutcome
from validomics.learners.features.learner import OF_GENES
from validomics.learners.learner import Fitted, OneModel, TrainingSet
from validomics.learners.survival.base import RiskModel
from validomics.learners.survival.boosting import BoostedCox
from validomics.learners.survival.cox import CoxRegression
from validomics.learners.survival.ensembles import WinnerEnsemble
from validomics.learners.survival.forest import SurvivalForest
from validomics.learners.survival.neighbours import SurvivalNeighbours
from validomics.learners.survival.predictors import RulePredictor, WinnerPredictor
from validomics.learners.survival.ridge import ShrunkColumns

_SEPARATION = (
    "a coefficient may be infinite, since some variable orders the events perfectly or a level "
    "has none (separation). Merge rare levels, or leave that variable out"
)


class _FittedRiskModel(Fitted):
    def __init__(
        self, training: TrainingSet, model: RiskModel, scores: Floats, known: Callable[[], Floats]
    ) -> None:
        predictor = RulePredictor(np.arange(len(training.genes)), model.rule_)
        super().__init__(training, predictor, scores)
        self._known = cache(known)
        self.is_log_hazard = isinstance(model, CoxRegression | BoostedCox)
        self.caveats = () if getattr(model, "finite_", True) else (_SEPARATION,)

    def training_scores(self) -> Floats:
        return self._known()


@dataclass(frozen=True, eq=False)
class RiskModelLearner(OneModel):
    """`cox`, with a ridge penalty on the genes alone; `boosting`; `forest`; or `knn`."""

    method: str = field(default="")

    kinds: ClassVar[tuple[str, ...]] = ("survival",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", self.method or self.name)

    def fit(self, training: TrainingSet) -> list[Fitted]:
        cases, genes = training.cases, np.arange(len(training.genes))
        outcome = cast(SurvivalOutcome, training.outcome)
        follow_up = outcome.time[cases], outcome.event[cases]
        if self.method == "cox":
            return [_fit_cox(training, *follow_up)]
        matrix = training.inputs(genes, cases).matrix
        model: RiskModel
        if self.method == "forest":
            model = SurvivalForest(seed=training.own_seed).fit_matrix(
                matrix, *follow_up, training.groups[cases]
            )
        elif self.method == "boosting":
            model = BoostedCox(seed=training.own_seed).fit_matrix(matrix, *follow_up)
        else:
            matrix = np.ascontiguousarray(matrix)
            model = SurvivalNeighbours().fit_matrix(matrix, *follow_up)
        scores = RulePredictor(genes, model.rule_).scores(
            training.inputs(genes, training.test_rows)
        )
        if isinstance(model, BoostedCox):
            return [_FittedRiskModel(training, model, scores, lambda: model.held_out_risk_)]
        return [_FittedRiskModel(training, model, scores, lambda: model.training_risk(matrix))]


def _fit_cox(training: TrainingSet, time: Floats, event: Flags) -> Fitted:
    """Copying all the genes would cost as much as the fit, so this reads them where they lie."""
    cases, n_genes = training.cases, len(training.genes)
    genes, covariates = training.values[:n_genes].T, training.values[n_genes:].T
    of_genes = training.shared.setdefault(OF_GENES, {})
    if n_genes and ShrunkColumns not in of_genes:
        of_genes[ShrunkColumns] = ShrunkColumns(genes, cases)
    shrunk = of_genes.get(ShrunkColumns)
    model = CoxRegression("auto").fit_parts(covariates[cases], shrunk, time, event)
    scores = model.rule_.scores(covariates, genes)
    return _FittedRiskModel(training, model, scores[training.test_rows], lambda: scores[cases])


class _FittedWinner(Fitted):
    def __init__(self, training: TrainingSet, predictor: WinnerPredictor, known: Floats) -> None:
        super().__init__(training, predictor)
        self._known = known

    def training_scores(self) -> Floats:
        return self._known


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
        predictor = WinnerPredictor(columns, estimator.rule_)
        return [_FittedWinner(training, predictor, estimator.training_risk_)]
