"""Nearest neighbours for survival, as in the Challenge's winning model."""

from __future__ import annotations

from typing import Self

import numpy as np

from validomics.base.inputs import Floats, as_count
from validomics.data.labels import Flags
from validomics.learners.survival.base import RiskModel, log_rank_scores, standardise
from validomics.survival.concordance import column_concordance

_PATIENTS_A_BLOCK = 128


class SurvivalNeighbours(RiskModel):
    """The inverse-distance mean of the nearest training patients' log-rank scores.

    Distances are Euclidean, on standardised columns that are each multiplied by |C − 0.5|, where C
    is the column's own concordance in training. A log-rank score is a patient's observed minus
    expected events, so censored neighbours count too.

    Args:
        neighbours: Their number; by default a tenth of the training patients, and at least 10.
            Any who are as near as the last of them count too.
    """

    def __init__(self, neighbours: int | None = None) -> None:
        self.neighbours = neighbours

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        wanted = max(len(matrix) // 10, 10) if self.neighbours is None else self.neighbours
        self._count = min(as_count(wanted, "neighbours", 1), len(matrix) - 1)
        standard, self._centre, scale = standardise(matrix)
        self.weights_ = np.abs(column_concordance(time, event, matrix, n_jobs=1) - 0.5)
        weights = np.nan_to_num(self.weights_)
        weights /= np.linalg.norm(weights) or 1  # so that squared distances are near 1
        self._factor, self._known = weights / scale, standard * weights
        self._scores = log_rank_scores(time, event)
        return self

    def predict_matrix(self, matrix: Floats) -> Floats:
        return self._risks((matrix - self._centre) * self._factor, leave_out=False)

    def training_risk(self, matrix: Floats) -> Floats:
        """Leaves each patient out, who would otherwise be their own only neighbour."""
        return self._risks(self._known, leave_out=True)

    def _risks(self, points: Floats, leave_out: bool) -> Floats:
        risks, lengths = np.empty(len(points)), np.vecdot(self._known, self._known)
        for first in range(0, len(points), _PATIENTS_A_BLOCK):
            block = points[first : first + _PATIENTS_A_BLOCK]
            squares = (-2 * block) @ self._known.T
            squares += lengths
            squares += np.vecdot(block, block)[:, None]
            # Rounding makes equal distances equal again, and a distance of 0 outweigh any other.
            np.maximum(squares.round(11, out=squares), 1e-100, out=squares)
            if leave_out:
                np.fill_diagonal(squares[:, first:], np.inf)
            reach = np.partition(squares, self._count - 1)[:, [self._count - 1]]
            near = np.flatnonzero(squares <= reach)
            patient, neighbour = np.divmod(near, len(lengths))
            weights = 1 / np.sqrt(squares.ravel()[near])
            total = np.bincount(patient, weights * self._scores[neighbour])
            risks[first : first + len(block)] = total / np.bincount(patient, weights)
        return risks
