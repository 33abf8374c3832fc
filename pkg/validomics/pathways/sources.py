"""Where gene sets come from: files, mappings, two-column tables and Bioconductor."""

from __future__ import annotations

import functools
import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from validomics._core.enrichment import spell_all
from validomics.base.inputs import has_names, listing
from validomics.pathways.collection import GeneSets
from validomics.pathways.identifiers import spell
from validomics.pathways.readers import names_genes, names_set_and_gene, names_sets, read_set_file
from validomics.pathways.set_columns import sets_in_columns

DEFAULT_PACKAGE = "org.Hs.eg.db"
DATABASES = ("GO", "GO:BP", "GO:CC", "GO:MF", "KEGG")


def prepare_gene_sets(source: Any, *, package: str = DEFAULT_PACKAGE) -> GeneSets:
    """Prepare a collection of gene sets once, for use with many lists.

    Args:
        source: A mapping from each set's name to its genes; a table with a row for each set and
            gene, or a column for each set; the path of such a table or of a GMT or GMX file; or one
            of "GO", "GO:BP", "GO:CC", "GO:MF" and "KEGG", which need R and Bioconductor.
        package: The installed organism or chip package that supplies GO and KEGG.
    """
    if isinstance(source, GeneSets):
        return source
    if isinstance(source, str) and source.upper() in DATABASES:
        return _from_bioconductor(source.upper(), package)
    if isinstance(source, str | os.PathLike):
        return read_gene_sets(source)
    if isinstance(source, pd.Series):
        source = source.explode().rename_axis("set").reset_index(name="gene")
    if hasattr(source, "columns"):
        if not isinstance(source, pd.DataFrame):  # polars
            source = pd.DataFrame({name: source[name].to_list() for name in source.columns})
        source = _by_column(source) or _group(source)
    if not isinstance(source, Mapping):
        raise ValueError(
            "gene_sets must be a mapping of names to genes, a two-column table, a file, or one of "
            f"{listing(DATABASES)}; got {type(source).__name__}"
        )
    return GeneSets.from_mapping(source)


def read_gene_sets(path: str | os.PathLike[str]) -> GeneSets:
    """Read a GMT or GMX file, with or without descriptions, or a table of sets and genes."""
    found = read_set_file(path)
    return GeneSets.from_mapping(_group(found) if isinstance(found, pd.DataFrame) else found)


def _by_column(table: pd.DataFrame) -> dict[str, list[str]] | None:
    if table.columns.dtype.kind in "iu" or names_set_and_gene(table):
        return None
    try:
        columns = [[g or "" for g in spell_all(c.tolist(), spell)] for _, c in table.items()]
    except ValueError:
        return None  # a column of scores or flags
    return sets_in_columns(list(map(str, table)), columns, "the table of gene sets", headed=True)


def _group(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Sets come first and genes second, unless the header says otherwise."""
    if table.shape[1] == 1 and has_names(table.index):
        table = table.reset_index()
    if names_set_and_gene(table):
        table = table[[name for name in table if names_sets(name) or names_genes(name)]]
    if table.shape[1] != 2:
        raise ValueError(
            "a table of gene sets has two columns, the set and the gene, or only columns of genes; "
            f"this one has {listing(table.columns, 10)}"
        )
    first, second = table.columns
    swap = (names_genes(first) or names_sets(second)) and not names_sets(first)
    names, genes = (table.iloc[:, at].tolist() for at in ((1, 0) if swap else (0, 1)))
    sets = defaultdict(list)
    for name, gene in zip(spell_all(names, spell), genes, strict=True):
        if name is not None:
            sets[name].append(gene)
        elif spell(gene) is not None:
            raise ValueError(f"the table of gene sets names no set for the gene {gene!r}")
    return sets


@functools.lru_cache(maxsize=8)
def _from_bioconductor(name: str, package: str) -> GeneSets:
    from validomics.bioc import annotation

    organism = annotation.organism_package(package)
    if name == "KEGG":
        return GeneSets.from_mapping(
            annotation.kegg_sets(organism), database=name, package=organism
        )
    sets = annotation.go_sets(organism, name.split(":")[1:] or annotation.ONTOLOGIES)
    terms = pd.Index(map(annotation.go_terms().get, sets))
    return GeneSets.from_mapping(sets, terms=terms, database="GO", package=organism)
