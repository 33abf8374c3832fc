"""Which gene sets a list is rich in: the hypergeometric test."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, listing
from validomics.files.writing import FilePath, write_results
from validomics.pathways.background import Background, Counts, Selection, date_notes
from validomics.pathways.sources import DEFAULT_PACKAGE, prepare_gene_sets
from validomics.pathways.translation import is_package

ENGINES = ("native", "limma")


class EnrichmentTable(pd.DataFrame):
    """A DataFrame that prints, under its rows, what was tested and what was dropped."""

    @property
    def _constructor(self) -> type[EnrichmentTable]:
        return EnrichmentTable

    def write_report(self, folder: FilePath, overwrite: bool = False) -> None:
        """Write `enrichment.csv` and `report.html`."""
        from validomics.pathways.report import enrichment_page

        if "fdr" not in self or self.empty:
            raise ValueError("a report needs rows from `enrich`, with all their columns")
        files = {"enrichment.csv": self, "report.html": enrichment_page(self, None, {})}
        write_results(folder, files, overwrite)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self.attrs.get("notes", ())])

    def _repr_html_(self) -> str | None:
        from html import escape

        table = super()._repr_html_()
        return table and table + "".join(f"<p>{escape(n)}</p>" for n in self.attrs.get("notes", ()))


def enrich(
    genes: Any,
    gene_sets: Any,
    universe: Any = None,
    *,
    annotation: Any = None,
    min_size: int = 1,
    max_size: int | None = None,
    engine: str = "native",
) -> pd.DataFrame:
    """Test whether each gene set holds more of a list's genes than chance would give it.

    With N genes in the universe, R of them in the set, n in the list and r in both,
    `expected = nR/N`, `z = (r − expected) / sqrt(n (R/N)(1 − R/N)(N − n)/(N − 1))`, and the
    p-value is the hypergeometric `P(X ≥ r)`. Genes count once, and both the list and the sets are
    first cut to the universe. Benjamini and Hochberg's FDR runs over every eligible set, whether
    or not it overlaps the list.

    Args:
        genes: The list.
        gene_sets: Anything that `prepare_gene_sets` takes, or its result.
        universe: Every gene that could have been on the list. A study or an expression matrix
            stands for the features that it measured. Required.
        annotation: Maps the list and the universe to the genes of the sets: a table, a mapping,
            a file, or the name of a Bioconductor package. A feature with several genes is dropped.
        min_size: The fewest genes of the universe that an eligible set has.
        max_size: The most.
        engine: "limma" has `limma::goana` or `limma::kegga` count and test, in R.

    Returns:
        A row for each eligible set, smallest p-value first, with `overlap`, `size`, `expected`,
        `z`, `pvalue`, `log10_pvalue`, `fdr` and `genes` (joined by semicolons); GO adds `term`.
        Its `attrs` hold `list_size`, `universe_size`, `notes` and `dropped`, the number of genes
        dropped from the `list`, the `universe` and the `gene_sets`.
    """
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {listing(ENGINES)}; got {engine!r}")
    background = make_background(gene_sets, universe, annotation, min_size, max_size)
    selection = background.select(genes)
    for note in date_notes(selection.dates, "the list"):
        warnings.warn(note, stacklevel=2)
    return enrichment_table(background, selection, engine)


def make_background(
    gene_sets: Any, universe: Any, annotation: Any, min_size: int = 1, max_size: int | None = None
) -> Background:
    """GO and KEGG are those of the annotation's organism, where that is a package."""
    package = annotation if is_package(annotation) else DEFAULT_PACKAGE
    sets = prepare_gene_sets(gene_sets, package=package)
    return Background(sets, universe, annotation, min_size, max_size)


def enrichment_table(background: Background, selection: Selection, engine: str) -> pd.DataFrame:
    from statsmodels.stats.multitest import fdrcorrection

    if engine == "limma" and selection.genes:
        overlaps, sizes, log_p = _by_limma(background, selection.genes)
    else:
        overlaps, sizes = background.overlaps(selection.genes), background.sizes
        log_p = background.log_pvalues(overlaps, len(selection.genes))
    order = rank_order(log_p)
    columns = overlap_columns(background, selection, overlaps[order], sizes[order], log_p[order])
    rows = background.eligible[order]
    columns["fdr"] = fdrcorrection(columns["pvalue"])[1]
    columns["genes"] = background.overlap_names(selection.genes, rows)
    if background.sets.terms is not None:
        columns["term"] = background.sets.terms[rows]
    return with_notes(columns, background.sets.names[rows], background, selection)


def rank_order(log_p: Floats) -> Counts:
    """Smallest p-value first. Those equal but for rounding error keep the collection's order."""
    return np.argsort(log_p.round(11), kind="stable")


def overlap_columns(
    background: Background, selection: Selection, overlaps: Counts, sizes: Counts, log_p: Floats
) -> dict[str, Any]:
    """MetaCore's columns. z is undefined where the overlap could not have been otherwise."""
    n, total = len(selection.genes), len(background.genes)
    if not n:
        reason = " ".join(selection.notes("the list"))
        raise ValueError(f"the list has no genes to test. {reason}".strip())
    expected = n * sizes / total
    spread = np.sqrt(expected * (1 - sizes / total) * (total - n) / max(total - 1, 1))
    return {
        "overlap": overlaps,
        "size": sizes,
        "expected": expected,
        "z": (overlaps - expected) / np.where(spread > 0, spread, np.nan),
        "pvalue": np.exp(log_p),
        "log10_pvalue": log_p / math.log(10),
    }


def with_notes(
    columns: dict[str, Any], index: pd.Index, background: Background, selection: Selection
) -> pd.DataFrame:
    table = EnrichmentTable(columns, index=index, copy=False)
    n, total = len(selection.genes), len(background.genes)
    tested = f"Genes in the list: {n:,}; in the universe: {total:,}. Sets tested: {len(table):,}."
    table.attrs = {
        "list_size": n,
        "universe_size": total,
        "dropped": {"list": len(selection.outside + selection.unmapped), **background.dropped()},
        "notes": [tested, *selection.notes("the list"), *background.notes()],
    }
    return table


def _by_limma(background: Background, genes: list[str]) -> tuple[Counts, Counts, Floats]:
    from validomics.bioc import annotation

    sets, universe = background.sets, list(background.genes)
    if sets.database == "GO":
        found = annotation.goana(genes, universe, str(sets.package))
        found = found.loc[sets.names[background.eligible]]
    else:
        # Numbers stand in for names, which kegga would paste together.
        number = dict(sets.positions)
        for gene in universe:
            number.setdefault(gene, len(number))
        owners = np.repeat(np.arange(len(sets)), np.diff(sets.offsets))
        found = annotation.kegga(
            [number[gene] for gene in genes], [number[g] for g in universe], sets.members, owners
        )
        found = found.loc[background.eligible.astype(str)]
    overlaps, sizes = (found[name].to_numpy(np.int64) for name in ("overlap", "size"))
    # limma's p-values underflow; the logarithms of those come from its counts.
    log_p, pvalues = background.log_pvalues(overlaps, len(genes)), found["pvalue"].to_numpy()
    return overlaps, sizes, np.log(pvalues, out=log_p, where=pvalues > 1e-300)
