"""Survival by risk group, with the numbers at risk."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from validomics.reporting.figures import COLOURS, Plot, styled
from validomics.survival.kaplan_meier import GROUPS

_GROUP_COLOURS = dict(zip(GROUPS, (COLOURS[0], COLOURS[4], COLOURS[1]), strict=True))


@styled
def plot_survival(curves: pd.DataFrame, unit: str | None) -> Plot:
    """With competing events it draws the incidence, since not all the others are alive."""
    ylabel = "Share free of the event"
    if competing := "competing" in curves:
        shares = ["survival", "ci_low", "ci_high"]
        curves, ylabel = curves.assign(**(1 - curves[shares])), "Cumulative incidence"
    models = curves.groupby("model", sort=False)
    plot = Plot(8 if len(models) > 1 else 5, 4)
    grid = plot.subplots(2, len(models), sharex=True, squeeze=False, height_ratios=[5, 1])
    last = curves["time"].max()
    for (model, groups), (axes, counts) in zip(models, grid.T, strict=True):
        axes.set(title=str(model), ylim=(0, 1.02), xlim=(-0.05 * last, 1.03 * last))
        ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last]
        for group, curve in groups.groupby("risk", sort=False):
            colour = _GROUP_COLOURS[group]
            _draw_curve(axes, curve, colour, f"{group} risk", start=0 if competing else 1)
            at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
            for tick, count in zip(ticks, at_risk, strict=True):
                row = GROUPS.index(group)
                counts.text(tick, row, str(count), color=colour, ha="center", va="center", size=8)
        axes.tick_params(labelbottom=True)
        axes.set(xlabel=f"Time, {unit}" if unit else "Time", ylabel=ylabel, xticks=ticks)
        counts.set(ylim=(len(GROUPS) - 0.5, -0.5), yticks=range(len(GROUPS)), yticklabels=GROUPS)
        counts.set_title("Patients at risk", loc="left", size=8)
        counts.tick_params(length=0, labelbottom=False, labelsize=8)
        counts.spines[:].set_visible(False)
    lines = {line.get_label(): line for axes in grid[0] for line in axes.lines}
    plot.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=len(GROUPS))
    return plot


def _draw_curve(axes: Axes, curve: pd.DataFrame, colour: str, label: str, start: float) -> None:
    time = np.append(0, curve["time"])
    curve = curve.ffill()  # a curve that ends at 0 has no interval there, but has one until then
    survival, low, high = (np.append(start, curve[k]) for k in ("survival", "ci_low", "ci_high"))
    axes.step(time, survival, where="post", color=colour, label=label, linewidth=1.3)
    axes.fill_between(time, low, high, step="post", color=colour, alpha=0.12, linewidth=0)
