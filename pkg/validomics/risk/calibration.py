"""Do patients have the event as often as their risks say?"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from validomics.base.estimates import Estimate, Interval, critical_value, with_note
from validomics.base.inputs import Codes, Floats
from validomics.data.causes import stated_event
from validomics.data.patients import Patients
from validomics.risk import measures
from validomics.risk.inputs import as_risks, at_horizon, yes_or_no
from validomics.risk.pooling import Errors, fixed_errors, limits, wilson
from validomics.risk.status import Status

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot

# Harrell's quantiles for the knots of a spline. The shorter set is for fewer than `_MANY` events.
_FEW_KNOTS, _MORE_KNOTS = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95)
_MANY = 100
_CURVE_POINTS = 50
# A large cohort shows that every model is a little off. Less than this is not called a fault.
_NEGLIGIBLE = -math.log(0.9)
_EACH_OF_TWO = 0.975  # the level of each test, so that a right model fails one time in twenty
_UNINFORMATIVE = 5  # the width of a slope's interval that says nothing
_NO_SLOPE = "the risks are all equal, or they separate the outcomes perfectly"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ratio(Estimate):
    """A positive figure, whose interval is symmetric in its logarithm."""

    label: ClassVar[str] = "Ratio"

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """The Wald interval of the logarithm, turned back."""
        factor = math.exp(critical_value(level) * self.se / (self.estimate or math.nan))
        return Interval(self.estimate / factor, self.estimate * factor)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CalibrationCheck:
    """Predicted risks beside what happened.

    Attributes:
        observed: The share of patients with the event.
        expected: Their mean risk.
        observed_over_expected: Above 1, the risks are too low on average.
        intercept: What must be added to every log odds to put the average right; ideally 0.
        slope: Of the outcome's log odds on the predicted ones. Below 1, risks are too extreme.
        curve: The `observed` share at each `predicted` risk by a spline, with a 95% band.
        groups: The same in fifths of the risks, or in tenths from 100 events on.
        horizon: The time by which the event counts, for a survival outcome.
        note: What was inferred about the input, if anything was.
    """

    observed: float
    expected: float
    observed_over_expected: Estimate
    intercept: Estimate
    slope: Estimate
    curve: pd.DataFrame
    groups: pd.DataFrame
    horizon: float | None = None
    note: str | None = None

    @property
    def faults(self) -> tuple[str, ...]:
        """What is wrong beyond chance, and by more than a tenth."""
        found = []
        low, high = self.observed_over_expected.confidence_interval(_EACH_OF_TWO)
        gap = logit(self.observed) - logit(self.expected)
        if (low > 1 or high < 1 or self.expected == 0) and abs(gap) > _NEGLIGIBLE:
            found.append(
                f"the risks are too {'low' if gap > 0 else 'high'} ({self.expected:.1%} on "
                f"average, where {self.observed:.1%} had the event)"
            )
        slope, (low, high) = self.slope.estimate, self.slope.confidence_interval(_EACH_OF_TWO)
        figures = f"slope {_with_interval(self.slope)}"
        if high < 0:
            found.append(f"higher risks go with fewer events ({figures})")
        elif high < 1 and slope < math.exp(-_NEGLIGIBLE):
            found.append(f"the risks are too extreme, as an overfitted model's are ({figures})")
        elif low > 1 and slope > math.exp(_NEGLIGIBLE):
            found.append(f"the risks are too close to their average ({figures})")
        return tuple(found)

    @property
    def verdict(self) -> str:
        """The faults in words, or the figures that show none."""
        if faults := self.faults:
            return f"fails: {', and '.join(faults)}"
        ratio, (low, high) = self.observed_over_expected, self.slope.confidence_interval()
        figures = f"observed over expected {_with_interval(ratio)}"
        if not high - low < _UNINFORMATIVE:
            return f"can be judged only on average: {figures}; its slope is too uncertain to give"
        in_doubt = any(map(_is_off, (ratio, self.slope)))
        finding = "is in doubt" if in_doubt else "shows no clear fault"
        return f"{finding}: {figures}; slope {_with_interval(self.slope)}"

    @property
    def answer(self) -> str:
        """One sentence on whether the risks can be taken at their word."""
        when = "" if self.horizon is None else f" at {self.horizon:g}"
        return f"Calibration{when} {self.verdict}."

    def to_frame(self) -> pd.DataFrame:
        """The three figures, with their standard errors and 95% intervals."""
        names = pd.Index(["observed_over_expected", "intercept", "slope"], name="measure")
        rows = [getattr(self, name).to_frame() for name in names]
        return pd.concat(rows).set_axis(names)[["estimate", "se", "ci_low", "ci_high"]]

    def plot(self) -> Plot:
        """The smooth curve and the groups, beside the diagonal."""
        from validomics.risk.plots import plot_calibration

        return plot_calibration(self)

    def __repr__(self) -> str:
        return with_note(self.answer, self.note)


def _is_off(figure: Estimate) -> bool:
    """Whether the printed interval misses 1, though perhaps too narrowly to be called a fault."""
    low, high = figure.confidence_interval()
    return (low > 1 or high < 1) and abs(figure.estimate - 1) > _NEGLIGIBLE


def calibration(y: Any, p: Any, *, positive: Any = None, cluster: Any = None) -> CalibrationCheck:
    """The calibration of probabilities for a yes/no outcome. The arguments are those of `brier`.

    The slope, intercept and curve are logistic regressions, with sandwich standard errors.
    """
    status, patients, p = yes_or_no(y, positive, cluster, p=p)
    return _of_fixed_risks(status, patients, as_risks(p, "p"), None)


def calibration_at(
    time: Any,
    event: Any,
    probability: Any,
    horizon: Any,
    cause: Any = None,
    *,
    event_value: Any = None,
    censored: Any = None,
    cluster: Any = None,
) -> CalibrationCheck:
    """The calibration of risks by `horizon`. The arguments are those of `brier_at`.

    It is `calibration` of the outcome at the horizon, under the censoring weights of `auc_at`.
    """
    stated = stated_event(event_value, cause, censored)
    status, patients, horizon, risks = at_horizon(
        time, event, horizon, stated, cluster, probability=probability
    )
    return _of_fixed_risks(status, patients, as_risks(risks, "probability"), horizon)


def _of_fixed_risks(
    status: Status, patients: Patients, risks: Floats, horizon: float | None
) -> CalibrationCheck:
    errors = fixed_errors(patients.codes)
    check = check_calibration(status, risks[None], horizon, patients.codes, errors)
    return replace(check, note=patients.note)


def check_calibration(
    status: Status, risks: Floats, horizon: float | None, patients: Codes | None, errors: Errors
) -> CalibrationCheck:
    """For checked risks, with a row for each repeat of cross-validation."""

    def figures(measured: measures.Measured, reason: str) -> dict[str, Any]:
        if not (kept := ~np.isnan(measured.value)).any():
            return {"estimate": math.nan, "se": math.nan, "reason": reason}
        values, influence = measured.value[kept], measured.influence[kept].mean(axis=0)
        se = errors(values[:, None], influence[None], None)[0, 0]
        return {"estimate": float(values.mean()), "se": float(se)}

    many = min(status.case.sum(), (status.weight[~status.case] > 0).sum()) >= _MANY
    ratio = measures.observed_over_expected(status, risks)
    intercept = measures.calibration_intercept(status, risks)
    return CalibrationCheck(
        observed=status.share,
        expected=float(risks.mean()),
        observed_over_expected=Ratio(**figures(ratio, "every risk is 0")),
        intercept=Estimate(**figures(intercept, "the risks are all but certain")),
        slope=Estimate(**figures(measures.calibration_slope(status, risks), _NO_SLOPE)),
        curve=_curve(status, risks, _MORE_KNOTS if many else _FEW_KNOTS, errors),
        groups=_groups(status, risks, 10 if many else 5, patients),
        horizon=horizon,
    )


def _with_interval(figure: Estimate) -> str:
    if math.isnan(figure.estimate):
        return "undefined"
    low, high = figure.confidence_interval()
    return f"{figure.estimate:.2f}, 95% interval {low:.2f} to {high:.2f}"


def _curve(
    status: Status, risks: Floats, quantiles: tuple[float, ...], errors: Errors
) -> pd.DataFrame:
    """A natural spline in the log odds; a line if that has no finite fit; else no rows."""
    predicted = measures.log_odds(risks)
    lowest, highest = np.quantile(risks, [0.01, 0.99])
    grid = np.linspace(lowest, highest, _CURVE_POINTS)
    knots = np.unique(np.quantile(predicted, quantiles))
    for used in (knots, knots[:1]) if highest > lowest else ():
        fit = measures.logistic(status, _spline(predicted, used))
        basis = _spline(measures.log_odds(grid), used).T
        if 2 * (kept := ~np.isnan(fit.value[:, 0])).sum() > len(kept):
            values, influence = fit.value[kept] @ basis.T, basis @ fit.influence[kept].mean(axis=0)
            middle = values.mean(axis=0)
            return _table(grid, *expit([middle, *limits(middle, errors(values, influence, None))]))
    return _table(*np.empty((4, 0)))


def _spline(x: Floats, knots: Floats) -> Floats:
    """The rows 1, x and, from three knots on, cubics that are linear beyond the outer knots."""
    rows = [np.ones_like(x), x - knots.mean()]
    if len(knots) > 2:
        cubes = [np.maximum(x - knot, 0) ** 3 for knot in knots]
        slopes = [
            (cube - cubes[-1]) / (knots[-1] - k) for k, cube in zip(knots[:-1], cubes, strict=False)
        ]
        rows += [slope - slopes[-1] for slope in slopes[:-1]]
    return np.stack(rows, axis=-2)


def _groups(status: Status, risks: Floats, count: int, patients: Codes | None) -> pd.DataFrame:
    """Equal risks share a group. The intervals allow for unequal weights and repeated patients."""
    group = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks).ravel()

    def totals(values: Floats | float) -> Floats:
        return np.bincount(group, np.broadcast_to(values, risks.shape).ravel()) / len(risks)

    copies = 1 if patients is None else np.bincount(patients)[patients]
    parts = 1.0, risks, status.weight, status.weight * status.case, status.weight**2 * copies
    sums = np.array([totals(part) for part in parts])
    size, risk, weight, events, squares = sums[:, sums[2] > 0]
    share = np.minimum(events / weight, 1)
    return _table(risk / size, share, *wilson(share, weight**2 / squares)).assign(patients=size)


def _table(predicted: Floats, observed: Floats, low: Floats, high: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {"predicted": predicted, "observed": observed, "ci_low": low, "ci_high": high}
    )
