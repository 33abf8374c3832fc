"""The QC plot and report of a MAS5 run."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from validomics.arrays import quality
from validomics.reporting.figures import COLOURS, GREY, Plot, styled
from validomics.reporting.page import Page

if TYPE_CHECKING:
    from validomics.arrays.mas5 import Mas5Result

_MOST_NAMED = 60
_MISSED = COLOURS[1]
_HEADINGS = quality.LABELS | {
    "actin_3_m": "β-actin 3′/M",
    "gapdh_3_m": "GAPDH 3′/M",
    "biob_call": "BioB call",
}


@styled
def plot_quality(result: Mas5Result) -> Plot:
    """One panel a measure and one row an array; what misses a gate is marked with a cross."""
    qc, limits = result.qc, result.gates.limits()
    missed = quality.misses(qc, result.gates).reindex(columns=quality.LABELS, fill_value=False)
    shown = [name for name in quality.LABELS if qc[name].notna().any()]
    rows = np.arange(1, len(qc) + 1)
    named = len(qc) <= _MOST_NAMED
    plot = Plot(9.5, 1.3 + 0.19 * len(qc) if named else 7)
    *panels, last = plot.subplots(1, len(shown) + 1, sharey=True)
    for axes, name in zip(panels, shown, strict=True):
        _draw_measure(axes, qc[name], missed[name].to_numpy(), limits.get(name))
    last.hlines(rows, qc["background_min"], qc["background_max"], color=GREY, linewidth=1)
    last.plot(qc["background_mean"], rows, "o", color=GREY, markersize=3)
    last.set(title="background\n(range of zones)", ylim=(len(qc) + 0.7, 0.3))
    if named:
        names = [name if len(name) <= 36 else f"{name[:17]}…{name[-17:]}" for name in qc.index]
        panels[0].set_yticks(rows, names)
        for label, passed in zip(panels[0].get_yticklabels(), qc["passed"], strict=True):
            label.set_color("black" if passed else _MISSED)
    else:
        panels[0].set_ylabel("array, in the order of the QC table")
    for axes in plot.axes:
        axes.grid(axis="y", color="#eeeeee")
        axes.tick_params(axis="y", length=0)
    return plot


def _draw_measure(axes: Axes, values: pd.Series, missed: np.ndarray, limit: float | None) -> None:
    rows, floor = np.arange(1, len(values) + 1), values.name == "percent_present"
    axes.plot(values[~missed], rows[~missed], "o", color=COLOURS[0], markersize=4)
    axes.plot(values[missed], rows[missed], "X", color=_MISSED, markersize=6)
    gate = "no gate" if limit is None else f"passes {'above' if floor else 'below'} {limit:g}"
    axes.set_title(f"{quality.LABELS[str(values.name)]}\n({gate})")
    if limit is not None:
        axes.axvline(limit, color="black", linestyle="--", linewidth=0.8)
    axes.margins(x=0.12)
    if not floor and values.max() > 8 * values.min():
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4))


def quality_page(result: Mas5Result) -> str:
    qc = result.qc.rename(columns=lambda name: _HEADINGS.get(name, name))
    qc = qc.rename(columns=lambda name: name.replace("_", " ", 1))
    page = Page("Array quality", result.verdict())
    if result.notes:
        page.notes(result.notes)
    if not qc["passed"].all():
        page.section("Arrays that failed")
        page.table(qc.loc[~qc["passed"], ["reason"]])
    if len(result.skipped):
        page.section("Files that could not be used")
        page.table(result.skipped)
    page.section(
        "Every array against the gates",
        "Few present calls or a large scale factor mean weak hybridisation. A high 3′/5′ ratio "
        "means degraded RNA or short transcripts. The ratios are not logged, and the scale factor "
        f"is the one that brings the trimmed mean signal to {quality.QC_TARGET}.",
    )
    page.figure(result.plot(), "Dashed lines are the gates, and a cross marks a miss.")
    gated = ["passed", *quality.LABELS.values()]
    page.table(qc[[*gated, "scan date"]].dropna(axis=1, how="all"))
    others = qc.drop(columns=[*gated, "reason", "scan date"]).dropna(axis=1, how="all")
    page.table(others, folded="Background, 3′/M ratios and spike-ins")
    page.settings(result.settings)
    return page.html()
