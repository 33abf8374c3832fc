"""Gaps take their feature's median in the training set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from validomics.base.inputs import Codes, Floats, Ints
from validomics.preparation.steps import FittedStep, Origins, Step


@dataclass(frozen=True, eq=False)
class Medians(FittedStep):
    """What fills a gap in each feature; NaN for one in which the fit saw none."""

    medians: Floats

    def apply(self, values: Floats, origins: Origins) -> Floats:
        gaps = np.isnan(values)
        return np.where(gaps, self.medians[:, None], values) if gaps.any() else values

    def subset(self, features: Codes) -> Self:
        return type(self)(self.medians[features])


class Imputation(Step):
    """Learns medians only where there are gaps, as sorting every feature would outlast a fit."""

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> Medians:
        medians = np.full(len(values), np.nan)
        gapped = np.flatnonzero(np.isnan(values).any(axis=1))
        cases = np.repeat(np.arange(len(weights)), weights)
        medians[gapped] = column_medians(values[gapped][:, cases].T)
        return Medians(medians)


def column_medians(matrix: Floats) -> Floats:
    """Column medians that skip gaps; 0 for an empty column."""
    ordered = np.sort(matrix.T, axis=1)  # NaN goes last
    seen, columns = np.count_nonzero(ordered == ordered, axis=1), np.arange(len(ordered))
    return np.nan_to_num((ordered[columns, (seen - 1) // 2] + ordered[columns, seen // 2]) / 2)
