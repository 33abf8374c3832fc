"""Is acting on the risks better than treating everyone, or no one?"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validomics.base.estimates import with_note
from validomics.base.inputs import Floats, as_vector
from validomics.data.causes import stated_event
from validomics.data.patients import Patients
from validomics.risk import measures
from validomics.risk.inputs import as_risks, at_horizon, yes_or_no
from validomics.risk.pooling import Errors, fixed_errors, limits
from validomics.risk.status import Status

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot

THRESHOLDS = np.arange(1, 100) / 100
# Some threshold among many passes by luck, so a range counts only from this width on.
_NARROWEST = 0.04


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DecisionCurve:
    """The net benefit of treating the patients whose risk is at least each threshold.

    Net benefit is true positives less false positives × the threshold's odds, for each patient.

    Attributes:
        table: For each `threshold`: `net_benefit` with its `se` and 95% interval; that of
            `treat_all` and `treat_none`; the `gain` over the better of those two, with its
            interval; and the share `treated`.
        horizon: The time by which the event counts, for a survival outcome.
        note: What was inferred about the input, if anything was.
    """

    table: pd.DataFrame
    horizon: float | None = None
    note: str | None = None

    @property
    def verdict(self) -> str:
        """Where the model is clearly better than both simple policies, and where clearly worse."""
        better = self._widest(self.table["gain_low"] > 0)
        worse = self._widest(self.table["gain_high"] < 0)
        words = "is not shown to beat treating all or none"
        if better:
            words = f"beats treating all or none {better}"
        return words + (f", and does worse {worse}" if worse else "")

    @property
    def answer(self) -> str:
        """One sentence on whether the risks are useful."""
        when = "" if self.horizon is None else f" at {self.horizon:g}"
        return f"Acting on the risks{when} {self.verdict}."

    def to_frame(self) -> pd.DataFrame:
        """A row for each threshold."""
        return self.table.copy()

    def plot(self) -> Plot:
        """The model's curve, beside treating all and none."""
        from validomics.risk.plots import plot_decisions

        return plot_decisions(self)

    def __repr__(self) -> str:
        return with_note(self.answer, self.note)

    def _widest(self, passed: pd.Series) -> str:
        thresholds = self.table["threshold"].to_numpy()
        edges = np.flatnonzero(np.diff(passed.to_numpy(), prepend=False, append=False))
        if not len(edges):
            return ""
        runs = zip(thresholds[edges[::2]], thresholds[edges[1::2] - 1], strict=True)
        low, high = max(runs, key=lambda run: run[1] - run[0])
        if len(thresholds) >= len(THRESHOLDS) and high - low < _NARROWEST - 1e-9:
            return ""
        if low == high:
            return f"at a threshold of {100 * low:.3g}%"
        return f"at thresholds from {100 * low:.3g}% to {100 * high:.3g}%"


def net_benefit(
    y: Any, p: Any, thresholds: Any = None, *, positive: Any = None, cluster: Any = None
) -> DecisionCurve:
    """The decision curve of probabilities for a yes/no outcome.

    Args:
        y: The class of each case.
        p: Each case's probability of the positive class.
        thresholds: The risks from which treatment is worth its harm; by default 1% to 99%.
        positive: The label of the positive class, where the labels do not make it certain.
        cluster: The patient of each case, as for `auc`.
    """
    status, patients, p = yes_or_no(y, positive, cluster, p=p)
    return _of_fixed_risks(status, patients, as_risks(p, "p"), thresholds, None)


def net_benefit_at(
    time: Any,
    event: Any,
    probability: Any,
    horizon: Any,
    cause: Any = None,
    *,
    thresholds: Any = None,
    event_value: Any = None,
    censored: Any = None,
    cluster: Any = None,
) -> DecisionCurve:
    """The decision curve of risks by `horizon`. The arguments: see `brier_at` and `net_benefit`."""
    stated = stated_event(event_value, cause, censored)
    status, patients, horizon, risks = at_horizon(
        time, event, horizon, stated, cluster, probability=probability
    )
    return _of_fixed_risks(status, patients, as_risks(risks, "probability"), thresholds, horizon)


def _of_fixed_risks(
    status: Status, patients: Patients, risks: Floats, thresholds: Any, horizon: float | None
) -> DecisionCurve:
    errors = fixed_errors(patients.codes)
    curve = decision_curve(status, risks[None], as_thresholds(thresholds), horizon, errors)
    return replace(curve, note=patients.note)


def as_thresholds(thresholds: Any) -> Floats:
    """Distinct, rising risks between 0 and 1."""
    if thresholds is None:
        return THRESHOLDS
    values = np.unique(as_vector(np.atleast_1d(thresholds), "thresholds"))
    if not len(values) or values[0] < 0 or values[-1] >= 1:
        raise ValueError(f"thresholds must be risks from 0 to below 1; got {thresholds!r}")
    return values


def decision_curve(
    status: Status, risks: Floats, thresholds: Floats, horizon: float | None, errors: Errors
) -> DecisionCurve:
    """For checked risks, with a row for each repeat of cross-validation."""
    count = risks.shape[1]
    passed = np.searchsorted(thresholds, risks, "right")
    odds, cases = thresholds / (1 - thresholds), status.weight * status.case
    true, false = (
        np.array([_beyond(np.bincount(row, w, len(odds) + 1)) for row in passed]) / count
        for w in (cases, status.weight - cases)
    )
    values, everyone = true - false * odds, status.share - (1 - status.share) * odds
    (se, gain_se), shares = np.empty((2, 2, len(odds))), np.empty(len(odds))
    width = max(2**17 // risks.size, 1)
    for start in range(0, len(odds), width):
        part = slice(start, start + width)
        treated = (risks >= thresholds[part, None, None]).mean(axis=1)
        worth = measures.treatment_gain(status, thresholds[part, None])
        for found, change in (se, treated), (gain_se, treated - (everyone[part, None] > 0)):
            influence = measures.weighted_mean(status, change * worth).influence
            found[:, part] = errors(values[:, part], influence, True)
        shares[part] = treated.mean(axis=1)
    benefit = values.mean(axis=0)
    # A model that treats everyone equals that policy, whatever the rounding.
    gain = np.round(benefit - np.maximum(everyone, 0), 12)
    (low, high), (gain_low, gain_high) = limits(benefit, se), limits(gain, gain_se)
    columns = {
        "threshold": thresholds,
        "net_benefit": benefit,
        "se": se[0],
        "ci_low": low,
        "ci_high": high,
        "treat_all": everyone,
        "treat_none": 0.0,
        "gain": gain,
        "gain_low": gain_low,
        "gain_high": gain_high,
        "treated": shares,
    }
    return DecisionCurve(table=pd.DataFrame(columns), horizon=horizon)


def _beyond(by_bin: np.ndarray) -> Floats:
    return np.cumsum(by_bin[:0:-1])[::-1]
