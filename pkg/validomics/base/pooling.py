"""One figure over several cohorts, by random effects."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from validomics.base.estimates import Interval, critical_value
from validomics.base.inputs import Floats


@dataclass(frozen=True)
class Pooled:
    """The mean over cohorts, and what to expect in another.

    Attributes:
        estimate: The random-effects mean; NaN with fewer than two usable cohorts.
        ci_low: The lower end of its 95% interval.
        ci_high: The upper end.
        new_low: The lower end of the 95% interval for a new cohort; NaN with fewer than three.
        new_high: The upper end.
        tau: The SD between cohorts, on the scale of the pooling.
        cohorts: How many cohorts had a figure and a standard error.
    """

    estimate: float
    ci_low: float
    ci_high: float
    new_low: float
    new_high: float
    tau: float
    cohorts: int


def pool(estimates: Floats, errors: Floats, bounds: tuple[float, float]) -> Pooled:
    """Paule and Mandel's estimate, with Hartung and Knapp's interval where that is the wider.

    Figures between 0 and 1 are pooled as logits, and those that are only positive as logs. The
    interval for a new cohort is that of Higgins, Thompson and Spiegelhalter (2009).
    """
    from statsmodels.stats.meta_analysis import combine_effects

    with np.errstate(divide="ignore", invalid="ignore"):
        if bounds == (0, 1):
            effects, slopes, back = (
                special.logit(estimates),
                estimates * (1 - estimates),
                special.expit,
            )
        elif bounds == (0, math.inf):
            effects, slopes, back = np.log(estimates), estimates, np.exp
        else:
            effects, slopes, back = estimates, np.ones(len(estimates)), np.positive
        variances = (errors / slopes) ** 2
        usable = np.isfinite(effects) & np.isfinite(variances) & (variances > 0)
        if (count := int(usable.sum())) < 2:
            return Pooled(math.nan, math.nan, math.nan, math.nan, math.nan, math.nan, count)
        # Leave its tolerance alone: at a tighter one, rounding makes statsmodels return τ² = 0.
        fit = combine_effects(effects[usable], variances[usable], method_re="pm")
    mean, variance = fit.mean_effect_re, max(fit.var_eff_w_re, fit.var_hksj_re)

    def interval(variance: float, df: int) -> Interval:
        margin = critical_value(0.95, df) * math.sqrt(variance) if df else math.nan
        return Interval(*np.clip(back([mean - margin, mean + margin]), *bounds).tolist())

    new = interval(variance + fit.tau2, count - 2)
    return Pooled(float(back(mean)), *interval(variance, count - 1), *new, fit.tau2**0.5, count)
