"""What `leaderboard` returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from validomics.base.containers import PairMatrix
from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import Floats, listing
from validomics.challenge.contrasts import with_verdicts
from validomics.challenge.ranking import intervals
from validomics.files.writing import FilePath, write_results
from validomics.survival.follow_up import METHODS

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot

_ROWS_SHOWN = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Leaderboard:
    """Models ranked by concordance. A part that was not asked for is None.

    Attributes:
        table: One row for each ranked model, best first: `rank`, `concordance`, `se`, `ci_low`
            and `ci_high` (95%); `difference` from the leader with `difference_se`, the `pvalue`
            of that one pair, and the `adjusted_pvalue` that allows for the choice of the leader;
            `may_be_best`, unless that is under 0.05; `null_pvalue`; over the subsamples
            `median_rank`, `rank_low`, `rank_high` (the middle 95%) and `share_first`; and, where
            they apply, `wilcoxon_pvalue`, `second_concordance`, `second_se`, `second_rank`,
            `team`, `date`.
        patients: How many patients every model is ranked on.
        events: How many of them had the event.
        effective_size: As in the result of `concordance`.
        df: As in the result of `concordance`.
        subsample_ranks: Subsamples × models.
        null_scores: The scores of random predictions.
        crowd: C of the mean rank across all ranked models.
        crowd_minus_leader: Its paired contrast with the leader.
        top_communities: By size n: the nth model, its `individual` score, and the score of the
            `community` of the first n.
        random_communities: For each random set: its `size`, its score as a `community`, and its
            `mean_member` and `best_member`.
        set_scores: Every model's score, ranked or not, on each test set, earliest first.
        consistency: Pearson's r of those scores between test sets.
        history: Models by date, with their score on the first test set, the `best_so_far` and
            the `leader` that holds it.
        subgroup_scores: C by `variable`, `level` and `model`.
        anova: By variable, the `variance_explained` among those scores and `f`. Models share
            patients, so F describes and does not test.
        over_limit: Models that the limit on each team keeps out of `table`.
        notes: Sentences on what was left out or chosen.
        settings: What is needed to repeat the run.
    """

    table: pd.DataFrame
    patients: int
    events: int
    effective_size: float | None = None
    df: float = math.inf
    subsample_ranks: pd.DataFrame | None
    null_scores: Floats | None
    crowd: Estimate
    crowd_minus_leader: Comparison
    top_communities: pd.DataFrame
    random_communities: pd.DataFrame | None
    set_scores: pd.DataFrame | None
    consistency: PairMatrix | None
    history: pd.DataFrame | None
    subgroup_scores: pd.DataFrame | None
    anova: pd.DataFrame | None
    over_limit: list[Any]
    notes: list[str]
    settings: dict[str, Any]

    @classmethod
    def from_first_format(cls, fields: dict[str, Any]) -> Leaderboard:
        """Open a saved board. Version 0.1.0's tests did not allow for the choice of the leader."""
        if "adjusted_pvalue" not in fields["table"]:
            fields = fields | {"table": with_verdicts(fields["table"], fields["events"])}
        return cls(**fields)

    def to_frame(self) -> pd.DataFrame:
        """The ranked table."""
        return self.table.copy()

    def confidence_intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Each model's own interval, which makes no allowance for its place in the ranking."""
        table = self.table
        limits = intervals(table["concordance"], table["se"], self.df, self.effective_size, level)
        return pd.DataFrame(limits, table.index, ["ci_low", "ci_high"])

    def plot(self, which: str = "scores", *, kind: str | None = None) -> Plot:
        """Draw `scores`, `null`, `ranks`, `communities`, `sets`, `history` or `subgroups`.

        `kind` is another name for `which`.
        """
        from validomics.challenge.plots import draw

        return draw(self, kind or which)

    def write_report(
        self, folder: FilePath, overwrite: bool = False, *, figures: str | None = None
    ) -> None:
        """Write the CSV tables and `report.html`; with `figures`, "svg" or "pdf", those too."""
        from validomics.challenge.report import result_files

        write_results(folder, result_files(self, figures=figures), overwrite)

    @property
    def answer(self) -> str:
        """The result in words."""
        return self.summary()

    def summary(self) -> str:
        """Which model is best, whether its lead is real, and what the crowd scores."""
        table = self.table
        first, rivals = table.iloc[0], len(table) - 1
        score = (
            f"{METHODS[self.settings['method']]} {first['concordance']:.3f} (95% CI "
            f"{first['ci_low']:.3f} to {first['ci_high']:.3f}) on {self.patients:,} patients"
        )
        if not rivals:
            return f"{table.index[0]}, the only model, has {score}."
        contenders = table.index[table["may_be_best"]]
        beaten = len(table) - len(contenders)
        if beaten == rivals:
            lead = "Its lead over every rival is beyond chance"
        elif untested := int(table["adjusted_pvalue"].iloc[1:].isna().sum()):
            lead = (
                f"Its lead over {untested:,} of {rivals:,} cannot be tested, as too few events or "
                f"patients bear on it, and it is told apart from {beaten or 'none'}"
            )
        else:
            close = f"{rivals - beaten:,} of its {rivals:,} rivals" if beaten else "any rival"
            lead = f"It cannot be told apart from {close}"
        best = f" The best may be any of {listing(contenders)}." if 0 < beaten < rivals else ""
        verb = "leads" if table["rank"].iloc[1] > 1 else "shares the lead among"
        return (
            f"{table.index[0]} {verb} {len(table):,} models, with {score}. {lead} (paired tests "
            f"at the 5% level, allowing for the choice of the leader).{best} "
            f"Together the models score {self.crowd.estimate:.3f}."
        )

    def __repr__(self) -> str:
        shown = self.table[
            ["rank", "concordance", "se", "difference", "adjusted_pvalue", "may_be_best"]
        ]
        lines = [self.summary(), shown.head(_ROWS_SHOWN).to_string(float_format="{:.4f}".format)]
        if len(shown) > _ROWS_SHOWN:
            lines.append(f"... and {len(shown) - _ROWS_SHOWN:,} more")
        return "\n".join([*lines, *self.notes])
