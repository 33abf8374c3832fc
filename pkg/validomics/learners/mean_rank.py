"""The mean rank of other models, which needs no common scale among their scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from validomics.base.inputs import Floats
from validomics.data.dataset import Dataset
from validomics.learners.checked import fit_checked
from validomics.learners.hazards import Hazards, fit_hazards
from validomics.learners.learner import Fitted, Inputs, Learner, Predictor, TrainingSet


def percentiles(training: Floats, risks: Floats) -> Floats:
    """The mid-rank of each risk among the training risks, from 0 to 1 and linear between them."""
    values, counts = np.unique(training, return_counts=True)
    return np.interp(risks, values, (np.cumsum(counts) - counts / 2) / len(training))


@dataclass(frozen=True, eq=False)
class MeanRankPredictor(Predictor):
    """The mean of each member's percentile among its own `training_scores`."""

    members: tuple[Predictor, ...]
    training_scores: tuple[Floats, ...]

    def scores(self, inputs: Inputs) -> Floats:
        own = (np.searchsorted(self.columns, member.columns) for member in self.members)
        scores = [
            member.scores(inputs._replace(genes=inputs.genes[:, columns]))
            for member, columns in zip(self.members, own, strict=True)
        ]
        return _mean_percentile(self.training_scores, scores)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset().union(*(member.needs for member in self.members))

    @property
    def is_storable(self) -> bool:
        return all(member.is_storable for member in self.members)


def _mean_percentile(training: Sequence[Floats], scores: Sequence[Floats]) -> Floats:
    return np.mean(list(map(percentiles, training, scores)), axis=0)


class _FittedMeanRank(Fitted):
    def __init__(self, training: TrainingSet, members: Sequence[Fitted]) -> None:
        self._members = members
        self._known = tuple(member.training_scores() for member in members)
        predictors = tuple(member.predictor() for member in members)
        columns = np.unique(np.concatenate([predictor.columns for predictor in predictors]))
        scores = _mean_percentile(self._known, [member.scores for member in members])
        super().__init__(training, MeanRankPredictor(columns, predictors, self._known), scores)

    def training_scores(self) -> Floats:
        return self._own_scores

    @cached_property
    def _own_scores(self) -> Floats:
        return _mean_percentile(self._known, self._known)

    @cached_property
    def hazards(self) -> Hazards:
        """The slope is the geometric mean of two that err in opposite ways.

        A Cox model's is too steep, as some members have seen the training outcomes. That of the
        members' mean log hazard is too flat, as a mean of models is better than each believes.
        """
        slopes = [member.hazards.baseline.slope for member in self._members]
        ranks = self._own_scores - self._own_scores.mean()
        covariance = np.array(slopes) @ self._known @ ranks / len(slopes)
        flat = max(covariance, 0) / (ranks @ ranks) if np.ptp(ranks) else 0.0
        return fit_hazards(self, float(np.sqrt(flat * fit_hazards(self, None).baseline.slope)))


@dataclass(frozen=True, eq=False)
class WithMeanRank(Learner):
    """Other learners' models, and after them their mean rank."""

    members: tuple[Learner, ...]
    name: str

    kinds: ClassVar[tuple[str, ...]] = ("survival",)

    @property
    def names(self) -> tuple[str, ...]:
        return (*(name for member in self.members for name in member.names), self.name)

    @property
    def inline(self) -> bool:
        return any(member.inline for member in self.members)

    def fit_many(self, sets: Sequence[TrainingSet]) -> list[Sequence[Fitted]]:
        by_set = zip(*(fit_checked(member, sets) for member in self.members), strict=True)
        models = [[model for fits in learners for model in fits] for learners in by_set]
        return [[*m, _FittedMeanRank(s, m)] for s, m in zip(sets, models, strict=True)]

    def check(self, data: Dataset) -> None:
        for member in self.members:
            member.check(data)

    def working_bytes(self, data: Dataset) -> float:
        return max(member.working_bytes(data) for member in self.members)
