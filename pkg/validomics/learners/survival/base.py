"""What the prognostic estimators share: reading their input, and a prediction that is a risk."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from coxdev import CoxDeviance
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from validomics.base.inputs import Floats, align, as_matrix, listing
from validomics.data.clinical import ClinicalEncoding
from validomics.data.labels import Flags
from validomics.data.protection import refuse_protected_outcome
from validomics.preparation.matrix import as_labelled
from validomics.survival.follow_up import survival_outcome
from validomics.survival.scorer import concordance_scorer


def as_table(X: Any, name: str = "X") -> pd.DataFrame:
    """A DataFrame as it is, and an array with its columns numbered."""
    X = as_labelled(X, name)
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(as_matrix(X, name, check=False), copy=False)


def select(table: pd.DataFrame, names: Iterable[Any], name: str = "X") -> pd.DataFrame:
    """The named columns, in that order."""
    wanted = pd.Index([names] if isinstance(names, str) else names)
    if table.columns.equals(wanted):
        return table
    positions = table.columns.get_indexer_for(wanted)
    if (positions < 0).any():
        absent = wanted.difference(table.columns, sort=False)
        raise ValueError(f"{name} lacks the columns {listing(absent)}")
    if len(positions) > len(wanted):
        repeated = table.columns[table.columns.duplicated()].intersection(wanted)
        raise ValueError(f"{name} has several columns named {listing(repeated)}")
    return table.take(positions, axis=1)


def find_genes(columns: pd.Index, genes: Iterable[Any], owner: str) -> tuple[dict[Any, Any], list]:
    """The column of each gene, apart from letter case; and the absent genes, at most half."""
    wanted = list(dict.fromkeys([genes] if isinstance(genes, str) else genes))
    found = {gene: gene for gene in wanted if gene in columns}
    if len(found) < len(wanted):
        by_key = {str(name).strip().casefold(): name for name in columns.tolist()}
        keys = {gene: str(gene).strip().casefold() for gene in wanted}
        found = {g: found.get(g, by_key[key]) for g, key in keys.items() if key in by_key}
    if not wanted or 2 * len(found) < len(wanted):
        raise ValueError(
            f"only {len(found)} of the {len(wanted)} genes of {owner} are in the expression "
            f"data, and half are needed. It lists {listing(wanted, 3)}; the data has "
            f"{listing(columns, 3)}"
        )
    return found, [gene for gene in wanted if gene not in found]


def training_data(X: Any, y: Any) -> tuple[pd.DataFrame, Floats, Flags]:
    """The table, times and events of the same patients, in one order."""
    (labelled, y), _ = align(X=as_labelled(X), y=y)
    time, event = survival_outcome(y)
    if not event.any():
        raise ValueError("y holds no event, so there is nothing to learn from")
    refuse_protected_outcome(labelled, time)
    refuse_protected_outcome(labelled, event)
    return as_table(labelled), time, event


def survival_target(time: Floats, event: Flags) -> np.ndarray:
    """A `y` that scikit-survival's estimators take too."""
    return np.asarray(np.rec.fromarrays([event, time], dtype=[("event", bool), ("time", float)]))


def log_rank_scores(time: Floats, event: Flags) -> Floats:
    """Observed minus expected events of each patient: high for an early event."""
    likelihood = CoxDeviance(time, event, tie_breaking="breslow")
    return -likelihood(np.zeros(len(time))).gradient / 2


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


def column_medians(matrix: Floats) -> Floats:
    """Column medians that skip gaps; 0 for an empty column."""
    ordered = np.sort(matrix.T, axis=1)  # NaN goes last
    seen, columns = np.count_nonzero(ordered == ordered, axis=1), np.arange(len(ordered))
    return np.nan_to_num((ordered[columns, (seen - 1) // 2] + ordered[columns, seen // 2]) / 2)


class RiskEstimator(BaseEstimator):
    """An estimator whose prediction is higher for a patient whose event should come sooner."""

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C of the predicted risks."""
        (X, y), _ = align(X=as_labelled(X), y=y)
        return concordance_scorer(self, X, y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


class RiskModel(RiskEstimator):
    """A learner on a numeric matrix, with categories and gaps settled inside the fit."""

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
        raise NotImplementedError

    def training_risk(self, matrix: Floats) -> Floats:
        """The risks of the training patients, as a yardstick for those of new patients."""
        return self.predict_matrix(matrix)
