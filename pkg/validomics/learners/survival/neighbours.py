"""Nearest neighbours for survival, as in the Challenge's winning model."""

from __future__ import annotations

from typing import Self

import numpy as np

from validomics.base.inputs import Floats, as_count
from validomics.data.labels import Flags
from validomics.data.outcomes.survival import log_rank_scores
from validomics.learners.survival.base import RiskModel, standardise
from validomics.learners.survival.rules import SurvivalNeighbourRule
from validomics.survival.concordance import column_concordance


class SurvivalNeighbours(RiskModel):
    """The inverse-distance mean of the nearest training patients' log-rank scores.

    Distances are Euclidean, on standardised columns that are each multiplied by |C − 0.5|, where C
    is the column's own concordance in training. A log-rank score is a patient's observed minus
    expected events, so censored neighbours count too.

    Args:
        neighbours: Their number; by default a tenth of the training patients, and at least 10.
            Any who are as near as the last of them count too.
    """

    rule_: SurvivalNeighbourRule

    def __init__(self, neighbours: int | None = None) -> None:
        self.neighbours = neighbours

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        wanted = max(len(matrix) // 10, 10) if self.neighbours is None else self.neighbours
        count = min(as_count(wanted, "neighbours", 1), len(matrix) - 1)
        standard, centre, scale = standardise(matrix)
        self.weights_ = np.abs(column_concordance(time, event, matrix, n_jobs=1) - 0.5)
        weights = np.nan_to_num(self.weights_)
        weights /= np.linalg.norm(weights) or 1  # so that squared distances are near 1
        outcomes = log_rank_scores(time, event)
        self.rule_ = SurvivalNeighbourRule(
            centre, weights / scale, standard * weights, outcomes, count
        )
        return self

    def training_risk(self, matrix: Floats) -> Floats:
        """Leaves each patient out, who would otherwise be their own only neighbour."""
        return self.rule_.left_out_scores()
