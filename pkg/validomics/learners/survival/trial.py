"""One split of the patients: everything is learnt on one side, and predicted on the other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from validomics.base.inputs import Floats, as_vector
from validomics.base.seeding import seed_unseeded
from validomics.data.clinical import ClinicalEncoding
from validomics.learners.features.metagenes import AttractorMetagenes, GeneLists, Metagenes
from validomics.learners.features.ranking import strongest_first
from validomics.learners.features.signature import CorrelationSignature
from validomics.learners.survival.base import RiskModel, column_medians, survival_target
from validomics.learners.survival.boosting import BoostedCox
from validomics.learners.survival.catalogue import MEAN_RANK, Model
from validomics.learners.survival.cox import CoxRegression
from validomics.learners.survival.ensembles import WinnerEnsemble, percentiles, training_risks
from validomics.learners.survival.forest import SurvivalForest
from validomics.learners.survival.neighbours import SurvivalNeighbours
from validomics.studies.patients import Patients
from validomics.survival.concordance import column_concordance

_SHRUNK = ("genes", "top_genes")


@dataclass(frozen=True)
class FeatureSettings:
    top_genes: int
    gene_lists: GeneLists | None
    profile: pd.Series | None


@dataclass(frozen=True)
class _Block:
    names: Any
    training: Floats
    held_out: Floats


class Trial:
    """Fits models on `training`. It reads no outcome of `held_out`."""

    def __init__(
        self, training: Patients, held_out: Patients, settings: FeatureSettings, seed: int
    ) -> None:
        self._training, self._held_out = fill_gaps(training, held_out)
        self._settings, self._seed = settings, seed
        self._blocks: dict[str, _Block] = {}

    def predict(self, models: Mapping[str, Model]) -> Floats:
        """The risks of the held-out patients, with a column for each model."""
        members = {name: model for name, model in models.items() if model.learner != MEAN_RANK}
        ranked = len(members) < len(models)
        risks, ranks = {}, []
        for name, model in members.items():
            known, risk = self._fit(model, ranked)
            risks[name] = as_vector(risk, f"the risk from {name!r}")
            if known is not None:
                ranks.append(percentiles(known, risks[name]))
        return np.column_stack(
            [risks[name] if name in risks else np.mean(ranks, axis=0) for name in models]
        )

    def _fit(self, model: Model, ranked: bool) -> tuple[Floats | None, Floats]:
        """The risks of the training patients, if they are wanted, and of the held-out ones."""
        outcome = self._training.time, self._training.event
        if model.learner is None:
            block = self._block(model.features[0])
            return block.training[:, 0], block.held_out[:, 0]
        if isinstance(model.learner, str):
            blocks = [self._block(name) for name in model.features]
            known, new = (_join([getattr(b, side) for b in blocks]) for side in _SIDES)
            shrunk = np.repeat(np.isin(model.features, _SHRUNK), [len(b.names) for b in blocks])
            learner = self._learner(model.learner, shrunk).fit_matrix(known, *outcome)
            return learner.training_risk(known) if ranked else None, learner.predict_matrix(new)
        estimator, (table, new_table) = self._estimator(model), self._tables(model)
        estimator.fit(table, survival_target(*outcome))
        return training_risks(estimator, table) if ranked else None, estimator.predict(new_table)

    def _learner(self, name: str, shrunk: np.ndarray) -> RiskModel:
        if name == "cox":
            return CoxRegression("auto", np.flatnonzero(~shrunk))
        if name == "boosting":
            return BoostedCox(seed=self._seed)
        return SurvivalForest(seed=self._seed) if name == "forest" else SurvivalNeighbours()

    def _estimator(self, model: Model) -> Any:
        estimator = clone(model.learner, safe=False)
        if isinstance(estimator, WinnerEnsemble):
            if estimator.clinical is None and self._training.clinical is not None:
                estimator.clinical = list(self._training.clinical.columns)
            estimator.gene_lists = estimator.gene_lists or self._settings.gene_lists
        if hasattr(estimator, "get_params"):
            seed_unseeded(estimator, self._seed)
        return estimator

    def _tables(self, model: Model) -> list[pd.DataFrame]:
        if isinstance(model.learner, WinnerEnsemble):  # it reads the clinical labels itself
            sides: tuple[Any, Any] = self._training, self._held_out
            return [
                pd.concat(
                    [s.clinical.reset_index(drop=True), s.expression.reset_index(drop=True)], axis=1
                )
                for s in sides
            ]
        blocks = [self._block(name) for name in model.features]
        names = [str(name) for block in blocks for name in block.names]
        return [
            pd.DataFrame(_join([getattr(b, side) for b in blocks]), columns=names)
            for side in _SIDES
        ]

    def _block(self, name: str) -> _Block:
        if name not in self._blocks:
            self._blocks[name] = self._make_block(name)
        return self._blocks[name]

    def _make_block(self, name: str) -> _Block:
        sides: tuple[Any, Any] = self._training, self._held_out
        if name == "clinical":
            encoding = ClinicalEncoding.learn(sides[0].clinical)
            if not encoding.names:  # the only other level is held out
                return _Block(["constant"], *(np.zeros((len(side.time), 1)) for side in sides))
            matrices = (encoding.transform(side.clinical, same_cohort=True) for side in sides)
            return _Block(encoding.names, *matrices)
        if name == "instability":
            return _Block([name], *(side.instability[:, None] for side in sides))
        if name == "genes":
            return _Block(sides[0].expression.columns, *(s.expression.to_numpy() for s in sides))
        if name == "top_genes":
            genes = self._block("genes")
            values = column_concordance(sides[0].time, sides[0].event, genes.training, n_jobs=1)
            kept = strongest_first(values)[: self._settings.top_genes]
            return _Block(genes.names[kept], genes.training[:, kept], genes.held_out[:, kept])
        transformers: dict[str, Any] = {
            "metagenes": Metagenes(self._settings.gene_lists),
            "attractors": AttractorMetagenes(),
            "signature": CorrelationSignature(self._settings.profile),
        }
        transformer = transformers[name].fit(sides[0].expression)
        matrices = (transformer.transform(side.expression) for side in sides)
        return _Block(transformer.get_feature_names_out(), *matrices)


_SIDES = ("training", "held_out")


def _join(matrices: list[Floats]) -> Floats:
    return matrices[0] if len(matrices) == 1 else np.hstack(matrices)


def fill_gaps(training: Patients, *others: Patients) -> list[Patients]:
    """All the patients, with each gap in expression filled by the gene's training median."""
    cohorts: list[Any] = [training, *others]
    if training.expression is None:
        return cohorts
    gaps = [np.isnan(cohort.expression.to_numpy()) for cohort in cohorts]
    if not any(gap.any() for gap in gaps):
        return cohorts
    medians = column_medians(training.expression.to_numpy())
    return [
        replace(cohort, expression=pd.DataFrame(filled, columns=training.expression.columns))
        for cohort, gap in zip(cohorts, gaps, strict=True)
        for filled in [np.where(gap, medians, cohort.expression.to_numpy())]
    ]
