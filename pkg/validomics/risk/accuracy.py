"""The AUC at a horizon, and the Brier score beside the null model's."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import Floats, as_vector
from validomics.base.pair_interval import PairShare, Support
from validomics.data.causes import stated_event
from validomics.data.patients import Patients
from validomics.risk import measures
from validomics.risk.inputs import as_risks, at_horizon, yes_or_no
from validomics.risk.status import Status


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AucAt(PairShare):
    """The area under the ROC curve at a horizon.

    Attributes:
        horizon: The time by which the event counts.
        cases: Patients seen to have the event by then.
        controls: Patients seen not to.
        influence: Each patient's part in the error. The squares sum to the variance.
    """

    horizon: float
    cases: int
    controls: int
    influence: Floats

    label: ClassVar[str] = "AUC"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Brier(Estimate):
    """The mean squared difference between risk and outcome. Lower is better.

    Attributes:
        null: The score of the null model, which gives everyone this cohort's share of events.
        against_null: The score less the null model's, with its test.
        scaled: 1 − score / null: 1 for perfect risks, and below 0 for harmful ones.
        horizon: The time by which the event counts, for a survival outcome.
        influence: Each patient's part in the error. The squares sum to the variance.
    """

    null: float
    against_null: Comparison
    scaled: Estimate
    horizon: float | None
    influence: Floats

    label: ClassVar[str] = "Brier score"
    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def to_frame(self) -> pd.DataFrame:
        """One row: the score, its 95% interval, the null model's score and the scaled score."""
        return super().to_frame().assign(scaled=self.scaled.estimate)

    def _figures(self) -> str:
        return f"{super()._figures()}; the null model's is {self.null:.4f}"


def auc_at(
    time: Any,
    event: Any,
    risk: Any,
    horizon: Any,
    cause: Any = None,
    *,
    event_value: Any = None,
    censored: Any = None,
    cluster: Any = None,
) -> AucAt:
    """The chance that a patient with the event by `horizon` has a higher risk than one without.

    Patients censored before the horizon are made up for by weighting the others, which assumes
    that censoring does not depend on risk. The standard error allows for estimating the weights.

    Args:
        time: Follow-up times. Labelled inputs are matched by index, in the order of this one.
        event: Whether each ended in the event; with `cause`, how each ended.
        risk: Any score that is higher for an earlier event. Equal scores earn one half.
        horizon: A time inside the follow-up, in the unit of `time`.
        cause: The value of `event` that is predicted, where other events compete with it. A
            patient who has one of those by the horizon counts as not having the event.
        event_value: Without `cause`, the value that means an event, where that is not plain.
        censored: With `cause`, the value that means censored, if not 0 or a word such as "alive".
        cluster: The patient of each sample, as for `auc`.
    """
    stated = stated_event(event_value, cause, censored)
    status, patients, horizon, risk = at_horizon(time, event, horizon, stated, cluster, risk=risk)
    area = measures.auc(status, as_vector(risk, "risk", allow_infinite=True))
    area = area.by_patient(patients.codes)
    cases, controls = (
        patients.number(kind) for kind in (status.case, (status.weight > 0) & ~status.case)
    )
    alone = min(cases, controls) < 2
    shares = status.weight / np.bincount(status.case, status.weight)[status.case * 1]
    support = Support.of_shares(patients.sums(shares))
    return AucAt(
        df=support.df,
        effective_size=support.effective_size,
        estimate=float(area.value),
        se=math.nan if alone else float(area.se),
        reason="there is only one case or one control" if alone else None,
        note=patients.note,
        horizon=horizon,
        cases=cases,
        controls=controls,
        influence=_unbiased(area.influence),
    )


def brier(y: Any, p: Any, *, positive: Any = None, cluster: Any = None) -> Brier:
    """The Brier score of probabilities for a yes/no outcome.

    Args:
        y: The class of each case.
        p: Each case's probability of the positive class.
        positive: The label of the positive class, where the labels do not make it certain.
        cluster: The patient of each case, as for `auc`.
    """
    status, patients, p = yes_or_no(y, positive, cluster, p=p)
    return _brier(status, patients, as_risks(p, "p"), None)


def brier_at(
    time: Any,
    event: Any,
    probability: Any,
    horizon: Any,
    cause: Any = None,
    *,
    event_value: Any = None,
    censored: Any = None,
    cluster: Any = None,
) -> Brier:
    """The Brier score of each patient's `probability` of the event (not of survival) by `horizon`.

    The other arguments are those of `auc_at`.
    """
    stated = stated_event(event_value, cause, censored)
    status, patients, horizon, risks = at_horizon(
        time, event, horizon, stated, cluster, probability=probability
    )
    return _brier(status, patients, as_risks(risks, "probability"), horizon)


def _brier(status: Status, patients: Patients, risks: Floats, horizon: float | None) -> Brier:
    score = measures.brier(status, risks).by_patient(patients.codes)
    null = measures.null_brier(status).by_patient(patients.codes)
    gap, ratio = score.less(null), score.over(null)
    return Brier(
        estimate=float(score.value),
        se=float(score.se),
        note=patients.note,
        null=float(null.value),
        against_null=Comparison.from_difference(float(gap.value), float(gap.se)),
        scaled=Estimate(estimate=float(1 - ratio.value), se=float(ratio.se)),
        horizon=horizon,
        influence=_unbiased(score.influence),
    )


def _unbiased(influence: Floats) -> Floats:
    return influence * math.sqrt(len(influence) / (len(influence) - 1))
