"""Finding the columns of a table of patients."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from validomics.base.containers import as_labelled
from validomics.base.inputs import as_matrix, listing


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


class GeneFinder:
    """Finds genes among columns, apart from letter case."""

    def __init__(self, columns: pd.Index) -> None:
        self._columns = columns

    @cached_property
    def _by_key(self) -> dict[str, Any]:
        return {str(name).strip().casefold(): name for name in self._columns.tolist()}

    def find(self, genes: Iterable[Any], owner: str) -> tuple[dict[Any, Any], list]:
        """The column of each gene; and the absent genes, at most half."""
        wanted = list(dict.fromkeys([genes] if isinstance(genes, str) else genes))
        found = {gene: gene for gene in wanted if gene in self._columns}
        if len(found) < len(wanted):
            by_key = self._by_key
            keys = {gene: str(gene).strip().casefold() for gene in wanted}
            found = {g: found.get(g, by_key[key]) for g, key in keys.items() if key in by_key}
        if not wanted or 2 * len(found) < len(wanted):
            raise ValueError(
                f"only {len(found)} of the {len(wanted)} genes of {owner} are in the expression "
                f"data, and half are needed. It lists {listing(wanted, 3)}; the data has "
                f"{listing(self._columns, 3)}"
            )
        return found, [gene for gene in wanted if gene not in found]
