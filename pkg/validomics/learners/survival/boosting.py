"""Gradient-boosted trees on Cox's partial likelihood."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np

from validomics._core.trees import CoxBooster
from validomics.base.inputs import Floats, as_count
from validomics.data.labels import Flags
from validomics.data.times import merge_near_times
from validomics.learners.survival.base import RiskModel
from validomics.learners.trees.growing import bin_columns, kernel_seeds, tree_inputs
from validomics.learners.trees.rule import TreeRule

_BINS = 32
_INNER_FOLDS = 5
_MOST_TREES = 2000
_PATIENCE = 50


class BoostedCox(RiskModel):
    """Boosted Cox model: a sum of small trees that is fitted to Breslow's partial likelihood.

    The risk is the log hazard. A column with over 32 distinct values is split only at that many
    quantiles, and a leaf needs about three expected events.

    Args:
        trees: Their number, or "auto" for the best under 5-fold CV of the training patients.
        depth: The most splits from root to leaf, and so the order of interactions.
        learning_rate: The share of each tree's fit that is kept.
        subsample: The share of patients that each tree sees.
        seed: Governs the subsamples and the inner folds.

    Attributes:
        trees_: The number of trees that was used.
        held_out_risk_: Under "auto", each training patient's risk from the inner fit without them.
    """

    def __init__(
        self,
        trees: int | str = "auto",
        depth: int = 2,
        learning_rate: float = 0.03,
        subsample: float = 0.5,
        seed: int = 0,
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.seed = seed

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        for name in ("learning_rate", "subsample"):
            if not 0 < getattr(self, name) <= 1:
                raise ValueError(f"{name} must lie above 0 and at most at 1")
        settings = as_count(self.depth, "depth", 1), self.learning_rate, self.subsample
        order = np.argsort(time, kind="stable")
        matrix = tree_inputs(matrix[order])
        time, event = merge_near_times(time[order]).astype(float), event[order]
        codes = bin_columns(matrix, np.ones(len(time), np.int32), _BINS)
        seeds = iter(kernel_seeds(self.seed, 1 + _INNER_FOLDS))

        def booster(training: Flags) -> CoxBooster:
            return CoxBooster(matrix, codes, _BINS, time, event, training, *settings, next(seeds))

        final = booster(np.ones(len(time), bool))
        if self.trees == "auto":
            self.trees_, held_out = self._best_count(booster, matrix, event)
            self.held_out_risk_ = held_out[np.argsort(order)]
        else:
            self.trees_ = as_count(self.trees, "trees", 1)
        # Short calls keep Ctrl-C prompt.
        sizes = (min(left, _PATIENCE) for left in range(self.trees_, 0, -_PATIENCE))
        self.rule_ = TreeRule.join([TreeRule(*final.add(size)[0]) for size in sizes])
        return self

    def _best_count(
        self, booster: Callable[[Flags], CoxBooster], matrix: Floats, event: Flags
    ) -> tuple[int, Floats]:
        """Add trees in every fold, until the held-out likelihood has stopped rising."""
        if event.sum() < _INNER_FOLDS:
            raise ValueError(f"choosing the number of trees needs {_INNER_FOLDS} events")
        shuffled = np.random.default_rng(self.seed).permutation(len(event))
        fold = np.empty(len(event), int)
        fold[shuffled[np.argsort(event[shuffled], kind="stable")]] = np.arange(len(event))
        folds = [booster(fold % _INNER_FOLDS != k) for k in range(_INNER_FOLDS)]
        losses, best, rounds = np.empty(0), 0, []
        while (more := min(best + _PATIENCE, _MOST_TREES) - len(losses)) > 0:
            trees, added = zip(*(own.add(more) for own in folds), strict=True)
            rounds.append([TreeRule(*nodes) for nodes in trees])
            losses = np.append(losses, np.sum(added, axis=0))
            best = int(losses.argmin()) + 1
        held_out = np.empty(len(event))
        for k, parts in enumerate(zip(*rounds, strict=True)):
            rule, rows = TreeRule.join(parts), fold % _INNER_FOLDS == k
            held_out[rows] = replace(rule, roots=rule.roots[:best]).scores(matrix[rows])
        return best, held_out
