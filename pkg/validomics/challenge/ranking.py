"""How the models rank on one test set, and how sure that ranking is."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validomics._core.concordance import Timeline
from validomics._core.concordance_order import sort_columns
from validomics.base.estimates import BoundedComparison
from validomics.base.inputs import Floats
from validomics.base.pair_interval import FEWEST_DF, PairShare, Support
from validomics.base.parallel import map_in_order, with_progress
from validomics.challenge.contrasts import adjust_over_pairs, small_sample_pvalues, verdicts
from validomics.data.labels import Flags
from validomics.survival.follow_up import Entries, make_timeline

SUBSAMPLE_SHARE = 0.8
_VALUES_A_DRAW = 2**16


@dataclass(frozen=True)
class Endpoint:
    """The checked outcomes of one set of patients, and the rule that scores risks on them."""

    time: Floats
    event: Flags
    method: str
    horizon: float | None

    @cached_property
    def timeline(self) -> Timeline:
        return make_timeline(self.time, self.event, self.method, horizon=self.horizon)

    @cached_property
    def support(self) -> Support:
        return Support.of(*self.timeline.share_moments())

    def among(self, chosen: Flags) -> Timeline:
        """The timeline of some patients. The rest weigh 0, so sorted risks can be reused."""
        return make_timeline(self.time, self.event, self.method, None, chosen, self.horizon)


def competition_ranks(scores: Floats) -> np.ndarray:
    """1 for the highest score. Equal scores share the better rank."""
    return len(scores) + 1 - np.sort(scores).searchsorted(scores, side="right")


def intervals(scores: Any, se: Any, df: float, size: float | None, level: float = 0.95) -> Floats:
    """A row for each model: the interval that `concordance` gives it."""
    shares = (
        PairShare(estimate=score, se=error, df=df, effective_size=size)
        for score, error in zip(scores.tolist(), se.tolist(), strict=True)
    )
    return np.array([share.confidence_interval(level) for share in shares])


def standings(timeline: Timeline, entries: Entries) -> dict[str, np.ndarray]:
    """Each model's score, SE and rank, as table columns."""
    scores = timeline.scores(entries)
    se = np.sqrt([timeline.fit(entries, model)[2] for model in range(len(entries))])
    return {"concordance": scores, "se": se, "rank": competition_ranks(scores)}


def contrasted_standings(
    endpoint: Endpoint, entries: Entries, scores: Floats, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """`standings`, with each model's interval and its paired contrast with the leader."""
    # Best first, so that the draws do not depend on the order in which the models were given.
    order = np.argsort(-scores, kind="stable")
    influence, se = np.empty(entries.shape), np.empty(len(scores))
    for place, model in enumerate(order.tolist()):
        _, influence[place], variance, _ = endpoint.timeline.fit(entries, model)
        se[model] = math.sqrt(variance)
    influence -= influence[0].copy()
    gaps, gap_se = scores - scores.max(), np.sqrt(np.einsum("ij,ij->i", influence, influence))
    tests = map(BoundedComparison.from_difference, gaps[order].tolist(), gap_se.tolist())
    pvalues = np.array([test.pvalue for test in tests])
    size, df = endpoint.support
    gap_se[0] = pvalues[0] = np.nan
    if df < FEWEST_DF:
        pvalues[:] = np.nan
    adjusted = adjust_over_pairs(small_sample_pvalues(pvalues, df), influence, rng)
    low, high = intervals(scores, se, df, size).T
    places = order.argsort()
    return {
        "rank": competition_ranks(scores),
        "concordance": scores,
        "se": se,
        "ci_low": low,
        "ci_high": high,
        "difference": gaps,
        "difference_se": gap_se[places],
        "pvalue": pvalues[places],
        **verdicts(adjusted[places]),
    }


def draw_subsamples(patients: int, count: int, rng: np.random.Generator) -> Flags:
    """One row for each subsample: True for the patients in it."""
    first = np.arange(patients) < round(SUBSAMPLE_SHARE * patients)
    return rng.permuted(np.tile(first, (count, 1)), axis=1)


def subsample_ranks(
    endpoint: Endpoint, entries: Entries, subsamples: Flags, n_jobs: int | None, progress: bool
) -> np.ndarray:
    """The models' ranks in each subsample that holds a comparable pair."""
    scores = map_in_order(lambda chosen: endpoint.among(chosen).scores(entries), subsamples, n_jobs)
    if progress:
        scores = with_progress(scores, len(subsamples), "Rank stability", True)
    ranks = [competition_ranks(row) for row in scores if not np.isnan(row[0])]
    return np.array(ranks, dtype=np.int64).reshape(-1, len(entries))


def rank_summary(ranks: np.ndarray, leader: int, wilcoxon: bool) -> dict[str, np.ndarray]:
    """Table columns that sum up the subsample ranks."""
    low, median, high = np.quantile(ranks, [0.025, 0.5, 0.975], axis=0, method="inverted_cdf")
    columns = {
        "median_rank": median,
        "rank_low": low,
        "rank_high": high,
        "share_first": (ranks == 1).mean(axis=0),
    }
    if wilcoxon:
        from scipy import stats

        pvalues = stats.mannwhitneyu(ranks, ranks[:, [leader]], method="asymptotic").pvalue
        pvalues[leader] = np.nan
        columns["wilcoxon_pvalue"] = pvalues
    return columns


def null_scores(endpoint: Endpoint, count: int, rng: np.random.Generator) -> Floats:
    """The scores of predictions drawn at random."""
    patients = len(endpoint.time)
    width = max(_VALUES_A_DRAW // patients, 1)
    draws = (rng.random((min(width, count - done), patients)) for done in range(0, count, width))
    return np.concatenate([endpoint.timeline.scores(sort_columns(d.T)[0]) for d in draws])


def null_pvalues(scores: Floats, null: Floats) -> Floats:
    """The share of random predictions that do as well, counting the model as one of them."""
    return (1 + len(null) - np.sort(null).searchsorted(scores)) / (1 + len(null))


def consistency(scores: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r of the models' scores between test sets; undefined for under three models."""
    return scores.corr(min_periods=3).rename_axis(index="test_set", columns=None)
