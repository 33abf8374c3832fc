"""Choose each selector's signature afresh in every fold."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, Ints
from validomics.data.labels import Flags
from validomics.learners.grid import kernels
from validomics.learners.grid.grid import Grid

CORRELATION_LIMIT = 0.75
METAGENE_POOL = 500
_RANKINGS = ("welch", "bss_wss", "mean_difference")


class Signatures(NamedTuple):
    """Slot j of a signature is the sum of coefficient × column over the terms with that slot.

    A gene is one term, and a metagene several. A signature of size k is slots 0 to k − 1.
    Terms run along the last axis, where a column of −1 ends them.
    """

    columns: Ints
    slots: Ints
    coefficients: Floats

    def pick(self, *index: Any) -> Signatures:
        return Signatures(*(np.ascontiguousarray(part[index]) for part in self))

    def up_to(self, size: int) -> Signatures:
        """One signature's terms below `size`, in the order of their slots."""
        terms = np.flatnonzero((self.columns >= 0) & (self.slots < size))
        return self.pick(terms[np.argsort(self.slots[terms], kind="stable")])

    def features(self, values: Floats) -> Floats:
        """Samples × slots, for terms cut by `up_to`, from features × samples."""
        combined = np.zeros((self.slots.max(initial=-1) + 1, values.shape[1]))
        np.add.at(combined, self.slots, self.coefficients[:, None] * values[self.columns])
        return combined.T


class FoldSelector:
    """A selector that must run on the calling thread, and scores all of a resample's folds."""

    def within(self, genes: pd.Index, seed: int, label: str) -> FoldSelector:
        """The same, told of a resample's gene names, its seed and what messages call it."""
        raise NotImplementedError

    def __call__(self, genes: Floats, positive: Flags, fold_weights: Ints) -> Floats:
        """Fold × gene, higher being better, from genes × samples."""
        raise NotImplementedError


def most_terms(grid: Grid) -> int:
    return max(grid.sizes[-1] + METAGENE_POOL * ("metagene" in grid.selectors.values()), 1)


def select(
    genes: Floats, positive: Flags, weights: Ints, fold_weights: Ints, grid: Grid
) -> Signatures:
    """Signatures by selector and fold. Each fold's weights are `weights` with some zeroed."""
    size, rules = grid.sizes[-1], list(grid.selectors.values())
    shape = len(rules), len(fold_weights), most_terms(grid)
    found = Signatures(np.full(shape, -1, np.int32), np.empty(shape, np.int32), np.ones(shape))
    found.slots[:] = np.arange(shape[2])

    depths = np.array([size * (name in rules) for name in _RANKINGS], np.intp)
    walks = "decorrelated" in rules or "metagene" in rules
    if walks:
        depths[0] = max(METAGENE_POOL, 4 * size)
    if depths.any():
        rankings = kernels.compiled.rank_features(genes, positive, weights, fold_weights, depths)
    if walks:
        pool = METAGENE_POOL * ("metagene" in rules)
        seeds, metagenes = _walk(genes, positive, weights, fold_weights, rankings[0], size, pool)

    for position, rule in enumerate(rules):
        if rule in _RANKINGS:
            found.columns[position, :, :size] = rankings[_RANKINGS.index(rule), :, :size]
        elif rule == "decorrelated":
            found.columns[position, :, :size] = seeds
        elif rule == "metagene":
            found.columns[position], found.slots[position], found.coefficients[position] = metagenes
        elif rule is not None:
            given = rule(genes, positive, fold_weights) if isinstance(rule, FoldSelector) else None
            for fold, copies in enumerate(fold_weights):
                scores = None if given is None else given[fold]
                best = _by_function(rule, genes, positive, copies, scores)[:size]
                found.columns[position, fold, : len(best)] = best
    return found


def _walk(
    genes: Floats,
    positive: Flags,
    weights: Ints,
    fold_weights: Ints,
    ranking: Ints,
    size: int,
    pool: int,
) -> tuple[Ints, Signatures]:
    """Decorrelate, ranking deeper for as long as some fold runs out of candidates."""
    while True:
        seeds, *terms = kernels.compiled.decorrelate(
            genes, fold_weights, ranking, size, pool, CORRELATION_LIMIT
        )
        if not ((seeds[:, -1] < 0) & (ranking[:, -1] >= 0)).any():
            return seeds, Signatures._make(terms)
        depths = np.array([min(4 * ranking.shape[1], len(genes) + 1), 0, 0], np.intp)
        ranking = kernels.compiled.rank_features(genes, positive, weights, fold_weights, depths)[0]


def _by_function(
    function: Callable[..., Any], genes: Floats, positive: Flags, copies: Ints, given: Floats | None
) -> Any:
    """Rank by a user's `function(X, y)`, which returns scores, or (scores, p) like `f_classif`."""
    rows = np.repeat(np.arange(len(copies)), copies)
    X = genes[:, rows].T
    varying = (X[0] != X).any(axis=0)
    result = function(X, positive[rows].astype(int)) if given is None else given
    scores = np.asarray(result[0] if isinstance(result, tuple) else result, dtype=float)
    if scores.shape != (len(genes),):
        raise ValueError(
            f"a selector must return one score for each of the {len(genes):,} features; "
            f"{getattr(function, '__name__', function)} returned the shape {scores.shape}"
        )
    usable = np.flatnonzero(varying & ~np.isnan(scores))
    return usable[np.argsort(-scores[usable], kind="stable")]
