"""Growing a random forest of regression trees, which serves every kind of outcome."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core import trees as kernel
from validomics.base.inputs import Codes, Floats, as_count
from validomics.base.parallel import map_in_order
from validomics.data.labels import Flags
from validomics.learners.trees.rule import TreeRule
from validomics.survival.concordance import map_sorted_blocks

_FOREST_BINS = 256
# Fixed, so that the forest does not depend on the number of threads.
_TREES_A_TASK = 50


def tree_inputs(matrix: Floats) -> Floats:
    """With no input at all, a constant one gives trees of one leaf."""
    return np.asarray(matrix, np.float64) if matrix.shape[1] else np.zeros((len(matrix), 1))


def bin_columns(
    matrix: Floats, weights: NDArray[np.int32], bins: int, n_jobs: int | None = 1
) -> NDArray[np.uint8]:
    """Column × row: each value's rank, or its quantile if there are over `bins` distinct ones."""
    blocks = map_sorted_blocks(lambda e: kernel.bin_columns(e, weights, bins), matrix, n_jobs)
    return np.concatenate(list(blocks))


def kernel_seeds(seed: int, count: int) -> list[int]:
    return np.random.SeedSequence(as_count(seed, "seed")).generate_state(count, np.uint64).tolist()


@dataclass(frozen=True, eq=False)
class GrownForest:
    """A forest, and each row's prediction from the trees that did not see its patient."""

    rule: TreeRule
    out_of_bag: Floats


def grow_forest(
    matrix: Floats,
    targets: Floats,
    weights: NDArray[np.int32] | None = None,
    groups: Codes | None = None,
    *,
    trees: int,
    leaf_size: int,
    candidates: int | None = None,
    seed: int = 0,
    follow_up: tuple[Floats, Flags] | None = None,
    n_jobs: int | None = 1,
) -> GrownForest:
    """Grow trees that split by least squares. On class indicators that is Gini's rule.

    Args:
        matrix: Samples × inputs, with no gaps.
        targets: A number for each sample, or samples × outputs.
        weights: How many copies each row stands for. A row with none has no effect.
        groups: Each row's patient, whose rows are drawn together; by default its own.
        trees: Their number.
        leaf_size: The fewest copies in a leaf, however often each was drawn.
        candidates: Inputs tried at a split; by default the square root of their number.
        seed: Governs the bootstrap samples and the inputs.
        follow_up: Times and events, for leaves that hold their mortality, not their mean target.
        n_jobs: Threads; −1 is every core.
    """
    matrix = tree_inputs(matrix)
    copies = np.ones(len(matrix), np.int32) if weights is None else weights.astype(np.int32)
    if not len(matrix) == len(targets) == len(copies) or not copies.any():
        raise ValueError("a forest needs some samples, each with a target and a weight")
    trees, leaf_size = as_count(trees, "trees", 1), as_count(leaf_size, "leaf_size", 1)
    wanted = math.ceil(math.sqrt(matrix.shape[1])) if candidates is None else candidates
    tried = as_count(wanted, "candidates", 1)
    codes = bin_columns(matrix, copies, _FOREST_BINS, n_jobs)
    used, patients = copies > 0, np.zeros(len(matrix), np.int32)
    patients[used] = np.arange(used.sum()) if groups is None else pd.factorize(groups[used])[0]
    heaviest = int(np.bincount(patients, copies).max()) * (int(patients.max()) + 1)
    rounded, origin, unit = _whole_numbers(targets.reshape(len(matrix), -1), used, heaviest)
    timeline = None
    if follow_up is not None:
        timeline, origin, unit = _timeline(*follow_up, copies), 0, 1
    sizes = [min(trees - first, _TREES_A_TASK) for first in range(0, trees, _TREES_A_TASK)]

    def grow(task: tuple[int, int]) -> tuple[TreeRule, Floats, NDArray[np.int32]]:
        nodes, sums, votes = kernel.grow_forest(
            matrix, codes, copies, patients, rounded, task[0], leaf_size, tried, task[1], timeline
        )
        return TreeRule(*nodes), sums, votes

    tasks = zip(sizes, kernel_seeds(seed, len(sizes)), strict=True)
    parts, part_sums, part_votes = zip(*map_in_order(grow, tasks, n_jobs), strict=True)
    rule, votes = TreeRule.join(parts), np.sum(part_votes, axis=0)
    is_leaf = rule.columns[:, None] < 0
    rule = replace(rule, values=is_leaf * (origin + unit * rule.values) / trees)
    out_of_bag = origin + unit * np.sum(part_sums, axis=0) / np.maximum(votes, 1)[:, None]
    if out_of_bag.shape[1] == 1:
        out_of_bag = out_of_bag[:, 0]
    out_of_bag[~used] = np.nan
    if (in_every_bag := used & (votes == 0)).any():
        out_of_bag[in_every_bag] = rule.scores(matrix[in_every_bag])
    return GrownForest(rule, out_of_bag)


def _whole_numbers(targets: Floats, used: Flags, heaviest: int) -> tuple[Floats, float, float]:
    """Targets as origin + unit × whole numbers, as fine as leaves every sum of them exact.

    Equal splits then have equal gains, whether a row comes with a weight or as copies.
    `heaviest` is the most that a bootstrap sample can weigh.
    """
    origin = float(targets[used].min())
    bits = math.frexp(targets[used].max() - origin)[1] + heaviest.bit_length()
    unit = math.ldexp(1, bits - 52)
    whole = np.zeros(targets.shape)
    whole[used] = np.rint((targets[used] - origin) / unit)
    return whole, origin, unit


def _timeline(
    time: Floats, event: Flags, copies: NDArray[np.int32]
) -> tuple[NDArray[np.int32], Floats, Floats]:
    grid = np.unique(time[event & (copies > 0)])
    reach = event * (len(grid) - np.searchsorted(grid, time))
    return (
        np.argsort(-time, kind="stable").astype(np.int32),
        time.astype(float),
        reach.astype(float),
    )
