"""The report, in the order in which a reader asks."""

from __future__ import annotations

from typing import Any

from validomics.reporting.page import Files, Page
from validomics.studies.learning import LearningCurve
from validomics.studies.report.details import add_details
from validomics.studies.report.findings import Findings
from validomics.studies.report.genes import add_genes
from validomics.studies.report.methods import add_methods
from validomics.studies.report.model import add_model
from validomics.studies.report.patients import add_patients
from validomics.studies.report.performance import add_performance
from validomics.studies.report.tripod import add_checklist


def report_files(
    found: Findings,
    answer: str,
    gene_sets: Any,
    annotation: Any,
    curve: LearningCurve | None,
    figures: str | None,
) -> Files:
    result = found.result
    subject = "Prognostic model" if result.kind == "survival" else "Prediction model"
    title = subject if result.outcome is None else f"{subject} for {result.outcome.name}"
    page = Page(title, answer, figures)
    add_patients(page, found)
    add_model(page, found)
    add_performance(page, found)
    add_details(page, found)
    add_genes(page, found, gene_sets, annotation)
    if curve is not None:
        found.tables["learning_curve"] = curve.table
        with page.folded("Would more patients help?"):
            page.paragraph(curve.answer)
            curve.show_on(page)
    add_methods(page, found)
    add_checklist(page, found)
    page.settings(result.settings | result.versions)
    return page.files(found.tables)
