"""The ways to resample a cohort."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats, Ints
from validomics.data import splits
from validomics.data.dataset import Dataset, Members
from validomics.data.outcomes import BinaryOutcome, Outcome
from validomics.data.splits import FOLDS, Stream, generator
from validomics.discrimination.leave_pair_out import lpo_cost
from validomics.metrics.metric import Metric, Predictions, clusters
from validomics.resampling.evidence import HeldOut, OutOfBag
from validomics.resampling.scheme import Record, Scheme, Split, Trial

# Without outer CV, this many bootstraps supply the held-out scores for calibration.
CALIBRATING_BOOTSTRAPS = 100
_CHOICES_BYTES = 12_000  # the grid's chosen genes, which are the most that a resample reports


def deal(outcome: Outcome, groups: Codes, members: Ints, folds: int, seed: int, *key: Any) -> Codes:
    """Each member's fold in the repeat with this key: a stream, then numbers."""
    dealer = generator(seed, *key, folds)
    return splits.deal_folds(outcome.strata, groups, members, 1, folds, dealer)[0]


def _fold(members: Ints, held_out: NDArray[np.bool_], label: str, seed: int, *key: Any) -> Split:
    weights = members * ~held_out
    return Split(weights, np.flatnonzero(members - weights), generator(seed, *key), label)


def _everyone(training: Members) -> Ints:
    return np.ones(len(training.rows), np.int32)


@dataclass(frozen=True, eq=False)
class CrossValidation(Scheme):
    """Repeated CV. `folds` is repeat × sample: the fold that holds it out, from 0."""

    folds: Codes

    name: ClassVar[str] = "cv"

    @classmethod
    def stratified(cls, training: Members, repeats: int, folds: int, seed: int) -> CrossValidation:
        cases = training.outcome, training.groups, _everyone(training)
        dealt = [deal(*cases, folds, seed, Stream.CV, repeat) for repeat in range(repeats)]
        return cls(np.array(dealt, np.intp).reshape(repeats, len(training.rows)))

    @property
    def per_repeat(self) -> int:
        return int(self.folds[:1].max(initial=0)) + 1

    @property
    def count(self) -> int:
        return len(self.folds) * self.per_repeat

    def split(self, data: Dataset, seed: int, number: int) -> Split:
        repeat, fold = divmod(number, self.per_repeat)
        label = f"fold {fold + 1} of repeat {repeat + 1}"
        held_out = self.folds[repeat] == fold
        return _fold(_everyone(data.training), held_out, label, seed, Stream.CV, repeat, fold)

    def record(self, data: Dataset, number: int, trial: Trial) -> Record:
        record = {"scores": trial.scores, "calibrated": trial.calibrated()} | trial.choices()
        for position, model in enumerate(trial.models):
            if model.candidates is not None:
                record[f"candidates:{position}"] = trial.values(model.candidates)
        return record

    def evidence(self, training: Members, records: Sequence[Record]) -> HeldOut:
        shapes = {key: records[0][key].shape[1:] for key in ("scores", "calibrated")}
        tables = {key: np.empty((*self.folds.shape, *shape)) for key, shape in shapes.items()}
        for number, record in enumerate(records):
            repeat, fold = divmod(number, self.per_repeat)
            for key, table in tables.items():
                table[repeat, self.folds[repeat] == fold] = record.pop(key)
        folds = self.folds.astype(np.min_scalar_type(self.per_repeat))
        return HeldOut(training.ids, training.outcome, training.groups, folds, **tables)

    def held_bytes(self, data: Dataset, models: int) -> float:
        figures = 4 + 2 * int(np.prod(data.training.outcome.score_shape))
        return 16 * figures * models * self.folds.size + self.count * 2 * _CHOICES_BYTES


