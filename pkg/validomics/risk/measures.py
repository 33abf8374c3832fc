"""Measures of predicted risks, with each patient's influence, for arrays that were checked.

Patients are on the last axis; any axes before it hold models or repeats. An influence is the
derivative in the logarithm of a patient's case weight, so its squares sum to the variance.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from validomics._core.risk import weight_below
from validomics.base.inputs import Codes, Floats
from validomics.data.labels import Flags
from validomics.risk.regression import fit_logistic
from validomics.risk.status import Status

_NEAREST_CERTAINTY = 1e-12


class Measured(NamedTuple):
    """A value for each model, NaN where it is undefined, and each patient's influence on it."""

    value: Floats
    influence: Floats

    @property
    def se(self) -> Floats:
        count = self.influence.shape[-1]
        return np.sqrt(np.square(self.influence).sum(axis=-1) * count / max(count - 1, 1))

    def by_patient(self, patients: Codes | None) -> Measured:
        """With the influences of each patient's samples summed."""
        if patients is None:
            return self
        rows = self.influence.reshape(-1, len(patients))
        sums = np.array([np.bincount(patients, row) for row in rows], float)
        return Measured(self.value, sums.reshape(*self.influence.shape[:-1], -1))

    def less(self, other: Measured) -> Measured:
        return Measured(self.value - other.value, self.influence - other.influence)

    def over(self, other: Measured) -> Measured:
        divisor = _or_nan(other.value)
        ratio = self.value / divisor
        change = self.influence - ratio[..., None] * other.influence
        return Measured(ratio, change / divisor[..., None])


def weighted_mean(status: Status, values: Floats | Flags) -> Measured:
    """The mean that `values` would have if no one were censored."""
    count = len(status.case)
    terms = values * (status.weight / count)
    value = terms.sum(axis=-1)
    return Measured(value, status.influence(terms) - value[..., None] / count)


def ranked_pairs(scores: Floats, cases: Floats, controls: Floats) -> tuple[Floats, Floats]:
    """The weight of each patient's rightly ordered pairs, and of all their pairs.

    `cases` and `controls` hold the weights of each, and 0 for everyone else.
    """
    controls_below, cases_below = _weight_below(scores, 0.5, controls, cases)
    credit = cases * controls_below + controls * (cases.sum() - cases_below)
    return credit, cases * controls.sum() + controls * cases.sum()


def auc(status: Status, scores: Floats) -> Measured:
    """The chance that a case scores above a control."""
    cases = status.weight * status.case
    credit, pairs = ranked_pairs(scores, cases, status.weight - cases)
    total = _or_nan(pairs.sum())
    value = credit.sum(axis=-1) / total
    return Measured(value, status.influence((credit - value[..., None] * pairs) * (2 / total)))


def brier(status: Status, risks: Floats) -> Measured:
    """The mean squared difference between risk and outcome."""
    return weighted_mean(status, np.square(risks - status.case))


def null_brier(status: Status) -> Measured:
    """The Brier score of giving everyone the cohort's own share of events."""
    return brier(status, np.full(len(status.case), status.share))


def scaled_brier(status: Status, risks: Floats) -> Measured:
    """The share of the null model's Brier score that the risks remove."""
    ratio = brier(status, risks).over(null_brier(status))
    return Measured(1 - ratio.value, -ratio.influence)


def observed_over_expected(status: Status, risks: Floats) -> Measured:
    """The share with the event, over the mean risk."""
    return weighted_mean(status, status.case).over(weighted_mean(Status.known(status.case), risks))


def log_odds(risks: Floats) -> Floats:
    """Finite even for a risk of 0 or 1, so that a wrong certainty counts heavily."""
    return logit(np.clip(risks, _NEAREST_CERTAINTY, 1 - _NEAREST_CERTAINTY))


def calibration_slope(status: Status, risks: Floats) -> Measured:
    """The slope of a logistic regression of the outcome on the predicted log odds."""
    predicted = log_odds(risks)
    centred = predicted - predicted.mean(axis=-1, keepdims=True)
    value, influence = logistic(status, np.stack([np.ones_like(centred), centred], axis=-2))
    varies = np.where(np.ptp(predicted[..., status.weight > 0], axis=-1) > 1e-9, 1, np.nan)
    return Measured(value[..., 1] * varies, influence[..., 1, :] * varies[..., None])


def calibration_intercept(status: Status, risks: Floats) -> Measured:
    """What must be added to every log odds for the risks to be right on average."""
    value, influence = logistic(status, np.ones_like(risks)[..., None, :], log_odds(risks))
    return Measured(value[..., 0], influence[..., 0, :])


def logistic(status: Status, design: Floats, offset: Floats | float = 0.0) -> Measured:
    """The coefficients of a logistic regression on the rows of `design`; NaN if one is infinite."""
    fit = fit_logistic(design, status.case, status.weight, offset)
    fitted = expit((fit.coefficients[..., None, :] @ design)[..., 0, :] + offset)
    terms = (fit.covariance @ design) * (status.weight * (status.case - fitted))[..., None, :]
    finite = np.where(fit.finite.all(axis=-1, keepdims=True), 1, np.nan)
    return Measured(fit.coefficients * finite, status.influence(terms) * finite[..., None])


def treatment_gain(status: Status, threshold: Floats | float) -> Floats:
    """What treating each patient is worth: 1 for a case, and minus the threshold's odds if not."""
    return np.where(status.case, 1, -threshold / (1 - threshold))


def net_benefit(status: Status, risks: Floats, threshold: float) -> Measured:
    """The gain for each patient from treating those whose risk is at least `threshold`."""
    return weighted_mean(status, (risks >= threshold) * treatment_gain(status, threshold))


def share_among(status: Status, hit: Flags, among: Flags) -> Measured:
    """A conditional share, such as the PPV: that of cases among those called positive."""
    return weighted_mean(status, hit & among).over(weighted_mean(status, among))


def average_precision(status: Status, scores: Floats) -> Measured:
    """The mean, over the cases, of the PPV with the threshold at their own score."""
    cases = status.weight * status.case
    true, called = _weight_below(-scores, 1.0, cases, status.weight)
    called[called == 0] = 1
    precision, total = true / called, _or_nan(cases.sum())
    value = (cases * precision).sum(axis=-1) / total
    # A patient also enters the precision of every case who scores no higher.
    gain, loss = _weight_below(scores, 1.0, cases / called, cases * precision / called)
    terms = cases * (precision - value[..., None] + gain) - status.weight * loss
    return Measured(value, status.influence(terms / total))


def _weight_below(scores: Floats, tie: float, *weights: Floats) -> list[Floats]:
    """For each patient, the summed weights of lower scores, and `tie` times those of equal ones."""
    rows = np.ascontiguousarray(scores.reshape(-1, scores.shape[-1]))
    order = np.argsort(rows, axis=-1)
    tables = (np.ascontiguousarray(w.reshape(-1, rows.shape[1])) for w in weights)
    return [weight_below(rows, order, table, tie).reshape(scores.shape) for table in tables]


def _or_nan(divisor: Floats) -> Floats:
    return np.where(divisor == 0, np.nan, divisor)
