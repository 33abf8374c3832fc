"""MAQC-II's figures: of the endpoint's difficulty, and of the grid of selectors and classifiers."""

from __future__ import annotations

import numpy as np
from matplotlib.ticker import MaxNLocator

from validomics.reporting.figures import GREY, Plot, styled
from validomics.studies.report.findings import Findings


@styled
def plot_information(found: Findings) -> Plot:
    figure = Plot(5.5, 3)
    axis = figure.subplots()
    information = found.tables["information"]["information"]
    finite = information[np.isfinite(information)]
    axis.plot(finite.index, finite, marker="o" if len(finite) == 1 else "")
    axis.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5], integer=True, min_n_ticks=1))
    if finite.empty:
        remark = "A feature separates the classes with no spread."
        axis.text(0.5, 0.5, remark, ha="center", transform=axis.transAxes)
    axis.set(xlabel="Features, best first", ylabel="Cumulative Fisher score")
    axis.set_ylim(bottom=0)
    return figure


@styled
def plot_sizes(found: Findings) -> Plot:
    outer = "cv" in found.result.evidence
    aucs = found.tables["sizes"]["cv_auc" if outer else "inner_auc"]
    selectors = aucs.index.unique("selector")
    figure = Plot(min(3.2 + 1.5 * len(selectors), 10), 3.4)
    axes = figure.subplots(1, len(selectors), sharey=True, squeeze=False)[0]
    classifiers = aucs.index.unique("classifier")
    curves = aucs.to_numpy().reshape(len(selectors), len(classifiers), -1)
    for axis, selector, by_classifier in zip(axes, selectors, curves, strict=True):
        lines = axis.plot(aucs.index.unique("size"), by_classifier.T, marker=".", ms=4, lw=1.1)
        axis.set(title=selector, xlabel="Signature size")
        axis.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axis.axhline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes[0].set_ylabel(f"AUC in {'outer' if outer else 'inner'} CV")
    figure.legend(lines, list(classifiers), loc="outside right center")
    return figure


@styled
def plot_variance(found: Findings) -> Plot:
    rows = found.variance
    figure = Plot(7, 1.3 + 0.17 * len(rows))
    axis, positions = figure.subplots(), np.arange(len(rows))
    training, testing = rows["training_sd"] ** 2, rows["testing_sd"] ** 2
    axis.barh(positions, training, label="from the training cohort")
    axis.barh(positions, testing, left=training, label="from the validation cohort")
    axis.set_yticks(positions, [found.title(name) for name in rows.index])
    axis.tick_params(axis="y", labelsize=8, length=0)
    axis.set(xlabel="Variance of the validation AUC", ylim=(len(rows), -1))
    axis.xaxis.set_major_locator(MaxNLocator(5))
    figure.legend(loc="outside upper right", ncols=2)
    return figure
