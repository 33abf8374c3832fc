"""A random forest as a learner of the loop, for every kind of outcome."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats
from validomics.learners.learner import Fitted, Inputs, OneModel, Predictor, TrainingSet
from validomics.learners.links import Link
from validomics.learners.platt import calibrate
from validomics.learners.trees.growing import grow_forest
from validomics.learners.trees.rule import TreeRule

_TREES = 500
_LEAF_SIZE = 3
# Half a tree's vote for every class, so that none has a probability of 0.
_SPARE_VOTE = 0.5 / _TREES


def _as_scores(means: Floats, kind: str) -> Floats:
    """Log odds, log probabilities or the prediction itself, from the trees' mean."""
    if kind == "binary":
        return np.log((means + _SPARE_VOTE) / (1 - means + _SPARE_VOTE))
    return np.log(means + _SPARE_VOTE) if kind == "classes" else means


@dataclass(frozen=True, eq=False)
class ForestPredictor(Predictor):
    """Trees on the covariates and then the genes, of which the most used come first."""

    rule: TreeRule
    kind: str

    def scores(self, inputs: Inputs) -> Floats:
        return _as_scores(self.rule.scores(inputs.matrix), self.kind)

    def to_frame(self, covariates: list[str], genes: list[Any]) -> pd.DataFrame:
        table = super().to_frame(covariates, genes)
        return table.assign(splits=self.rule.splits(len(table)))


class _FittedForest(Fitted):
    def __init__(self, training: TrainingSet, rule: TreeRule, out_of_bag: Floats) -> None:
        """The rule's inputs are the training set's features, in their order."""
        kind, n_genes, width = training.outcome.kind, len(training.genes), len(training.values)
        genes: Codes = np.argsort(-rule.splits(width)[:n_genes], kind="stable")
        place = np.argsort(np.append(np.arange(n_genes, width), genes))
        renumbered = replace(rule, columns=np.append(place, -1).astype(np.int32)[rule.columns])
        scores = _as_scores(rule.scores(training.values.T)[training.test_rows], kind)
        super().__init__(training, ForestPredictor(genes, renumbered, kind), scores)
        self._out_of_bag = _as_scores(out_of_bag[training.cases], kind)

    def training_scores(self) -> Floats:
        return self._out_of_bag

    def link(self) -> Link | None:
        if self.training.outcome.kind != "binary":
            return super().link()
        return calibrate(self._out_of_bag, self.training.outcome.strata[self.training.cases] == 1)


@dataclass(frozen=True, eq=False)
class ForestLearner(OneModel):
    """Leaves hold the shares of the classes, the mean of a number, or a survival curve."""

    def fit(self, training: TrainingSet) -> list[Fitted]:
        outcome = training.outcome
        if outcome.kind == "survival":
            # Its estimator loads scikit-learn, which no other outcome needs.
            from validomics.learners.survival.learners import RiskModelLearner

            return RiskModelLearner(self.name, "forest").fit(training)
        if outcome.kind == "classes":
            targets = np.eye(outcome.score_shape[0])[outcome.strata]
        else:
            targets = np.asarray(outcome.target, float)
        forest = grow_forest(
            training.values[:, : len(targets)].T,
            targets,
            training.weights,
            training.groups,
            trees=_TREES,
            leaf_size=_LEAF_SIZE,
            seed=training.own_seed,
        )
        return [_FittedForest(training, forest.rule, forest.out_of_bag)]
