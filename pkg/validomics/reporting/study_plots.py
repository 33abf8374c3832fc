"""The figures of a study and of a learning curve."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from validomics.reporting.figures import COLOURS, GREY, Plot, styled

if TYPE_CHECKING:
    from validomics.studies.learning import LearningCurve
    from validomics.studies.result import Study

_TITLES = {"cv": "Nested CV", "bootstrap": "Bootstrap", "validation": "Validation cohort"}
_SOURCES = {"held out": "held-out training samples", "validation": "validation cohort"}


def _chance(axis: Any, *, vertical: bool = False) -> None:
    (axis.axvline if vertical else axis.axhline)(0.5, color=GREY, linewidth=0.8, linestyle=":")


def _model_axis(axis: Any, study: Study) -> tuple[Any, list[str]]:
    """Label a row for the best of the grid and for each model; return positions and colours."""
    selector = pd.factorize(study.table.index.get_level_values("selector"))[0]
    positions = np.r_[0, np.arange(len(selector)) + 1.7 + 0.7 * selector]
    axis.set_yticks(positions, ["best of the grid", *(" + ".join(m) for m in study.table.index)])
    axis.set_ylim(positions[-1] + 1, -1)
    axis.tick_params(axis="y", labelsize=8, length=0)
    return positions, ["black", *(COLOURS[s % 6] for s in selector)]


def _rows(study: Study) -> pd.DataFrame:
    return pd.DataFrame(
        [study.best[study.table.columns].to_dict(), *study.table.to_dict("records")]
    )


def _height(study: Study) -> float:
    return 1.3 + 0.17 * len(study.table)


@styled
def plot_models(study: Study) -> Plot:
    methods = [by for by in study.evidence if by in _TITLES]
    figure = Plot(2.6 + 2.3 * len(methods), _height(study) + 0.3)
    axes = figure.subplots(1, len(methods), sharex=True, sharey=True, squeeze=False)[0]
    positions, colours = _model_axis(axes[0], study)
    for axis, method in zip(axes, methods, strict=True):
        found = [study.estimate(model, method) for model in ("best", *study.table.index)]
        auc = [own.estimate for own in found]
        low, high = np.transpose([own.confidence_interval() for own in found])
        axis.hlines(positions, low, high, colours, lw=1.1)
        axis.scatter(auc, positions, 14, colours, zorder=3)
        line = axis.axvline(auc[0], color="black", linewidth=0.5)
        _chance(axis, vertical=True)
        axis.set(title=_TITLES[method], xlabel="AUC")
        axis.tick_params(axis="y", length=0)
    figure.legend([line], ["AUC of the best of the grid"], loc="outside lower right")
    return figure


@styled
def plot_information(study: Study) -> Plot:
    figure = Plot(5.5, 3)
    axis = figure.subplots()
    finite = study.information[np.isfinite(study.information)]
    axis.plot(finite.index, finite, marker="o" if len(finite) == 1 else "")
    axis.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5], integer=True, min_n_ticks=1))
    if finite.empty:
        remark = "A feature separates the classes with no spread."
        axis.text(0.5, 0.5, remark, ha="center", transform=axis.transAxes)
    axis.set(xlabel="Features, best first", ylabel="Cumulative Fisher score")
    axis.set_ylim(bottom=0)
    return figure


@styled
def plot_sizes(study: Study) -> Plot:
    outer = "cv" in study.evidence
    aucs = study.by_size["cv_auc" if outer else "inner_auc"]
    selectors = aucs.index.unique("selector")
    figure = Plot(min(3.2 + 1.5 * len(selectors), 10), 3.4)
    axes = figure.subplots(1, len(selectors), sharey=True, squeeze=False)[0]
    classifiers = aucs.index.unique("classifier")
    curves = aucs.to_numpy().reshape(len(selectors), len(classifiers), -1)
    for axis, selector, by_classifier in zip(axes, selectors, curves, strict=True):
        lines = axis.plot(aucs.index.unique("size"), by_classifier.T, marker=".", ms=4, lw=1.1)
        axis.set(title=selector, xlabel="Signature size")
        axis.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        _chance(axis)
    axes[0].set_ylabel(f"AUC in {'outer' if outer else 'inner'} CV")
    figure.legend(lines, list(classifiers), loc="outside right center")
    return figure


def _unit_square(xlabel: str, ylabel: str) -> tuple[Plot, Any]:
    figure = Plot(4.4, 4.2)
    axis = figure.subplots()
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    axis.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect=1)
    return figure, axis


@styled
def plot_roc(study: Study) -> Plot:
    figure, axis = _unit_square("1 − specificity", "Sensitivity")
    for source, curve in study.roc.groupby("source", sort=False):
        axis.plot(
            curve["false_positive_rate"],
            curve["true_positive_rate"],
            label=_SOURCES.get(source, source),
        )
    axis.legend(loc="lower right")
    return figure


@styled
def plot_calibration(study: Study) -> Plot:
    figure, axis = _unit_square("Predicted probability", "Observed share of positives")
    for source, bins in study.calibration.groupby("source", sort=False):
        (line,) = axis.plot(
            bins["predicted"], bins["observed"], "o-", ms=4, label=_SOURCES.get(source, source)
        )
        axis.vlines(bins["predicted"], bins["low"], bins["high"], line.get_color(), lw=0.9)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


@styled
def plot_variance(study: Study) -> Plot:
    rows = _rows(study)
    if rows["testing_sd"].isna().all():
        raise ValueError("variance components need both bootstraps and a validation cohort")
    figure = Plot(7, _height(study) + 0.3)
    axis = figure.subplots()
    positions, _ = _model_axis(axis, study)
    training, testing = rows["training_sd"] ** 2, rows["testing_sd"] ** 2
    axis.barh(positions, training, label="from the training cohort")
    axis.barh(positions, testing, left=training, label="from the validation cohort")
    axis.set_xlabel("Variance of the validation AUC")
    axis.xaxis.set_major_locator(MaxNLocator(5))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@styled
def plot_permutation(study: Study) -> Plot:
    if study.permutation is None:
        raise ValueError("this study has no permutation test; run it with permutations")
    figure = Plot(5.5, 3)
    axis = figure.subplots()
    axis.hist(study.permutation.null, bins="sqrt", color=GREY, label="outcomes shuffled")
    axis.axvline(study.permutation.statistic, color=COLOURS[1], label="observed")
    axis.set(xlabel="Cross-validated AUC of the best of the grid", ylabel="Permutations")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


FIGURES = {
    "models": plot_models,
    "information": plot_information,
    "sizes": plot_sizes,
    "roc": plot_roc,
    "variance": plot_variance,
    "calibration": plot_calibration,
    "permutation": plot_permutation,
}


@styled
def plot_learning_curve(curve: LearningCurve) -> Plot:
    figure = Plot(9, 3.6)
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    seen = curve.table["training_size"]
    fit = curve.predict(np.linspace(seen.min(), 2 * seen.max(), 200))
    tried = fit.index <= seen.max()
    left.fill_between(fit.index, fit["low"], fit["high"], alpha=0.15, lw=0, label="95% band")
    left.plot(fit["auc"][tried], color=COLOURS[0], label="a + b / n")
    left.plot(fit["auc"][~tried], color=COLOURS[0], linestyle="--", label="extrapolated")
    for axis, column, name in ((left, "auc", "AUC"), (right, "error_rate", "Error rate")):
        each = axis.scatter(curve.subsamples["training_size"], curve.subsamples[column], 6, GREY)
        mean = axis.scatter(seen, curve.table[column], 22, "black", zorder=3)
        axis.set(xlabel="Training patients", ylabel=name)
    each.set_label("subsample")
    mean.set_label("mean")
    figure.legend(loc="outside upper center", ncols=5)
    return figure
