"""Each cohort's figure with its interval, above their random-effects summary."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from validomics.base.pooling import Pooled
from validomics.reporting.figures import COLOURS, GREY, Plot, styled


@styled
def plot_forest(table: pd.DataFrame, pooled: Pooled, label: str, chance: float | None) -> Plot:
    figure = Plot(height=1.5 + 0.32 * len(table))
    draw_forest(figure.subplots(), table, pooled, label, chance)
    return figure


def draw_forest(
    axes: Axes, table: pd.DataFrame, pooled: Pooled, label: str, chance: float | None = None
) -> None:
    """`table` has a row for each cohort, with `samples`, `estimate`, `ci_low` and `ci_high`."""
    rows = -np.arange(len(table), dtype=float)
    axes.hlines(rows, table["ci_low"], table["ci_high"], color=COLOURS[0])
    areas = 20 + 80 * table["samples"] / table["samples"].max()
    axes.scatter(table["estimate"], rows, areas, color=COLOURS[0], marker="s", zorder=3)
    names = [f"{name} (n = {count:,})" for name, count in table["samples"].items()]
    figures = [_text(*row) for row in table[["estimate", "ci_low", "ci_high"]].to_numpy()]
    ticks, (low, high), new = rows.tolist(), pooled.confidence_interval(), pooled.new_cohort()
    if not math.isnan(pooled.estimate):
        ticks.append(at := ticks[-1] - 1.4)
        corners = [low, pooled.estimate, high, pooled.estimate]
        axes.fill(corners, [at, at + 0.25, at, at - 0.25], color=COLOURS[1])
        names.append("Mean of cohorts")
        figures.append(_text(pooled.estimate, low, high))
    if not math.isnan(new.low):
        ticks.append(at := ticks[-1] - 1)
        axes.hlines(at, new.low, new.high, color=COLOURS[1], linewidth=3)
        names.append("A new cohort")
        figures.append(f"{new.low:.2f} to {new.high:.2f}")
    if chance is not None:
        axes.axvline(chance, color=GREY, linestyle=":", linewidth=1)
    axes.set_yticks(ticks, names)
    axes.set(xlabel=f"{label}, with 95% intervals", ylim=(ticks[-1] - 0.7, 0.7))
    axes.tick_params(axis="y", length=0)
    right = axes.secondary_yaxis("right")
    right.set_yticks(ticks, figures)
    right.tick_params(length=0)
    for spine in (axes.spines["left"], right.spines["right"]):
        spine.set_visible(False)


def _text(estimate: float, low: float, high: float) -> str:
    if math.isnan(estimate):
        return "undefined"
    return f"{estimate:.2f}" + ("" if math.isnan(low) else f" ({low:.2f} to {high:.2f})")
