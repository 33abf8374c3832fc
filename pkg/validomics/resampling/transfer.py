"""Schemes that test a model on a cohort which it was not trained on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from validomics.base.inputs import Codes
from validomics.data.dataset import Dataset
from validomics.data.splits import Stream, generator
from validomics.resampling.scheme import Record, Scheme, Split, Trial
from validomics.resampling.schemes import LeaveOut


@dataclass(frozen=True, eq=False)
class LeaveCohortOut(LeaveOut):
    """`batches` holds each sample's cohort."""

    name: ClassVar[str] = "cohorts"


@dataclass(frozen=True, eq=False)
class TrainOnOne(Scheme):
    """Train on each cohort in turn, and score every patient who is not in it."""

    cohorts: Codes

    name: ClassVar[str] = "pairs"

    @property
    def count(self) -> int:
        return int(self.cohorts.max()) + 1

    def split(self, data: Dataset, seed: int, number: int) -> Split | None:
        inside, groups = self.cohorts == number, data.training.groups
        weights, rows = inside.astype(np.int32), np.flatnonzero(~np.isin(groups, groups[inside]))
        if data.training.outcome.scarcest(groups, weights) < 2 or not len(rows):
            return None
        rng = generator(seed, Stream.BATCH, number, 1)
        return Split(weights, rows, rng, f"the fit to cohort {number + 1} alone")

    def record(self, data: Dataset, number: int, trial: Trial) -> Record:
        rows = trial.training.test_rows
        return {"rows": rows, "scores": trial.scores, "calibrated": trial.calibrated()}
