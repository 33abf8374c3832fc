"""The figures of a prognosis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validomics.base.estimates import critical_value
from validomics.reporting.figures import COLOURS, GREY, Plot, styled
from validomics.survival.kaplan_meier import GROUPS

if TYPE_CHECKING:
    from validomics.studies.prognosis_result import Prognosis

_GROUP_COLOURS = dict(zip(GROUPS, (COLOURS[0], COLOURS[4], COLOURS[1]), strict=True))


@styled
def plot_models(result: Prognosis) -> Plot:
    table = result.table
    plot = Plot(7, 1.3 + 0.32 * len(table))
    axes, rows = plot.subplots(), np.arange(len(table))
    validated = "validation_se" in table
    shift = 0.15 * validated
    middle = table["concordance"]
    margins = [middle - table["ci_low"], table["ci_high"] - middle]
    axes.errorbar(middle, rows - shift, xerr=margins, fmt="o", ms=4, label="cross-validation")
    if validated:
        margin = critical_value(0.95) * table["validation_se"]
        style: Any = {"fmt": "s", "ms": 4, "label": "independent cohort"}
        axes.errorbar(table["validation_concordance"], rows + shift, xerr=margin, **style)
        plot.legend(loc="outside upper right", ncols=2)
    axes.axvline(0.5, color=GREY, linestyle=":", linewidth=1)
    axes.set_yticks(rows, table.index)
    for label in axes.get_yticklabels():
        label.set_fontweight("bold" if label.get_text() in result.compared else "normal")
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel="Concordance index, with its 95% interval")
    return plot


@styled
def plot_survival(curves: pd.DataFrame) -> Plot:
    models = curves.groupby("model", sort=False)
    plot = Plot(8 if len(models) > 1 else 5, 4)
    grid = plot.subplots(2, len(models), sharex=True, squeeze=False, height_ratios=[5, 1])
    last = curves["time"].max()
    for (model, groups), (axes, counts) in zip(models, grid.T, strict=True):
        axes.set(title=str(model), ylim=(0, 1.02), xlim=(-0.05 * last, 1.03 * last))
        ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last]
        for group, curve in groups.groupby("risk", sort=False):
            colour = _GROUP_COLOURS[group]
            _draw_curve(axes, curve, colour, f"{group} risk")
            at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
            for tick, count in zip(ticks, at_risk, strict=True):
                row = GROUPS.index(group)
                counts.text(tick, row, str(count), color=colour, ha="center", va="center", size=8)
        axes.tick_params(labelbottom=True)
        axes.set(xlabel="Time", ylabel="Share free of the event", xticks=ticks)
        counts.set(ylim=(len(GROUPS) - 0.5, -0.5), yticks=range(len(GROUPS)), yticklabels=GROUPS)
        counts.set_title("Patients at risk", loc="left", size=8)
        counts.tick_params(length=0, labelbottom=False, labelsize=8)
        counts.spines[:].set_visible(False)
    lines = {line.get_label(): line for axes in grid[0] for line in axes.lines}
    plot.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=len(GROUPS))
    return plot


def _draw_curve(axes: Any, curve: pd.DataFrame, colour: str, label: str) -> None:
    time = np.append(0, curve["time"])
    survival, low, high = (np.append(1, curve[k]) for k in ("survival", "ci_low", "ci_high"))
    axes.step(time, survival, where="post", color=colour, label=label, linewidth=1.3)
    axes.fill_between(time, low, high, step="post", color=colour, alpha=0.12, linewidth=0)
