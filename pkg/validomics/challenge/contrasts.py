"""Tests against the leader that allow for its having been picked on the same patients.

Any two models could have come first and last, so a gap is judged against the largest that chance
opens between any two.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from validomics._core.contrasts import widest_gaps
from validomics.base.inputs import Floats
from validomics.base.pair_interval import FEWEST_DF

LEVEL = 0.05
_DRAWS = 1999
_DF_KEPT = 2 / 3  # set by simulation: a ratio of bounded values has longer tails than Student's
_MOST_MODELS_SIMULATED = 4000  # time and memory grow with the square
_RIDGE = 1e-10  # of the largest variance; lets models be copies, or outnumber the patients


def small_sample_pvalues(pvalues: Floats, df: float) -> Floats:
    """Turn z tests into t tests, with the jackknife's variance made unbiased."""
    if df < FEWEST_DF:
        return np.full(len(pvalues), np.nan)
    return 2 * special.stdtr(_DF_KEPT * df, special.ndtri(pvalues / 2) * np.sqrt(df / (df + 1)))


def bound_over_pairs(pvalues: Floats) -> Floats:
    """Bonferroni's bound over all pairs of models, given a p-value for each model."""
    return np.minimum(pvalues * (len(pvalues) * (len(pvalues) - 1) / 2), 1)


def adjust_over_pairs(pvalues: Floats, influence: Floats, rng: np.random.Generator) -> Floats:
    """The chance that some pair of equally good models gives a p-value as small as each of these.

    Args:
        pvalues: Of each model against the leader; NaN where there is no test.
        influence: Models × patients, less the leader's.
        rng: For the normal draws with the covariance of `influence`.
    """
    bound = bound_over_pairs(pvalues)
    if not 2 < len(pvalues) <= _MOST_MODELS_SIMULATED or not (pvalues < 1).any():
        return bound
    widest = np.sort(_widest_by_chance(influence, rng))
    as_wide = _DRAWS - widest.searchsorted(-special.ndtri(pvalues / 2))
    return np.clip((1 + as_wide) / (1 + _DRAWS), pvalues, bound)


def verdicts(adjusted: Floats) -> dict[str, np.ndarray]:
    """The table's columns. A model that cannot be tested is not ruled out."""
    return {"adjusted_pvalue": adjusted, "may_be_best": ~(adjusted < LEVEL)}


def with_verdicts(table: pd.DataFrame, events: int) -> pd.DataFrame:
    """Add them to a table saved by version 0.1.0, which kept no influence values."""
    pvalues = small_sample_pvalues(table["pvalue"].to_numpy(float), events - 1)
    return table.assign(**verdicts(bound_over_pairs(pvalues)))


def _widest_by_chance(influence: Floats, rng: np.random.Generator) -> np.ndarray:
    covariance = influence @ influence.T
    variances = covariance.diagonal().copy()
    ridge = _RIDGE * variances.max()
    of_gaps = variances[:, None] + variances - 2 * covariance
    of_gaps[of_gaps < 100 * ridge] = np.inf  # copies of one model never differ
    np.fill_diagonal(covariance, variances + ridge)
    errors = np.linalg.cholesky(covariance) @ rng.standard_normal((len(influence), _DRAWS))
    return widest_gaps(errors, (1 / np.sqrt(of_gaps)).astype(np.float32))
