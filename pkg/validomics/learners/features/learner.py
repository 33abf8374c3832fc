"""Any learner on chosen kinds of feature, each made afresh in every training set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats
from validomics.data.dataset import Dataset
from validomics.data.outcomes import SurvivalOutcome
from validomics.learners.features.metagenes import AttractorMetagenes, GeneLists, Metagenes
from validomics.learners.features.predictor import (
    Block,
    FeaturePredictor,
    block_names,
    block_values,
)
from validomics.learners.features.ranking import strongest_first
from validomics.learners.features.signature import CorrelationSignature
from validomics.learners.learner import Fitted, Learner, OneModel, TrainingSet
from validomics.learners.linear import LinearPredictor
from validomics.learners.links import Link
from validomics.survival.concordance import column_concordance

_GENES = ("genes", "top_genes")


@dataclass(frozen=True, eq=False)
class FeatureSettings:
    top_genes: int = 50
    gene_lists: GeneLists | None = None
    profile: pd.Series | None = None


@dataclass(frozen=True, eq=False)
class AsRisk(OneModel):
    """Takes its one feature for the risk."""

    def fit(self, training: TrainingSet) -> list[Fitted]:
        return [Fitted(training, LinearPredictor(np.empty(0, np.intp), 0.0, np.ones(1)))]


class _FittedOnFeatures(Fitted):
    def __init__(
        self, training: TrainingSet, genes: Codes, blocks: tuple[Block, ...], inner: Fitted
    ) -> None:
        used = genes[inner.predictor().columns]
        made_from = [block.columns for block in blocks if not isinstance(block, str)]
        columns = np.unique(np.concatenate([used, *made_from]))
        predictor = FeaturePredictor(columns, used, blocks, inner.predictor())
        super().__init__(training, predictor, inner.scores)
        self._inner, self.caveats = inner, inner.caveats

    def training_scores(self) -> Floats:
        return self._inner.training_scores()

    def link(self) -> Link | None:
        return self._inner.link()


@dataclass(frozen=True, eq=False)
class OnFeatures(OneModel):
    """`genes` and `top_genes` reach the learner as genes, and all other features as covariates."""

    learner: Learner
    features: tuple[str, ...]
    options: FeatureSettings

    @property
    def inline(self) -> bool:
        return self.learner.inline

    def fit_many(self, sets: Sequence[TrainingSet]) -> list[Sequence[Fitted]]:
        views = [self._view(training) for training in sets]
        results = self.learner.fit_many([view for view, _, _ in views])
        return [
            [_FittedOnFeatures(training, genes, blocks, fits[-1])]
            for training, (_, genes, blocks), fits in zip(sets, views, results, strict=True)
        ]

    def check(self, data: Dataset) -> None:
        self.learner.check(data)

    def working_bytes(self, data: Dataset) -> float:
        return 0 if set(self.features) <= {"clinical", "instability"} else 5 * data.values.nbytes

    def _view(self, training: TrainingSet) -> tuple[TrainingSet, Codes, tuple[Block, ...]]:
        n_genes, values = len(training.genes), training.values
        genes = np.arange(n_genes * ("genes" in self.features))
        if "top_genes" in self.features and not len(genes):
            genes = self._made("top_genes", training)
        blocks = tuple(
            name if name in ("clinical", "instability") else self._made(name, training)
            for name in self.features
            if name not in _GENES
        )
        if blocks in ((), ("clinical",)) and "top_genes" not in self.features:  # needs no copy
            wanted = values[0 if len(genes) else n_genes : None if blocks else n_genes]
            values = values if len(wanted) == len(values) else wanted
        else:
            rows = [
                block_values(b, lambda at: values[at].T, values[n_genes:].T, training.instability).T
                for b in blocks
            ]
            values = np.ascontiguousarray(np.vstack([values[genes], *rows]))
        view = replace(
            training,
            values=values,
            genes=training.genes[genes],
            covariates=block_names(blocks, training.covariates),
            clinical=None,
            shared={},
        )
        return view, genes, blocks

    def _made(self, name: str, training: TrainingSet) -> Any:
        """The top genes, or the rule of a derived feature; all models of a resample share it."""
        if name not in training.shared:
            cases = training.cases
            genes = training.values[: len(training.genes)].take(cases, axis=1).T
            if name == "top_genes":
                outcome = cast(SurvivalOutcome, training.outcome.take(cases))
                found = column_concordance(outcome.time, outcome.event, genes, n_jobs=1)
                training.shared[name] = strongest_first(found)[: self.options.top_genes]
            else:
                table = pd.DataFrame(genes, columns=training.genes, copy=False)
                training.shared[name] = self._transformer(name).fit(table).rule_
        return training.shared[name]

    def _transformer(self, name: str) -> Metagenes | CorrelationSignature:
        if name == "signature":
            return CorrelationSignature(self.options.profile)
        return Metagenes(self.options.gene_lists) if name == "metagenes" else AttractorMetagenes()
