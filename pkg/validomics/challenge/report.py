"""A leaderboard as CSV tables, as the organiser's report and as the page for the live phase."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from validomics.challenge.plots import MODELS_SHOWN
from validomics.challenge.submissions import Rejection
from validomics.reporting.page import Files, Page
from validomics.survival.follow_up import METHODS

if TYPE_CHECKING:
    from validomics.challenge.result import Leaderboard

_HEADINGS = {
    "concordance": "C",
    "se": "SE",
    "ci_low": "95% from",
    "ci_high": "to",
    "difference": "minus leader",
    "adjusted_pvalue": "adjusted p",
    "may_be_best": "may be best",
    "share_first": "share first",
    "wilcoxon_pvalue": "p (Wilcoxon)",
}
_SECOND_HEADINGS = {
    "second_concordance": "second C",
    "second_se": "its SE",
    "second_rank": "second rank",
}
_LIVE_COLUMNS = ("team", "date", "concordance", "se")
_TABLE_NAMES = (
    "set_scores",
    "consistency",
    "history",
    "subsample_ranks",
    "null_scores",
    "top_communities",
    "random_communities",
    "subgroup_scores",
    "anova",
)


def result_files(
    board: Leaderboard,
    rejected: Sequence[Rejection] = (),
    notes: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    figures: str | None = None,
) -> Files:
    """Every table that the run has, and the report, by file name."""
    parts = {"leaderboard": board.table} | {name: getattr(board, name) for name in _TABLE_NAMES}
    if board.null_scores is not None:
        parts["null_scores"] = pd.DataFrame({"concordance": board.null_scores})
    parts["rejected"] = _rejections(rejected, detailed=True)
    page = _report(board, rejected, notes, settings or {}, figures)
    return page.files({name: table for name, table in parts.items() if table is not None})


def _report(
    board: Leaderboard,
    rejected: Sequence[Rejection],
    notes: Sequence[str],
    settings: Mapping[str, Any],
    figures: str | None,
) -> Page:
    """The organiser's report, which shows every test set."""
    page = Page("Leaderboard", board.answer, figures)
    phases = board.settings.get("phases")
    where = f"the {phases[-1]} set: " if phases else ""
    page.notes(
        [
            f"Ranked on {where}{board.patients:,} patients, {board.events:,} with the event. "
            "A higher prediction means an earlier event.",
            *([f"Submissions that could not be scored: {len(rejected):,}."] if rejected else []),
            *notes,
            *board.notes,
        ]
    )
    page.section("Ranking")
    page.figure(
        board.plot("scores"),
        "Any blue model may be the best; the test rules out grey ones. It is paired, so it can "
        "separate two models whose intervals overlap.",
    )
    _add_long_table(page, _ranking(board, ("team", *_HEADINGS)))
    _add_rejections(page, rejected, detailed=True)
    _add_chance(page, board)
    _add_course(page, board)
    _add_communities(page, board)
    if "second_concordance" in board.table:
        page.section("Second endpoint", "The same predictions, scored on the second endpoint.")
        _add_long_table(page, _ranking(board, ("concordance", *_SECOND_HEADINGS)))
    if board.anova is not None:
        page.section("Subgroups")
        page.figure(
            board.plot("subgroups"),
            "The models' scores within each level. In brackets: the share of their variance that "
            "the levels explain. Models share patients, so F describes and does not test.",
        )
        page.table(board.anova.rename(columns={"variance_explained": "explained", "f": "F"}))
    page.settings({**settings, **board.settings})
    return page


def live_page(board: Leaderboard, rejected: Sequence[Rejection]) -> Page:
    """The page for entrants. `board` must be made from the live patients alone.

    It holds rounded scores and no counts of events or pairs, patient IDs, cell values or paths.
    """
    name = METHODS[board.settings["method"]]
    page = Page(
        "Live leaderboard",
        f"{board.table.index[0]} is first of {len(board.table):,}, with {name} "
        f"{board.table['concordance'].iloc[0]:.3f} on the {board.patients:,} live patients.",
    )
    if board.history is not None:
        # A vector drawing would give away every digit of the scores.
        rounded = replace(board, history=board.history.round({"concordance": 3, "best_so_far": 3}))
        page.figure(rounded.plot("history"), "Each submission's score, and the best so far.")
    page.table(_ranking(board, _LIVE_COLUMNS))
    _add_rejections(page, rejected, detailed=False)
    return page


def _ranking(board: Leaderboard, columns: Sequence[str]) -> pd.DataFrame:
    table = board.table.reset_index()
    if "date" in table:
        table["date"] = table["date"].dt.strftime("%Y-%m-%d")
    table["may_be_best"] = table["may_be_best"].map({True: "yes", False: "no"})
    wanted = ("rank", "model", *columns)
    return table[[name for name in wanted if name in table]].rename(
        columns=_HEADINGS | _SECOND_HEADINGS
    )


def _add_long_table(page: Page, table: pd.DataFrame) -> None:
    page.table(table.head(MODELS_SHOWN))
    if len(table) > MODELS_SHOWN:
        page.table(table.iloc[MODELS_SHOWN:], folded=f"The other {len(table) - MODELS_SHOWN:,}")


def _rejections(rejected: Sequence[Rejection], detailed: bool) -> pd.DataFrame:
    rows = [(r.model, f"{r.cause}: {r.detail}" if detailed else r.cause) for r in rejected]
    return pd.DataFrame(rows, columns=["model", "cause"])


def _add_rejections(page: Page, rejected: Sequence[Rejection], detailed: bool) -> None:
    if rejected:
        page.section("Submissions not scored")
        page.table(_rejections(rejected, detailed))


def _add_chance(page: Page, board: Leaderboard) -> None:
    if board.subsample_ranks is not None and len(board.table) > 1:
        page.section("How stable are the ranks?")
        page.figure(
            board.plot("ranks"),
            "Median, quartiles and range of each model's rank. All models see the same subsamples.",
        )
    if board.null_scores is not None:
        beyond = int((board.table["null_pvalue"] < 0.05).sum())
        page.section(
            "Against chance",
            f"{beyond:,} of {len(board.table):,} models beat 95% of the "
            f"{len(board.null_scores):,} random predictions.",
        )
        page.figure(board.plot("null"), "Scores of the models and of random predictions.")


def _add_course(page: Page, board: Leaderboard) -> None:
    if board.history is not None:
        page.section("Score through time")
        page.figure(board.plot("history"), "Each submission's score, and the best so far.")
    if board.set_scores is not None:
        page.section("One test set against another")
        page.figure(
            board.plot("sets"),
            "Every scored model, ranked or not, with Pearson's r. The line marks equal scores.",
        )


def _add_communities(page: Page, board: Leaderboard) -> None:
    if len(board.table) < 2:
        return
    gap = board.crowd_minus_leader
    interval = gap.reason or "95% CI {:+.3f} to {:+.3f}".format(*gap.confidence_interval())
    page.section(
        "What the crowd scores",
        f"Each patient's mean rank across all {len(board.table):,} models scores "
        f"{board.crowd.estimate:.3f}. Minus the leader, that is {gap.estimate:+.3f} ({interval}).",
    )
    if board.set_scores is None:
        order = "of their scores on these same patients, which flatters the first communities"
    else:
        order = f"of their scores on the {board.set_scores.columns[-2]} set"
    page.figure(board.plot("communities"), f"Alone and together. Models join in order {order}.")
