"""Which items of the TRIPOD+AI checklist (Collins et al., BMJ 2024;385:e078378) are answered."""

from __future__ import annotations

import pandas as pd

from validomics.reporting.page import Page
from validomics.studies.report.findings import Findings

_PATIENTS, _MODEL, _PERFORMANCE, _METHODS = "The patients", "The model", "Performance", "Methods"


def add_checklist(page: Page, found: Findings) -> None:
    with page.folded("TRIPOD+AI: what this report answers, and what is left to the author"):
        page.paragraph(
            "The numbers are those of the checklist in Collins et al., BMJ 2024;385:e078378. The "
            "topics are short reminders: fill in the checklist itself."
        )
        columns = ["items", "topic", "in this report", "left to the author"]
        page.table(pd.DataFrame(_items(found), columns=columns).replace("", "–"))


def _items(found: Findings) -> list[tuple[str, str, str, str]]:
    result, tables = found.result, found.tables

    def item(
        numbers: str, topic: str, where: str = "", has: object = True, rest: str = ""
    ) -> tuple[str, str, str, str]:
        return (numbers, topic, where, rest) if where and has else (numbers, topic, "", "all")

    described, modelled = "characteristics" in tables, result.model is not None
    compared, pooled = described and result.cohorts, result.transfer is not None
    curve = "learning_curve" in tables
    return [
        item("1–4", "Title, abstract, background and aims"),
        item("5, 6", "Where and when the data arose; who was eligible; treatments"),
        item("7", "Preparing the data", _METHODS, rest="what was done before this analysis"),
        item("8", "The outcome", _PATIENTS, rest="its definition; who assessed it, and blinding"),
        item("9", "The predictors", _METHODS, rest="any earlier selection; their measurement"),
        item("10", "Sample size", "Would more patients help?", curve, "how it was decided"),
        item("11", "Missing data", f"{_PATIENTS}; {_METHODS}", rest="why they are missing"),
        item(
            "12a–c", "Use of the data, model building, validation", _METHODS, rest="why this model"
        ),
        item("12d, 23b", "Differences between centres", _PERFORMANCE, pooled),
        item("12e", "Measures of performance", _METHODS),
        item("12f, 24", "Updating the model", _METHODS, result.cohorts, "any later updating"),
        item("12g, 22", "The model, and how to apply it", _MODEL, modelled, "terms of its reuse"),
        item("13", "Unequal classes", _METHODS, result.kind == "binary"),
        item("14", "Fairness"),
        item("15", "What the model gives, and thresholds", _MODEL, modelled, "clinical reasons"),
        item("16, 20c", "How the cohorts differ", _PATIENTS, compared, "setting and eligibility"),
        item("17–19", "Ethics, funding, interests, protocol, sharing, patients' involvement"),
        item(
            "20a, 20b",
            "Flow and characteristics",
            _PATIENTS,
            described,
            "earlier exclusions; dates",
        ),
        item("21", "Patients and events in each analysis", f"{_PATIENTS}; {_METHODS}"),
        item("23a", "Performance, with intervals", _PERFORMANCE, rest="subgroups"),
        item("25–27", "Interpretation, limits and use in care"),
    ]
