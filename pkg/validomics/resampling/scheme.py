"""What a scheme is: numbered splits, and what is kept of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats, Ints
from validomics.data.dataset import Dataset
from validomics.data.outcomes import Outcome
from validomics.learners.learner import Fitted, TrainingSet
from validomics.learners.links import Link
from validomics.metrics.metric import Metric, Predictions, Scoring
from validomics.preparation.steps import FittedStep

Record = dict[str, NDArray[Any]]


class Split(NamedTuple):
    """One resample.

    Attributes:
        weights: How many times each case of the training cohort counts.
        test_rows: The samples to score.
        rng: Deals the inner folds.
        label: What a message calls it.
        outcome: In place of the training cohort's own.
    """

    weights: Ints
    test_rows: Codes
    rng: np.random.Generator
    label: str
    outcome: Outcome | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    """Every model, fitted on one split."""

    training: TrainingSet
    steps: tuple[FittedStep, ...]
    models: Sequence[Fitted]
    metric: Metric
    scoring: Scoring

    @cached_property
    def scores(self) -> Floats:
        """Test row × model."""
        return np.stack([model.scores for model in self.models], axis=1)

    def calibrated(self) -> Floats:
        """Test row × model × figure, for the models in depth."""
        links = [model.link() if model.in_depth else None for model in self.models]
        return self.through(links, self.scores, self.training.test_rows)

    def through(self, links: Sequence[Link | None], scores: Floats, rows: Codes) -> Floats:
        """Each model's scores of those samples through its link; NaN for a model without one."""
        covariates = self.training.covariates_of(rows)
        found = {
            number: link.calibrated_with(scores[:, number], covariates, self.scoring)
            for number, link in enumerate(links)
            if link is not None
        }
        width = max((figures.shape[1] for figures in found.values()), default=0)
        table = np.full((*scores.shape[:2], width), np.nan)
        for number, figures in found.items():
            table[:, number] = figures
        return table

    def values(self, scores: Floats | None = None) -> Floats:
        """The headline metric of each model, on test rows that are all of the training cohort."""
        linked = scores is None and self.metric.needs_calibration
        scores = self.scores if scores is None else scores
        calibrated = self.calibrated() if linked else np.empty((*scores.shape[:2], 0))
        outcome = self.training.outcome.take(self.training.test_rows)
        return self.metric.values(outcome, Predictions(scores, calibrated))

    def choices(self) -> Record:
        """What the models in depth chose: `genes:3` for model 3, and the learners' `details`."""
        record = {}
        for number, model in enumerate(self.models):
            if model.in_depth and len(genes := model.genes()) < len(self.training.genes):
                record[f"genes:{number}"] = genes.astype(np.int32)
            record |= {f"{key}:{number}": value for key, value in (model.details or {}).items()}
        return record


class Scheme:
    """A resample is a pure function of its number, so any worker can run any, in any order."""

    name: ClassVar[str]

    @property
    def count(self) -> int:
        raise NotImplementedError

    def split(self, data: Dataset, seed: int, number: int) -> Split | None:
        """None for a split that cannot be trained on, whose record is then empty."""
        raise NotImplementedError

    def record(self, data: Dataset, number: int, trial: Trial) -> Record:
        raise NotImplementedError

    def held_bytes(self, data: Dataset, models: int) -> float:
        """The memory that the records take, and what is made of them."""
        return self.count * (1000 + 8 * models)
