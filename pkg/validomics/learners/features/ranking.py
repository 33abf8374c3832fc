"""Genes ranked by their own concordance with survival."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from validomics.base.containers import as_labelled
from validomics.base.inputs import Floats, align, as_count
from validomics.learners.survival.base import TableEncoding, training_data
from validomics.learners.survival.tables import as_table
from validomics.survival.concordance import column_concordance


def rank_genes(
    time: Any, event: Any, expression: Any, *, event_value: Any = None, n_jobs: int | None = -1
) -> pd.DataFrame:
    """Rank genes by |C − 0.5|, where C is Harrell's, with the gene's value as the risk.

    The top genes' C is optimistic, because they were chosen for it. To judge a model of them, put
    `TopGenes` in a pipeline, so that each fold chooses its own.

    Args:
        time: Follow-up times.
        event: Whether each ended in the event.
        expression: Patients × genes, with no missing value.
        event_value: The label of an event, where the coding is not plain.
        n_jobs: Threads; −1 is every core.

    Returns:
        By gene, strongest first: `rank`, and `concordance`, which is above 0.5 where high
        expression goes with early events. Equal genes keep their order.
    """
    (time, event, expression), _ = align(time=time, event=event, expression=as_labelled(expression))
    table = as_table(expression, "expression")
    values = column_concordance(time, event, table, event_value=event_value, n_jobs=n_jobs)
    if np.isnan(values).all():
        raise ValueError("no pair of patients is comparable, so genes cannot be ranked")
    order = strongest_first(values)
    columns = {"rank": np.arange(1, len(order) + 1), "concordance": values[order]}
    return pd.DataFrame(columns, index=table.columns[order].rename("gene"))


def strongest_first(concordances: Floats) -> NDArray[np.intp]:
    # Rounding makes C and 1 − C equally strong.
    return np.argsort(-np.abs(concordances - 0.5).round(14), kind="stable")


class TopGenes(TransformerMixin, BaseEstimator):
    """Keeps the `count` genes with the largest |C − 0.5| in training. Gaps take the median there.

    Attributes:
        concordance_: Each gene's C in training.
        kept_: The positions of the kept genes, strongest first.
    """

    def __init__(self, count: int = 50) -> None:
        self.count = count

    def fit(self, X: Any, y: Any) -> Self:
        table, time, event = training_data(X, y)
        self.encoding_, self.n_features_in_ = TableEncoding(table), table.shape[1]
        matrix = self.encoding_.transform(table)
        self.concordance_ = column_concordance(time, event, matrix, n_jobs=1)
        self.kept_ = strongest_first(self.concordance_)[: as_count(self.count, "count", 1)]
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.encoding_.transform(X)[:, self.kept_]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array([str(self.encoding_.names[i]) for i in self.kept_], dtype=object)
