"""From the measured features, such as probe sets, to the genes that a collection names."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from validomics._core.enrichment import spell_all
from validomics.base.inputs import has_names, listing
from validomics.base.names import has_versions, without_version
from validomics.pathways.collection import GeneSets
from validomics.pathways.identifiers import SYMBOLS, kind_of, mismatch, spell
from validomics.pathways.readers import counts_rows, read_annotation

Columns = dict[Any, list[Any]]

_SEVERAL = re.compile(r"\s*(?:///|;|,)\s*")
_BLANKS = {None, "---", "-", "NA"}


@dataclass(frozen=True)
class Translation:
    gene_of: dict[str, str]  # only features with exactly one gene
    symbol_of: dict[str, str]  # for display, where the genes are numbers or accessions


def is_package(annotation: Any) -> bool:
    """Whether this names a Bioconductor package, such as `hgu133a.db`, and not a file."""
    named = isinstance(annotation, str) and re.fullmatch(r"[A-Za-z][\w.]*\.db", annotation)
    return bool(named) and not os.path.isfile(annotation)


def plain_columns(annotation: Any) -> Columns:
    """The annotation's columns of identifiers, without version numbers."""
    return {
        name: [cell and without_version(cell) for cell in cells] if has_versions(cells) else cells
        for name, cells in _as_columns(annotation).items()
    }


def translate(features: Collection[str], annotation: Any, sets: GeneSets) -> Translation:
    """Map features through the annotation's column that matches them to one that matches `sets`."""
    columns = plain_columns(annotation)
    if not has_versions(features):
        return _translate(features, columns, annotation, sets)
    plain = {feature: without_version(feature) for feature in features}
    found = _translate(dict.fromkeys(plain.values()), columns, annotation, sets)
    gene_of = {key: found.gene_of[via] for key, via in plain.items() if via in found.gene_of}
    return Translation(gene_of, found.symbol_of)


def _translate(
    features: Collection[str], columns: Columns, annotation: Any, sets: GeneSets
) -> Translation:
    source = require_column(columns, features, "the universe")
    others = {name: cells for name, cells in columns.items() if name != source}
    target = _best_column(others, sets.positions, "the gene sets")
    if target is None and sets.package and not is_package(annotation):
        return _through_package(features, columns[source], others, sets)
    if target is None:
        target = require_column(columns, sets.positions, "the gene sets")
    gene_of = sole_genes(features, columns[source], columns[target])
    symbols = [cells for name, cells in columns.items() if "symbol" in str(name).casefold()]
    if not symbols or kind_of(sets.genes) == SYMBOLS:
        return Translation(gene_of, {})
    return Translation(gene_of, sole_genes(set(gene_of.values()), columns[target], symbols[0]))


def _through_package(
    features: Collection[str], source: list[Any], others: Columns, sets: GeneSets
) -> Translation:
    """A table that leads to symbols still serves GO and KEGG, which hold Entrez IDs."""
    known = set().union(*_as_columns(sets.package).values()) - {None}
    first = sole_genes(features, source, others[require_column(others, known, str(sets.package))])
    second = translate(set(first.values()), sets.package, sets)
    gene_of = {key: second.gene_of[via] for key, via in first.items() if via in second.gene_of}
    return Translation(gene_of, second.symbol_of)


def _as_columns(annotation: Any) -> Columns:
    if is_package(annotation):
        from validomics.bioc.annotation import identifier_table

        annotation = identifier_table(annotation)
    elif isinstance(annotation, str | os.PathLike):
        annotation = read_annotation(annotation)
    if isinstance(annotation, Mapping):
        annotation = pd.Series(dict(annotation), dtype=object)
    if isinstance(annotation, pd.Series):
        annotation = annotation.explode().rename_axis("feature").reset_index(name="gene")
    if not isinstance(annotation, pd.DataFrame):
        raise ValueError(
            "annotation must be a table, a mapping of features to genes, a file, or the name of "
            f"a Bioconductor package; got {type(annotation).__name__}"
        )
    if has_names(annotation.index) or annotation.shape[1] == 1:
        annotation = annotation.reset_index(allow_duplicates=True)
    columns = {}
    for name, cells in annotation.items():
        while name in columns:
            name = f"{name} (again)"
        try:
            columns[name] = spell_all(cells.tolist(), spell)
        except ValueError:
            continue  # a column of scores or flags
    if len(columns) > 2 and len(annotation) > 20:
        columns = {name: cells for name, cells in columns.items() if not counts_rows(cells)}
    return columns


def _best_column(columns: Columns, reference: Collection[str], what: str) -> Any:
    """The one column whose identifiers are those of `reference`; None if there is none."""
    matches = {}
    for name, cells in columns.items():
        distinct = set(cells) - _BLANKS
        shared = sum(cell in reference for cell in distinct)
        if shared and not mismatch(distinct, reference, shared):
            matches[name] = shared
    if not matches:
        return None
    # GEO's tables give the symbols of a retired database beside NCBI Gene's.
    matches = {n: c for n, c in matches.items() if "unigene" not in str(n).casefold()} or matches
    best = max(matches, key=matches.__getitem__)
    rivals = [
        name
        for name, shared in matches.items()
        if shared > matches[best] / 2 and not _adds_nothing(columns[name], columns[best])
    ]
    if rivals:
        raise ValueError(
            f"the annotation's columns {listing([best, *rivals])} all match {what}: "
            "pass only two, the feature's and the gene's"
        )
    return best


def _adds_nothing(cells: list[Any], others: list[Any]) -> bool:
    return all(a == b or a in _BLANKS for a, b in zip(cells, others, strict=True))


def require_column(columns: Columns, reference: Collection[str], what: str) -> Any:
    name = _best_column(columns, reference, what)
    if name is None:
        kinds = [f"{n!r} holds {kind_of(set(cells) - _BLANKS)}" for n, cells in columns.items()]
        raise ValueError(
            f"no column of the annotation matches the {kind_of(reference)} of {what} "
            f"({listing(reference, 3)}): {', '.join(kinds[:10])}"
        )
    return name


def sole_genes(features: Collection[str], source: list[Any], target: list[Any]) -> dict[str, str]:
    """A probe that measures several genes would count as several findings, so it has none."""
    gene_of: dict[str, str] = {}
    ambiguous = set()
    for feature, cell in zip(source, target, strict=True):
        if feature in features and cell not in _BLANKS:
            for gene in _SEVERAL.split(cell):
                if gene and gene_of.setdefault(feature, gene) != gene:
                    ambiguous.add(feature)
    return {feature: gene for feature, gene in gene_of.items() if feature not in ambiguous}
