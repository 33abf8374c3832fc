"""The one loop: fit every learner on every split of every scheme."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from validomics import __version__
from validomics.base import limits
from validomics.base.parallel import with_progress
from validomics.data import splits
from validomics.data.dataset import Dataset
from validomics.data.splits import Stream, generator
from validomics.learners.checked import fit_checked
from validomics.learners.learner import Learner, TrainingSet
from validomics.metrics.metric import Metric, Scoring
from validomics.preparation.imputation import Imputation
from validomics.preparation.steps import FittedStep, Step, fit_steps
from validomics.resampling.checkpoint import Checkpoint, fingerprint
from validomics.resampling.execution import Execution, Task
from validomics.resampling.scheme import Record, Scheme, Split, Trial

_WITNESSES = 20  # training samples whose final scores identify users' own learners


class Run(NamedTuple):
    """The fit to the whole training cohort, and each scheme's records in order.

    The final trial's test rows are the external cohorts' samples, and then a few others.
    """

    final: Trial
    records: dict[str, list[Record]]


@dataclass(frozen=True, eq=False)
class Job:
    """Everything that a worker needs to run any resample.

    Attributes:
        stop: Set to 1 from another thread to end the work in hand.
    """

    data: Dataset
    learners: Sequence[Learner]
    schemes: Sequence[Scheme]
    metric: Metric
    scoring: Scoring
    steps: Sequence[Step]
    seed: int
    stop: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(1, np.uint8))

    @property
    def inline(self) -> bool:
        return any(learner.inline for learner in self.learners)

    @property
    def task_size(self) -> int:
        """Long enough to hide a scheduler's overhead, and short enough to lose little."""
        return min(max(1500 // len(self.data.training.rows), 1), 10)

    def tasks(self) -> Iterator[Task]:
        for position, scheme in enumerate(self.schemes):
            for first in range(0, scheme.count, self.task_size):
                yield Task(position, first, min(first + self.task_size, scheme.count))

    def run(self, task: Task) -> list[Record]:
        scheme, numbers = self.schemes[task.scheme], range(task.first, task.end)
        found = {k: split for k in numbers if (split := scheme.split(self.data, self.seed, k))}
        # One at a time, a training set's copy of the matrix is freed before the next is made.
        batches = [list(found)] if self.inline and found else [[number] for number in found]
        records = {
            number: scheme.record(self.data, number, trial)
            for batch in batches
            for number, trial in zip(batch, self.trials([found[k] for k in batch]), strict=True)
        }
        return [records.get(number, {}) for number in numbers]

    def final(self) -> Trial:
        training = self.data.training
        rows = np.concatenate([self.data.external_rows, training.rows[:_WITNESSES]])
        weights, rng = np.ones(len(training.rows), np.int32), generator(self.seed, Stream.FINAL)
        return self.trials([Split(weights, rows, rng, "the fit to all training samples")])[0]

    def trials(self, batch: Sequence[Split]) -> list[Trial]:
        sets, steps = zip(*map(self._training_set, batch), strict=True)
        by_set = zip(*(fit_checked(learner, sets) for learner in self.learners), strict=True)
        return [
            Trial(own, fitted, [m for models in fits for m in models], self.metric, self.scoring)
            for own, fitted, fits in zip(sets, steps, by_set, strict=True)
        ]

    def _training_set(self, split: Split) -> tuple[TrainingSet, tuple[FittedStep, ...]]:
        data, values = self.data, self.data.values
        weights = np.pad(split.weights, (0, len(data.external_rows)))
        steps, genes = fit_steps(self.steps, data.genes, weights, data.origins)
        covariates = values[len(genes) :]
        if has_gaps := bool(np.isnan(covariates).any()):
            covariates = fit_steps([Imputation()], covariates, weights, data.origins)[1]
        if has_gaps or genes is not data.genes:
            values = np.ascontiguousarray(
                np.vstack([genes, covariates]) if data.covariates else genes
            )
        outcome = data.training.outcome if split.outcome is None else split.outcome
        cases = outcome, data.training.groups, split.weights
        entropy = split.rng.bit_generator.seed_seq
        training = TrainingSet(
            values,
            data.features,
            data.covariates,
            *cases,
            test_rows=split.test_rows,
            inner_folds=cache(partial(splits.inner_folds, *cases, split.rng)),
            seed=self.seed,
            own_seed=int(entropy.generate_state(1)[0] >> 1),
            stop=self.stop,
            label=split.label,
            clinical=data.clinical,
            instability=data.instability,
        )
        return training, steps


def evaluate(
    data: Dataset,
    learners: Sequence[Learner],
    schemes: Sequence[Scheme],
    metric: Metric,
    steps: Sequence[Step],
    *,
    scoring: Scoring,
    seed: int,
    execution: Execution,
) -> Run:
    """Fit the final models, and then run every resample.

    Args:
        metric: For the schemes that keep figures and no predictions. Any other metric can be
            computed afterwards from those that do.
        steps: Fitted in turn to the genes of each training set.
    """
    job = Job(data, learners, schemes, metric, scoring, steps, seed)
    for learner in learners:
        learner.check(data)
    _require_memory(job, execution)
    with threadpool_limits(1):  # threads inside a fit could change its last bits
        final = execution.call(job, job.final)
        return Run(final, _resample(job, final, execution))


def _require_memory(job: Job, execution: Execution) -> None:
    data, threads = job.data, execution.threads(job)
    models = sum(len(learner.names) for learner in job.learners)
    copies = (2 * len(job.steps) + bool(data.covariates)) * (job.task_size if job.inline else 1)
    working = copies * data.values.nbytes + sum(each.working_bytes(data) for each in job.learners)
    limits.require_memory(
        (threads + 1) * working + sum(scheme.held_bytes(data, models) for scheme in job.schemes),
        f"a study of {data.values.shape[1]:,} samples on {threads} threads",
        "use fewer threads, repeats or bootstraps, or leave out the SVMs",
    )


def _resample(job: Job, final: Trial, execution: Execution) -> dict[str, list[Record]]:
    waiting = dict(enumerate(job.tasks()))
    done: dict[Task, list[Record]] = {}
    with ExitStack() as cleanup:
        checkpoint = None
        if execution.checkpoint is not None:
            checkpoint = Checkpoint(execution.checkpoint, _identity(job, final))
            cleanup.enter_context(closing(checkpoint))
            done = {waiting.pop(number): _unpacked(data) for number, data in checkpoint.finished()}
        results = cleanup.enter_context(closing(execution.run(job, list(waiting.values()))))
        total = len(waiting) + len(done)
        shown = with_progress(results, total, "Resampling", execution.progress, len(done))
        for (number, task), records in zip(waiting.items(), shown, strict=True):
            done[task] = records
            if checkpoint is not None:
                checkpoint.add(number, _packed(records))
    found: dict[str, list[Record]] = {scheme.name: [] for scheme in job.schemes}
    for task in sorted(done):
        found[job.schemes[task.scheme].name] += done[task]
    return found


def _packed(records: list[Record]) -> bytes:
    buffer = io.BytesIO()
    names = np.array(["\n".join(record) for record in records])
    for array in (names, *(array for record in records for array in record.values())):
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _unpacked(data: bytes) -> list[Record]:
    buffer = io.BytesIO(data)
    return [{name: np.load(buffer) for name in own.splitlines()} for own in np.load(buffer)]


def _identity(job: Job, final: Trial) -> str:
    """Users' functions have no stable identity, so they are known by what they gave."""
    data, training = job.data, job.data.training
    return fingerprint(
        (__version__, job.seed, job.scoring, len(data.covariates)),
        [(learner.names, learner.settings) for learner in job.learners],
        [type(step).__name__ for step in job.steps],
        *(part for scheme in job.schemes for part in (scheme.name, *vars(scheme).values())),
        *(data.values, data.instability, training.groups, *training.outcome.columns.values()),
        *(final.scores, *final.choices().values()),
    )
