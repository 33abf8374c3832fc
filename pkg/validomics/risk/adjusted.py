"""What a score says beyond other variables, and whether its hazard ratio holds over time.

These take checked arrays with patients in rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from validomics.base.estimates import Comparison, critical_value
from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.risk.regression import Regression, fit_cox, fit_logistic, independent_rows
from validomics.risk.risk_sets import RiskSets

WHOLE_MODEL = "all together"


def adjusted_hazard_ratio(
    time: Floats, event: Flags, score: Floats, covariates: Floats
) -> dict[str, float]:
    """The hazard ratio for one unit of `score`, in a Cox model that also holds `covariates`.

    Returns:
        The `ratio`, Wald's 95% interval and p-value; NaN where the data cannot place it.
    """
    sets = RiskSets(time, event)
    return _last_ratio(lambda design: fit_cox(sets, design), score, covariates, event.any())


def adjusted_odds_ratio(positive: Flags, score: Floats, covariates: Floats) -> dict[str, float]:
    """As `adjusted_hazard_ratio`, in a logistic model."""
    ones = np.ones(len(score))

    def fit(design: Floats) -> Regression:
        centred = design - design.mean(axis=1, keepdims=True)
        return fit_logistic(np.vstack([ones, centred]), positive, ones)

    return _last_ratio(fit, score, covariates, positive.any() and not positive.all())


def _last_ratio(
    fit: Callable[[Floats], Regression], score: Floats, covariates: Floats, varied: bool | np.bool_
) -> dict[str, float]:
    design = np.vstack([covariates.T, score])
    kept, estimate, se = independent_rows(design), math.nan, math.nan
    if varied and kept[-1] and (model := fit(design[kept])).finite[-1]:
        estimate, se = model.coefficients[-1], math.sqrt(model.covariance[-1, -1])
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp(estimate + critical_value(0.95) * se * np.array([0, -1, 1]))
    pvalue = Comparison.from_difference(estimate, se).pvalue
    return {"ratio": ratio, "ci_low": low, "ci_high": high, "pvalue": pvalue}


def proportional_hazards(
    time: Floats, event: Flags, variables: Floats, terms: Sequence[str]
) -> pd.DataFrame:
    """Score tests that each term's log hazard ratio drifts with 1 − Kaplan-Meier, as `cox.zph`.

    Args:
        time: Follow-up times.
        event: Whether each ended in the event.
        variables: The columns of a Cox model.
        terms: The term of each column. Those of one term, such as a factor's, are tested together.

    Returns:
        `chisq`, `df` and `pvalue` for each term that the data can place, and for all together.
    """
    kept = independent_rows(variables.T)
    design, names = variables.T[kept], np.asarray(terms, dtype=object)[kept]
    sets, rows = RiskSets(time, event), {}
    if kept.any() and len(sets.times) > 1:
        design = (design - design.mean(axis=1, keepdims=True)) / design.std(axis=1, keepdims=True)
        fit = fit_cox(sets, design)
        drift = -sets.survival_before()[sets.tie]
        drift -= drift.mean()
        ordered, emphases = design[:, sets.order], (drift, drift**2)
        _, (score, _), (cross, own) = sets.derivatives(ordered, fit.coefficients, emphases)
        variance = own - cross @ fit.covariance @ cross
        tested = {name: (names == name) & fit.finite for name in names} | {WHOLE_MODEL: fit.finite}
        for name, chosen in tested.items():
            if df := int(chosen.sum()):
                inverse = np.linalg.pinv(variance[np.ix_(chosen, chosen)], hermitian=True)
                chisq = score[chosen] @ inverse @ score[chosen]
                rows[name] = chisq, df, special.chdtrc(df, chisq)
    index = pd.Index(list(rows), name="term")
    return pd.DataFrame(list(rows.values()), index, ["chisq", "df", "pvalue"])
