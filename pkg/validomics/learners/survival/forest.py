"""A random survival forest on scikit-learn's trees."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from validomics.base.inputs import Floats, as_count
from validomics.base.parallel import map_in_order
from validomics.data.labels import Flags
from validomics.learners.survival.base import RiskModel, log_rank_scores
from validomics.learners.trees.rule import join_trees


class SurvivalForest(RiskModel):
    """Random survival forest with the log-rank score rule for splits.

    Each tree grows on a bootstrap sample. A split is the one, among a few random columns, that
    best separates the patients' log-rank scores, which are computed once on all training patients.
    Each leaf holds a Nelson-Aalen curve. The risk is Ishwaran's ensemble mortality: the trees'
    mean cumulative hazard, summed over the distinct event times of training.

    Args:
        trees: Their number.
        leaf_size: The fewest distinct patients in a leaf.
        candidates: Columns tried at a split; by default the square root of their number.
        seed: Governs the bootstrap samples and the columns.
        n_jobs: Threads; −1 is every core. The forest does not depend on it.
    """

    def __init__(
        self,
        trees: int = 200,
        leaf_size: int = 10,
        candidates: int | None = None,
        seed: int = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.trees = trees
        self.leaf_size = leaf_size
        self.candidates = candidates
        self.seed = seed
        self.n_jobs = n_jobs

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        count, width = matrix.shape
        leaf_size = as_count(self.leaf_size, "leaf_size", 1)
        candidates = int(np.ceil(np.sqrt(width))) if self.candidates is None else self.candidates
        candidates = min(as_count(candidates, "candidates", 1), width)
        self._centre = matrix.mean(axis=0)
        order = np.argsort(time, kind="stable")
        rows, time, event = self._single(matrix[order]), time[order], event[order]
        columns, scores = np.asfortranarray(rows), log_rank_scores(time, event)
        event_times = np.unique(time[event])
        rank = np.searchsorted(time, time)
        times_left = len(event_times) - np.searchsorted(event_times, time)

        def grow(seed: np.random.SeedSequence) -> tuple[np.ndarray, ...]:
            random = np.random.RandomState(np.random.PCG64(seed))
            weights = np.bincount(random.randint(count, size=count), minlength=count).astype(float)
            learner = DecisionTreeRegressor(
                min_samples_leaf=leaf_size, max_features=candidates, random_state=random
            )
            with config_context(skip_parameter_validation=True, assume_finite=True):
                tree = learner.fit(columns, scores, weights, check_input=False).tree_
            risk = leaf_mortality(tree.apply(rows), rank, weights, event * times_left) / self.trees
            return tree.feature, tree.threshold, tree.children_left, tree.children_right, risk

        seeds = np.random.SeedSequence(as_count(self.seed, "seed"))
        seeds_of_trees = seeds.spawn(as_count(self.trees, "trees", 1))
        trees = list(map_in_order(grow, seeds_of_trees, self.n_jobs))
        self.rule_ = join_trees(trees, self._centre)
        return self

    def _single(self, matrix: Floats) -> NDArray[np.float32]:
        # The trees work in single precision, where a large offset would hide the differences.
        return np.ascontiguousarray(matrix - self._centre, dtype=np.float32)


def leaf_mortality(
    leaf: NDArray[np.intp], rank: NDArray[np.intp], weights: Floats, reach: NDArray[np.intp]
) -> Floats:
    """Each leaf's Nelson-Aalen cumulative hazard, summed over a grid of times.

    `rank` orders the patients' times, from 0 and equal in ties. `reach` counts the grid's times at
    or after a patient's event, and is 0 for a censored patient.
    """
    keys = leaf * len(leaf) + rank
    order = np.argsort(keys)
    keys, leaf, weights = keys[order], leaf[order], weights[order]
    before = np.append(0, np.cumsum(weights))
    at_risk = np.cumsum(np.bincount(leaf, weights))[leaf] - before[np.searchsorted(keys, keys)]
    steps = weights * reach[order] / np.maximum(at_risk, 1)
    return np.asarray(np.bincount(leaf, steps), dtype=np.float64)
