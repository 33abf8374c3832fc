"""`learning_curve`: the whole procedure on subsamples of growing size."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, as_count, listing
from validomics.data.cohort import TRAINING, gather
from validomics.data.dataset import Dataset, Members
from validomics.data.outcomes import OUTCOMES
from validomics.data.splits import FOLDS
from validomics.files.source import FilePath
from validomics.metrics.metric import Metric, Scoring
from validomics.resampling.execution import Execution
from validomics.resampling.schemes import Subsamples
from validomics.studies.learning import LearningCurve
from validomics.studies.platforms import assemble
from validomics.studies.recipe import Plan
from validomics.studies.study_models import plan_study
from validomics.survival.follow_up import survival_parts

_FEWEST_A_SUBSAMPLE = 7  # of the scarcest kind of case, so that the inner folds have one each


def learning_curve(
    X: Any,
    y: Any,
    sample_sizes: Any = None,
    *,
    kind: str = "binary",
    positive: Any = None,
    event_value: Any = None,
    models: Any = None,
    selectors: Any = None,
    classifiers: Any = None,
    sizes: Any = None,
    subsamples: int = 10,
    groups: Any = None,
    covariates: Any = None,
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
) -> LearningCurve:
    """Cross-validate the whole procedure on stratified subsamples of growing size.

    The procedure is the headline's of `study`, or with `kind="survival"` of `prognosis`, and the
    other arguments are theirs.

    Args:
        X: Samples × features. For survival it may be None, if there are covariates.
        y: The outcome. For survival, a frame with `time` and `event`.
        sample_sizes: The numbers of patients to draw, of whom four fifths train each model.
            Default: eight even steps up to the whole cohort.
        models: The first is the one that is judged.
        subsamples: How many subsamples to draw at each size.
        batches: Here, with `cohorts`, only what `harmonize` adjusts.
    """
    execution = Execution(n_jobs, executor, checkpoint, progress)
    if kind not in OUTCOMES:
        raise ValueError(f"kind must be one of {listing(OUTCOMES)}; got {kind!r}")
    if X is None and (kind != "survival" or covariates is None):
        raise ValueError("the training cohort needs both a matrix and an outcome")
    outcome = survival_parts(y) if kind == "survival" else {"y": y}
    given = {"X": X, **outcome, "groups": groups, "covariates": covariates}
    given |= {"batches": batches, "cohorts": cohorts}
    stated = event_value if kind == "survival" else positive
    cohort = gather(TRAINING, given, kind, stated=stated, id_column=id, layer=layer)
    data = assemble([cohort], scale, harmonize, log2, annotation)
    require_enough_for_curve(data.training)
    if kind == "survival":
        plan = _survival_plan(data, models, seed)
    else:
        plan = plan_study(data, models, selectors, classifiers, sizes, seed)
    plan = replace(plan, learners=[own for own in plan.learners if plan.headline in own.names])
    scheme = Subsamples(
        _sample_sizes(data.training, sample_sizes), as_count(subsamples, "subsamples", 2)
    )
    records = plan.run([scheme], execution).records[scheme.name]
    figures = np.array([record["figures"] for record in records]).T.reshape(-1, *scheme.shape)
    curve = _fit_curve(scheme, plan.metric, _cohort_se(figures[1]), *figures[:, :-2])
    return replace(curve, notes=(*plan.data.methods, *plan.data.notes))


def _survival_plan(data: Dataset, models: Any, seed: int) -> Plan:
    from validomics.learners.catalogue import named_models
    from validomics.learners.features.learner import FeatureSettings
    from validomics.studies.prognosis import plan_prognosis

    named = {} if models is None else named_models(models)
    compare = (next(iter(named)), "chance") if named else None
    return plan_prognosis(data, named, compare, FeatureSettings(), Scoring(), seed)


def require_enough_for_curve(training: Members) -> None:
    """Each half of the cohort must fill five folds."""
    if (found := training.outcome.scarcest(training.groups)) <= 2 * FOLDS:
        raise ValueError(
            f"the smaller class, or the number of events, is too small for the folds: it is "
            f"{found}, and a learning curve needs at least {2 * FOLDS + 1}"
        )


def _sample_sizes(training: Members, asked: Any) -> tuple[int, ...]:
    patients = training.patients
    fewest = math.ceil(_FEWEST_A_SUBSAMPLE * patients / training.outcome.scarcest(training.groups))
    if asked is None:
        asked = np.linspace(max(fewest, patients / 4), patients, 8).round()
    sizes = sorted({as_count(size, "a sample size", 1) for size in np.atleast_1d(asked).tolist()})
    if len(sizes) < 2 or sizes[0] < fewest or sizes[-1] > patients:
        raise ValueError(
            f"sample_sizes needs at least two sizes from {fewest} (fewer leave the smaller class "
            f"too small for the folds) to {patients} (the whole cohort); got {sizes}"
        )
    return tuple(sizes)


def _cohort_se(values: Floats) -> float:
    """Disjoint halves are independent cohorts, so their gap shows the luck of drawing one."""
    first, second = np.nanmean(values[-2:], axis=2)
    variance_of_a_half = np.square(first - second).mean() / 2
    return math.sqrt(variance_of_a_half / 2)


def _fit_curve(
    job: Subsamples,
    metric: Metric,
    cohort_se: float,
    patients: Floats,
    values: Floats,
    errors: Floats,
    tested: Floats,
) -> LearningCurve:
    """The arrays are sample size × subsample × fold."""
    from statsmodels.regression.linear_model import OLS

    levels = [job.sizes, range(1, job.subsamples + 1)]
    subsamples = pd.DataFrame(
        {
            "training_size": patients.mean(axis=2).ravel(),
            metric.name: np.nanmean(values, axis=2).ravel(),
            "error_rate": (errors.sum(axis=2) / tested.sum(axis=2)).ravel(),
        },
        pd.MultiIndex.from_product(levels, names=["sample_size", "subsample"]),
    )
    by_size = subsamples.groupby("sample_size")
    table = by_size.mean().join(by_size[[metric.name, "error_rate"]].std().add_suffix("_sd"))
    terms = np.column_stack([np.ones(len(subsamples)), 1 / subsamples["training_size"]])
    # Small subsamples scatter more than large ones, hence the robust covariance.
    fit = OLS(subsamples[metric.name].to_numpy(), terms).fit(cov_type="HC3")
    covariance = fit.cov_params() + np.diag([cohort_se**2, 0])
    a, b = fit.params.tolist()
    return LearningCurve(
        table,
        subsamples,
        a,
        b,
        covariance,
        cohort_se,
        metric.name,
        metric.label,
        metric.chance or 0.0,
    )
