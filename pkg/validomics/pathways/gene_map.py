"""From probe sets and versioned IDs to genes, so that platforms can be compared."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import listing
from validomics.base.names import without_version
from validomics.pathways.identifiers import ENTREZ, SYMBOLS, kind_of
from validomics.pathways.readers import names_genes
from validomics.pathways.translation import plain_columns, require_column, sole_genes
from validomics.preparation.matrix import as_features
from validomics.preparation.scales import recognise


def to_genes(
    matrices: Mapping[str, Any], annotation: Any, scale: str, known: Collection[Any] = ()
) -> tuple[list[pd.DataFrame], pd.Series, list[str]]:
    """Each cohort's samples × genes, the genes by cohort number and feature, and notes.

    Args:
        matrices: Samples × features, by what messages call them.
        annotation: A table, file, mapping or Bioconductor package, as for `enrich`.
        scale: The scale that the user stated, or `auto`.
        known: A model's genes, whose kind of name the result must have.
    """
    names = {}
    for name, X in matrices.items():
        if (columns := as_features(X, name)[2]) is None:
            raise ValueError(f"an annotation needs named features, and {name} has none")
        names[name] = columns.tolist()
    maps = _genes_of(names, annotation, known)
    tables = [collapse(X, maps[name], scale) for name, X in matrices.items()]
    notes = [
        f"The annotation took {len(maps[name]):,} of the {len(names[name]):,} features of {name} "
        f"to {table.shape[1]:,} genes."
        for name, table in zip(matrices, tables, strict=True)
    ]
    pairs = {
        (cohort, feature): gene
        for cohort, own in enumerate(maps.values())
        if any(feature != gene for feature, gene in own.items())
        for feature, gene in own.items()
    }
    return tables, pd.Series(pairs, dtype=object), notes


def like_training(X: Any, gene_map: pd.Series, scale: str) -> Any:
    """`X` by gene if it has the features that one of the study's cohorts had; else as it is.

    A gene that lacks any of its features is missing: probe sets differ greatly in brightness.
    """
    if not isinstance(X, pd.DataFrame) or gene_map.empty:
        return X
    names = pd.Series(X.columns.astype(str), X.columns.astype(str).map(without_version))
    features = gene_map.index.get_level_values(1).map(without_version)
    table = pd.DataFrame({"feature": features, "gene": gene_map.to_numpy()})
    table["given"] = features.isin(names.index)
    cohorts = [own for _, own in table.groupby(gene_map.index.get_level_values(0))]
    own = max(cohorts, key=lambda own: own["given"].mean())
    if not (own["given"] & (own["feature"] != own["gene"])).any():
        return X
    gene_of = dict(zip(own["feature"], own["gene"], strict=True))
    genes = collapse(
        X, {name: gene_of[key] for key, name in names.items() if key in gene_of}, scale
    )
    genes.loc[:, genes.columns.isin(own["gene"][~own["given"]])] = np.nan
    return genes


def _genes_of(
    cohorts: Mapping[str, Collection[Any]], annotation: Any, known: Collection[Any]
) -> dict[str, dict[str, str]]:
    """For each cohort's feature names, the gene of each feature that has exactly one.

    The annotation holds a column for each kind of name. The genes are named as a cohort already
    names them, or else by their symbols.
    """
    columns = plain_columns(annotation)
    plain = {c: [without_version(str(name)) for name in names] for c, names in cohorts.items()}
    sources = {c: require_column(columns, dict.fromkeys(plain[c]), c) for c in cohorts}
    kinds = {name: kind_of([cell for cell in cells if cell]) for name, cells in columns.items()}
    first, used = next(iter(columns)), list(sources.values())
    others = [name for name in columns if name not in used]
    targets = [name for name in used if name != first and kinds[name] in (SYMBOLS, ENTREZ)]
    targets = [name for name in targets if "probe" not in str(name).casefold()]
    targets += [name for name in others if "symbol" in str(name).casefold()]
    targets += [name for name in others if names_genes(name) or len(others) == 1]
    targets += [name for name in used if name != first]
    if known:
        targets = [require_column(columns, dict.fromkeys(map(str, known)), "the model")]
    if not targets:
        raise ValueError(
            f"which of the annotation's columns {listing(columns)} holds the genes? Pass only two, "
            "the feature's and the gene's"
        )
    maps = {}
    for cohort, source in sources.items():
        gene_of = {name: name for name in plain[cohort]}
        if source != targets[0]:
            gene_of = sole_genes(gene_of, columns[source], columns[targets[0]])
        pairs = zip(map(str, cohorts[cohort]), plain[cohort], strict=True)
        maps[cohort] = {name: gene_of[key] for name, key in pairs if key in gene_of}
    return maps


def collapse(X: Any, gene_of: Mapping[str, str], scale: str) -> pd.DataFrame:
    """Samples × genes: the mean of each gene's features, or the sum of its reads or transcripts.

    Nothing is learnt from the samples, so one new sample gets what it would have had in a cohort.
    """
    values, samples, names = as_features(X)
    assert names is not None
    scale = recognise(values.T) if scale == "auto" else scale
    codes, genes = pd.factorize(np.array([gene_of.get(str(name)) for name in names], object))
    if not len(genes):
        raise ValueError(f"the annotation gives none of the features {listing(names)} one gene")
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    starts, part = np.searchsorted(codes[rows], np.arange(len(genes))), values.T[rows]
    seen = np.add.reduceat(~np.isnan(part), starts, dtype=np.int32)
    totals = np.add.reduceat(np.nan_to_num(part, copy=False), starts)
    totals /= np.where(seen > 0, seen if scale in ("log", "intensities") else 1, np.nan)
    return pd.DataFrame(totals.T, samples, pd.Index(genes), copy=False)
