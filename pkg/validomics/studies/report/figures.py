"""The report's figures by name. They use only what `from_r.drawing` can hand to R."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from validomics.agreement.plots import plot_stability
from validomics.base.inputs import listing
from validomics.base.messages import capital
from validomics.reporting.figures import COLOURS, GREY, Plot, styled
from validomics.reporting.page import Page
from validomics.risk.plots import draw_calibration, draw_decisions
from validomics.studies.report import grid_figures
from validomics.studies.report.findings import Findings, source
from validomics.survival.plots import plot_survival

_ACROSS = 3
_STABLE_GENES = 25
_MOST_POINTS = 5000  # more would make a vector figure slow to write and to open
_DOTTED: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":"}


def available(found: Findings) -> dict[str, Callable[[Findings], Plot]]:
    """The figures that this result can give."""
    result, tables = found.result, found.tables
    risks = bool(result.risk_sources())
    binned = "calibration" in tables and not found.has_held_out
    figures: dict[str, tuple[object, Callable[[Findings], Plot]]] = {
        "models": (True, _models),
        "roc": ("roc" in tables, _roc),
        "calibration": (risks or binned, _binned_calibration if binned else _calibration),
        "decisions": (risks, _decisions),
        "survival": (
            "survival_curves" in tables,
            lambda _: plot_survival(tables["survival_curves"], found.unit),
        ),
        "confusion": ("confusion" in tables, _confusion),
        "predicted": (result.kind == "continuous", _predicted),
        "cohorts": (result.transfer is not None, _cohorts),
        "permutation": (result.permutation is not None, _permutation),
        "stability": (
            "stability" in tables,
            lambda _: plot_stability(tables["stability"].head(_STABLE_GENES)),
        ),
        "information": ("information" in tables, grid_figures.plot_information),
        "sizes": ("sizes" in tables, grid_figures.plot_sizes),
        "variance": (len(found.variance), grid_figures.plot_variance),
    }
    return {name: figure for name, (has, figure) in figures.items() if has}


_NEEDS = {
    "cohorts": "`cohorts`, or several validation cohorts",
    "permutation": "a run with permutations",
    "sizes": "the grid",
    "variance": "both bootstraps and a validation cohort",
}


def draw(found: Findings, which: str) -> Plot:
    if which not in (figures := available(found)):
        cause = f", which needs {_NEEDS[which]}" if which in _NEEDS else ""
        raise ValueError(f"which must be one of {listing(figures, 20)}; got {which!r}{cause}")
    return figures[which](found)


def _panels(titles: list[str], width: float, height: float, across: int = _ACROSS) -> list[Axes]:
    """A new figure's axes, one for each title."""
    across = min(across, len(titles))
    down = math.ceil(len(titles) / across)
    figure = Plot(0.6 + width * across, height * down)
    return [
        figure.add_subplot(down, across, number, title=capital(title))
        for number, title in enumerate(titles, 1)
    ]


def _figure(panels: list[Axes]) -> Plot:
    return cast(Plot, panels[0].figure)


@styled
def _models(found: Findings) -> Plot:
    result, names = found.result, found.models
    metric, sources = result.metric(), list(result.evidence)[: _ACROSS + 1]
    # A gap and a colour for each of the grid's selectors.
    block = pd.factorize(pd.Index([n.split("/")[0] if n in found.grid else "" for n in names]))[0]
    rows = np.arange(len(names)) + 0.7 * block
    colours = [COLOURS[(k - 1) % 6] if k else "black" for k in block]
    pitch = 0.17 if found.grid else 0.3
    figure = Plot(min(2.8 + 2.4 * len(sources), 10), 1.2 + pitch * (rows[-1] + 1))
    panels = figure.subplots(1, len(sources), sharex=True, sharey=True, squeeze=False)[0]
    for axes, by in zip(panels, sources, strict=True):
        own = found.estimates.loc[by]
        axes.hlines(rows, own["ci_low"], own["ci_high"], colours, lw=1.1)
        axes.scatter(own["estimate"], rows, 14, colours, zorder=3)
        axes.axvline(own["estimate"][result.headline], color="black", linewidth=0.5)
        if metric.chance is not None:
            axes.axvline(metric.chance, **_DOTTED)
        axes.set(title=capital(source(by)), xlabel=capital(metric.label))
        axes.tick_params(axis="y", labelsize=8, length=0)
    panels[0].set_yticks(rows, [found.title(name) for name in names])
    panels[0].set_ylim(rows[-1] + 0.8, -0.8)
    for name, label in zip(names, panels[0].get_yticklabels(), strict=True):
        label.set_fontweight("bold" if name in found.quoted else "normal")
    return figure


