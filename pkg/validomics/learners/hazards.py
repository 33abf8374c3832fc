"""The link of a survival model: from its scores to the chance of the event by a horizon."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.data.outcomes import SurvivalOutcome
from validomics.learners.links import Link, Request
from validomics.learners.survival.rules import CoxRule
from validomics.risk.baseline import (
    BaselineHazard,
    absolute_risk,
    baseline_hazard,
    calibrated_hazard,
)
from validomics.risk.horizons import as_horizons, horizon_label
from validomics.risk.risk_sets import RiskSets

if TYPE_CHECKING:
    from validomics.learners.learner import Fitted, TrainingSet

_EVENTS_PER_COVARIATE = 5  # with fewer, the competing events' model gets a ridge penalty


@dataclass(frozen=True, eq=False)
class Hazards(Link):
    """The hazard of the event, and that of any events which compete with it.

    Attributes:
        baseline: Turns the model's score into the event's hazard.
        competing: Turns the score of `competing_rule` into the competing events' hazard.
        competing_rule: Their Cox model on the clinical variables, if the model has those.
        durations: Whether the training times were durations, so that horizons must be too.
    """

    baseline: BaselineHazard
    competing: BaselineHazard | None = None
    competing_rule: CoxRule | None = None
    durations: bool = False

    def calibrated_with(self, scores: Floats, covariates: Floats, request: Request) -> Floats:
        """A column of risks for each horizon."""
        horizons = np.asarray(request.horizons, float)
        if self.competing is None:
            return absolute_risk([self.baseline], [scores], horizons).T
        rule = self.competing_rule
        others = np.zeros(len(scores)) if rule is None else rule.scores(covariates)
        return absolute_risk([self.baseline, self.competing], [scores, others], horizons).T

    def columns_with(
        self, scores: Floats, covariates: Floats, request: Request
    ) -> dict[str, NDArray[Any] | list[Any]]:
        risks = self.calibrated_with(scores, covariates, request).T
        names = [f"risk_{horizon_label(horizon)}" for horizon in request.horizons]
        return {"score": scores, **dict(zip(names, risks, strict=True))}

    def asked(self, request: Request, horizons: Any) -> Request:
        whose = "the training cohort's follow-up"
        checked = as_horizons(horizons, self.durations, self.baseline.follow_up, whose)
        return replace(request, horizons=tuple(checked.tolist()))


def fit_hazards(model: Fitted, slope: float | None) -> Hazards:
    """`slope` is the log hazard ratio for one unit of score, or None to estimate it."""
    training = model.training
    outcome, cases = cast(SurvivalOutcome, training.outcome), training.cases
    if RiskSets not in training.shared:
        training.shared[RiskSets] = RiskSets(outcome.time[cases], outcome.event[cases])
    known = training.shared[RiskSets], model.training_scores()
    baseline = calibrated_hazard(*known) if slope is None else baseline_hazard(*known, slope)
    if outcome.competing is None:
        return Hazards(baseline, durations=outcome.durations)
    key = Hazards, bool(training.covariates) and "clinical" in model.predictor().needs
    if key not in training.shared:
        training.shared[key] = _competing(training, outcome.take(cases), key[1])
    competing, rule = training.shared[key]
    return Hazards(baseline, competing, rule, outcome.durations)


def _competing(
    training: TrainingSet, outcome: SurvivalOutcome, clinical: bool
) -> tuple[BaselineHazard, CoxRule | None]:
    """One model for all of a resample, so that its models differ only in the event's hazard."""
    from validomics.learners.survival.cox import CoxRegression

    assert outcome.competing is not None
    sets, events = RiskSets(outcome.time, outcome.competing), outcome.competing.sum()
    if not clinical or events < _EVENTS_PER_COVARIATE:
        return baseline_hazard(sets, np.zeros(len(outcome))), None
    covariates = training.covariates_of(training.cases)
    enough = events >= _EVENTS_PER_COVARIATE * covariates.shape[1]
    cox = CoxRegression(0 if enough else "auto")
    rule = cox.fit_matrix(covariates, outcome.time, outcome.competing).rule_
    return baseline_hazard(sets, rule.scores(covariates)), rule
