"""Correlation signatures, such as the 70-gene one, from a good-prognosis profile."""

from __future__ import annotations

import os
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from validomics.base.inputs import Codes, Floats, as_matrix, as_vector, listing, place
from validomics.files import find_column, parse_numbers, read_table
from validomics.files.writing import FilePath
from validomics.learners.features.rules import FEWEST_CORRELATED, SignatureRule
from validomics.learners.survival.base import RiskEstimator
from validomics.learners.survival.tables import GeneFinder, as_table, select

_FRACTION = r"[-+−]?\d*[.,]\d*[1-9]\d*(?:[eE][-+]?\d+)?"


def read_profile(
    path: FilePath, gene_column: str | None = None, value_column: str | None = None
) -> pd.Series:
    """Read a reference profile: a table with a header, and a row for each gene.

    Args:
        path: The file, in any form that `read_table` takes.
        gene_column: The column of identifiers; by default the first.
        value_column: The column of reference values; by default the only other column, or the
            only one with fractions in it.

    Returns:
        The values by gene. Rows with no gene are left out, and a repeated gene takes its mean.
    """
    table = read_table(path, [name for name in (gene_column, value_column) if name])
    genes = find_column(table, gene_column) if gene_column else table.columns[0]
    table = table.dropna(subset=genes).set_index(genes)
    column = find_column(table, value_column) if value_column else _value_column(table, path)
    profile = parse_numbers(table[column]).rename("profile").rename_axis("gene")
    if len(unknown := profile.index[~np.isfinite(profile)]):
        raise ValueError(f"{path} has no number in {column!r} for the genes {listing(unknown)}")
    return profile.groupby(level=0, sort=False).mean()


def _value_column(table: pd.DataFrame, path: FilePath) -> str:
    if table.shape[1] == 1:
        return table.columns[0]
    # A stray cell must not hide a column, or another would be taken in its place.
    candidates = [
        name for name, cells in table.items() if cells.str.fullmatch(_FRACTION).eq(True).any()
    ]
    if len(candidates) != 1:
        raise ValueError(
            f"cannot tell which column of {path} holds the profile, among "
            f"{listing(table.columns, 10)}; name it"
        )
    return candidates[0]


class CorrelationSignature(TransformerMixin, RiskEstimator):
    """Risk as minus Spearman's correlation between a patient's values and a reference profile.

    Nothing is learnt from outcomes. Each patient is compared on the genes that they have a value
    for. Their values must be of the profile's kind, which is usually log ratios or centred genes.

    Args:
        profile: The good-prognosis values: a Series or mapping by gene, or a file for
            `read_profile`. At least half of its genes must be among the columns.
        centre: Subtract each gene's training median first. "auto" does so where the profile is
            centred and the data is not: the one has both signs, and the other's medians have one.

    Attributes:
        profile_: The values of the genes that were found, by column.
        absent_: The other genes.
        centred_: Whether the medians are subtracted.
        rule_: The fitted signature as plain data.
    """

    def __init__(self, profile: Any, centre: bool | str = "auto") -> None:
        self.profile = profile
        self.centre = centre

    def fit(self, X: Any, y: Any = None) -> Self:
        return self.fit_rows(as_table(X), slice(None))

    def fit_rows(self, table: pd.DataFrame, rows: Codes | slice) -> Self:
        """`fit` on some rows, with no copy of the genes that are not needed."""
        if self.centre not in (True, False, "auto"):
            raise ValueError(f"centre must be True, False or 'auto'; got {self.centre!r}")
        profile = as_profile(self.profile)
        found, self.absent_ = GeneFinder(table.columns).find(profile.index, "the profile")
        self.profile_ = profile.loc[list(found)].set_axis(list(found.values()))
        if len(self.profile_) < FEWEST_CORRELATED or self.profile_.nunique() < 2:
            raise ValueError("the profile needs three genes in the data, with differing values")
        medians = pd.DataFrame(self._values(table)[rows]).median()
        self.centred_ = self.centre
        if self.centre == "auto":
            both_signs = self.profile_.min() < 0 < self.profile_.max()
            self.centred_ = bool(both_signs and (medians.dropna() > 0).mean() > 0.95)
        self.rule_ = SignatureRule(
            table.columns.get_indexer_for(self.profile_.index),
            self.profile_.to_numpy(),
            medians.to_numpy() if self.centred_ else np.zeros(len(medians)),
        )
        return self

    def predict(self, X: Any) -> Floats:
        """Each patient's risk, from −1 to 1."""
        check_is_fitted(self)
        table = as_table(X)
        risks = self.rule_.values(self._values(table))[:, 0]
        if (undefined := np.isnan(risks)).any():
            raise ValueError(
                f"{place(table, int(undefined.argmax()))} has too few distinct values among the "
                "profile's genes for a correlation"
            )
        return risks

    def transform(self, X: Any) -> Floats:
        """The risk as one column, for use in another model."""
        return self.predict(X)[:, None]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(["signature"], dtype=object)

    def _values(self, table: pd.DataFrame) -> Floats:
        return as_matrix(select(table, self.profile_.index), "X", allow_missing=True)


def as_profile(profile: Any) -> pd.Series:
    """A checked profile by gene, from a Series, a mapping or a file."""
    if isinstance(profile, str | os.PathLike):
        return read_profile(profile)
    series = pd.Series(profile)
    checked = pd.Series(as_vector(series, "the profile"), series.index)
    return checked.groupby(level=0, sort=False).mean()