@dataclass(frozen=True, eq=False)
class Bootstrap(Scheme):
    """Stratified bootstraps, scored on the undrawn cases and on the first external cohort.

    Attributes:
        calibrating: Whether the first ones also keep log odds, as there is no CV to give them.
    """

    replicates: int
    calibrating: bool = False

    name: ClassVar[str] = "bootstrap"

    @property
    def count(self) -> int:
        return self.replicates

    def split(self, data: Dataset, seed: int, number: int) -> Split:
        rng, training = generator(seed, Stream.BOOTSTRAP, number), data.training
        weights = splits.bootstrap_weights(training.outcome.strata, training.groups, rng)
        rows = np.concatenate([np.flatnonzero(weights == 0), *(c.rows for c in data.cohorts[1:2])])
        return Split(weights, rows, rng, f"bootstrap {number + 1}")

    def record(self, data: Dataset, number: int, trial: Trial) -> Record:
        width = sum(len(cohort.rows) for cohort in data.cohorts[:2])
        small, rows = np.min_scalar_type(width), trial.training.test_rows
        ranks = np.zeros((len(trial.models), width), small)
        ranks[:, rows] = dense_ranks(trial.scores).T
        record = {"counts": trial.training.weights.astype(small), "ranks": ranks} | trial.choices()
        if self.calibrating and number < CALIBRATING_BOOTSTRAPS:
            record["calibrated"] = trial.calibrated()[rows < len(data.training.rows)]
        return record

    def evidence(self, training: Members, records: Sequence[Record]) -> OutOfBag:
        return OutOfBag(
            cast(BinaryOutcome, training.outcome).positive,
            clusters(training.groups),
            np.array([record["counts"] for record in records]),
            np.array([record["ranks"][:, : len(training.rows)] for record in records]),
        )

    def held_bytes(self, data: Dataset, models: int) -> float:
        if not self.count:
            return 0
        n, positives = data.values.shape[1], data.training.outcome.counts["positives"]
        ranks = 2 * np.min_scalar_type(n).itemsize * (models + 1) * n
        summary = lpo_cost(positives, len(data.training.rows) - positives, self.count).bytes
        return self.count * (ranks + _CHOICES_BYTES) + 2 * summary


@dataclass(frozen=True, eq=False)
class LeaveOut(Scheme):
    """Leave out each batch in turn, and with it any other samples of its patients."""

    batches: Codes

    name: ClassVar[str] = "batches"

    @property
    def count(self) -> int:
        return int(self.batches.max()) + 1

    def split(self, data: Dataset, seed: int, number: int) -> Split | None:
        rows, groups = np.flatnonzero(self.batches == number), data.training.groups
        weights = np.isin(groups, groups[rows], invert=True).astype(np.int32)
        if data.training.outcome.scarcest(groups, weights) < 2:
            return None
        rng = generator(seed, Stream.BATCH, number)
        return Split(weights, rows, rng, f"the fit without batch {number + 1}")

    def record(self, data: Dataset, number: int, trial: Trial) -> Record:
        return {"values": trial.values(), "scores": trial.scores, "calibrated": trial.calibrated()}


