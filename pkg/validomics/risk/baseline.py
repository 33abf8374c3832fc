"""From a survival model's scores to each patient's chance of the event by a horizon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validomics._core.risk import cumulative_incidence
from validomics.base.inputs import Floats
from validomics.risk.regression import fit_cox
from validomics.risk.risk_sets import RiskSets

_LARGEST_LOG_HAZARD = 300
# For each SD of the score. Scores with no signal get almost 0, which keeps their order; scores
# that order the events perfectly would get infinity.
_SLOPES = 1e-3, 10.0


@dataclass(frozen=True, eq=False)
class BaselineHazard:
    """A patient's hazard at each of `times` is `hazard` × exp(`slope` × (score − `centre`)).

    Attributes:
        times: The training cohort's distinct times of events.
        hazard: The hazard at each, for a patient whose score is `centre`.
        centre: The training cohort's mean score.
        slope: The log hazard ratio for one unit of score: 1 for a linear predictor.
        follow_up: The last time at which a training patient was seen.
    """

    times: Floats
    hazard: Floats
    centre: float
    slope: float
    follow_up: float

    def cumulative(self, horizons: Floats) -> Floats:
        """The cumulative hazard at each horizon, for a patient whose score is `centre`."""
        return np.append(0, np.cumsum(self.hazard))[np.searchsorted(self.times, horizons, "right")]

    def relative(self, scores: Floats) -> Floats:
        """Each patient's hazard ratio to that patient."""
        return _hazard_ratios(self.slope * (scores - self.centre))


def baseline_hazard(sets: RiskSets, scores: Floats, slope: float = 1.0) -> BaselineHazard:
    """The baseline for the training patients' log hazards, as `survfit` gives it for `coxph`."""
    ordered = scores[sets.order]
    centre = float(ordered @ sets.weights / sets.weights.sum())
    hazard = sets.hazard(_hazard_ratios(slope * (ordered - centre)))
    return BaselineHazard(sets.times, hazard, centre, slope, sets.follow_up)


def calibrated_hazard(sets: RiskSets, scores: Floats) -> BaselineHazard:
    """The baseline for scores that are no log hazards, by a Cox regression on them.

    Each training patient's score must come from a fit without that patient.
    """
    ordered = scores[sets.order]
    if np.ptp(ordered) == 0 or not len(sets.times):
        return baseline_hazard(sets, scores, 0.0)
    spread = ordered.std()
    slope = fit_cox(sets, scores[None] / spread).coefficients[0]
    return baseline_hazard(sets, scores, float(np.clip(slope, *_SLOPES) / spread))


def absolute_risk(
    baselines: Sequence[BaselineHazard], scores: Sequence[Floats], horizons: Floats
) -> Floats:
    """The chance of the first cause by each horizon: horizons × patients.

    With one cause it is 1 − exp(−cumulative hazard). With competing ones, each of which has its own
    baseline and scores, it is the cumulative incidence by the product limit.
    """
    relative = np.array([b.relative(s) for b, s in zip(baselines, scores, strict=True)])
    if len(baselines) == 1:
        return -np.expm1(-np.outer(baselines[0].cumulative(horizons), relative[0]))
    times = np.unique(np.concatenate([baseline.times for baseline in baselines]))
    hazards = np.zeros((len(baselines), len(times)))
    for row, baseline in zip(hazards, baselines, strict=True):
        row[np.searchsorted(times, baseline.times)] = baseline.hazard
    stops, places = np.unique(np.searchsorted(times, horizons, "right"), return_inverse=True)
    risks = np.minimum(cumulative_incidence(hazards, relative, stops)[places], 1)
    return np.where(np.isnan(relative).any(axis=0), np.nan, risks)


def _hazard_ratios(log_ratios: Floats) -> Floats:
    return np.exp(np.clip(log_ratios, -_LARGEST_LOG_HAZARD, _LARGEST_LOG_HAZARD))
