"""Nearest neighbours for survival, as in the Challenge's winning model."""

from __future__ import annotations

from typing import Self

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

from validomics.inputs import Floats, as_count
from validomics.outcomes import Flags
from validomics.prognostic.base import RiskModel, log_rank_scores, standardise
from validomics.survival.concordance import column_concordance


class SurvivalNeighbours(RiskModel):
    """The inverse-distance mean of the nearest training patients' log-rank scores.

    Distances are Euclidean, on standardised columns that are each multiplied by |C − 0.5|, where C
    is the column's own concordance in training. A log-rank score is a patient's observed minus
    expected events, so censored neighbours count too.

    Args:
        neighbours: Their number; by default a tenth of the training patients, and at least 10.
    """

    def __init__(self, neighbours: int | None = None) -> None:
        self.neighbours = neighbours

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        wanted = max(len(matrix) // 10, 10) if self.neighbours is None else self.neighbours
        count = min(as_count(wanted, "neighbours", 1), len(matrix) - 1)
        _, self._centre, scale = standardise(matrix)
        self.weights_ = np.abs(column_concordance(time, event, matrix, n_jobs=1) - 0.5)
        self._factor = np.nan_to_num(self.weights_) / scale
        # The brute-force search runs OpenMP threads, which hang in a forked process.
        self._search = KNeighborsRegressor(count, weights="distance", algorithm="ball_tree")
        self._search.fit((matrix - self._centre) * self._factor, log_rank_scores(time, event))
        return self

    def predict_matrix(self, matrix: Floats) -> Floats:
        return self._search.predict((matrix - self._centre) * self._factor)

    def training_risk(self, matrix: Floats) -> Floats:
        """Leaves each patient out, who would otherwise be their own only neighbour."""
        return self._search.predict(None)
