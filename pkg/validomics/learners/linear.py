"""A signature that a reader can print: one coefficient for each input."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.learners.learner import Inputs, Predictor


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor):
    """Score = `intercept` + Σ `coefficients` × inputs: the covariates, then the genes."""

    intercept: float
    coefficients: Floats

    def scores(self, inputs: Inputs) -> Floats:
        # Unlike BLAS, this gives equal patients equal scores to the last bit: ties count.
        terms = np.multiply(inputs.matrix, self.coefficients, order="C")
        return self.intercept + terms.sum(axis=1)

    def to_frame(self, covariates: list[str], genes: list[Any]) -> pd.DataFrame:
        return super().to_frame(covariates, genes).assign(coefficient=self.coefficients)


@dataclass(frozen=True, eq=False)
class ClassLinearPredictor(Predictor):
    """A linear score for each class. `coefficients` is class × input."""

    intercepts: Floats
    coefficients: Floats

    def scores(self, inputs: Inputs) -> Floats:
        terms = zip(self.intercepts, self.coefficients, strict=True)
        return np.column_stack(
            [LinearPredictor(self.columns, *own).scores(inputs) for own in terms]
        )

    def to_frame(self, covariates: list[str], genes: list[Any]) -> pd.DataFrame:
        """A column for each class, under its number."""
        return pd.DataFrame(self.coefficients.T, super().to_frame(covariates, genes).index)
