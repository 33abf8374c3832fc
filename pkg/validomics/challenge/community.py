"""What models score together: each patient's mean rank across them is the community's risk."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validomics._core.concordance import Timeline
from validomics._core.concordance_order import mean_ranks
from validomics.base.inputs import Floats, as_matrix
from validomics.survival.concordance import map_sorted_blocks

RANDOM_SIZES = (5, 10, 20, 50)


def mean_rank(predictions: Any) -> Floats:
    """Each patient's mean rank across the columns of a patients × models matrix of risks.

    Rank 1 is a model's lowest risk, and equal risks share their mean rank.
    """
    sums = map_sorted_blocks(lambda entries: mean_ranks(entries).sum(axis=0), predictions, 1)
    return sum(sums) / as_matrix(predictions, "predictions", check=False).shape[1]


def top_communities(
    timeline: Timeline, ranks: Floats, scores: Floats, order: np.ndarray, models: pd.Index
) -> pd.DataFrame:
    """The score of the first n models of `order` together, beside that of the nth alone."""
    sums = ranks[order]
    for size in range(1, len(sums)):
        sums[size] += sums[size - 1]
    return pd.DataFrame(
        {"model": models[order], "individual": scores[order], "community": _scores(timeline, sums)},
        index=pd.RangeIndex(1, len(order) + 1, name="size"),
    )


def random_communities(
    timeline: Timeline, ranks: Floats, scores: Floats, count: int, rng: np.random.Generator
) -> pd.DataFrame | None:
    """The scores of `count` random sets of each size, beside those of their members."""
    parts = []
    for size in (size for size in RANDOM_SIZES if count and size <= len(scores)):
        members = rng.random((count, len(scores))).argpartition(size - 1)[:, :size]
        sums = np.zeros((count, ranks.shape[1]))
        for member in members.T:
            sums += ranks[member]
        alone = scores[members]
        parts.append((np.full(count, size), _scores(timeline, sums), alone.mean(1), alone.max(1)))
    if not parts:
        return None
    names = ("size", "community", "mean_member", "best_member")
    columns = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _scores(timeline: Timeline, rank_sums: Floats) -> Floats:
    # Sums of half-integers are exact, so patients whose mean ranks tie still do.
    return np.concatenate(list(map_sorted_blocks(timeline.scores, rank_sums.T, 1)))
