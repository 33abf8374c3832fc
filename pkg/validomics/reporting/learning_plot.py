"""A figure of merit against the size of the training set."""

from __future__ import annotations

import pandas as pd

from validomics.reporting.figures import COLOURS, GREY, Plot, styled


@styled
def plot_learning_curve(
    fit: pd.DataFrame, means: pd.DataFrame, subsamples: pd.DataFrame, labels: dict[str, str]
) -> Plot:
    """A panel for each column that `labels` names; the first has the fitted curve."""
    figure = Plot(2.4 + 3.3 * len(labels), 3.6)
    panels = figure.subplots(1, len(labels), squeeze=False, width_ratios=[3, 2][: len(labels)])[0]
    seen, first, fitted = means["training_size"], panels[0], fit[next(iter(labels))]
    tried = fit.index <= seen.max()
    first.fill_between(fit.index, fit["low"], fit["high"], alpha=0.15, lw=0, label="95% band")
    first.plot(fitted[tried], color=COLOURS[0], label="a + b / n")
    first.plot(fitted[~tried], color=COLOURS[0], linestyle="--", label="extrapolated")
    for axes, (column, label) in zip(panels, labels.items(), strict=True):
        each = axes.scatter(subsamples["training_size"], subsamples[column], 6, GREY)
        mean = axes.scatter(seen, means[column], 22, "black", zorder=3)
        axes.set(xlabel="Training patients", ylabel=label)
    each.set_label("subsample")
    mean.set_label("mean")
    figure.legend(loc="outside upper center", ncols=5)
    return figure
