"""What `study` and `prognosis` share: from a plan, through the loop, to an evaluation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import listing
from validomics.base.versions import versions
from validomics.data.cohort import TRAINING
from validomics.data.dataset import Dataset
from validomics.learners.features.rules import InstabilityRule
from validomics.learners.learner import Learner
from validomics.metrics.catalogue import metrics_for
from validomics.metrics.metric import Metric, Scoring
from validomics.models.frozen import FrozenModel
from validomics.preparation.imputation import Imputation
from validomics.preparation.steps import Step
from validomics.resampling.evidence import Evidence, External, HeldOut
from validomics.resampling.execution import Execution
from validomics.resampling.loop import Run, evaluate
from validomics.resampling.scheme import Record, Scheme
from validomics.resampling.schemes import Bootstrap, CrossValidation, LeaveOut, Permuted
from validomics.resampling.transfer import LeaveCohortOut, TrainOnOne
from validomics.studies import checks, signals
from validomics.studies.characteristics import characteristics
from validomics.studies.evaluation import INTERNAL, Evaluation
from validomics.studies.freezing import freeze, with_corrections
from validomics.studies.platforms import GeneSide
from validomics.studies.signature import signature_tables
from validomics.studies.transfer import across_cohorts


@dataclass(frozen=True, eq=False)
class Plan:
    """What is to be judged, all of it settled before any model is fitted."""

    data: Dataset
    learners: Sequence[Learner]
    headline: str
    compared: tuple[str, str] | None
    scoring: Scoring
    seed: int
    instability: InstabilityRule | None = None

    def __post_init__(self) -> None:
        if len(repeated := pd.Index(self.names)[pd.Index(self.names).duplicated()]):
            raise ValueError(f"several models are named {listing(repeated)}; rename yours")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for learner in self.learners for name in learner.names)

    @property
    def metric(self) -> Metric:
        return next(iter(metrics_for(self.data.training.outcome.kind, self.scoring).values()))

    @property
    def steps(self) -> list[Step]:
        # Gaps are filled last, as a median from another platform would be an outlier.
        filling = [Imputation()] if np.isnan(self.data.genes).any() else []
        return [*self.data.treatment.steps(), *filling]

    def run(self, schemes: Sequence[Scheme], execution: Execution) -> Run:
        parts = self.data, self.learners, schemes, self.metric, self.steps
        return evaluate(*parts, scoring=self.scoring, seed=self.seed, execution=execution)


def named_cohorts(validation: Any) -> dict[str, Any]:
    """The validation cohorts by name, from one or from a dict of several."""
    if not isinstance(validation, Mapping):
        return {} if validation is None else {"validation": validation}
    if reserved := {TRAINING, *INTERNAL, "cohorts"} & set(validation):
        raise ValueError(f"no validation cohort may be named {listing(reserved)}")
    return {str(name): cohort for name, cohort in validation.items()}


def judge(
    plan: Plan,
    cv: CrossValidation,
    execution: Execution,
    settings: dict[str, Any],
    *,
    bootstraps: int = 0,
    permutations: int = 0,
) -> tuple[Evaluation, Run]:
    data, training = plan.data, plan.data.training
    if permutations and not cv.count:
        raise ValueError(
            "the permutation test is of the cross-validated figure, so it needs repeats"
        )
    bootstrap = Bootstrap(bootstraps, calibrating=not cv.count)
    permuted = Permuted(permutations, len(cv.folds), cv.per_repeat)
    by_batch = [] if data.batches is None else [LeaveOut(data.batches)]
    by_cohort = [] if data.sites is None else [LeaveCohortOut(data.sites), TrainOnOne(data.sites)]
    run = plan.run([cv, bootstrap, *by_batch, *by_cohort, permuted], execution)

    evidence: dict[str, Evidence] = {}
    for scheme in (cv, bootstrap):
        if scheme.count:
            evidence[scheme.name] = scheme.evidence(training, run.records[scheme.name])
    genes = GeneSide(data, run.final)
    models = freeze(data, plan.names, run, evidence.get("cv"), plan.instability, genes)
    if isinstance(held_out := evidence.get("cv"), HeldOut):
        evidence["cv"] = with_corrections(data, run, held_out)
    evidence |= (external := _external(data, run, list(models.values())))

    headline, metric = plan.names.index(plan.headline), plan.metric
    permutation = None
    if permutations:
        null = permuted.null(data, plan.seed, metric, run.records[permuted.name])
        observed = [evidence["cv"].estimate(metric, k).estimate for k in range(len(plan.names))]
        permutation = checks.test_permutations(metric, plan.names, headline, observed, null)
    batches = None
    if by_batch:
        batches = checks.check_batches(data, metric, plan.names, headline, run.records["batches"])
    quoted = [name for name in plan.compared or (plan.headline,) if name in models]
    caveats = [
        f"In the model {name}, {caveat}."
        for name in quoted
        for caveat in run.final.models[plan.names.index(name)].caveats
    ]
    evaluation = Evaluation(
        kind=training.outcome.kind,
        outcome=training.outcome,
        names=plan.names,
        headline=plan.headline,
        compared=plan.compared,
        models=models,
        frequencies=_frequencies(plan, run.records["cv"] or run.records["bootstrap"]),
        permutation=permutation,
        batches=batches,
        transfer=across_cohorts(data, metric, headline, run.records, external),
        left_out=data.left_out,
        characteristics=characteristics(data),
        caveats=(*genes.caveats(), *signals.technical_signals(data, metric), *caveats),
        notes=data.notes,
        settings=settings
        | vars(data.treatment)
        | {"permutations": permutations, "seed": plan.seed},
        versions=dict(versions()),
        scoring=plan.scoring,
        evidence=evidence,
        **signature_tables(data, run.final.models[headline]),
    )
    return evaluation, run


def _external(data: Dataset, run: Run, models: Sequence[FrozenModel]) -> dict[str, External]:
    if len(data.cohorts) == 1:
        return {}
    # An SVM's refit equals the grid's only within its tolerance, and `predict` must give these.
    training, scores = run.final.training, run.final.scores
    frozen = [
        m.predictor.scores(training.inputs(m.predictor.columns, data.external_rows)) for m in models
    ]
    calibrated = run.final.through(
        [m.calibration for m in models], np.stack(frozen, axis=1), data.external_rows
    )
    return {
        cohort.name: External(cohort.ids, cohort.outcome, cohort.groups, scores[at], calibrated[at])
        for cohort in data.cohorts[1:]
        for at in [cohort.rows - len(data.training.rows)]
    }


def _frequencies(plan: Plan, records: Sequence[Record]) -> dict[str, pd.Series]:
    """For the models that choose among the genes."""
    found, features = {}, plan.data.features
    for number, name in enumerate(plan.names):
        chosen = [record[key] for record in records if (key := f"genes:{number}") in record]
        if any(map(len, chosen)):
            # A fold that reported no choice had every gene.
            times = np.bincount(np.concatenate(chosen), minlength=len(features))
            shares = pd.Series((times + len(records) - len(chosen)) / len(records), features)
            found[name] = shares[shares > 0].rename("frequency")
    return found
