"""How much of a validation AUC's variance comes from training, and how much from testing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics._core.components import pair_sums
from validomics.base.inputs import Floats, align, as_matrix
from validomics.data.labels import binary_outcome
from validomics.data.patients import several_samples, shared_patients
from validomics.discrimination.cases import cases_in_rows, labelled, refuse_missing


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class VarianceComponents:
    """The variance of one model's AUC on one validation cohort, split by its source.

    Attributes:
        mean: The mean AUC of the models.
        training: The variance of the true AUC over training sets. It is unbiased, and so can
            fall below 0.
        testing: The variance of a fixed model's AUC over validation cohorts of this size.
        total: Their sum.
        training_sd: The square root of `training`, or 0 where that is negative.
        testing_sd: The same for `testing`.
        total_sd: The same for `total`.
        aucs: The AUC of each model.
        reason: Why a component is undefined (NaN), if one is.
    """

    mean: float
    training: float
    testing: float
    total: float
    training_sd: float
    testing_sd: float
    total_sd: float
    aucs: Floats | pd.Series
    reason: str | None = None

    def to_frame(self) -> pd.DataFrame:
        """The variance and SD of each component."""
        columns = {
            "variance": [self.training, self.testing, self.total],
            "sd": [self.training_sd, self.testing_sd, self.total_sd],
        }
        return pd.DataFrame(columns, pd.Index(["training", "testing", "total"], name="component"))

    def __repr__(self) -> str:
        spread = (
            f"SD from training {self.training_sd:.4f}, from testing {self.testing_sd:.4f}, "
            f"in all {self.total_sd:.4f}"
        )
        return f"Mean AUC {self.mean:.4f} ({spread}){f'; {self.reason}' if self.reason else ''}"


def variance_components(y: Any, scores: Any, *, positive: Any = None) -> VarianceComponents:
    """Split the variance of a validation AUC into a training and a testing part.

    Let ψ be 1, ½ or 0 as a model scores a positive case above, equal to or below a negative one.
    M₄ is the mean product of ψ over two pairs with no case in common under one model, and M₈ the
    same under two different models. Then testing = mean(AUC²) − M₄, and training = M₄ − M₈.
    The plain variance of the models' AUCs is not the training part: it holds testing noise too.

    Args:
        y: The class of each validation case.
        scores: A row for each model, each trained on its own resample; a column for each case.
        positive: The label of the positive class, where the labels do not make it certain.
    """
    (y, by_case), index = align(y=y, scores=cases_in_rows(scores, "scores", y))
    is_positive = binary_outcome(y, positive)
    values = as_matrix(by_case, "scores", check=False).T
    refuse_missing(np.isnan(values), by_case, "scores")
    by_model, by_pair, squares = pair_sums(
        values, np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
    )
    models, (n1, n0) = len(by_model), by_pair.shape
    aucs = by_model / (2 * n1 * n0)

    training = testing = math.nan
    reason = None
    if min(n1, n0) < 2:
        reason = "a class has only one case"
    elif (patients := shared_patients(index)) is not None:
        reason = f"{several_samples(patients)}; keep one of each"
    else:
        # Products of pairs with no case in common, by inclusion and exclusion; outcomes are 2ψ.
        single, same_positive, same_negative = squares
        within = _squares(by_model) - same_positive - same_negative + single
        pooled = _squares(by_pair.sum()) + _squares(by_pair)
        pooled -= _squares(by_pair.sum(axis=1)) + _squares(by_pair.sum(axis=0))
        products = 4 * n1 * (n1 - 1) * n0 * (n0 - 1)
        m4 = within / (products * models)
        testing = _squares(aucs) / models - m4
        if models < 2:
            reason = "the training part needs at least two models"
        else:
            training = m4 - (pooled - within) / (products * models * (models - 1))
    return VarianceComponents(
        mean=float(aucs.mean()),
        training=training,
        testing=testing,
        total=training + testing,
        training_sd=_sd(training),
        testing_sd=_sd(testing),
        total_sd=_sd(training + testing),
        aucs=labelled(aucs, scores.index if isinstance(scores, pd.DataFrame) else None, "auc"),
        reason=reason,
    )


def _squares(values: Any) -> float:
    return float(np.square(values, dtype=np.float64).sum())


def _sd(variance: float) -> float:
    return 0.0 if variance < 0 else math.sqrt(variance)
