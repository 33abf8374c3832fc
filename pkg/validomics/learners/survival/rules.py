"""Fitted survival models as plain numbers. Each scores samples × inputs; higher is sooner."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from validomics._core.linear import add_terms
from validomics.base.estimates import critical_value
from validomics.base.inputs import Floats
from validomics.learners.trees.rule import TreeRule

_PATIENTS_A_BLOCK = 128


@dataclass(frozen=True, eq=False)
class CoxRule:
    """The log hazard, relative to a patient at `centre`.

    Attributes:
        centre: Each input's training mean.
        coefficients: Log hazard ratios per unit; 0 for an aliased input.
        se: Their standard errors; NaN in a penalised fit, and for an aliased input.
    """

    centre: Floats
    coefficients: Floats
    se: Floats

    def scores(self, *blocks: Floats) -> Floats:
        """From samples × inputs: one matrix, or its blocks of columns in turn."""
        # Unlike BLAS, this gives equal patients equal risks to the last bit: ties count in C.
        risks, first = np.zeros(len(blocks[0])), 0
        for number, block in enumerate(blocks, 1):
            part = slice(first, None if number == len(blocks) else first + block.shape[1])
            add_terms(np.asarray(block, float), self.centre[part], self.coefficients[part], risks)
            first += block.shape[1]
        return risks

    def to_frame(self, names: Iterable[object], level: float = 0.95) -> pd.DataFrame:
        """Each input's hazard ratio, with Wald's interval and p-value where it has an SE.

        An input is `aliased` if it is constant or follows from those before it. It has no figures.
        """
        aliased = (self.coefficients == 0) & np.isnan(self.se)
        estimate = np.where(aliased, np.nan, self.coefficients)
        margin = critical_value(level) * self.se
        with np.errstate(over="ignore"):  # an infinite coefficient has an infinite limit
            ratio, low, high = np.exp([estimate, estimate - margin, estimate + margin])
        columns = {
            "coefficient": estimate,
            "se": self.se,
            "hazard_ratio": ratio,
            "ci_low": low,
            "ci_high": high,
            "pvalue": 2 * special.ndtr(-np.abs(estimate / self.se)),
            "aliased": aliased,
        }
        return pd.DataFrame(columns, index=pd.Index(list(names), name="variable"))


@dataclass(frozen=True, eq=False)
class SurvivalNeighbourRule:
    """The inverse-distance mean of the outcomes of the nearest training patients.

    Attributes:
        centre: Each input's training mean.
        factors: What each input is then multiplied by.
        points: The training patients, on that scale.
        outcomes: Their log-rank scores.
        count: How many are near. Any who are as near as the last of them count too.
    """

    centre: Floats
    factors: Floats
    points: Floats
    outcomes: Floats
    count: int

    def scores(self, matrix: Floats) -> Floats:
        return self._risks((matrix - self.centre) * self.factors, leave_out=False)

    def left_out_scores(self) -> Floats:
        """Each training patient's risk, from the others."""
        return self._risks(self.points, leave_out=True)

    def _risks(self, points: Floats, leave_out: bool) -> Floats:
        risks, lengths = np.empty(len(points)), np.vecdot(self.points, self.points)
        for first in range(0, len(points), _PATIENTS_A_BLOCK):
            block = points[first : first + _PATIENTS_A_BLOCK]
            squares = (-2 * block) @ self.points.T
            squares += lengths
            squares += np.vecdot(block, block)[:, None]
            # Rounding makes equal distances equal again, and a distance of 0 outweigh any other.
            np.maximum(squares.round(11, out=squares), 1e-100, out=squares)
            if leave_out:
                np.fill_diagonal(squares[:, first:], np.inf)
            reach = np.partition(squares, self.count - 1)[:, [self.count - 1]]
            near = np.flatnonzero(squares <= reach)
            patient, neighbour = np.divmod(near, len(lengths))
            weights = 1 / np.sqrt(squares.ravel()[near])
            total = np.bincount(patient, weights * self.outcomes[neighbour])
            risks[first : first + len(block)] = total / np.bincount(patient, weights)
        return risks


RiskRule = CoxRule | SurvivalNeighbourRule | TreeRule
