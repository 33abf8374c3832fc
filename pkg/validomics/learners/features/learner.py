"""Any learner on chosen kinds of feature, each made afresh in every training set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from validomics.survival.concordance import column_concordance

_VALUES_A_BLOCK = 1 << 18
_GENES = ("genes", "top_genes")
# The entry of `TrainingSet.shared` for work that depends on the genes and not on the covariates.
OF_GENES = "of the genes"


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
        needed = np.bincount(np.concatenate([used, *made_from]))
        columns = np.flatnonzero(needed)
        predictor = FeaturePredictor(columns, used, blocks, inner.predictor())
        super().__init__(training, predictor, inner.scores)
        self._inner, self.caveats = inner, inner.caveats
        self.is_log_hazard = inner.is_log_hazard

    def training_scores(self) -> Floats:
        return self._inner.training_scores()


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
        which = OF_GENES, *(name in self.features for name in _GENES)
        view = replace(
            training,
            values=values,
            genes=training.genes[genes],
            covariates=block_names(blocks, training.covariates),
            clinical=None,
            shared={OF_GENES: training.shared.setdefault(which, {})},
        )
        return view, genes, blocks

    def _made(self, name: str, training: TrainingSet) -> Any:
        """The top genes, or the rule of a derived feature; all models of a resample share it."""
        if name not in training.shared:
            cases = training.cases
            genes = training.values[: len(training.genes)]
            if name == "top_genes":
                outcome = cast(SurvivalOutcome, training.outcome.take(cases))
                # A block at a time, so that no copy of the whole matrix is made.
                blocks = np.array_split(genes, 1 + genes.size // _VALUES_A_BLOCK)
                score = partial(column_concordance, outcome.time, outcome.event, n_jobs=1)
                found = np.concatenate(
                    [score(block.take(cases, axis=1).T) for block in blocks if len(block)]
                )
                training.shared[name] = strongest_first(found)[: self.options.top_genes]
            else:
                table = pd.DataFrame(genes.T, columns=training.genes, copy=False)
                training.shared[name] = self._transformer(name).fit_rows(table, cases).rule_
        return training.shared[name]

    def _transformer(self, name: str) -> Metagenes | CorrelationSignature:
        if name == "signature":
            return CorrelationSignature(self.options.profile)
        return Metagenes(self.options.gene_lists) if name == "metagenes" else AttractorMetagenes()
