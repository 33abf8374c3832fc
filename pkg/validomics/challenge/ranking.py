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
from validomics.base.estimates import Comparison, critical_value
from validomics.base.inputs import Floats
from validomics.base.parallel import map_in_order, with_progress
from validomics.data.labels import Flags
from validomics.survival.follow_up import Entries, make_timeline

SUBSAMPLE_SHARE = 0.8
_VALUES_A_DRAW = 2**16
_ROUNDING = 1e-12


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

    def among(self, chosen: Flags) -> Timeline:
        """The timeline of some patients. The rest weigh 0, so sorted risks can be reused."""
        return make_timeline(self.time, self.event, self.method, None, chosen, self.horizon)


def competition_ranks(scores: Floats) -> np.ndarray:
    """1 for the highest score. Equal scores share the better rank."""
    return len(scores) + 1 - np.sort(scores).searchsorted(scores, side="right")


def holm(pvalues: Floats) -> Floats:
    """Holm's step-down adjustment, which bounds the chance of any false finding."""
    order = pvalues.argsort()
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def lacks_spread(gap: Any, se: Any) -> Any:
    """Whether a gap has an SE of 0, as among a few patients: p would be 0 on no evidence."""
    return (se < _ROUNDING) & (abs(gap) > _ROUNDING)


def standings(timeline: Timeline, entries: Entries) -> dict[str, np.ndarray]:
    """Each model's score, interval and paired contrast with the leader, as table columns."""
    scores = timeline.scores(entries)
    leader = int(scores.argmax())
    leader_influence = timeline.fit(entries, leader)[1]
    se, gap_se, pvalues = np.empty((3, len(scores)))
    for model, gap in enumerate((scores - scores[leader]).tolist()):
        _, influence, variance, _ = timeline.fit(entries, model)
        influence -= leader_influence
        contrast = Comparison.from_difference(gap, math.sqrt(influence @ influence))
        se[model], gap_se[model], pvalues[model] = math.sqrt(variance), contrast.se, contrast.pvalue
    rivals = np.arange(len(scores)) != leader
    untestable = lacks_spread(scores - scores[leader], gap_se)
    pvalues[untestable] = 1
    adjusted = np.full(len(scores), np.nan)
    adjusted[rivals] = holm(pvalues[rivals])
    pvalues[untestable] = adjusted[untestable] = np.nan
    gap_se[leader] = pvalues[leader] = np.nan
    margin = critical_value(0.95) * se
    return {
        "rank": competition_ranks(scores),
        "concordance": scores,
        "se": se,
        "ci_low": np.maximum(scores - margin, 0),
        "ci_high": np.minimum(scores + margin, 1),
        "difference": scores - scores[leader],
        "difference_se": gap_se,
        "pvalue": pvalues,
        "holm_pvalue": adjusted,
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
