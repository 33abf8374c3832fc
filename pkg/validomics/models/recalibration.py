"""A frozen model for a new hospital or platform: the same signature, read on its scale."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from validomics.base.inputs import Codes, Floats, listing
from validomics.data.cohort import gather
from validomics.data.outcomes import BinaryOutcome, Outcome, SurvivalOutcome
from validomics.data.times import require_same_unit
from validomics.learners.hazards import Hazards
from validomics.learners.links import Link, Request
from validomics.learners.platt import calibrate
from validomics.models.relearning import relearn
from validomics.risk.baseline import baseline_hazard, calibrated_hazard
from validomics.risk.risk_sets import RiskSets
from validomics.survival.follow_up import survival_parts

if TYPE_CHECKING:
    from validomics.models.frozen import FrozenModel

_FEWEST = 10  # of each class, or events: fewer cannot support an intercept and a slope


@dataclass(frozen=True, eq=False)
class Rescaled(Link):
    """Another link, of `intercepts + slope × score`."""

    link: Link
    intercepts: Floats
    slope: float

    def calibrated(self, scores: Floats, request: Request) -> Floats:
        return self.link.calibrated(self.intercepts + self.slope * scores, request)

    def columns(self, scores: Floats, request: Request) -> dict[str, NDArray[Any] | list[Any]]:
        columns = self.link.columns(self.intercepts + self.slope * scores, request)
        return columns | ({"score": scores} if "score" in columns else {})


def recalibrate(
    model: FrozenModel, y: Any, given: dict[str, Any], stated: Any, id: str | None, annotation: Any
) -> FrozenModel:
    """`given` holds the `X`, `covariates` and `copy_number` of the new cohort."""
    if model.kind == "survival":
        is_pair = isinstance(y, tuple) and len(y) == 2
        outcomes = {"time": y[0], "event": y[1]} if is_pair else survival_parts(y)
    else:
        outcomes, stated = {"y": y}, model.labels[1] if model.kind == "binary" else None
    cohort = gather("new", given | outcomes, model.kind, stated=stated, id_column=id)
    X, outcome = model.as_genes(cohort.parts.get("expression"), annotation, []), cohort.outcome
    if (screen := model.screen) is not None and not model.treatment.needs_cohort:
        learnt = vars(relearn(screen, X))
        model = replace(model, **{k: v for k, v in learnt.items() if k != "coefficients"})
    others = cohort.parts.get("clinical"), cohort.parts.get("copy_number")
    inputs, reasons = model.inputs(X, *others, cohort.parts.get("batches"), [])
    scores, outcome = model.predictor.scores(inputs)[reasons == ""], outcome.take(reasons == "")
    if (odd := reasons != "").any():
        warnings.warn(
            f"Samples left out of the recalibration: {odd.sum():,} ({listing(cohort.ids[odd])}). "
            f"Why, for the first: {reasons[odd][0]}.",
            stacklevel=3,
        )
    labels = outcome.request.get("labels", ())
    if list(map(str, labels)) != list(map(str, model.labels)):
        raise ValueError(
            f"the new cohort's classes are {listing(labels)}, not {listing(model.labels)}"
        )
    if (found := outcome.scarcest(np.arange(len(outcome)))) < _FEWEST:
        raise ValueError(
            f"recalibrating takes at least {_FEWEST} patients of each class, or as many events; "
            f"the new cohort has {found}"
        )
    _require_same_meaning(model, outcome, scores)
    threshold = outcome.request.get("threshold", model.threshold)
    name = model.outcome if outcome.name in ("event", "y", "the outcome") else outcome.name
    link = _link(model, outcome, scores, inputs.covariates[reasons == ""])
    return replace(model, calibration=link, threshold=threshold, outcome=name)


def _require_same_meaning(model: FrozenModel, outcome: Outcome, scores: Floats) -> None:
    if isinstance(outcome, SurvivalOutcome) and isinstance(old := model.calibration, Hazards):
        reaches = float(outcome.time.max()), old.baseline.follow_up
        require_same_unit((outcome.unit, model.unit), reaches, "the new ")
    if scores.ndim == 1 and np.ptp(scores):
        correlation = np.corrcoef(scores, outcome.response[:, 0])[0, 1]
        if correlation * np.sqrt(len(scores)) < -2:
            raise ValueError(
                f"in the new cohort, higher scores go with the opposite outcome (r = "
                f"{correlation:.2f}); is it coded the other way round?"
            )


def _link(model: FrozenModel, outcome: Outcome, scores: Floats, covariates: Floats) -> Link:
    if isinstance(outcome, BinaryOutcome):
        return calibrate(scores, outcome.positive)
    old = model.calibration
    if isinstance(outcome, SurvivalOutcome):
        baseline = calibrated_hazard(RiskSets(outcome.time, outcome.event), scores)
        competing, rule = (
            (old.competing, old.competing_rule) if isinstance(old, Hazards) else (None, None)
        )
        if outcome.competing is not None:
            others = np.zeros(len(scores)) if rule is None else rule.scores(covariates)
            competing = baseline_hazard(RiskSets(outcome.time, outcome.competing), others)
        elif competing is not None:
            raise ValueError("this model has competing events, so name the event with `cause`")
        return Hazards(baseline, competing, rule, outcome.durations)
    link = old.link if isinstance(old, Rescaled) else old
    assert link is not None
    if outcome.has_classes:
        return Rescaled(link, *_multinomial(scores, outcome.strata))
    target = outcome.response[:, 0]
    slope = max(np.cov(scores, target)[0, 1], 0) / scores.var(ddof=1) if np.ptp(scores) else 0.0
    return Rescaled(link, np.array([target.mean() - slope * scores.mean()]), float(slope))


def _multinomial(scores: Floats, classes: Codes) -> tuple[Floats, float]:
    """Each class's intercept and one slope, which a weak penalty keeps finite."""
    from scipy.optimize import minimize

    centre, chosen = scores.mean(axis=0), classes[:, None] == np.arange(scores.shape[1])
    centred = scores - centre
    spread = float((centred - centred.mean(axis=1, keepdims=True)).std()) or 1.0

    def loss(terms: Floats) -> tuple[float, Floats]:
        logs = log_softmax(terms[1:] + terms[0] * centred / spread, axis=1)
        excess = np.exp(logs) - chosen
        slopes = [(excess * centred).sum() / spread + terms[0], *excess.sum(axis=0)]
        return terms[0] ** 2 / 2 - logs[chosen].sum(), np.array(slopes)

    bounds = [(0, None)] + [(None, None)] * len(centre)
    terms = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12).x
    return terms[1:] - terms[0] / spread * centre, float(terms[0] / spread)
