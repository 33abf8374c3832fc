"""The figures of a leaderboard."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, NullLocator

from validomics.base.inputs import listing
from validomics.reporting.figures import COLOURS, GREY, Plot, styled

if TYPE_CHECKING:
    from validomics.challenge.result import Leaderboard

MODELS_SHOWN = 20
_LONGEST_NAME = 36
_PANELS_A_ROW = 4
BLUE, ORANGE = COLOURS[:2]


def _short(name: Any) -> str:
    text, half = str(name), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def _one_row_a_model(board: Leaderboard) -> tuple[Plot, Axes, Any]:
    top = board.table.head(MODELS_SHOWN)
    plot = Plot(height=0.9 + 0.19 * len(top))
    axes = plot.subplots()
    axes.set_yticks(range(len(top)), [_short(name) for name in top.index])
    axes.set_ylim(len(top) - 0.4, -0.6)
    return plot, axes, top


def _panels(count: int, height: float, **shared: Any) -> tuple[Plot, list[Axes]]:
    columns = min(count, _PANELS_A_ROW)
    rows = -(-count // columns)
    plot = Plot(min(3.6 * columns, 9), height * rows)
    grid = plot.subplots(rows, columns, squeeze=False, **shared).ravel().tolist()
    for spare in grid[count:]:
        spare.remove()
    return plot, grid[:count]


def _boxes(axes: Axes, groups: list[Any], positions: Any, *, sideways: bool = False) -> None:
    """Box plots with whiskers over the full range, as three artists however many boxes."""
    low, first, median, third, high = np.transpose(
        [np.quantile(group, [0, 0.25, 0.5, 0.75, 1]) for group in groups]
    )
    positions = np.asarray(positions, dtype=float)
    along, across = (axes.hlines, axes.vlines) if sideways else (axes.vlines, axes.hlines)
    along(positions, low, high, color=GREY, linewidth=0.8)
    along(positions, first, third, color=COLOURS[5], linewidth=8 if sideways else 16)
    across(median, positions - 0.3, positions + 0.3, color="black", linewidth=1.2)


def _scores(board: Leaderboard) -> Plot:
    plot, axes, top = _one_row_a_model(board)
    rows = np.arange(len(top))
    colours = np.where(top["may_be_best"], BLUE, GREY)
    axes.hlines(rows, top["ci_low"], top["ci_high"], colors=colours.tolist())
    axes.scatter(top["concordance"], rows, c=colours, s=18, zorder=3)
    axes.axvline(board.crowd.estimate, color=ORANGE, linestyle="--", label="all models together")
    axes.set_xlabel("C, with its 95% interval")
    plot.legend(loc="outside upper right")
    return plot


def _null(board: Leaderboard) -> Plot:
    plot = Plot(height=3)
    axes = plot.subplots()
    scores = board.table["concordance"].to_numpy()
    null = np.asarray(board.null_scores)
    grid = np.linspace(min(null.min(), scores.min()), max(null.max(), scores.max()), 300)
    grid = np.linspace(grid[0] - 0.03, grid[-1] + 0.03, 300)
    for values, colour, label in (null, GREY, "random predictions"), (scores, BLUE, "models"):
        width = max(0.9 * values.std() * len(values) ** -0.2, 0.003)  # Silverman's rule
        kernels = np.exp(-0.5 * ((grid[:, None] - values) / width) ** 2)
        density = kernels.mean(axis=1) / (width * np.sqrt(2 * np.pi))
        axes.fill_between(grid, density, color=colour, alpha=0.45, linewidth=0, label=label)
    axes.plot(scores, np.zeros(len(scores)), "|", color=BLUE, clip_on=False)
    axes.set(xlabel="C", ylabel="density", ylim=(0, None))
    plot.legend(loc="outside upper right", ncols=2)
    return plot


def _ranks(board: Leaderboard) -> Plot:
    assert board.subsample_ranks is not None
    plot, axes, top = _one_row_a_model(board)
    ranks = board.subsample_ranks.loc[:, top.index].to_numpy()
    _boxes(axes, list(ranks.T), range(len(top)), sideways=True)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_xlabel(f"rank in {len(ranks):,} subsamples of 80% of the patients")
    axes.set_xlim(0.5, None)
    return plot


def _communities(board: Leaderboard) -> Plot:
    top, random = board.top_communities, board.random_communities
    plot, panels = _panels(1 if random is None else 2, 3.2, sharey=True)
    axes = panels[0]
    axes.plot(top.index, top["individual"], ".", color=GREY, label="the nth model alone")
    axes.plot(top.index, top["community"], color=ORANGE, label="the first n together")
    axes.set(xlabel="n", ylabel="C")
    if len(top) > 100:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    if random is not None:
        groups = {"1": board.table["concordance"]}
        groups |= {str(size): part for size, part in random.groupby("size")["community"]}
        _boxes(panels[1], list(groups.values()), range(len(groups)))
        panels[1].set_xticks(range(len(groups)), list(groups))
        panels[1].set_xlabel("models in a random set")
    return plot


def _sets(board: Leaderboard) -> Plot:
    scores, r = board.set_scores, board.consistency
    assert scores is not None and r is not None
    pairs = list(combinations(scores.columns, 2))
    plot, panels = _panels(len(pairs), 3.2)
    for axes, (earlier, later) in zip(panels, pairs, strict=True):
        axes.plot(scores[earlier], scores[later], ".", color=BLUE, alpha=0.7)
        middle = scores[earlier].median()
        axes.axline((middle, middle), slope=1, color=GREY, linewidth=0.8)
        axes.set(xlabel=f"C on {_short(earlier)}", ylabel=f"C on {_short(later)}")
        if not np.isnan(r.at[earlier, later]):
            axes.set_title(f"r = {r.at[earlier, later]:.2f}")
    return plot


def _history(board: Leaderboard) -> Plot:
    history, sets = board.history, board.set_scores
    assert history is not None
    plot = Plot(height=3.2)
    axes = plot.subplots()
    dates = history["date"]
    axes.plot(dates, history["concordance"], ".", color=GREY, label="a submission")
    axes.step(dates, history["best_so_far"], where="post", color=BLUE, label="best so far")
    axes.set_ylabel("C")
    if sets is not None:
        later = sets.iloc[:, -1].loc[history["leader"]]
        label = f"that model on {_short(sets.columns[-1])}"
        axes.step(dates, later, where="post", color=ORANGE, linestyle="--", label=label)
        axes.set_ylabel(f"C on {_short(sets.columns[0])}")
    locator = AutoDateLocator(minticks=3)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    plot.legend(loc="outside upper right", ncols=3)
    return plot


def _subgroups(board: Leaderboard) -> Plot:
    scores, anova = board.subgroup_scores, board.anova
    assert scores is not None and anova is not None
    plot, panels = _panels(len(anova), 2.7, sharey=True)
    for axes, (variable, part) in zip(panels, scores.groupby("variable", sort=False), strict=True):
        by_level = part.dropna().groupby("level", sort=False)["concordance"]
        if len(by_level):
            _boxes(axes, [values for _, values in by_level], range(len(by_level)))
        labels = [_short(level) for level, _ in by_level]
        angle, side = (35, "right") if len("".join(labels)) > 14 else (0, "center")
        axes.set_xticks(range(len(labels)), labels, rotation=angle, ha=side)
        axes.set_xlim(-0.6, max(len(labels), 1) - 0.4)
        explained = anova.at[variable, "variance_explained"]
        axes.set_title(_short(variable) + ("" if np.isnan(explained) else f" ({explained:.0%})"))
    for axes in panels[::_PANELS_A_ROW]:
        axes.set_ylabel("C")
    return plot


# Each figure, the part of the result that it shows, and the argument that asks for that part.
_FIGURES: dict[str, tuple[Callable[[Leaderboard], Plot], str, str]] = {
    "scores": (_scores, "table", "predictions"),
    "null": (_null, "null_scores", "permutations"),
    "ranks": (_ranks, "subsample_ranks", "subsamples"),
    "communities": (_communities, "top_communities", "predictions"),
    "sets": (_sets, "set_scores", "two or more test_sets"),
    "history": (_history, "history", "a manifest with dates"),
    "subgroups": (_subgroups, "subgroup_scores", "subgroups"),
}


@styled
def draw(board: Leaderboard, kind: str) -> Plot:
    if kind not in _FIGURES:
        raise ValueError(f"kind must be one of {listing(_FIGURES, 10)}; got {kind!r}")
    figure, part, argument = _FIGURES[kind]
    if getattr(board, part) is None:
        raise ValueError(f"the {kind!r} figure needs a leaderboard made with {argument}")
    return figure(board)
