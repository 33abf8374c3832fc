"""One figure over several cohorts, by random effects."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from validomics.base.estimates import Estimate, Interval, critical_value
from validomics.base.inputs import Floats

# By the range of a figure: the scale that it is pooled on, the way back, and the slope of that.
_SCALES: dict[str, tuple[Callable[..., Floats], ...]] = {
    "logit": (special.logit, special.expit, lambda x: x * (1 - x)),
    "log": (np.log, np.exp, np.positive),
    "shortfall": (lambda x: -np.log(1 - x), lambda x: 1 - np.exp(-x), lambda x: 1 - x),
    "linear": (np.positive, np.positive, np.ones_like),
}
_SCALE_OF = {(0, 1): "logit", (0, math.inf): "log", (-math.inf, 1.0): "shortfall"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Pooled(Estimate):
    """The random-effects mean over cohorts.

    Attributes:
        tau: The SD between cohorts, on the scale of the pooling.
        cohorts: How many cohorts had a figure and a standard error.
        scale: `logit`, `log`, `shortfall` or `linear`.
    """

    tau: float
    cohorts: int
    scale: str

    label: ClassVar[str] = "Mean of cohorts"

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """For the mean."""
        return self._interval(level, 0.0, self.cohorts - 1)

    def new_cohort(self, level: float = 0.95) -> Interval:
        """For the true figure in one more cohort (Higgins et al. 2009). It takes three cohorts."""
        return self._interval(level, self.tau, self.cohorts - 2)

    def _interval(self, level: float, tau: float, df: int) -> Interval:
        if df < 1:
            return Interval(math.nan, math.nan)
        forth, back, slope = _SCALES[self.scale]
        margin = critical_value(level, df) * math.hypot(self.se / slope(self.estimate), tau)
        return Interval(*back(forth(self.estimate) + np.array([-margin, margin])).tolist())


def pool(estimates: Floats, errors: Floats, bounds: tuple[float, float]) -> Pooled:
    """Paule and Mandel's estimate, with Hartung and Knapp's standard error where that is larger.

    Figures between 0 and 1 are pooled as logits, those that are only positive as logs, and
    those that are at most 1 as the logs of their shortfall.
    """
    from statsmodels.stats.meta_analysis import combine_effects

    scale = _SCALE_OF.get(bounds, "linear")
    forth, back, slope = _SCALES[scale]
    with np.errstate(divide="ignore", invalid="ignore"):
        effects, variances = forth(estimates), (errors / slope(estimates)) ** 2
        usable = np.isfinite(effects) & np.isfinite(variances) & (variances > 0)
        if (count := int(usable.sum())) < 2:
            nan, reason = math.nan, "fewer than two cohorts have a figure and a standard error"
            return Pooled(estimate=nan, se=nan, reason=reason, tau=nan, cohorts=count, scale=scale)
        # Leave its tolerance alone: at a tighter one, rounding makes statsmodels return τ² = 0.
        fit = combine_effects(effects[usable], variances[usable], method_re="pm")
    mean = float(back(fit.mean_effect_re))
    se = float(math.sqrt(max(fit.var_eff_w_re, fit.var_hksj_re)) * slope(mean))
    tau = math.sqrt(fit.tau2)
    return Pooled(estimate=mean, se=se, df=count - 1, tau=tau, cohorts=count, scale=scale)
