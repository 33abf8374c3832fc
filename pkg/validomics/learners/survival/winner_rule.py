"""The fitted recipe of the Challenge's winner, as plain data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, as_matrix
from validomics.data.clinical import ClinicalEncoding
from validomics.data.labels import Flags, label_key
from validomics.files import find_column
from validomics.learners.features.rules import MetageneRule
from validomics.learners.survival.rules import RiskRule
from validomics.learners.survival.tables import select

_MANY_NODES = 3


@dataclass(frozen=True, eq=False)
class ReceptorStatus:
    """Where a table gives ER status, which labels are negative, and how a gap counts."""

    column: str
    negative_labels: tuple[str, ...]
    mostly_negative: bool

    def negative(self, table: pd.DataFrame) -> Flags:
        codes, labels = pd.factorize(table[find_column(table, self.column)])
        negative = [label_key(label) in self.negative_labels for label in labels]
        return np.array([*negative, self.mostly_negative])[codes]


@dataclass(frozen=True, eq=False)
class WinnerInputs:
    """Makes the inputs of the winner's models: clinical variables, then metagenes.

    Attributes:
        clinical: The encoding of the clinical variables.
        genes: The names of the expression columns that are needed.
        fill: Each gene's training median, which stands in for a gap.
        metagenes: Their means.
        roles: Which of "nodes" and "size" are conditions, in the order of `numbers`.
        numbers: The encoding of those variables.
        size_limit: A small tumour is under this.
        er: None if ER status is no condition.
    """

    clinical: ClinicalEncoding
    genes: tuple[str | int, ...]
    fill: Floats
    metagenes: MetageneRule
    roles: tuple[str, ...]
    numbers: ClinicalEncoding
    size_limit: float
    er: ReceptorStatus | None

    def metagene_features(self, table: pd.DataFrame) -> dict[str, Floats]:
        """The metagenes as the models see them: 0 in a tumour that fails the condition."""
        genes = as_matrix(select(table, self.genes), "X", allow_missing=True)
        means = self.metagenes.values(np.where(np.isnan(genes), self.fill, genes))
        features = dict(zip(self.metagenes.names, means.T, strict=True))
        numbers = dict(zip(self.roles, self.numbers.transform(table).T, strict=True))
        if "MES" in features and "nodes" in numbers:
            features["MES"] *= numbers["nodes"] == 0
        if "MES" in features and "size" in numbers:
            features["MES"] *= numbers["size"] < self.size_limit
        if "LYM" in features and (self.er is not None or "nodes" in numbers):
            lymphocytes = features.pop("LYM")
            if self.er is not None:
                features["LYM, ER-negative"] = lymphocytes * self.er.negative(table)
            if "nodes" in numbers:
                features["LYM, over 3 nodes"] = lymphocytes * (numbers["nodes"] > _MANY_NODES)
        return features

    def matrix(self, table: pd.DataFrame, *, same_cohort: bool = False) -> Floats:
        clinical = self.clinical.transform(table, same_cohort=same_cohort)
        return np.column_stack([clinical, *self.metagene_features(table).values()])


@dataclass(frozen=True, eq=False)
class WinnerRule:
    """The mean of several models' standardised risks.

    Attributes:
        inputs: Makes the matrix.
        members: The models.
        spans: For each, its first column of that matrix and the one after its last.
        centre: For each, the mean of its training risks.
        scale: Their SD.
    """

    inputs: WinnerInputs
    members: tuple[RiskRule, ...]
    spans: tuple[tuple[int, int], ...]
    centre: Floats
    scale: Floats

    @property
    def genes(self) -> tuple[str | int, ...]:
        """The names of the expression columns that `scores` needs."""
        return self.inputs.genes

    def scores(self, table: pd.DataFrame, *, same_cohort: bool = False) -> Floats:
        """Risks, from raw clinical variables and `genes`; `same_cohort` is `ClinicalEncoding`'s."""
        matrix = self.inputs.matrix(table, same_cohort=same_cohort)
        risks = [
            member.scores(matrix[:, first:last])
            for member, (first, last) in zip(self.members, self.spans, strict=True)
        ]
        return ((np.column_stack(risks) - self.centre) / self.scale).mean(axis=1)
