"""What the prognostic estimators share: reading their input, and a prediction that is a risk."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from validomics.base.containers import as_labelled
from validomics.base.inputs import Floats, align, as_matrix
from validomics.data.clinical import ClinicalEncoding
from validomics.data.labels import Flags
from validomics.data.protection import refuse_protected_outcome
from validomics.learners.survival.rules import RiskRule
from validomics.learners.survival.tables import as_table, select
from validomics.preparation.imputation import column_medians
from validomics.survival.follow_up import survival_outcome
from validomics.survival.scorer import concordance_scorer


def training_data(X: Any, y: Any) -> tuple[pd.DataFrame, Floats, Flags]:
    """The table, times and events of the same patients, in one order."""
    (labelled, y), _ = align(X=as_labelled(X), y=y)
    time, event = survival_outcome(y)
    if not event.any():
        raise ValueError("y holds no event, so there is nothing to learn from")
    refuse_protected_outcome(labelled, time)
    refuse_protected_outcome(labelled, event)
    return as_table(labelled), time, event


def standardise(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The standardised columns, their means and their SDs. A constant one's SD is infinite."""
    standard = matrix - matrix[0]  # a constant column becomes exact zeros
    shift = standard.mean(axis=0)
    standard -= shift
    scale = np.sqrt(np.einsum("ij,ij->j", standard, standard) / max(len(matrix) - 1, 1))
    scale[scale == 0] = np.inf
    standard /= scale
    return standard, matrix[0] + shift, scale


class TableEncoding:
    """`ClinicalEncoding`'s rules, with the numeric columns as one block: they may be genes.

    Attributes:
        columns: The columns of the training table.
        names: The columns of the matrix: first the numeric ones, then the others.
        sources: For each of those, the column of the table that it comes from.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.columns = table.columns
        self._numeric = np.array([dtype.kind in "biuf" for dtype in table.dtypes.to_numpy()])
        self.names = table.columns[self._numeric].tolist()
        self.sources = list(self.names)
        self._clinical = None
        if not self._numeric.all():
            others = table.columns[~self._numeric]
            self._clinical = ClinicalEncoding.learn(table[others])
            self.names += self._clinical.names
            for source, variable in zip(others, self._clinical.variables, strict=True):
                self.sources += [source] * len(variable.names)
        self._medians = column_medians(self._numbers(table))

    def transform(self, X: Any) -> Floats:
        table = as_table(X)
        if isinstance(as_labelled(X), pd.DataFrame):
            table = select(table, self.columns)
        elif table.shape[1] == len(self.columns):
            table = table.set_axis(self.columns, axis=1)
        else:
            raise ValueError(f"X has {table.shape[1]} columns; training had {len(self.columns)}")
        matrix = self._numbers(table)
        if (gaps := np.isnan(matrix)).any():
            matrix = np.where(gaps, self._medians, matrix)
        if self._clinical is None:
            return matrix
        return np.hstack([matrix, self._clinical.transform(table)])

    def _numbers(self, table: pd.DataFrame) -> Floats:
        if not self._numeric.any():
            return np.empty((len(table), 0))
        block = table if self._numeric.all() else table.loc[:, self._numeric]
        return as_matrix(block, "X", allow_missing=True)


class RiskEstimator(BaseEstimator):
    """An estimator whose prediction is higher for a patient whose event should come sooner."""

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C of the predicted risks."""
        return concordance_scorer(self, X, y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


class RiskModel(RiskEstimator):
    """A learner on a numeric matrix, with categories and gaps settled inside the fit.

    Attributes:
        rule_: The fitted model as plain data.
    """

    rule_: RiskRule

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the training patients.

        Args:
            X: Patients × variables. Text and category columns become indicators. A gap takes the
                training median or the commonest level.
            y: Times and events: a frame with `time` and `event`, or scikit-survival's array.
        """
        table, time, event = training_data(X, y)
        self.encoding_ = TableEncoding(table)
        self.n_features_in_ = table.shape[1]
        return self.fit_matrix(self.encoding_.transform(table), time, event)

    def predict(self, X: Any) -> Floats:
        """Each patient's risk. A DataFrame's columns are matched by name."""
        check_is_fitted(self)
        return self.predict_matrix(self.encoding_.transform(X))

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        """`fit` for checked arrays with no gaps."""
        raise NotImplementedError

    def predict_matrix(self, matrix: Floats) -> Floats:
        """`predict` for a checked array with no gaps."""
        return self.rule_.scores(matrix)

    def training_risk(self, matrix: Floats) -> Floats:
        """The risks of the training patients, as a yardstick for those of new patients."""
        return self.predict_matrix(matrix)
