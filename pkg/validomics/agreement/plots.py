"""Heat maps of congruence and of gene stability."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from validomics.agreement.pairs import PairwiseKappa
from validomics.reporting.figures import Plot, styled

_MOST_NUMBERED = 18  # columns; beyond this the numbers in the cells no longer fit
_MOST_NAMED = 60


@styled
def plot_congruence(
    genes: PairwiseKappa, pathways: PairwiseKappa | None, endpoints: pd.Series | None
) -> Plot:
    levels = {"Genes": genes} | ({"Pathways": pathways} if pathways else {})
    count, margin = len(genes.estimate), _margin(genes.estimate.index)
    side = min(max(0.36 * count, 2.4), 7.0)
    rows, columns = (1, len(levels)) if count <= 8 else (len(levels), 1)
    plot = Plot(columns * side + margin + 1.2, rows * (side + 0.4) + 0.7 * margin + 0.2)
    panels = plot.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (level, kappa) in zip(panels, levels.items(), strict=True):
        image = _heat_map(axes, kappa.estimate, "RdBu", -1)
        axes.set_title(f"{level} (universe of {kappa.universe_size:,})")
        axes.label_outer()
        if endpoints is not None:
            for edge in np.flatnonzero(endpoints.to_numpy()[1:] != endpoints.to_numpy()[:-1]):
                axes.axhline(edge + 0.5, color="black", linewidth=0.8)
                axes.axvline(edge + 0.5, color="black", linewidth=0.8)
    plot.colorbar(image, ax=panels, label="Cohen's kappa", shrink=0.8 / rows)
    return plot


@styled
def plot_stability(shares: pd.DataFrame) -> Plot:
    width = min(max(0.45 * shares.shape[1], 2.0), 9.0) + _margin(shares.index) + 1.2
    plot = Plot(width, min(0.2 * len(shares), 12.0) + 0.7 * _margin(shares.columns) + 0.8)
    axes = plot.subplots()
    image = _heat_map(axes, shares, "Blues", 0)
    plot.colorbar(image, label="Share of resamples in which chosen", shrink=0.8)
    return plot


def _margin(labels: pd.Index) -> float:
    """Inches that the longest label needs."""
    return 0.07 * max((len(str(label)) for label in labels), default=0)


def _heat_map(axes: Axes, table: pd.DataFrame, colours: str, lowest: float) -> Any:
    palette = colormaps[colours].with_extremes(bad="0.8")
    image = axes.imshow(
        table.to_numpy(), palette, vmin=lowest, vmax=1, aspect="auto", interpolation="none"
    )
    for axis, labels in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
        step = len(labels) // _MOST_NAMED + 1
        axis.set_ticks(range(0, len(labels), step), [str(label) for label in labels[::step]])
    for label in axes.get_xticklabels():
        label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if table.shape[1] <= _MOST_NUMBERED and len(table) <= _MOST_NAMED:
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            text = "–" if np.isnan(value) else f"{value:z.2f}"
            colour = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, text, ha="center", va="center", size=7, color=colour)
    return image
