"""Calibration, decision and precision-recall curves. Each `draw_` fills axes that it is given."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from validomics.reporting.figures import COLOURS, GREY, Plot, styled

if TYPE_CHECKING:
    from validomics.risk.calibration import CalibrationCheck
    from validomics.risk.decisions import DecisionCurve
    from validomics.risk.predictive import PrecisionRecall


def draw_calibration(axes: Axes, checks: Mapping[str, CalibrationCheck]) -> None:
    """Each named check's curve with its band, and its groups with their intervals."""
    top = 0.0
    for (name, check), colour in zip(checks.items(), cycle(COLOURS)):
        curve, groups = check.curve, check.groups
        band = curve["predicted"], curve["ci_low"], curve["ci_high"]
        axes.fill_between(*band, color=colour, alpha=0.12, linewidth=0)
        axes.plot(curve["predicted"], curve["observed"], color=colour, linewidth=1.4, label=name)
        axes.vlines(groups["predicted"], groups["ci_low"], groups["ci_high"], colour, linewidth=0.7)
        axes.plot(groups["predicted"], groups["observed"], "o", color=colour, ms=3.5, clip_on=False)
        top = np.concatenate(
            [[top], curve["predicted"], curve["observed"], groups["predicted"], groups["ci_high"]]
        ).max()
    top, horizon = min(1.05 * top, 1), _by(next(iter(checks.values())).horizon)
    axes.plot([0, top], [0, top], color=GREY, linestyle=":", linewidth=1)
    axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    axes.set(xlabel=f"Predicted risk{horizon}", ylabel="Observed share with the event")
    if len(checks) > 1:
        axes.legend(loc="best")


def draw_decisions(axes: Axes, curves: Mapping[str, DecisionCurve]) -> None:
    """Each named curve of one cohort, beside treating all and none; the first with its band."""
    first = next(iter(curves.values()))
    table, marker = first.table, "o" if len(first.table) < 10 else ""
    band = table["threshold"], table["ci_low"], table["ci_high"]
    axes.fill_between(*band, color=COLOURS[0], alpha=0.12, linewidth=0)
    for (name, curve), colour in zip(curves.items(), cycle(COLOURS)):
        line = curve.table["threshold"], curve.table["net_benefit"]
        axes.plot(*line, color=colour, linewidth=1.4, marker=marker, label=name)
    axes.plot(
        table["threshold"], table["treat_all"], "--", color=GREY, marker=marker, label="treat all"
    )
    axes.axhline(0, color="black", linewidth=0.8, label="treat none")
    top = max(table["treat_all"].max(), table["ci_high"].max(), 0.01)
    # Past the highest risks, every curve lies on that of treating no one.
    used = [c.table["threshold"][c.table["treated"] >= 0.01].max() for c in curves.values()]
    last = np.nanmax(
        [*used, table["threshold"][table["treat_all"] > 0].max(), table["threshold"].min()]
    )
    axes.set(xlim=(0, min(1.1 * last + 0.02, 1)), ylim=(-0.2 * top, 1.08 * top))
    axes.set(
        xlabel=f"Threshold: risk{_by(first.horizon)} from which to treat", ylabel="Net benefit"
    )
    axes.legend(loc="upper right")


def draw_precision_recall(axes: Axes, results: Mapping[str, PrecisionRecall]) -> None:
    """Each named curve of one cohort, above the precision of a useless score."""
    for (name, result), colour in zip(results.items(), cycle(COLOURS)):
        recall, precision = result.curve["recall"], result.curve["precision"]
        steps = np.append(0, recall), np.append(precision.iloc[0], precision)
        axes.step(*steps, where="pre", color=colour, linewidth=1.4, label=name)
    axes.axhline(result.prevalence, color=GREY, linestyle=":", linewidth=1, label="chance")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")
    axes.legend(loc="lower left")


@styled
def plot_calibration(check: CalibrationCheck) -> Plot:
    plot = Plot(4.2, 4.2)
    draw_calibration(plot.subplots(), {"model": check})
    return plot


@styled
def plot_decisions(curve: DecisionCurve) -> Plot:
    plot = Plot(5.5, 3.8)
    draw_decisions(plot.subplots(), {"model": curve})
    return plot


@styled
def plot_precision_recall(result: PrecisionRecall) -> Plot:
    plot = Plot(4.2, 4.2)
    draw_precision_recall(plot.subplots(), {"model": result})
    return plot


def _by(horizon: float | None) -> str:
    return "" if horizon is None else f" by time {horizon:g}"
