"""Cox regression, plain or with a ridge penalty on some of its columns."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from validomics.base.inputs import Codes, Floats, listing
from validomics.data.labels import Flags
from validomics.data.times import merge_near_times
from validomics.learners.survival.base import RiskModel, standardise
from validomics.learners.survival.partial_likelihood import Likelihood, maximise
from validomics.learners.survival.ridge import ShrunkColumns, fit_adaptive_ridge, fit_ridge
from validomics.learners.survival.rules import CoxRule

# A column is aliased if those before it leave less than this share of its variance.
_ALIASED = 1e-10


class CoxRegression(RiskModel):
    """Cox's proportional-hazards model with Efron's rule for ties. The risk is the log hazard.

    It maximises log L − ½ × penalty × Σ β², where β are the coefficients of standardised columns.
    That is R's `coxph` with `ridge(..., theta = penalty)`, or plain `coxph` at 0. As there, times
    that differ only by rounding are tied, and an unpenalised column that follows from those before
    it is aliased: it is left out, with the coefficient 0.

    Args:
        penalty: A number, or "auto" for the one with the highest marginal likelihood on the
            training patients. "auto" also lifts the penalty from up to ten columns whose
            coefficients stand out from the rest, by Bonferroni's bound at 5%.
        unpenalised: Columns that are never shrunk, such as the clinical ones beside genes: names,
            or positions if X is an array.

    Attributes:
        coef_: Log hazard ratios per unit of each encoded column; `to_frame` names them.
        se_: Their standard errors; NaN in a penalised fit, and for an aliased column.
        finite_: False if the likelihood rises without end, so that some coefficient is infinite.
        penalty_: The penalty that was used.
        released_: Positions in `coef_` from which "auto" lifted it.
    """

    rule_: CoxRule
    coef_: Floats
    released_: Codes

    def __init__(self, penalty: float | str = 0.0, unpenalised: Iterable[Any] = ()) -> None:
        self.penalty = penalty
        self.unpenalised = unpenalised

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the training patients; see `RiskModel.fit`."""
        super().fit(X, y)
        if not self.finite_:
            warnings.warn(
                "a coefficient may be infinite: some variable orders the events perfectly, or a "
                "level has none. Merge rare levels, or set a penalty",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        free = self._free_columns(matrix.shape[1])
        shrunk = None
        if not free.all():
            # Free columns usually come first, and then the genes need no copy.
            first = int(free.sum())
            others = matrix[:, first:] if free[:first].all() else matrix[:, ~free]
            shrunk = ShrunkColumns(others, np.arange(len(matrix)))
        self.fit_parts(matrix[:, free], shrunk, time, event)
        order = np.argsort(~free, kind="stable")
        place = np.argsort(order)
        self.coef_, self.released_ = self.coef_[place], order[self.released_]
        self.rule_ = CoxRule(self.rule_.centre[place], self.coef_, self.se_)
        return self

    def fit_parts(
        self, free: Floats, shrunk: ShrunkColumns | None, time: Floats, event: Flags
    ) -> Self:
        """`fit_matrix` for the unpenalised columns, and after them the penalised ones."""
        standard, centre, scale = standardise(np.ascontiguousarray(free))
        if (count := np.isfinite(scale).sum()) >= len(time):
            raise ValueError(
                f"{count:,} unpenalised columns are too many for {len(time):,} patients; "
                "use fewer, or set penalty='auto'"
            )
        time = merge_near_times(time)
        at_risk = time >= time[event].min(initial=time.max())  # nobody else enters the likelihood
        aliased = _aliased(standard[at_risk])
        standard[:, aliased], scale[aliased] = 0, np.inf
        likelihood = Likelihood(time, event)
        self.penalty_, released = 0.0, list[int]()
        if shrunk is None:
            fit = maximise(likelihood, standard, np.zeros(len(scale)))
            self.se_ = _standard_errors(likelihood.information(standard, fit.coefficients)) / scale
        else:
            if self.penalty == "auto":
                fit, self.penalty_, released = fit_adaptive_ridge(
                    likelihood, standard, shrunk, event
                )
            else:
                fit, self.penalty_ = fit_ridge(likelihood, standard, shrunk, float(self.penalty))
            centre, scale = np.append(centre, shrunk.centre), np.append(scale, shrunk.scale)
            self.se_ = np.full(len(scale), np.nan)
        self.released_ = free.shape[1] + np.array(released, np.intp)
        self.coef_, self.finite_ = fit.coefficients / scale, fit.finite
        self.rule_ = CoxRule(centre, self.coef_, self.se_)
        return self

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """Each column's hazard ratio, with an interval and a p-value if there is no penalty."""
        check_is_fitted(self)
        return self.rule_.to_frame(self.encoding_.names, level)

    def _free_columns(self, width: int) -> Flags:
        number = isinstance(self.penalty, Real) and 0 <= float(self.penalty) < np.inf
        if not number and self.penalty != "auto":
            raise ValueError(f"penalty must be 'auto' or a number from 0; got {self.penalty!r}")
        sources = pd.Index(self.encoding_.sources if hasattr(self, "encoding_") else range(width))
        named = [self.unpenalised] if isinstance(self.unpenalised, str) else list(self.unpenalised)
        known = self.encoding_.columns if hasattr(self, "encoding_") else sources
        if absent := [name for name in named if name not in known]:
            raise ValueError(f"unpenalised names {listing(absent)}, which X does not have")
        return sources.isin(named) | (self.penalty == 0)


def _aliased(standard: Floats) -> Flags:
    """The columns that are constant, or a combination of those before them."""
    centred = standard - standard.mean(axis=0)
    left = centred.T @ centred / len(standard)
    aliased = np.zeros(len(left), bool)
    for j in range(len(left)):
        aliased[j] = left[j, j] < _ALIASED
        if not aliased[j]:
            left[j + 1 :, j + 1 :] -= np.outer(left[j, j + 1 :], left[j, j + 1 :] / left[j, j])
    return aliased


def _standard_errors(information: Floats) -> Floats:
    """NaN for a column that is constant or a combination of others: the data cannot place it."""
    values, vectors = np.linalg.eigh(information)
    seen = values > 1e-9 * values.max(initial=0)
    variances = vectors[:, seen] ** 2 @ (1 / values[seen])
    return np.where((vectors[:, ~seen] ** 2).sum(axis=1) < 1e-6, np.sqrt(variances), np.nan)
