"""A result's risks: their calibration and their usefulness, from the held-out predictions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from validomics.base.inputs import Floats, listing
from validomics.data.outcomes import SurvivalOutcome
from validomics.data.times import as_horizon
from validomics.metrics import interval
from validomics.metrics.metric import Metric, clusters
from validomics.metrics.risks import CORRECTED, UNCORRECTED, risks_of, status_of
from validomics.resampling.evidence import External, HeldOut
from validomics.risk.calibration import CalibrationCheck, check_calibration
from validomics.risk.decisions import DecisionCurve, as_thresholds, decision_curve
from validomics.risk.horizons import horizon_label

# The predictions, the model's number, the run's horizons and the one that is wanted.
Judged = tuple[HeldOut | External, int, Sequence[float], float | None]


def judged_horizon(horizons: Sequence[float], wanted: Any) -> float | None:
    """The one of a run's horizons that is wanted: by default the first. None for yes or no."""
    if wanted is None:
        return horizons[0] if horizons else None
    horizon = as_horizon(wanted, not isinstance(wanted, int | float | np.number | str))
    if horizon not in horizons:
        found = f"only by {listing(horizons, 12)}" if horizons else "at no horizon"
        raise ValueError(f"risks were judged {found}; name {horizon:g} in `horizons`")
    return horizon


def followed_beyond(cohorts: dict[str, External], horizon: float) -> dict[str, External]:
    """The left-out cohorts that reach the horizon, provided that another does to train on."""
    followed = {
        name: own
        for name, own in cohorts.items()
        if isinstance(own.outcome, SurvivalOutcome) and own.outcome.time.max() > horizon
    }
    return followed if len(followed) > 1 else {}


def metric_name(name: str, horizon: float | None) -> str:
    return name if horizon is None else f"{name}_{horizon_label(horizon)}"


def calibration_of(
    evidence: HeldOut | External, model: int, horizons: Sequence[float], horizon: float | None
) -> CalibrationCheck:
    column = UNCORRECTED if horizon is None else horizons.index(horizon)
    status, risks = status_of(evidence.outcome, horizon), _risks(evidence, model, column, horizon)
    return check_calibration(
        status, risks, horizon, clusters(evidence.groups), partial(_errors, evidence)
    )


def decisions_of(
    evidence: HeldOut | External,
    model: int,
    horizons: Sequence[float],
    horizon: float | None,
    thresholds: Any,
) -> DecisionCurve:
    column = CORRECTED if horizon is None else horizons.index(horizon)
    status, risks = status_of(evidence.outcome, horizon), _risks(evidence, model, column, horizon)
    return decision_curve(
        status, risks, as_thresholds(thresholds), horizon, partial(_errors, evidence)
    )


def _errors(
    evidence: HeldOut | External, values: Floats, influence: Floats, higher_is_better: bool | None
) -> Floats:
    """Those of the default interval, so that a curve agrees with the metrics."""
    metric, refitted = (
        Metric("", "", higher_is_better=higher_is_better),
        isinstance(evidence, HeldOut),
    )
    spread = interval.Spread.of(values.T[:, :, None], influence, evidence.groups, None, refitted)
    found = (interval.estimate(metric, spread, figure) for figure in range(len(influence)))
    return np.sqrt([(own.variance_below, own.variance_above) for own in found]).T


def _risks(evidence: HeldOut | External, model: int, column: int, horizon: float | None) -> Floats:
    """Repeat × sample."""
    return risks_of(np.atleast_2d(evidence.calibrated[..., model, column]), horizon)
