"""`study`: check the input, run every resample, and summarise."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from validomics import __version__
from validomics.base.inputs import as_count
from validomics.base.parallel import result_of, thread_count, with_progress
from validomics.data import splits
from validomics.data.splits import Stream
from validomics.files.writing import FilePath
from validomics.learners.grid.grid import Classifier
from validomics.resampling.checkpoint import Checkpoint, fingerprint
from validomics.resampling.execution import engine_threads, require_executor, run_tasks
from validomics.resampling.schemes import Outcome, Records, StudyJob
from validomics.studies import design as designs
from validomics.studies.result import Study
from validomics.studies.summary import summarise


def study(
    X: Any,
    y: Any,
    validation: tuple[Any, Any] | None = None,
    *,
    positive: Any = None,
    selectors: Any = None,
    classifiers: Any = None,
    sizes: Any = None,
    repeats: int = 10,
    bootstraps: int = 1000,
    permutations: int = 0,
    groups: Any = None,
    validation_groups: Any = None,
    covariates: Any = None,
    validation_covariates: Any = None,
    batches: Any = None,
    log2: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    executor: Any = None,
    checkpoint: FilePath | None = None,
    progress: bool = False,
) -> Study:
    """Find out how well expression predicts a yes/no outcome, and how sure that figure is.

    Every selector meets every classifier. In each outer resample, features are chosen afresh and
    an inner 5 × 5-fold CV picks the signature size, so no held-out case touches its own model.

    Args:
        X: The training cohort, samples in rows. Labelled inputs are aligned by sample name.
        y: Its outcome. Samples without one are left out and counted.
        validation: An independent cohort, as (X, y).
        positive: The label of the positive class, where the labels do not make it certain.
        selectors: Any of "welch", "decorrelated", "metagene", "bss_wss" and "mean_difference"
            (default: all), or functions `f(X, y)` that score features, higher being better.
            A dict gives them names.
        classifiers: Any of "lda", "dlda", "qda", "logistic", "knn3", "knn11", "svm05" and "svm2"
            (default: all); others such as `KNN(k=5)` or "svm:gamma=0.1:C=10"; or scikit-learn
            classifiers. A dict gives them names.
        sizes: The signature sizes to choose from (default: 2, 5, …, 41).
        repeats: Repeats of the outer 5-fold CV.
        bootstraps: Replicates of the leave-pair-out bootstrap.
        permutations: Shuffles of the outcome, each with the whole outer CV.
        groups: Each sample's patient. A patient's samples stay together in every split.
        validation_groups: The same for the validation cohort.
        covariates: A table of clinical variables that are in every model.
        validation_covariates: The same for the validation cohort.
        batches: Each training sample's batch, for leave-one-batch-out CV and a confounding check.
        log2: Take log2 of the expression values first.
        seed: The same seed gives the same bits with any threads or executor.
        n_jobs: Threads; -1 is every core.
        executor: A Dask client or `concurrent.futures` executor to run the resamples on.
        checkpoint: A file that keeps finished work. The same call resumes from it.
        progress: Show a bar with the time left.
    """
    repeats, bootstraps = as_count(repeats, "repeats"), as_count(bootstraps, "bootstraps")
    permutations = as_count(permutations, "permutations")
    if permutations and not repeats:
        raise ValueError("the permutation test is of the cross-validated AUC, so it needs repeats")
    if not (repeats or bootstraps) and validation is None:
        raise ValueError(
            "nothing would be estimated: give repeats, bootstraps or a validation cohort"
        )
    if validation is None and not (validation_groups is None and validation_covariates is None):
        raise ValueError("validation_groups and validation_covariates need a validation cohort")
    if validation is not None and not (
        isinstance(validation, tuple | list) and len(validation) == 2
    ):
        raise ValueError("validation must be a pair: (X, y)")
    require_executor(executor)

    design = designs.make_design(
        designs.gather_cases("training", X, y, positive, groups, covariates, batches),
        validation
        and designs.gather_cases(
            "validation", *validation, positive, validation_groups, validation_covariates
        ),
        selectors=selectors,
        classifiers=classifiers,
        sizes=sizes,
        log2=log2,
        seed=seed,
    )
    cases = design.engine.positive, design.engine.groups
    if repeats:
        designs.require_class_size(*cases, splits.FEWEST_FOR_NESTED_CV, "nested 5-fold CV")
    designs.require_class_size(*cases, splits.FOLDS, "the inner 5-fold CV")
    codes = designs.batch_codes(design.training)
    job = StudyJob(design.engine, repeats, bootstraps, permutations, codes and codes[0])
    kept = sum(2 * count * job.record_type(s).itemsize for s, count in job.counts.items())
    designs.require_working_memory(design.engine, thread_count(n_jobs), kept)

    with engine_threads(job.engine, 1) as thread:
        final = result_of(thread.submit(job.final_fit))
    records = _resample(job, final, n_jobs, executor, checkpoint, progress)
    return summarise(design, final, records, _settings(design, job, y), n_jobs)


def _resample(
    job: StudyJob,
    final: Outcome,
    n_jobs: int | None,
    executor: Any,
    path: FilePath | None,
    progress: bool,
) -> dict[Stream, Records]:
    records = {s: np.zeros(count, job.record_type(s)) for s, count in job.counts.items()}
    waiting = dict(enumerate(job.tasks()))
    total = len(waiting)

    def file(number: int, data: Any) -> None:
        stream, first, end = waiting.pop(number)
        records[stream][first:end] = np.frombuffer(data, records[stream].dtype)

    with ExitStack() as cleanup:
        checkpoint = None
        if path is not None:
            checkpoint = cleanup.enter_context(closing(Checkpoint(path, _identity(job, final))))
            for number, data in checkpoint.finished():
                file(number, data)
        results: Any = run_tasks(job, list(waiting.values()), n_jobs, executor)
        cleanup.callback(results.close)
        results = with_progress(results, total, "Resampling", progress, total - len(waiting))
        for number, result in zip(list(waiting), results, strict=True):
            data = result.tobytes()
            file(number, data)
            if checkpoint is not None:
                checkpoint.add(number, data)
    return records


def _identity(job: StudyJob, final: Outcome) -> str:
    """Users' functions have no stable identity, so they are known by what they gave."""
    engine, grid = job.engine, job.engine.grid
    ours = [c if isinstance(c, Classifier) else None for c in grid.classifiers.values()]
    return fingerprint(
        (__version__, engine.seed, engine.n_covariates, job.counts, grid.sizes),
        (list(grid.selectors), list(grid.classifiers), ours),
        *(engine.values, engine.positive, engine.groups, job.batches),
        *(final.fit.signatures.columns, final.fit.inner_auc, final.fit.inner_scores),
    )


def _settings(design: designs.Design, job: StudyJob, y: Any) -> dict[str, Any]:
    engine, grid = design.engine, design.engine.grid
    name = getattr(y, "name", None)
    return {
        "outcome": "the outcome" if name is None else str(name),
        "positive class": design.training.labels[1],
        "training samples": len(engine.positive),
        "training positives": int(engine.positive.sum()),
        "training groups": int(engine.groups.max()) + 1,
        "validation samples": engine.values.shape[1] - len(engine.positive),
        "features": engine.n_genes,
        "covariates": design.encoding.names if design.encoding else [],
        "selectors": list(grid.selectors),
        "classifiers": [f"{label} = {rule!r}" for label, rule in grid.classifiers.items()],
        "sizes": list(grid.sizes),
        "repeats": job.repeats,
        "bootstraps": job.bootstraps,
        "permutations": job.permutations,
        "log2": design.preparation.log2,
        "seed": engine.seed,
    }
