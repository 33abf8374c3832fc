"""Metagenes as features: means of published gene lists, or of attractors found in training."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from validomics.base.inputs import Codes, Floats, as_count, as_matrix, listing
from validomics.learners.features.attractors import scan_attractors
from validomics.learners.features.rules import MetageneRule
from validomics.learners.survival.base import TableEncoding
from validomics.learners.survival.tables import GeneFinder, as_table, select
from validomics.preparation.imputation import column_medians

# Cheng, Ou Yang and Anastassiou 2013: mitosis, mesenchymal transition and lymphocytes.
_PUBLISHED = {
    "CIN": "CENPA DLGAP5 MELK BUB1 KIF2C KIF20A KIF4A CCNA2 CCNB2 NCAPG",
    "MES": "COL5A2 VCAN SPARC THBS2 FBN1 COL1A2 COL5A1 FAP AEBP1 CTSK",
    "LYM": "PTPRC CD53 LCP2 LAPTM5 DOCK2 IL10RA CYBB CD48 ITGB2 EVI2B",
}
ATTRACTOR_GENES = {name: tuple(genes.split()) for name, genes in _PUBLISHED.items()}

GeneLists = Mapping[str, Iterable[Any]]


class Metagenes(TransformerMixin, BaseEstimator):
    """The mean of each list's genes, less the median of that mean in training.

    Args:
        gene_lists: Genes by metagene; by default the published CIN, MES and LYM lists. At least
            half of each list must be among the columns. A gap takes the gene's training median.

    Attributes:
        genes_: For each metagene, the columns that it is the mean of.
        absent_: For each, the listed genes that were not found.
        rule_: The fitted metagenes as plain data.
        fill_: What stands in for a gap in each of the rule's columns.
    """

    def __init__(self, gene_lists: GeneLists | None = None) -> None:
        self.gene_lists = gene_lists

    def fit(self, X: Any, y: Any = None) -> Self:
        return self.fit_rows(as_table(X), slice(None))

    def fit_rows(self, table: pd.DataFrame, rows: Codes | slice) -> Self:
        """`fit` on some rows, with no copy of the genes that are not needed."""
        self._learn(table, rows)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self._learn(as_table(X), slice(None))

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._means(self._values(as_table(X)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(list(self.genes_), dtype=object)

    def _learn(self, table: pd.DataFrame, rows: Codes | slice) -> Floats:
        """Fit, and return the training patients' metagenes."""
        self.genes_, self.absent_ = {}, {}
        finder = GeneFinder(table.columns)
        for name, genes in self._lists(table, rows).items():
            found, self.absent_[name] = finder.find(genes, f"the metagene {name!r}")
            self.genes_[name] = list(found.values())
        self._used = pd.Index([gene for genes in self.genes_.values() for gene in genes]).unique()
        values = self._values(table)[rows]
        self.fill_ = column_medians(values)
        self.rule_ = MetageneRule(
            table.columns.get_indexer_for(self._used),
            tuple(self.genes_),
            tuple(self._used.get_indexer_for(genes) for genes in self.genes_.values()),
            np.zeros(len(self.genes_)),
        )
        means = self._means(values)
        self.rule_ = replace(self.rule_, medians=column_medians(means))
        return means - self.rule_.medians

    def _lists(self, table: pd.DataFrame, rows: Codes | slice) -> GeneLists:
        lists = ATTRACTOR_GENES if self.gene_lists is None else self.gene_lists
        if not isinstance(lists, Mapping) or not lists:
            raise ValueError("gene_lists must map the name of each metagene to its genes")
        return lists

    def _values(self, table: pd.DataFrame) -> Floats:
        return as_matrix(select(table, self._used), "X", allow_missing=True)

    def _means(self, values: Floats) -> Floats:
        return self.rule_.values(np.where(np.isnan(values), self.fill_, values))


class AttractorMetagenes(Metagenes):
    """`Metagenes` of the strongest attractors that `scan_attractors` finds in training.

    Args:
        seed_genes: The seeds, or how many of the most variable genes to use.
        count: The most attractors to keep. Each is named after its top gene.
        size: How many top genes make up a metagene.
    """

    def __init__(
        self, seed_genes: Iterable[Any] | int = 30, count: int = 5, size: int = 10
    ) -> None:
        self.seed_genes = seed_genes
        self.count = count
        self.size = size

    def _lists(self, table: pd.DataFrame, rows: Codes | slice) -> GeneLists:
        table = table.iloc[rows]
        count, encoding = as_count(self.count, "count", 1), TableEncoding(table)
        filled = pd.DataFrame(encoding.transform(table), columns=encoding.names, copy=False)
        scan = scan_attractors(filled, self.seed_genes, size=self.size, n_jobs=1)
        if not scan.attractors:
            raise ValueError(f"no attractor converged from the seeds {listing(scan.seeds.index)}")
        lists: dict[str, list[Any]] = {}
        for attractor in scan.attractors:
            lists.setdefault(str(attractor.top(1)[0]), attractor.top(self.size))
        return dict(list(lists.items())[:count])
