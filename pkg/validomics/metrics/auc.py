"""The area under the ROC curve."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np

from validomics._core.auc import auc_and_influence
from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import Codes, Floats
from validomics.data.labels import Flags
from validomics.data.outcomes import BinaryOutcome, Outcome
from validomics.discrimination.auc import auc, compare_auc
from validomics.learners.grid.engine import aucs
from validomics.metrics.metric import Metric, Predictions, Scoring, clusters


@dataclass(frozen=True)
class _Auc(Metric):
    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        positive, by_model = _positive(outcome), np.ascontiguousarray(predictions.scores.T)
        values, influence = np.full(len(by_model), np.nan), np.zeros(by_model.shape)
        if 0 < (positives := np.count_nonzero(positive)) < len(positive):
            for model, scores in enumerate(by_model):
                values[model], influence[model] = auc_and_influence(positive, scores)
            influence /= np.where(positive, positives, len(positive) - positives)
        return values, influence

    def values(self, outcome: Outcome, predictions: Predictions) -> Floats:
        signs = np.where(_positive(outcome), 1, -1).astype(np.int32)
        return aucs(predictions.scores[None], signs[None])[0]

    def pairs(self, outcome: Outcome) -> float:
        positives = np.count_nonzero(_positive(outcome))
        return float(positives * (len(outcome) - positives))

    def fixed(self, outcome: Outcome, predictions: Predictions, groups: Codes) -> Estimate:
        return auc(_positive(outcome), predictions.scores[:, 0], cluster=clusters(groups))

    def fixed_difference(
        self, outcome: Outcome, predictions: Predictions, groups: Codes
    ) -> Comparison:
        return compare_auc(_positive(outcome), *predictions.scores.T, cluster=clusters(groups))


def _positive(outcome: Outcome) -> Flags:
    return cast(BinaryOutcome, outcome).positive


def metrics(scoring: Scoring) -> list[Metric]:
    return [_Auc("auc", "AUC", (0.0, 1.0), chance=0.5, within_folds=True)]