def _unit_square(xlabel: str, ylabel: str) -> tuple[Plot, Axes]:
    figure = Plot(4.0, 3.8)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], **_DOTTED)
    axes.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect=1)
    return figure, axes


@styled
def _roc(found: Findings) -> Plot:
    figure, axes = _unit_square("1 − specificity", "Sensitivity")
    curves = found.tables["roc"].groupby("source", sort=False)
    lines = [axes.plot(c["false_positive_rate"], c["true_positive_rate"])[0] for _, c in curves]
    axes.legend(lines, [source(by) for by, _ in curves], loc="lower right")
    return figure


@styled
def _binned_calibration(found: Findings) -> Plot:
    figure, axes = _unit_square("Predicted probability", "Observed share of positives")
    for by, bins in found.tables["calibration"].groupby("source", sort=False):
        (line,) = axes.plot(bins["predicted"], bins["observed"], "o-", ms=4, label=source(by))
        axes.vlines(bins["predicted"], bins["low"], bins["high"], line.get_color(), lw=0.9)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _risk_panels(found: Findings, width: float) -> dict[tuple[str, float | None], Axes]:
    """Each source at each horizon, a horizon to a row where there are several sources."""
    sources = found.result.risk_sources()
    keys = [(by, horizon) for horizon in found.horizons for by in sources]
    across = len(sources) if 1 < len(sources) <= _ACROSS else _ACROSS
    panels = _panels([source(by) for by, _ in keys], width, 3.4, across)
    return dict(zip(keys, panels, strict=True))


@styled
def _calibration(found: Findings) -> Plot:
    panels = _risk_panels(found, 3.2)
    for (by, horizon), axes in panels.items():
        draw_calibration(axes, {by: found.result.calibration_check(None, by, horizon)})
        axes.set_xlabel(f"Predicted risk{found.when(horizon)}")
    return _figure(list(panels.values()))


@styled
def _decisions(found: Findings) -> Plot:
    result, panels = found.result, _risk_panels(found, 3.6)
    for (by, horizon), axes in panels.items():
        names = [name for name in found.quoted if by in result.risk_sources(name)]
        curves = {found.title(name): result.decision_curve(name, by, horizon) for name in names}
        draw_decisions(axes, curves)
        axes.set_xlabel(f"Risk{found.when(horizon)} from which to treat")
        axes.legend().remove()  # it would lie on the curves of a good model
    figure, lines = _figure(list(panels.values())), axes.get_lines()
    labels = [str(line.get_label()) for line in lines]
    figure.legend(lines, labels, loc="outside upper center", ncols=min(2 * len(panels), 4))
    return figure


@styled
def _confusion(found: Findings) -> Plot:
    parts = dict(iter(found.tables["confusion"].groupby("source", sort=False)))
    labels = found.tables["confusion"].columns
    side = min(1.8 + 0.4 * len(labels), 8)
    panels = _panels([source(by) for by in parts], side, side, 2)
    for axes, table in zip(panels, parts.values(), strict=True):
        counts = table.to_numpy()
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, "Blues", vmin=0, vmax=1, interpolation="none")
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, f"{count:.0f}", ha="center", va="center", size=8, color=colour)
        places = range(len(labels))
        axes.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(places, labels)
        axes.set(xlabel="Predicted", ylabel="Observed")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return _figure(panels)


@styled
def _predicted(found: Findings) -> Plot:
    table = found.tables["predictions"][["predicted", "observed"]]
    parts, ends = dict(iter(table.groupby("source", sort=False))), np.quantile(table, [0, 1])
    panels = _panels([source(by) for by in parts], 3.4, 3.6)
    for axes, own in zip(panels, parts.values(), strict=True):
        axes.plot(ends, ends, **_DOTTED)
        (points,) = axes.plot(own["predicted"], own["observed"], "o", ms=3, mew=0, alpha=0.5)
        points.set_rasterized(len(own) > _MOST_POINTS)
        axes.set(xlabel="Predicted", ylabel="Observed", aspect=1)
    return _figure(panels)


def _cohorts(found: Findings) -> Plot:
    assert found.result.transfer is not None
    return found.result.transfer.plot()


@styled
def _permutation(found: Findings) -> Plot:
    test, figure = found.result.permutation, Plot(5.5, 3)
    assert test is not None
    axes = figure.subplots()
    axes.hist(test.null, bins="sqrt", color=GREY, label="outcomes shuffled")
    axes.axvline(test.statistic, color=COLOURS[1], label="observed")
    axes.set(xlabel=f"Cross-validated {test.label}", ylabel="Permutations")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def show(page: Page, found: Findings, which: str, caption: str) -> None:
    """Add a figure to the page, under the name by which `plot` knows it."""
    page.figure(draw(found, which), caption, which)
