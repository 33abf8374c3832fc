"""What a learner is given, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats, Ints
from validomics.data.dataset import Dataset
from validomics.data.outcomes import Outcome
from validomics.learners.hazards import Hazards, fit_hazards
from validomics.learners.links import Calibration, Link, Softmax, TrainingMean

CLINICAL = "clinical"  # the name of the model that has no genes


class Inputs(NamedTuple):
    """What a predictor may read of the samples that it scores, who are in rows.

    Attributes:
        genes: Its own `columns` alone, prepared and without gaps.
        covariates: The encoded clinical variables, without gaps.
        clinical: The same variables as they were given.
        instability: The genomic instability index.
    """

    genes: Floats
    covariates: Floats
    clinical: pd.DataFrame | None = None
    instability: Floats | None = None

    @property
    def matrix(self) -> Floats:
        """The covariates, then the genes."""
        return np.hstack([self.covariates, self.genes]) if self.covariates.size else self.genes

    def table(self, genes: pd.Index) -> pd.DataFrame:
        """The clinical variables as they were given, then the genes under these names."""
        assert self.clinical is not None
        parts = [self.clinical.reset_index(drop=True), pd.DataFrame(self.genes, columns=genes)]
        return pd.concat(parts, axis=1)


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted model as plain data. Subclasses are listed in `models/records.py`.

    Attributes:
        columns: The genes that it needs, as positions among the training features.
    """

    columns: Codes

    def scores(self, inputs: Inputs) -> Floats:
        """One for each sample: higher for the positive class, or for an earlier event."""
        raise NotImplementedError

    def to_frame(self, covariates: list[str], genes: list[Any]) -> pd.DataFrame:
        """By input, `coefficient` (the change in score for one unit, or NaN), and any more."""
        return pd.DataFrame({"coefficient": np.nan}, pd.Index(covariates + genes, name="feature"))

    @property
    def needs(self) -> frozenset[str]:
        """Which of `clinical` and `instability` it reads, of those that training had."""
        return frozenset({"clinical"})

    @property
    def is_storable(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """One resample, after its steps. A learner reads the outcome only where `weights` is above 0.

    Attributes:
        values: Features × samples, C-ordered and without gaps: the genes, then the covariates.
            The training cohort's cases are the first columns.
        genes: The names of the first rows.
        covariates: The names of the last rows, which are in every model.
        outcome: Of the training cohort.
        groups: Its cases' patients.
        weights: How many times each of its cases counts; 0 for one that is held out.
        test_rows: The samples to score.
        inner_folds: Gives inner fold × case: the training weights of 5 × 5-fold CV on the
            weighted cases. Every learner of a resample gets the same.
        seed: The run's seed.
        own_seed: A seed that differs between resamples.
        stop: Becomes 1 when the run is interrupted; long kernels look at it.
        label: What a message calls this resample.
        shared: Work that the learners of this resample share.
    """

    values: Floats
    genes: pd.Index
    covariates: list[str]
    outcome: Outcome
    groups: Codes
    weights: Ints
    test_rows: Codes
    inner_folds: Callable[[], Ints]
    seed: int
    own_seed: int
    stop: NDArray[np.uint8]
    label: str
    clinical: pd.DataFrame | None = None
    instability: Floats | None = None
    shared: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def cases(self) -> Codes:
        """The training samples, each as many times as it counts."""
        return np.repeat(np.arange(len(self.weights)), self.weights)

    def inputs(self, columns: Codes, rows: Codes) -> Inputs:
        """What a predictor of those genes reads of those samples."""
        n_genes = len(self.genes)
        whole = len(columns) == n_genes and (np.diff(columns) == 1).all()
        genes = self.values[:n_genes] if whole else self.values[columns]
        return Inputs(
            genes.take(rows, axis=1).T,
            self.covariates_of(rows),
            None if self.clinical is None else self.clinical.take(rows),
            None if self.instability is None else self.instability[rows],
        )

    def covariates_of(self, rows: Codes) -> Floats:
        return self.values[len(self.genes) :].take(rows, axis=1).T

    def without_genes(self) -> TrainingSet:
        return replace(self, values=self.values[len(self.genes) :], genes=self.genes[:0], shared={})


class Fitted:
    """One model on one training set.

    Attributes:
        scores: Of the training set's `test_rows`.
        in_depth: Whether every resample also asks for its `link` and its genes. A learner with
            dozens of models does so for its best alone.
        details: Arrays that the learner wants back from each resample.
        candidates: The test rows' scores by every candidate that tuning chose from, if wanted.
        caveats: Sentences for the answer, on what undermines this fit.
        is_log_hazard: Whether a survival model's scores are that. Others are turned into one by a
            Cox regression on `training_scores`.
    """

    in_depth = True
    is_log_hazard = False
    details: dict[str, NDArray[Any]] | None = None
    candidates: Floats | None = None
    caveats: tuple[str, ...] = ()

    def __init__(
        self, training: TrainingSet, predictor: Predictor, scores: Floats | None = None
    ) -> None:
        self.training, self._predictor = training, predictor
        self.scores = self.scores_of(training.test_rows) if scores is None else scores

    def predictor(self) -> Predictor:
        return self._predictor

    def genes(self) -> Codes:
        """The genes in the model."""
        return self.predictor().columns

    def scores_of(self, rows: Codes) -> Floats:
        predictor = self.predictor()
        return predictor.scores(self.training.inputs(predictor.columns, rows))

    def training_scores(self) -> Floats:
        """Of the training set's `cases`; each from a fit without it, where the learner can."""
        return self.scores_of(self.training.cases)

    @cached_property
    def hazards(self) -> Hazards:
        """A survival model's link."""
        return fit_hazards(self, 1.0 if self.is_log_hazard else None)

    def link(self) -> Link | None:
        """From scores to what is expected of a patient. A yes/no score is taken for log odds."""
        if self.training.outcome.kind == "survival":
            return self.hazards
        outcome = self.training.outcome
        if outcome.kind == "continuous":
            return TrainingMean(float(outcome.target[self.training.cases].mean()))
        return {"binary": Calibration(), "classes": Softmax()}.get(outcome.kind)


class Learner:
    """Turns training sets into models. It gets all of a resample's inner splits in one call.

    Attributes:
        names: Its models. The last is the one to quote.
        kinds: The kinds of outcome that it takes.
        inline: Whether it must run on the calling thread. It then gets several sets at a time.
    """

    kinds: ClassVar[tuple[str, ...]] = ("binary", "classes", "continuous", "survival")

    @property
    def names(self) -> tuple[str, ...]:
        raise NotImplementedError

    @property
    def inline(self) -> bool:
        return False

    @property
    def settings(self) -> object:
        """What tells it from another of the same names, in a form whose `repr` is stable."""
        return None

    def fit(self, training: TrainingSet) -> Sequence[Fitted]:
        """One for each of `names`."""
        raise NotImplementedError

    def fit_many(self, sets: Sequence[TrainingSet]) -> list[Sequence[Fitted]]:
        return [self.fit(training) for training in sets]

    def check(self, data: Dataset) -> None:
        """Refuse data that this learner cannot work on, before any work is done."""

    def working_bytes(self, data: Dataset) -> float:
        """The memory that one fit takes."""
        return 2 * data.values.nbytes

    def without_genes(self, name: str = CLINICAL) -> Learner:
        """The baseline by which the genes' added value is judged."""
        return WithoutGenes(name, self)


@dataclass(frozen=True, eq=False)
class OneModel(Learner):
    """A learner with one model."""

    name: str

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)


@dataclass(frozen=True, eq=False)
class WithoutGenes(OneModel):
    """Another learner on the covariates alone."""

    learner: Learner

    @property
    def inline(self) -> bool:
        return self.learner.inline

    def fit_many(self, sets: Sequence[TrainingSet]) -> list[Sequence[Fitted]]:
        return [fits[-1:] for fits in self.learner.fit_many([s.without_genes() for s in sets])]

    def working_bytes(self, data: Dataset) -> float:
        return 0
