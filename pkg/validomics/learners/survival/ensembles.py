"""Two ensembles: the mean rank of any models, and the recipe that won the Challenge."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from validomics.base.inputs import Floats, as_vector, listing
from validomics.data.clinical import ClinicalEncoding
from validomics.data.labels import binary_outcome, label_key
from validomics.data.outcomes.survival import survival_target
from validomics.files import find_column
from validomics.learners.features.metagenes import GeneLists, Metagenes
from validomics.learners.mean_rank import percentiles
from validomics.learners.survival.base import RiskEstimator, RiskModel, standardise, training_data
from validomics.learners.survival.boosting import BoostedCox
from validomics.learners.survival.cox import CoxRegression
from validomics.learners.survival.neighbours import SurvivalNeighbours
from validomics.learners.survival.tables import as_table, select
from validomics.learners.survival.winner_rule import ReceptorStatus, WinnerInputs, WinnerRule


def training_risks(model: Any, X: Any) -> Floats:
    """What a fitted model of any kind predicts for its own training patients."""
    if isinstance(model, RiskModel):
        return model.training_risk(model.encoding_.transform(X))
    return as_vector(model.predict(X), f"the risk from {type(model).__name__}")


class MeanRankEnsemble(RiskEstimator):
    """The mean of several models' ranks, which needs no common scale among their risks.

    A patient is ranked among the training patients, so their risk, from 0 to 1, does not depend
    on who else is predicted with them.

    Args:
        estimators: Any estimators or pipelines whose prediction is a risk. Each is given all of X.
    """

    def __init__(self, estimators: Sequence[Any]) -> None:
        self.estimators = estimators

    def fit(self, X: Any, y: Any) -> Self:
        if not len(self.estimators):
            raise ValueError("a mean-rank ensemble needs at least one estimator")
        table, time, event = training_data(X, y)
        target = survival_target(time, event)
        self.estimators_ = [clone(model).fit(table, target) for model in self.estimators]
        self._training = [training_risks(model, table) for model in self.estimators_]
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        pairs = zip(self._training, self.estimators_, strict=True)
        return np.mean([percentiles(known, model.predict(X)) for known, model in pairs], axis=0)


class WinnerEnsemble(RiskEstimator):
    """The recipe of the model that won the Sage Bionetworks-DREAM breast cancer Challenge.

    Its features are the clinical variables and `Metagenes`. MES counts only in small,
    node-negative tumours. LYM counts once in ER-negative tumours, and once in those with over
    three positive nodes. Seven models are fitted: Cox and boosted Cox on the clinical variables,
    on the metagenes and on both, and `SurvivalNeighbours` on both. The risk is the mean of their
    predictions, each standardised on the training patients.

    Args:
        clinical: The names of X's clinical columns. The genes are found by their own names.
        gene_lists: As in `Metagenes`. Lists other than "MES" and "LYM" count in every tumour.
        nodes: The clinical column with the number of positive lymph nodes.
        size: The one with tumour size.
        er: The one with oestrogen-receptor status. None, here or above, drops that condition.
        size_limit: A small tumour is under this, in the units of `size`: millimetres by default.
        seed: Governs the boosting. None is the seed of the `prognosis` that runs it, or else 0.

    Attributes:
        rule_: The fitted ensemble as plain data.
    """

    def __init__(
        self,
        clinical: Iterable[str] | None = None,
        gene_lists: GeneLists | None = None,
        nodes: str | None = "nodes",
        size: str | None = "size",
        er: str | None = "er",
        size_limit: float = 30,
        seed: int | None = None,
    ) -> None:
        self.clinical = clinical
        self.gene_lists = gene_lists
        self.nodes = nodes
        self.size = size
        self.er = er
        self.size_limit = size_limit
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        table, time, event = training_data(X, y)
        if self.clinical is None:
            raise ValueError("name the clinical columns of X with `clinical`")
        inputs = self._learn_inputs(table, select(table, self.clinical))
        matrix = inputs.matrix(table)
        first, last = len(inputs.clinical.names), matrix.shape[1]
        members: list[tuple[RiskModel, tuple[int, int]]] = [(SurvivalNeighbours(), (0, last))]
        for span in ((0, first), (first, last), (0, last)):
            # A light penalty keeps a rare level or condition from an infinite coefficient.
            members += [(CoxRegression(1.0), span), (BoostedCox(seed=self.seed or 0), span)]
        risks = []
        for model, span in members:
            part = matrix[:, slice(*span)]
            risks.append(model.fit_matrix(part, time, event).training_risk(part))
        standard, centre, scale = standardise(np.column_stack(risks))
        self.training_risk_ = standard.mean(axis=1)  # no patient is their own neighbour in these
        rules, spans = zip(*((model.rule_, span) for model, span in members), strict=True)
        self.rule_ = WinnerRule(inputs, rules, spans, centre, scale)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.rule_.scores(as_table(X))

    def metagene_features(self, X: Any) -> pd.DataFrame:
        """The metagenes as the models see them: 0 in a tumour that fails the condition."""
        table = as_table(X)
        return pd.DataFrame(self.rule_.inputs.metagene_features(table), table.index)

    def _learn_inputs(self, table: pd.DataFrame, clinical: pd.DataFrame) -> WinnerInputs:
        encoding = ClinicalEncoding.learn(clinical)
        named = {"nodes": self.nodes, "size": self.size, "er": self.er}
        columns = {}
        for role, name in named.items():
            try:
                if name is not None:
                    columns[role] = find_column(clinical, name)
            except ValueError as error:
                raise ValueError(f"the winner's recipe needs `{role}`, but {error}") from None
        er = columns.pop("er", None)
        numbers = ClinicalEncoding.learn(clinical[[*columns.values()]])
        if texts := [v.name for v in numbers.variables if v.median is None]:
            raise ValueError(f"the winner's recipe needs numbers in {listing(texts)}")
        if "size" in columns:
            largest = numbers.transform(clinical)[:, -1].max()
            if largest < self.size_limit * 2 / 3:
                raise ValueError(
                    f"the largest {columns['size']!r} is {largest:g}, so it is not in the units of "
                    f"the limit for a small tumour, {self.size_limit:g}; set the size limit"
                )
        status = None if er is None else _receptor_status(clinical[er].dropna())
        self.metagenes_ = Metagenes(self.gene_lists).fit(table)
        rule, fill = self.metagenes_.rule_, self.metagenes_.fill_
        genes, limit = tuple(table.columns[rule.columns].tolist()), float(self.size_limit)
        return WinnerInputs(encoding, genes, fill, rule, tuple(columns), numbers, limit, status)


def _receptor_status(labels: pd.Series) -> ReceptorStatus:
    negative = ~binary_outcome(labels, name=f"the ER column {labels.name!r}")
    keys = sorted({label_key(label) for label in labels[negative].unique()})
    return ReceptorStatus(str(labels.name), tuple(keys), bool(negative.mean() > 0.5))
