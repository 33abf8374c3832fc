"""The outer loops. A resample is a pure function of its number, and gives one fixed-size record."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.data import splits
from validomics.data.splits import FOLDS, Codes, Ints, Stream, generator
from validomics.learners.grid.engine import Engine, Fit, aucs
from validomics.learners.grid.selection import most_terms
from validomics.studies.calibration import inner_calibration

Records = NDArray[np.void]

# Without outer CV, this many bootstraps supply the held-out scores for calibration.
CALIBRATING_BOOTSTRAPS = 100


class Task(NamedTuple):
    stream: Stream
    first: int
    end: int


class Outcome(NamedTuple):
    """A fit, and every model's scores (case × model): the grid's, then any without genes."""

    fit: Fit
    scores: Floats


def run_procedure(
    engine: Engine, weights: Ints, test_rows: Codes, rng: np.random.Generator
) -> Outcome:
    folds = engine.inner_folds(weights, rng)
    fit = engine.fit(weights, folds, test_rows)
    if not engine.n_covariates:
        return Outcome(fit, fit.model_scores)
    clinical = engine.without_genes().fit(weights, folds, test_rows)
    return Outcome(fit, np.hstack([fit.model_scores, clinical.model_scores]))


def outer_fold(engine: Engine, weights: Ints, stream: Stream, *numbers: int) -> tuple[Ints, Any]:
    """The weights of CV fold `numbers[-1]` (5 to a repeat), and its inner loop's generator."""
    repeat, fold = divmod(numbers[-1], FOLDS)
    dealer = generator(engine.seed, stream, *numbers[:-1], repeat, FOLDS)
    folds = splits.fold_weights(engine.positive, engine.groups, weights, 1, dealer)
    return folds[fold], generator(engine.seed, stream, *numbers[:-1], repeat, fold)


def held_out_aucs(engine: Engine, scores: Floats, rows: Codes) -> Floats:
    signs = np.where(engine.positive[rows], 1, -1).astype(np.int32)
    return aucs(scores[None], signs[None])[0]


def dense_ranks(scores: Floats) -> Codes:
    """Ranks within each column. AUCs need no more, and they take a fraction of the memory."""
    order = scores.argsort(axis=0)
    rising = np.take_along_axis(scores, order, axis=0)
    ranks = np.empty(scores.shape, np.intp)
    steps = np.vstack([np.zeros_like(rising[:1], bool), rising[1:] != rising[:-1]])
    np.put_along_axis(ranks, order, steps.cumsum(axis=0), axis=0)
    return ranks


