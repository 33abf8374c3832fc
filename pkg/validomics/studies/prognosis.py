"""Do the genes add anything to the clinic? Models compared under CV and on new patients."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from validomics.base.inputs import as_count, listing
from validomics.data.causes import stated_event
from validomics.data.cohort import TRAINING, Cohort, gather
from validomics.data.dataset import Dataset
from validomics.data.outcomes import SurvivalOutcome
from validomics.data.times import as_horizon
from validomics.files.source import FilePath
from validomics.learners.features.learner import FeatureSettings
from validomics.learners.features.metagenes import GeneLists, Metagenes
from validomics.learners.features.rules import InstabilityRule
from validomics.learners.features.signature import CorrelationSignature, as_profile
from validomics.learners.survival.tables import as_table
from validomics.metrics.metric import Scoring
from validomics.resampling.execution import Execution
from validomics.risk.horizons import choose_horizons
from validomics.studies.folds import cross_validation, unnamed_folds
from validomics.studies.platforms import assemble
from validomics.studies.prognosis_result import Prognosis
from validomics.studies.prognosis_tables import summarise
from validomics.studies.recipe import Plan, judge, named_cohorts
from validomics.studies.survival_models import choose_models

_PARTS = ("time", "event", "expression", "clinical", "copy_number", "groups")


def prognosis(
    time: Any,
    event: Any,
    expression: Any = None,
    clinical: Any = None,
    *,
    copy_number: Any = None,
    validation: Mapping[str, Any] | Sequence[Any] | None = None,
    models: Iterable[str] | Mapping[str, Any] | None = None,
    compare: Sequence[str] | None = None,
    folds: Any = 5,
    repeats: int | None = None,
    permutations: int = 0,
    groups: Any = None,
    batches: Any = None,
    cohorts: Any = None,
    id: str | None = None,
    profile: Any = None,
    gene_lists: GeneLists | None = None,
    top_genes: int = 50,
    instability_threshold: float = 0.2,
    scale: str = "auto",
    harmonize: str | None = None,
    annotation: Any = None,
    layer: str | None = None,
    log2: bool = False,
    method: str = "harrell",
    horizon: Any = None,
    horizons: Any = None,
    cause: Any = None,
    censored: Any = None,
    event_value: Any = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    executor: Any = None,
    checkpoint: FilePath | None = None,
    progress: bool = False,
) -> Prognosis:
    """Fit prognostic models under repeated CV, and measure what the genes add to the clinic.

    Gaps, gene rankings, metagenes, penalties and numbers of trees are all learnt within each
    training set. C is computed in each held-out fold and averaged. The added value is the mean
    difference in C, fold by fold, between two models that are named before any is fitted.

    Args:
        time: Follow-up times. Patients without an outcome are left out and listed.
        event: Whether each ended in the event.
        expression: Patients × genes.
        clinical: A table of the clinical variables: numbers, categories and gaps.
        copy_number: Patients × genes or regions, as log ratios, for the instability index.
        validation: An independent cohort, as a dict with the keys `time`, `event` and whichever of
            `expression`, `clinical`, `copy_number` and `groups` the training cohort has; or a
            dict of several such by name.
        models: Names such as "forest:clinical+top_genes". The learners are cox, forest, knn and
            boosting, and the features clinical, genes, top_genes, metagenes, attractors, signature
            and instability. "signature", "instability", "winner" and "mean_rank" stand alone.
            A learner without features gets "clinical+genes". A dict may also map a name to an
            estimator, or to `(estimator, "clinical+top_genes")`. By default, the Cox models and
            forests that the data allows, and their mean rank.
        compare: The headline's two models; by default "cox:clinical+genes" and "cox:clinical".
            The second may be "chance". Choose them before seeing any result.
        folds: The number of folds, stratified by event; or the folds, as in a result's `folds`.
        repeats: Repeats of the CV (default: 40). With few, the interval is wider.
        permutations: Shuffles of the outcome, each with the whole CV.
        groups: Each sample's patient. A patient's samples stay together in every split.
        batches: Each training sample's batch, for leave-one-batch-out CV and a confounding check.
        cohorts: Each training sample's cohort, as in `study`.
        id: The column that holds the sample names, in any table that has it.
        profile: The good-prognosis profile of "signature": a Series by gene, or a file.
        gene_lists: Genes by metagene; by default the published CIN, MES and LYM.
        top_genes: How many genes "top_genes" keeps, by |C − 0.5|.
        instability_threshold: The absolute log ratio that a gain or loss exceeds.
        scale: As in `study`.
        harmonize: As in `study`.
        annotation: As in `study`.
        layer: As in `study`.
        log2: As in `study`.
        method: The kind of C, as in `concordance`.
        horizon: The time up to which C is judged, as in `concordance`.
        horizons: The times by which absolute risks are judged, in the unit of `time`. By default
            `horizon`, five years, or a round time to which a fifth of each cohort was followed.
        cause: The value of `event` that is predicted, where other events compete with it.
        censored: With `cause`, the value that means censored, if not 0 or a word such as "alive".
        event_value: The label of an event, where the coding is not plain.
        seed: Governs the folds and the random parts of the models.
        n_jobs: Threads; −1 is every core. The result does not depend on it.
        executor: As in `study`.
        checkpoint: A file that keeps finished work. The same call resumes from it.
        progress: Show the time left.
    """
    execution = Execution(n_jobs, executor, checkpoint, progress)
    if expression is None and clinical is None and copy_number is None:
        raise ValueError("a prognosis needs `expression`, `clinical` or `copy_number`")
    given = dict(zip(_PARTS, (time, event, expression, clinical, copy_number, groups), strict=True))
    given |= {"batches": batches, "cohorts": cohorts, "folds": unnamed_folds(folds)}
    cohorts, instability = _with_instability(
        _cohorts(given, validation, stated_event(event_value, cause, censored), id, layer),
        instability_threshold,
    )
    data = assemble(cohorts, scale, harmonize, log2, annotation)
    outcome = data.training.outcome
    assert isinstance(outcome, SurvivalOutcome)
    horizon = None if horizon is None else as_horizon(horizon, outcome.durations)
    profile = None if profile is None else as_profile(profile)
    options = FeatureSettings(as_count(top_genes, "top_genes", 1), gene_lists, profile)
    outcomes = {cohort.name: cast(SurvivalOutcome, cohort.outcome) for cohort in data.cohorts}
    times, notes = choose_horizons(horizons, outcomes, horizon)
    data = replace(data, notes=(*data.notes, *notes))
    scoring = Scoring(method=method, horizon=horizon, **times, **outcome.request)
    plan = plan_prognosis(data, models, compare, options, scoring, seed, instability)
    cv = cross_validation(folds, repeats, cohorts[0], data.training, plan.metric, plan.seed)
    as_count(len(cv.folds), "repeats", 1)
    for cohort in data.cohorts[1:]:
        if not plan.metric.pairs(cohort.outcome):
            raise ValueError(
                f"the {cohort.name} cohort has no pair of patients whose order is known"
            )
    settings = _sizes(data) | {"folds": cv.per_repeat, "repeats": len(cv.folds), "method": method}
    settings |= {"horizon": horizon, "top_genes": options.top_genes, "log2": log2}
    settings |= {"instability_threshold": instability_threshold, "horizons": list(scoring.horizons)}
    permutations = as_count(permutations, "permutations")
    result, run = judge(plan, cv, execution, settings, permutations=permutations)
    return summarise(result, plan.data, run, n_jobs)


def plan_prognosis(
    data: Dataset,
    models: Any,
    compare: Any,
    options: FeatureSettings,
    scoring: Scoring,
    seed: int,
    instability: InstabilityRule | None = None,
) -> Plan:
    available, notes = _available(data, options, explain=models is None)
    learners, pair = choose_models(models, compare, available, options)
    data = replace(data, notes=(*data.notes, *notes))
    return Plan(data, learners, pair[0], pair, scoring, as_count(seed, "seed"), instability)


def _cohorts(
    given: dict[str, Any],
    validation: Any,
    event_value: Any,
    id_column: str | None,
    layer: str | None,
) -> list[Cohort]:
    def gathered(name: str, parts: dict[str, Any], training: Cohort | None) -> Cohort:
        how: dict[str, Any] = {"stated": event_value, "id_column": id_column, "training": training}
        return gather(name, parts, "survival", layer=layer, **how)

    training = gathered(TRAINING, given, None)
    one = isinstance(validation, Mapping) and not set(validation).isdisjoint(_PARTS)
    others = {"validation": validation} if one else named_cohorts(validation)
    return [training, *(gathered(k, _parts(k, v, given), training) for k, v in others.items())]


def _parts(name: str, cohort: Any, training: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(cohort, tuple | list) and len(cohort) <= len(_PARTS):
        cohort = dict(zip(_PARTS, cohort, strict=False))
    if not isinstance(cohort, Mapping) or set(cohort) - set(_PARTS):
        raise ValueError(f"validation must be a dict with keys among {listing(_PARTS, 6)}")
    needed = [part for part in _PARTS if training[part] is not None]
    if absent := [part for part in needed if cohort.get(part) is None]:
        raise ValueError(f"{name} lacks {listing(absent)}, which the training cohort has")
    return {part: cohort.get(part) for part in dict.fromkeys([*needed, "groups"])}


def _with_instability(
    cohorts: list[Cohort], threshold: float
) -> tuple[list[Cohort], InstabilityRule | None]:
    """The index is each sample's own, so it is computed once, outside the loop."""
    if "copy_number" not in cohorts[0].parts:
        return cohorts, None
    rule = InstabilityRule(as_table(cohorts[0].parts["copy_number"]).columns, threshold)
    indices = (rule.values(c.parts["copy_number"], f"the {c.name} copy_number") for c in cohorts)
    pairs = zip(cohorts, indices, strict=True)
    return [replace(c, parts=c.parts | {"instability": index}) for c, index in pairs], rule


