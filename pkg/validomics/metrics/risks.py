"""The metrics of predicted risks: of a yes/no outcome, and of an event by each horizon."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit

from validomics.base.estimates import Estimate
from validomics.base.inputs import Codes, Floats
from validomics.data.labels import Flags
from validomics.data.outcomes import BinaryOutcome, Outcome, SurvivalOutcome
from validomics.metrics.metric import Metric, Predictions, Scoring
from validomics.risk import measures
from validomics.risk.calibration import Ratio
from validomics.risk.horizons import horizon_label
from validomics.risk.measures import Measured
from validomics.risk.pooling import Share
from validomics.risk.status import Status

# A yes/no model's held-out log odds come twice: as each fold's model gave them, and with the
# correction that the final model gets. Calibration is judged before it, and all else after.
UNCORRECTED, CORRECTED = 0, -1


@dataclass(frozen=True)
class _RightCalls:
    """The share of right calls among those who are, or who are called, positive or negative."""

    by_call: bool
    positive: bool

    def among(self, status: Status, risks: Floats, threshold: float) -> Flags:
        return (risks > threshold if self.by_call else status.case) == self.positive

    def __call__(self, status: Status, risks: Floats, threshold: float) -> Measured:
        right = (risks > threshold) == status.case
        return measures.share_among(status, right, self.among(status, risks, threshold))


class _Kind(NamedTuple):
    function: Callable[..., Measured]
    label: str
    bounds: tuple[float, float] = (0.0, 1.0)
    higher: bool | None = True


_SHARED = {
    "brier": _Kind(measures.brier, "Brier score", higher=False),
    "scaled_brier": _Kind(measures.scaled_brier, "scaled Brier score", (-inf, 1.0)),
    "calibration_slope": _Kind(measures.calibration_slope, "calibration slope", (-inf, inf), None),
    "observed_over_expected": _Kind(
        measures.observed_over_expected, "observed over expected", (0.0, inf), None
    ),
    "net_benefit": _Kind(measures.net_benefit, "net benefit", (-inf, 1.0)),
}
_OF_CALLS = {
    "sensitivity": _Kind(_RightCalls(by_call=False, positive=True), "sensitivity"),
    "specificity": _Kind(_RightCalls(by_call=False, positive=False), "specificity"),
    "ppv": _Kind(_RightCalls(by_call=True, positive=True), "PPV"),
    "npv": _Kind(_RightCalls(by_call=True, positive=False), "NPV"),
    "average_precision": _Kind(measures.average_precision, "average precision"),
}
_AUC = {"auc": _Kind(measures.auc, "AUC")}


def status_of(outcome: Outcome, horizon: float | None) -> Status:
    if horizon is None:
        return Status.known(cast(BinaryOutcome, outcome).positive)
    own = cast(SurvivalOutcome, outcome)
    return Status.at(own.time, own.causes, horizon)


def risks_of(calibrated: Floats, horizon: float | None) -> Floats:
    """From one column of what a link gives."""
    return np.ascontiguousarray(expit(calibrated) if horizon is None else calibrated)


@dataclass(frozen=True, kw_only=True)
class _RiskMetric(Metric):
    function: Callable[..., Measured]
    column: int
    horizon: float | None
    threshold: float

    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        risks = risks_of(predictions.calibrated[:, :, self.column].T, self.horizon)
        cut = self.function is measures.net_benefit or isinstance(self.function, _RightCalls)
        return self.function(status_of(outcome, self.horizon), risks, *[self.threshold] * cut)

    def fixed(self, outcome: Outcome, predictions: Predictions, groups: Codes) -> Estimate:
        found = super().fixed(outcome, predictions, groups)
        if self.function is measures.observed_over_expected:
            return Ratio(estimate=found.estimate, se=found.se, reason=found.reason)
        if isinstance(self.function, _RightCalls):
            risks = risks_of(predictions.calibrated[:, 0, self.column], None)
            among = self.function.among(status_of(outcome, None), risks, self.threshold)
            patients = len(np.unique(groups[among]))
            return Share(
                estimate=found.estimate, se=found.se, reason=found.reason, patients=patients
            )
        return found

    def pairs(self, outcome: Outcome) -> float | None:
        if isinstance(self.function, _RightCalls):
            # As many as make the interval no narrower than that of a share of this class.
            return float((outcome.strata == self.function.positive).sum() * len(outcome) / 8)
        if self.function is not measures.auc:
            return None
        status = status_of(outcome, self.horizon)
        return float(status.case.sum() * np.count_nonzero(status.weight[~status.case]))


def binary_metrics(scoring: Scoring) -> list[Metric]:
    return [
        _metric(name, kind, UNCORRECTED if kind.higher is None else CORRECTED, scoring.threshold)
        for name, kind in (_SHARED | _OF_CALLS).items()
    ]


def horizon_metrics(scoring: Scoring) -> list[Metric]:
    return [
        _metric(name, kind, column, scoring.thresholds[column], horizon)
        for column, horizon in enumerate(scoring.horizons)
        for name, kind in (_AUC | _SHARED).items()
    ]


def _metric(
    name: str, kind: _Kind, column: int, threshold: float, horizon: float | None = None
) -> Metric:
    return _RiskMetric(
        name if horizon is None else f"{name}_{horizon_label(horizon)}",
        kind.label if horizon is None else f"{kind.label} at {horizon:g}",
        kind.bounds,
        kind.higher,
        chance=0.5 if name in _AUC else None,
        within_folds=name in _AUC,
        needs_calibration=True,
        skewed=kind.function is measures.observed_over_expected,
        reciprocal=kind.function is measures.calibration_slope and horizon is None,
        function=kind.function,
        column=column,
        horizon=horizon,
        threshold=threshold,
    )
