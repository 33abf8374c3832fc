"""Gene identifiers: one spelling for each, and the reason when two sets of them do not match."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from validomics._core.enrichment import distinct
from validomics.base.inputs import listing
from validomics.base.names import has_versions, without_version

ENTREZ = "Entrez IDs"
SYMBOLS = "gene symbols"
_KINDS = {
    ENTREZ: re.compile(r"\d+"),
    "Ensembl IDs with version numbers": re.compile(r"ENS[A-Z]+\d+\.\d+"),
    "Ensembl IDs": re.compile(r"ENS[A-Z]+\d+"),
    "RefSeq accessions": re.compile(r"[NX][MRP]_\d+(\.\d+)?"),
    "probe IDs": re.compile(r"\S+_[as]t|ILMN_\d+|A_\d+_P\d+"),
    SYMBOLS: re.compile(r"[A-Za-z][\w.@-]*"),
}


def spell(value: Any) -> str | None:
    """7157, 7157.0 and " 7157" are one gene. None stands for a missing value."""
    if isinstance(value, str):
        return str(value).strip() or None
    if value is None or value is pd.NA or (isinstance(value, Real) and value != value):
        return None
    if isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer():
        return str(int(float(value)))
    raise ValueError(f"{value!r} is not a gene identifier: genes are given by name or number")


def as_values(genes: Any, name: str) -> list[Any]:
    """Any collection of genes as a list."""
    if type(genes) is list:
        return genes
    if isinstance(genes, pd.DataFrame | np.ndarray) and genes.ndim != 1:
        if genes.shape[1:] != (1,):
            raise ValueError(f"{name} must be one column of genes; its shape is {genes.shape}")
        return np.asarray(genes)[:, 0].tolist()
    if isinstance(genes, np.ndarray | pd.Series | pd.Index):
        return genes.tolist()
    if isinstance(genes, str | bytes | os.PathLike) or not isinstance(genes, Iterable):
        raise ValueError(
            f"{name} must be a list of genes, not {genes!r}; `read_gene_list` reads one from a file"
        )
    return list(genes)


def distinct_genes(genes: Any, name: str) -> dict[str, None]:
    """The identifiers in order, once each, without missing values."""
    return distinct(as_values(genes, name), spell)


def measured_features(universe: Any) -> Any:
    """A study's features, a matrix's columns, or else the universe as it was given."""
    if isinstance(universe, pd.DataFrame):
        return universe.columns if universe.shape[1] > 1 else universe
    if isinstance(universe, pd.Series):
        return universe
    return getattr(universe, "features", universe)


def as_universe(universe: Any) -> dict[str, None]:
    """The distinct features that could have been chosen."""
    if universe is None:
        raise ValueError(
            "the universe is required, as the result depends on it: pass every gene that could "
            "have been on the list, or the study that measured them"
        )
    features = distinct_genes(measured_features(universe), "the universe")
    if not features:
        raise ValueError("the universe is empty")
    return features


def require_named(universe: Any) -> None:
    """Column numbers would pass for Entrez IDs."""
    features = measured_features(universe)
    if features is universe or not isinstance(features, pd.Index):
        return
    if features.equals(pd.RangeIndex(len(features))):
        raise ValueError("pathways need gene names, but these features are only numbered 0, 1, …")


def kind_of(identifiers: Collection[str]) -> str:
    """What most of the identifiers look like."""
    sample = islice(identifiers, 0, None, len(identifiers) // 100 + 1)
    kinds = Counter(
        next((kind for kind, form in _KINDS.items() if form.fullmatch(identifier)), "other names")
        for identifier in sample
    )
    return kinds.most_common(1)[0][0] if kinds else "no names"


def mismatch(first: Collection[str], second: Collection[str], shared: int) -> str | None:
    """Why two sets of identifiers, with `shared` in common, cannot be compared; None if they can.

    A few matches prove nothing: C3 and F2 are spelt alike in mouse and human.
    """
    fewer = min(len(first), len(second))
    if shared and shared >= fewer / 2:
        return None
    if len({g.casefold() for g in first} & {g.casefold() for g in second}) > 2 * shared:
        return "They differ in letter case, as mouse and human symbols do"
    if shared < fewer / 5 and kind_of(first) != kind_of(second):
        return f"The first look like {kind_of(first)} and the second like {kind_of(second)}"
    return None if shared else "They have no identifier in common"


def require_match(
    first: Collection[str], second: Collection[str], shared: int, names: tuple[str, str], fix: str
) -> None:
    if cause := mismatch(first, second, shared):
        raise ValueError(
            f"the identifiers of {names[0]} ({listing(first, 3)}) do not match those of "
            f"{names[1]} ({listing(second, 3)}). {cause}. {fix}"
        )


def cut_to_universe(
    genes: Collection[str], universe: Collection[str], name: str
) -> tuple[list[str], list[str]]:
    """The genes inside the universe and those outside it."""
    inside = [gene for gene in genes if gene in universe]
    if len(inside) == len(genes):
        return inside, []
    if has_versions(genes) or has_versions(universe):
        spelt = {without_version(gene): gene for gene in reversed(list(universe))}
        genes = dict.fromkeys(
            g if g in universe else spelt.get(without_version(g), g) for g in genes
        )
        inside = [gene for gene in genes if gene in universe]
    fix = "Give both in the same kind of identifier"
    require_match(genes, universe, len(inside), (name, "the universe"), fix)
    return inside, [gene for gene in genes if gene not in universe]
