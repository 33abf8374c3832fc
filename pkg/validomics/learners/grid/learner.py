"""MAQC-II's whole grid as one learner."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats
from validomics.data import splits
from validomics.data.dataset import Dataset
from validomics.data.outcomes import BinaryOutcome
from validomics.learners.grid import rules
from validomics.learners.grid.engine import Engine, GridFit
from validomics.learners.grid.grid import KNN, SVM, Classifier, Grid
from validomics.learners.grid.selection import FoldSelector, Signatures
from validomics.learners.learner import CLINICAL, Fitted, Inputs, Learner, Predictor, TrainingSet
from validomics.learners.links import Calibration
from validomics.learners.platt import calibrate

BEST = "best"


@dataclass(frozen=True, eq=False)
class SignaturePredictor(Predictor):
    """From a signature's genes to a score: combine, standardise, and apply the rule.

    Attributes:
        signature: Its terms, one for each of `columns`.
    """

    signature: Signatures
    centre: Floats
    scale: Floats
    rule: rules.Rule

    @property
    def size(self) -> int:
        return int(self.signature.slots.max(initial=-1)) + 1

    def scores(self, inputs: Inputs) -> Floats:
        features = np.hstack([inputs.covariates, self.signature.features(inputs.genes.T)])
        return self.rule.scores((features - self.centre) * self.scale)

    def to_frame(self, covariates: list[str], genes: list[Any]) -> pd.DataFrame:
        """With each input's `place` in the signature (0 for a covariate) and `weight` in it."""
        table, first = super().to_frame(covariates, genes), len(covariates)
        table.insert(0, "place", np.concatenate([np.zeros(first, int), self.signature.slots + 1]))
        table.insert(1, "weight", np.concatenate([np.ones(first), self.signature.coefficients]))
        if isinstance(self.rule, rules.LinearRule):
            slots = np.concatenate([np.arange(first), self.signature.slots + first])
            table["coefficient"] = (self.rule.slopes * self.scale)[slots] * table["weight"]
        return table

    @property
    def is_storable(self) -> bool:
        return not isinstance(self.rule, rules.EstimatorRule)


class GridModel(Fitted):
    """One selector with one classifier, at the size that the inner folds chose."""

    in_depth = False

    def __init__(
        self, training: TrainingSet, engine: Engine, fit: GridFit, number: int, scores: Floats
    ) -> None:
        self.training, self.engine, self.fit, self.number = training, engine, fit, number
        self.scores = scores

    @property
    def choice(self) -> tuple[str, str]:
        """The names of its selector and its classifier."""
        selector, classifier, _ = self.fit.models[:, self.number]
        grid = self.engine.grid
        return list(grid.selectors)[selector], list(grid.classifiers)[classifier]

    def _signature(self) -> Signatures:
        selector, _, size = self.fit.models[:, self.number]
        return self.fit.signatures.pick(selector).up_to(self.engine.grid.sizes[size])

    def genes(self) -> Codes:
        return self._signature().columns.astype(np.intp)

    def predictor(self) -> SignaturePredictor:
        return fit_predictor(self.engine, self.fit, self.number, self.training.cases)

    def link(self) -> Calibration:
        """From the inner folds. Having been chosen on them, it is overconfident."""
        copies = self.fit.inner_copies.ravel()
        rows = np.repeat(np.arange(len(copies)), np.abs(copies))
        scores = self.fit.inner_scores[:, :, *self.fit.models[:, self.number]]
        return calibrate(scores.ravel()[rows], copies[rows] > 0)


def fit_predictor(engine: Engine, fit: GridFit, number: int, cases: Codes) -> SignaturePredictor:
    selector, classifier, size = fit.models[:, number]
    signature = fit.signatures.pick(selector).up_to(engine.grid.sizes[size])
    features = engine.features(signature)[cases]
    centre, scale = rules.standardisation(features)
    chosen = list(engine.grid.classifiers.values())[classifier]
    rule = rules.fit_rule(chosen, (features - centre) * scale, engine.positive[cases], engine.seed)
    renumbered = signature._replace(columns=np.arange(len(signature.columns), dtype=np.int32))
    return SignaturePredictor(signature.columns.astype(np.intp), renumbered, centre, scale, rule)


@dataclass(frozen=True, eq=False)
class GridLearner(Learner):
    """Every selector with every classifier, and then the best of them by inner CV."""

    grid: Grid
    best: str = BEST

    kinds: ClassVar[tuple[str, ...]] = ("binary",)

    @cached_property
    def names(self) -> tuple[str, ...]:
        pairs = (f"{s}/{c}" for s in self.grid.selectors for c in self.grid.classifiers)
        return (*pairs, self.best)

    @property
    def inline(self) -> bool:
        return any(isinstance(rule, FoldSelector) for rule in self.grid.selectors.values())

    @property
    def settings(self) -> object:
        ours = [c for c in self.grid.classifiers.values() if isinstance(c, Classifier)]
        return self.grid.sizes, ours

    def fit(self, training: TrainingSet) -> list[GridModel]:
        positive = cast(BinaryOutcome, training.outcome).positive
        n_covariates = len(training.covariates)
        told = {
            name: rule.within(training.genes, training.own_seed, training.label)
            for name, rule in self.grid.selectors.items()
            if isinstance(rule, FoldSelector)
        }
        grid = replace(self.grid, selectors=self.grid.selectors | told)
        engine = Engine(training.values, n_covariates, positive, grid, training.seed, training.stop)
        fit = engine.fit(training.weights, training.inner_folds(), training.test_rows)
        models = [GridModel(training, engine, fit, *each) for each in enumerate(fit.model_scores.T)]
        best = models[-1]
        best.in_depth = True
        if CLINICAL not in self.grid.selectors:
            sizes = np.array(self.grid.sizes)[fit.selector_sizes]
            found = fit.signatures
            best.details = {"chosen": np.where(found.slots < sizes[:, None], found.columns, -1)}
            best.candidates = fit.scores.reshape(len(fit.scores), fit.inner_auc.size)
        return models

    def check(self, data: Dataset) -> None:
        fewest = int(len(data.training.rows) * (1 - 1 / splits.FOLDS) ** 2)
        for name, classifier in self.grid.classifiers.items():
            if isinstance(classifier, KNN) and name != "knn11" and classifier.k > fewest:
                raise ValueError(
                    f"the classifier {name!r} needs {classifier.k:g} neighbours, but an inner "
                    f"training set has only about {fewest} samples; choose a smaller k"
                )

    def working_bytes(self, data: Dataset) -> float:
        grid, n, n_all = self.grid, len(data.training.rows), data.values.shape[1]
        scores = 8 * np.prod(grid.shape) * (splits.INNER_REPEATS * n + 3 * n_all)
        features = 72 * (grid.sizes[-1] + len(data.covariates)) * (n_all + 5 * grid.sizes[-1])
        has_svm = any(isinstance(c, SVM) for c in grid.classifiers.values())
        return float(scores + features + 8 * n * n_all * has_svm)

    def without_genes(self, name: str = CLINICAL) -> GridLearner:
        return GridLearner(self.grid.without_genes(), name)