def tasks_for(stream: Stream, count: int, n_cases: int) -> Iterator[Task]:
    """Tasks long enough to hide a scheduler's overhead, and short enough to lose little."""
    step = min(max(1500 // n_cases, 1), 10)
    return (Task(stream, first, min(first + step, count)) for first in range(0, count, step))


@dataclass(frozen=True, eq=False)
class StudyJob:
    """Everything that a worker needs to run any of a study's resamples."""

    engine: Engine
    repeats: int
    bootstraps: int
    permutations: int
    batches: Codes | None

    @property
    def counts(self) -> dict[Stream, int]:
        return {
            Stream.CV: self.repeats * FOLDS,
            Stream.BOOTSTRAP: self.bootstraps,
            Stream.BATCH: 0 if self.batches is None else int(self.batches.max()) + 1,
            Stream.PERMUTATION: self.permutations * self.repeats * FOLDS,
        }

    def tasks(self) -> list[Task]:
        n = len(self.engine.positive)
        return [
            task for stream, count in self.counts.items() for task in tasks_for(stream, count, n)
        ]

    def record_type(self, stream: Stream) -> np.dtype[np.void]:
        engine, grid = self.engine, self.engine.grid
        n, n_all = len(engine.positive), engine.values.shape[1]
        n_models = grid.n_models + grid.without_genes().n_models * bool(engine.n_covariates)
        small = np.min_scalar_type(n_all)
        auc = ("auc", float, (n_models,))
        chosen = ("chosen", np.int32, (len(grid.selectors), most_terms(grid)))
        log_odds = ("log_odds", float, (n,))
        fields: dict[Stream, list[Any]] = {
            Stream.CV: [auc, chosen, log_odds, ("auc_by_size", float, grid.shape)],
            Stream.BOOTSTRAP: [chosen, ("counts", small, (n,)), ("ranks", small, (n_models, n_all))]
            + [log_odds] * (not self.repeats),
            Stream.BATCH: [auc, ("ranks", small, (n,))],
            Stream.PERMUTATION: [auc],
        }
        return np.dtype(fields[stream])

    def run(self, task: Task) -> Records:
        fill = {
            Stream.CV: self._cv_fold,
            Stream.BOOTSTRAP: self._bootstrap,
            Stream.BATCH: self._batch,
            Stream.PERMUTATION: self._permuted_fold,
        }[task.stream]
        records = np.zeros(task.end - task.first, self.record_type(task.stream))
        for number, record in enumerate(records, task.first):
            fill(number, record)
        return records

    def final_fit(self) -> Outcome:
        """Train once on everyone, and score the validation cohort."""
        engine = self.engine
        rng = generator(engine.seed, Stream.FINAL)
        return run_procedure(engine, engine.everyone, self._validation_rows(), rng)

    def _validation_rows(self) -> Codes:
        return np.arange(len(self.engine.positive), self.engine.values.shape[1])

    def _cv_fold(self, number: int, record: Any) -> None:
        weights, rng = outer_fold(self.engine, self.engine.everyone, Stream.CV, number)
        rows = np.flatnonzero(weights == 0)
        fit, scores = run_procedure(self.engine, weights, rows, rng)
        record["auc"] = held_out_aucs(self.engine, scores, rows)
        record["auc_by_size"] = held_out_aucs(self.engine, fit.scores, rows)
        record["chosen"] = self._chosen(fit)
        record["log_odds"] = self._log_odds(fit, rows)

    def _bootstrap(self, number: int, record: Any) -> None:
        engine = self.engine
        rng = generator(engine.seed, Stream.BOOTSTRAP, number)
        weights = splits.bootstrap_weights(engine.positive, engine.groups, rng)
        out_of_bag = np.flatnonzero(weights == 0)
        rows = np.concatenate([out_of_bag, self._validation_rows()])
        fit, scores = run_procedure(engine, weights, rows, rng)
        record["counts"] = weights
        record["ranks"][:, rows] = dense_ranks(scores).T
        record["chosen"] = self._chosen(fit)
        if not self.repeats and number < CALIBRATING_BOOTSTRAPS:
            record["log_odds"] = self._log_odds(fit, out_of_bag)

    def _batch(self, number: int, record: Any) -> None:
        engine = self.engine
        rows = np.flatnonzero(self.batches == number)
        weights = np.isin(engine.groups, engine.groups[rows], invert=True).astype(np.int32)
        record["auc"] = np.nan
        if splits.groups_in_smaller_class(engine.positive, engine.groups, weights) >= 2:
            rng = generator(engine.seed, Stream.BATCH, number)
            scores = run_procedure(engine, weights, rows, rng).scores
            record["auc"] = held_out_aucs(engine, scores, rows)
            record["ranks"][rows] = dense_ranks(scores)[:, engine.grid.n_models - 1]

    def _permuted_fold(self, number: int, record: Any) -> None:
        permutation, fold = divmod(number, self.repeats * FOLDS)
        shuffler = generator(self.engine.seed, Stream.PERMUTATION, permutation)
        positive = splits.permuted(self.engine.positive, self.engine.groups, shuffler)
        engine = replace(self.engine, positive=positive)
        weights, rng = outer_fold(engine, engine.everyone, Stream.PERMUTATION, permutation, fold)
        rows = np.flatnonzero(weights == 0)
        record["auc"] = held_out_aucs(
            engine, run_procedure(engine, weights, rows, rng).scores, rows
        )

    def _chosen(self, fit: Fit) -> Ints:
        sizes = np.array(self.engine.grid.sizes)[fit.selector_sizes]
        return np.where(fit.signatures.slots < sizes[:, None], fit.signatures.columns, -1)

    def _log_odds(self, fit: Fit, rows: Codes) -> Floats:
        """The best of the grid on its held-out cases, on a scale that all resamples share."""
        log_odds = np.full(len(self.engine.positive), np.nan)
        log_odds[rows] = inner_calibration(fit).log_odds(fit.model_scores[: len(rows), -1])
        return log_odds
