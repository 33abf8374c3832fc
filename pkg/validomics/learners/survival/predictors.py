"""The survival rules as predictors of the frozen model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.learners.learner import Inputs, Predictor
from validomics.learners.survival.rules import CoxRule, RiskRule
from validomics.learners.survival.winner_rule import WinnerRule


@dataclass(frozen=True, eq=False)
class RulePredictor(Predictor):
    """A rule on the covariates and then the genes."""

    rule: RiskRule

    def scores(self, inputs: Inputs) -> Floats:
        if isinstance(self.rule, CoxRule):
            return self.rule.scores(inputs.covariates, inputs.genes)
        return self.rule.scores(np.ascontiguousarray(inputs.matrix))

    def to_frame(self, covariates: list[str], genes: list[Any]) -> pd.DataFrame:
        if isinstance(self.rule, CoxRule):
            table = self.rule.to_frame(covariates + genes).rename_axis("feature")
            return table.assign(centre=self.rule.centre)
        return super().to_frame(covariates, genes)


@dataclass(frozen=True, eq=False)
class WinnerPredictor(Predictor):
    rule: WinnerRule

    def scores(self, inputs: Inputs) -> Floats:
        # The frozen model has checked a new cohort's labels already.
        return self.rule.scores(inputs.table(pd.Index(self.rule.genes)), same_cohort=True)
