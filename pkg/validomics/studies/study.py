"""`study`: how well expression predicts an outcome."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from validomics.base.inputs import as_count, listing
from validomics.data.cohort import TRAINING, Cohort, gather
from validomics.data.outcomes import OUTCOMES
from validomics.discrimination.leave_pair_out import lpo_cost
from validomics.files.source import FilePath
from validomics.learners.grid.learner import BEST, GridLearner
from validomics.resampling.execution import Execution
from validomics.studies.folds import cross_validation, unnamed_folds
from validomics.studies.platforms import assemble
from validomics.studies.recipe import Plan, judge, named_cohorts
from validomics.studies.result import Study
from validomics.studies.study_models import default_bootstraps, plan_study, with_grid_note
from validomics.studies.summary import summarise

# The bootstrap's pairs grow with the square of the cohort.
_MOST_PAIRS, _MOST_SECONDS = 200_000_000, 1800


def study(
    X: Any,
    y: Any,
    validation: tuple[Any, Any] | Mapping[str, tuple[Any, Any]] | None = None,
    *,
    kind: str = "binary",
    positive: Any = None,
    models: Any = None,
    selectors: Any = None,
    classifiers: Any = None,
    sizes: Any = None,
    folds: Any = 5,
    repeats: int | None = None,
    bootstraps: int | None = None,
    permutations: int = 0,
    groups: Any = None,
    validation_groups: Any = None,
    covariates: Any = None,
    validation_covariates: Any = None,
    batches: Any = None,
    cohorts: Any = None,
    id: str | None = None,
    scale: str = "auto",
    harmonize: str | None = None,
    annotation: Any = None,
    layer: str | None = None,
    log2: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    executor: Any = None,
    checkpoint: FilePath | None = None,
    progress: bool = False,
) -> Study:
    """Find out how well expression predicts an outcome, and how sure that figure is.

    Everything that learns from the data is repeated in each outer training set, so no held-out
    case touches its own model.

    Args:
        X: The training cohort, samples in rows. Labelled inputs are aligned by sample name.
        y: Its outcome. Samples without one are left out and listed.
        validation: An independent cohort, as (X, y); or a dict of several by name.
        kind: "binary", "classes" or "continuous". It is never guessed.
        positive: The label of the positive class, where the labels do not make it certain.
        models: Any of "blend", "lasso", "elastic_net", "ridge", "centroids", "forest" and "grid"
            (MAQC-II's); the first is the headline's. A dict gives them names of your own, and may
            hold scikit-learn estimators. By default the blend, with the grid beside it for a
            yes/no outcome in up to 500 samples; but the grid alone if its options are given.
        selectors: For the grid: any of "welch", "decorrelated", "metagene", "bss_wss" and
            "mean_difference" (default: all), or functions `f(X, y)` that score features, higher
            being better. A dict gives them names.
        classifiers: For the grid: any of "lda", "dlda", "qda", "logistic", "knn3", "knn11",
            "svm05" and "svm2" (default: all); others such as `KNN(k=5)` or "svm:gamma=0.1:C=10";
            or scikit-learn classifiers. A dict gives them names.
        sizes: For the grid: the signature sizes to choose from (default: 2, 5, …, 41).
        folds: The number of outer folds; or the folds themselves, as in a result's `folds`.
        repeats: Repeats of the outer CV (default: 40). With few, the interval is wider.
        bootstraps: Replicates of MAQC-II's leave-pair-out bootstrap (default: 1,000 where the
            grid is the headline's model, 200 where it runs beside another, and else none).
        permutations: Shuffles of the outcome, each with the whole outer CV.
        groups: Each sample's patient. A patient's samples stay together in every split.
        validation_groups: The same for the validation cohort, or a dict for several.
        covariates: A table of clinical variables that are in every model.
        validation_covariates: The same for the validation cohort, or a dict for several.
        batches: Each training sample's batch, for leave-one-batch-out CV and a confounding check.
        cohorts: Each training sample's cohort. Each is left out in turn, and trained on alone;
            see the result's `transfer`.
        id: The column that holds the sample names, in any table that has it.
        scale: "log" (used as they are), "counts", "tpm", "fpkm" or "intensities". By default,
            values that cannot be logs are recognised, and the answer says what was done.
        harmonize: Makes cohorts and batches comparable, inside the folds: "standardize" or
            "combat", which need a whole cohort at prediction, or "ranks" within each sample.
        annotation: Maps probe sets or Ensembl IDs to genes: a table, a file, a mapping or the
            name of a Bioconductor package.
        layer: The layer of an AnnData to read.
        log2: Take a plain log2 of the expression values first. Counts are still normalised.
        seed: The same seed gives the same bits with any threads or executor.
        n_jobs: Threads; -1 is every core.
        executor: A Dask client or `concurrent.futures` executor to run the resamples on, or
            "inline" for the calling thread.
        checkpoint: A file that keeps finished work. The same call resumes from it.
        progress: Show a bar with the time left.
    """
    execution = Execution(n_jobs, executor, checkpoint, progress)
    if kind not in (kinds := [name for name in OUTCOMES if name != "survival"]):
        raise ValueError(f"kind must be one of {listing(kinds)}; for survival, use `prognosis`")
    given = {"X": X, "y": y, "groups": groups, "covariates": covariates, "batches": batches}
    given |= {"cohorts": cohorts, "folds": unnamed_folds(folds)}
    more = {"groups": validation_groups, "covariates": validation_covariates}
    cohorts = _cohorts(given, validation, more, kind, positive, id, layer)
    data = assemble(cohorts, scale, harmonize, log2, annotation)
    plan = plan_study(data, models, selectors, classifiers, sizes, seed)
    plan = with_grid_note(plan) if models is None else plan
    cv = cross_validation(folds, repeats, cohorts[0], data.training, plan.metric, plan.seed)
    bootstraps = _bootstraps(plan, bootstraps)
    if not (cv.count or bootstraps or cohorts[1:]):
        raise ValueError(
            "nothing would be estimated: give repeats, bootstraps or a validation cohort"
        )
    settings = _settings(plan) | {"folds": cv.per_repeat if cv.count else 5}
    settings |= {"repeats": len(cv.folds), "bootstraps": bootstraps, "log2": bool(log2)}
    permutations = as_count(permutations, "permutations")
    result, run = judge(
        plan, cv, execution, settings, bootstraps=bootstraps, permutations=permutations
    )
    return summarise(result, data, run, n_jobs)


def _cohorts(
    given: dict[str, Any],
    validation: Any,
    more: dict[str, Any],
    kind: str,
    positive: Any,
    id_column: str | None,
    layer: str | None,
) -> list[Cohort]:
    """`more` holds the validation cohorts' groups and covariates."""
    others = named_cohorts(validation)
    if not others and any(value is not None for value in more.values()):
        raise ValueError("validation_groups and validation_covariates need a validation cohort")
    parts = {TRAINING: given}
    for name, pair in others.items():
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise ValueError("validation must be a pair, (X, y), or a dict of pairs by name")
        parts[name] = {"X": pair[0], "y": pair[1]}
        for part, value in more.items():
            by_name = isinstance(validation, Mapping) and isinstance(value, Mapping)
            if value is not None and len(others) > 1 and not by_name:
                raise ValueError(f"validation_{part} must be a dict with each cohort's name")
            parts[name][part] = value.get(name) if by_name else value
    cohorts: list[Cohort] = []
    for name, own in parts.items():
        if own["X"] is None:
            raise ValueError(f"the {name} cohort needs both a matrix and an outcome")
        first = cohorts[0] if cohorts else None
        cohorts.append(
            gather(
                name, own, kind, stated=positive, id_column=id_column, training=first, layer=layer
            )
        )
    return cohorts


def _bootstraps(plan: Plan, asked: int | None) -> int:
    outcome = plan.data.training.outcome
    count = default_bootstraps(plan) if asked is None else as_count(asked, "bootstraps")
    if not count:
        return 0
    if outcome.kind != "binary":
        raise ValueError("the leave-pair-out bootstrap is for yes/no outcomes; drop `bootstraps`")
    positives = outcome.counts["positives"]
    pairs = positives * (len(outcome) - positives)
    seconds = len(plan.names) * lpo_cost(positives, len(outcome) - positives, count).seconds
    if pairs > _MOST_PAIRS or seconds > _MOST_SECONDS:
        raise ValueError(
            f"the leave-pair-out bootstrap compares every pair of {len(outcome):,} samples, "
            f"{pairs:,} pairs in each of {count:,} replicates, which is too slow. Set "
            "`bootstraps` to 0: the default interval does not need it"
        )
    return count


def _settings(plan: Plan) -> dict[str, Any]:
    data, outcome = plan.data, plan.data.training.outcome
    settings: dict[str, Any] = {"outcome": outcome.name}
    if outcome.kind == "binary":
        settings["positive class"] = plan.scoring.labels[1]
    settings |= {
        "training samples": len(outcome),
        **{f"training {name}": count for name, count in outcome.counts.items()},
        "training groups": data.training.patients,
        "validation samples": len(data.external_rows),
        "features": len(data.features),
        "covariates": data.covariates,
        "models": [learner.names[-1] for learner in plan.learners],
    }
    for learner in plan.learners:
        if isinstance(learner, GridLearner) and learner.best == BEST:
            grid = learner.grid
            settings["selectors"] = list(grid.selectors)
            settings["classifiers"] = [f"{k} = {rule!r}" for k, rule in grid.classifiers.items()]
            settings["sizes"] = list(grid.sizes)
    return settings
