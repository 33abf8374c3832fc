"""The lasso, elastic net, ridge, shrunken centroids and blend as learners of the loop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from validomics.base.inputs import Floats
from validomics.data.dataset import Dataset
from validomics.data.outcomes import SurvivalOutcome
from validomics.data.splits import FOLDS
from validomics.learners.learner import Fitted, OneModel, TrainingSet
from validomics.learners.linear import ClassLinearPredictor, LinearPredictor
from validomics.learners.penalized.blend import fit_blend
from validomics.learners.penalized.centroids import fit_centroids
from validomics.learners.penalized.response import Response
from validomics.learners.penalized.solver import INNER_REPEATS, Penalties, Resample

_L1_RATIOS = {"lasso": 1.0, "elastic_net": 0.5, "ridge": 0.0}


@dataclass(frozen=True, eq=False)
class _LinearLearner(OneModel):
    n_folds: ClassVar[int] = INNER_REPEATS * FOLDS

    def coefficients(self, resample: Resample) -> tuple[Floats, Floats]:
        """Each output's intercept, and outputs × features."""
        raise NotImplementedError

    def fit(self, training: TrainingSet) -> list[Fitted]:
        response, unit = _response(training)
        folds, n_genes = training.inner_folds()[: self.n_folds], len(training.genes)
        problem = training.values, len(training.covariates), response, training.weights, folds
        resample = Resample(*problem, training.stop)
        intercepts, coefficients = self.coefficients(resample)
        if response.family == "cox":  # the log hazard, against the mean training patient
            intercepts = -coefficients @ resample.design.centre
        genes = np.flatnonzero(coefficients[:, :n_genes].any(axis=0))
        per_sd = np.square(coefficients[:, genes] / resample.design.scale[genes]).sum(axis=0)
        genes = genes[np.argsort(-per_sd, kind="stable")]
        used = unit * np.hstack([coefficients[:, n_genes:], coefficients[:, genes]])
        if response.family == "multinomial":
            return [Fitted(training, ClassLinearPredictor(genes, intercepts, used))]
        fitted = Fitted(training, LinearPredictor(genes, float(unit * intercepts[0]), used[0]))
        fitted.is_log_hazard = response.family == "cox"
        return [fitted]

    def working_bytes(self, data: Dataset) -> float:
        return data.values.nbytes


def _response(training: TrainingSet) -> tuple[Response, float]:
    """The outcome, and its unit: a continuous one is fitted in SDs, whatever it is measured in."""
    outcome = training.outcome
    if outcome.kind == "survival":
        survival = cast(SurvivalOutcome, outcome)
        return Response.of_vector("cox", survival.event, survival.time), 1.0
    if outcome.kind == "classes":
        return Response.of_classes(outcome.strata, *outcome.score_shape), 1.0
    if outcome.kind == "binary":
        return Response.of_vector("binomial", outcome.target), 1.0
    unit = float(outcome.target[training.cases].std()) or 1.0
    return Response.of_vector("gaussian", outcome.target / unit), unit


@dataclass(frozen=True, eq=False)
class PathLearner(_LinearLearner):
    """The fit at the penalty, of 100, with the least deviance in the inner folds."""

    l1_ratio: float

    @property
    def settings(self) -> object:
        return self.l1_ratio

    def coefficients(self, resample: Resample) -> tuple[Floats, Floats]:
        solution = resample.solve(Penalties(self.l1_ratio))
        intercepts, coefficients = solution.coefficients(solution.best, solution.best)
        return intercepts[0], coefficients[0]


def path_learner(name: str) -> PathLearner:
    return PathLearner(name, _L1_RATIOS[name])


@dataclass(frozen=True, eq=False)
class CentroidLearner(_LinearLearner):
    """Nearest shrunken centroids."""

    kinds: ClassVar[tuple[str, ...]] = ("binary", "classes")

    def coefficients(self, resample: Resample) -> tuple[Floats, Floats]:
        return fit_centroids(resample, None)[:2]


@dataclass(frozen=True, eq=False)
class BlendLearner(_LinearLearner):
    """The lasso, the elastic net and a screened ridge, summed into one short signature."""

    n_folds: ClassVar[int] = FOLDS

    def coefficients(self, resample: Resample) -> tuple[Floats, Floats]:
        return fit_blend(resample)
