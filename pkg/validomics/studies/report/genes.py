"""The genes behind the models: how steady they are, whether they agree, and their pathways."""

from __future__ import annotations

from typing import Any

import pandas as pd

from validomics.agreement.congruence import HasSignatures, congruence
from validomics.pathways.enrichment import enrich, make_background
from validomics.pathways.report import plot_enrichment
from validomics.reporting.page import Page
from validomics.studies.report.figures import show
from validomics.studies.report.findings import Findings

_SHOWN, _STRONGEST, _PATHWAYS = 20, 50, 15


def add_genes(page: Page, found: Findings, gene_sets: Any, annotation: Any) -> None:
    result, ranking = found.result, found.tables.get("genes")
    if gene_sets is not None:
        gene_sets = make_background(gene_sets, _measured(found), annotation).sets
    if ranking is not None:
        with page.folded("The strongest single genes"):
            page.paragraph(
                "Each gene's own C on all training patients, without regard to the clinical "
                "variables. Being the extremes of many, these values are optimistic."
            )
            page.table(ranking.head(_SHOWN))
    if "stability" in found.tables:
        with page.folded("Gene stability"):
            caption = "The share of resamples in which each model or selector used the gene."
            show(page, found, "stability", caption)
    if isinstance(result, HasSignatures) and sum(map(bool, result.signatures.values())) > 1:
        agreement = congruence(result, gene_sets, annotation=annotation)
        found.tables["congruence"] = agreement.to_frame()
        with page.folded("Do the signatures agree?"):
            page.figure(agreement.plot(), "Cohen's kappa between the signatures.", "congruence")
            page.notes(agreement.notes)
    if gene_sets is not None:
        _pathways(page, found, gene_sets, annotation)


def _measured(found: Findings) -> pd.Index:
    if isinstance(found.result, HasSignatures):
        return found.result.features
    if "genes" not in found.tables:
        raise ValueError("gene sets need expression, and this prognosis has none")
    return found.tables["genes"].index


def _signature(found: Findings) -> tuple[list[Any], str]:
    """The genes to look up. A model that has most of them is rich in nothing."""
    result, most = found.result, len(_measured(found)) // 2
    genes = [] if result.model is None else result.model.genes
    if isinstance(result, HasSignatures):
        if result.model is None:
            name = found.tables["best"]["selector"].iloc[0] or result.headline
            genes = list(result.signatures.get(name, []))
        ranked, which = genes, "first genes of the final model"
    else:
        ranked, which = list(_measured(found)), "strongest single genes"
    if 0 < len(genes) <= most:
        return genes, "genes of the final model"
    return ranked[: min(_STRONGEST, most)], which


def _pathways(page: Page, found: Findings, gene_sets: Any, annotation: Any) -> None:
    genes, which = _signature(found)
    with page.folded("Pathways"):
        if not genes:
            page.paragraph("The final model has no genes to look up.")
            return
        table = enrich(genes, gene_sets, _measured(found), annotation=annotation)
        found.tables["pathways"] = table
        caption = f"The {len(genes):,} {which}, against all the measured genes."
        page.figure(plot_enrichment(table), caption, "pathways")
        page.table(table.head(_PATHWAYS))
        page.notes(table.attrs["notes"])