@dataclass(frozen=True, eq=False)
class Permuted(Scheme):
    """The whole repeated CV, for each of several shuffles of the outcome."""

    permutations: int
    repeats: int
    folds: int

    name: ClassVar[str] = "permutations"

    @property
    def count(self) -> int:
        return self.permutations * self.repeats * self.folds

    def split(self, data: Dataset, seed: int, number: int) -> Split | None:
        shuffle, within = divmod(number, self.repeats * self.folds)
        repeat, fold = divmod(within, self.folds)
        groups, members = data.training.groups, _everyone(data.training)
        shuffler = generator(seed, Stream.PERMUTATION, shuffle)
        outcome = splits.permuted(data.training.outcome, groups, shuffler)
        key = seed, Stream.PERMUTATION, shuffle, repeat
        held_out = deal(outcome, groups, members, self.folds, *key) == fold
        split = _fold(members, held_out, f"permutation {shuffle + 1}", *key, fold)
        return split._replace(outcome=outcome) if outcome.usable(split.weights) else None

    def record(self, data: Dataset, number: int, trial: Trial) -> Record:
        if trial.metric.within_folds:
            return {"values": trial.values()}
        rows = trial.training.test_rows
        return {"rows": rows, "scores": trial.scores, "calibrated": trial.calibrated()}

    def null(self, data: Dataset, seed: int, metric: Metric, records: Sequence[Record]) -> Floats:
        """Permutation × model: the figure that CV gave."""
        if metric.within_folds:
            values = stacked(records, "values")
        else:
            values = np.array(
                [
                    self._pooled(data, seed, metric, first, records[first : first + self.folds])
                    for first in range(0, len(records), self.folds)
                ]
            )
        # Shuffling groups of mixed outcome can leave a fold that cannot be scored.
        return np.nanmean(values.reshape(self.permutations, -1, values.shape[1]), axis=1)

    def _pooled(
        self, data: Dataset, seed: int, metric: Metric, first: int, repeat: Sequence[Record]
    ) -> Floats:
        shuffler = generator(seed, Stream.PERMUTATION, first // (self.repeats * self.folds))
        outcome = splits.permuted(data.training.outcome, data.training.groups, shuffler)
        rows, scores, calibrated = (
            np.concatenate([record[key] for record in repeat if record])
            for key in ("rows", "scores", "calibrated")
        )
        return metric.values(outcome.take(rows), Predictions(scores, calibrated))


@dataclass(frozen=True, eq=False)
class Subsamples(Scheme):
    """5-fold CV of subsamples of each size, and then of each of two disjoint halves."""

    sizes: tuple[int, ...]
    subsamples: int

    name: ClassVar[str] = "subsamples"

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.sizes) + 2, self.subsamples, FOLDS

    @property
    def count(self) -> int:
        return int(np.prod(self.shape))

    def split(self, data: Dataset, seed: int, number: int) -> Split:
        position, subsample, fold = map(int, np.unravel_index(number, self.shape))
        training, half = data.training, position - len(self.sizes)
        size = self.sizes[position] if half < 0 else training.patients // 2
        rng = generator(seed, Stream.LEARNING, size, subsample)
        members = splits.subsample_weights(training.outcome.strata, training.groups, size, rng)
        members = 1 - members if half == 1 else members
        key = seed, Stream.LEARNING, position, subsample, 0
        held_out = deal(training.outcome, training.groups, members, FOLDS, *key) == fold
        return _fold(members, held_out, f"a subsample of {size} patients", *key, fold)

    def record(self, data: Dataset, number: int, trial: Trial) -> Record:
        """Of the last model: training patients, its figure, its wrong calls, and test cases."""
        training, scores = trial.training, trial.scores[:, -1]
        patients = len(np.unique(training.groups[training.weights > 0]))
        errors = np.nan
        if training.outcome.has_classes:
            calls = scores > 0 if scores.ndim == 1 else scores.argmax(axis=1)
            errors = float((calls != training.outcome.strata[training.test_rows]).sum())
        return {"figures": np.array([patients, trial.values()[-1], errors, len(scores)])}


def stacked(records: Sequence[Record], key: str) -> Floats:
    """Record × model, with NaN for a split that could not be trained on."""
    width = max((len(record[key]) for record in records if record), default=1)
    return np.array([record[key] if record else np.full(width, np.nan) for record in records])


def dense_ranks(scores: Floats) -> Codes:
    """Ranks within each column. AUCs need no more, and they take a fraction of the memory."""
    order = scores.argsort(axis=0)
    rising = np.take_along_axis(scores, order, axis=0)
    ranks = np.empty(scores.shape, np.intp)
    steps = np.vstack([np.zeros_like(rising[:1], bool), rising[1:] != rising[:-1]])
    np.put_along_axis(ranks, order, steps.cumsum(axis=0), axis=0)
    return ranks
