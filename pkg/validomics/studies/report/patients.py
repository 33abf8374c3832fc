"""The patients: who they are, and who was left out."""

from __future__ import annotations

import math

import pandas as pd

from validomics.reporting.page import Page
from validomics.studies.report.findings import Findings, side_by_side


def add_patients(page: Page, found: Findings) -> None:
    result = found.result
    page.section("The patients")
    if result.characteristics is not None:
        found.tables["characteristics"] = result.characteristics
        page.table(_by_cohort(result.characteristics), figures=True)
        follow_up = " Follow-up is by the reverse Kaplan–Meier method." * (
            result.kind == "survival"
        )
        page.paragraph(f"Cells hold a count (share), or a median (quartiles).{follow_up}")
    else:
        page.paragraph("This saved result holds no table of the patients.")
    if result.left_out is not None and len(result.left_out):
        found.tables["left_out"] = left_out = result.left_out.to_frame("reason")
        counts = left_out.groupby(["cohort", "reason"], sort=False).size()
        page.table(counts.to_frame("samples left out (see left_out.csv)"))
    page.notes(result.notes)


def _by_cohort(characteristics: pd.DataFrame) -> pd.DataFrame:
    cells = pd.Series([_cell(*row) for row in characteristics.to_numpy()], characteristics.index)
    # Only a name that two rows share, such as a variable called "samples", needs the number.
    repeat = cells.groupby(level=[0, 1, 2], sort=False).cumcount()
    table = side_by_side(cells.to_frame().set_index(repeat, append=True)[0])
    names, levels = (table.index.get_level_values(level) for level in (0, 1))
    first = names.where(names != pd.Series(names).shift(), "")
    return table.set_axis(pd.MultiIndex.from_arrays([first, levels], names=["characteristic", ""]))


def _cell(count: float, share: float, median: float, lower: float, upper: float) -> str:
    if math.isnan(count):
        return "{} ({} to {})".format(*map(_number, (median, lower, upper)))
    return f"{count:,.0f}" + ("" if math.isnan(share) else f" ({share:.0%})")


def _number(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.3g}" if abs(value) < 999 else f"{value:,.0f}"