def _available(
    data: Dataset, options: FeatureSettings, explain: bool
) -> tuple[set[str], list[str]]:
    """The kinds of feature that the data allows, and notes on genes that were not found."""
    available = {name for name in ("clinical", "instability") if getattr(data, name) is not None}
    if not len(data.features):
        if options.profile is not None or options.gene_lists is not None:
            raise ValueError("a profile or gene lists need `expression`")
        return available, []
    available |= {"genes", "top_genes", "attractors"}
    values = np.asarray(data.genes[:, : len(data.training.rows)].T)
    expression, absent, notes = pd.DataFrame(values, columns=data.features, copy=False), {}, []
    try:
        absent = Metagenes(options.gene_lists).fit(expression).absent_
        available.add("metagenes")
    except ValueError as error:
        if options.gene_lists is not None:
            raise
        notes += [f"The published metagenes cannot be used: {error}."] * explain
    if options.profile is not None:
        signature = CorrelationSignature(options.profile).fit(expression)
        absent = {**absent, "the profile": signature.absent_}
        available.add("signature")
        if signature.centred_:
            notes.append("For the signature, each gene is centred on its training median.")
    notes += [
        f"Genes of {k} that were not found: {listing(v, 10)}." for k, v in absent.items() if v
    ]
    return available, notes


def _sizes(data: Dataset) -> dict[str, Any]:
    sizes: dict[str, Any] = {"patients": data.training.patients, **data.training.outcome.counts}
    if others := data.cohorts[1:]:
        sizes["validation_patients"] = sum(cohort.patients for cohort in others)
        sizes["validation_events"] = sum(cohort.outcome.counts["events"] for cohort in others)
    if len(data.features):
        sizes["genes"] = len(data.features)
    if data.clinical is not None:
        sizes["clinical"] = ", ".join(data.clinical.columns)
    return sizes
