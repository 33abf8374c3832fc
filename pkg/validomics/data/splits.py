"""Stratified folds and bootstraps that never part a group: a patient's samples, a case's copies."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from validomics.data.labels import Flags

Ints = NDArray[np.int32]
Codes = NDArray[np.intp]

FOLDS = 5
INNER_REPEATS = 5
# Every outer training set must still fill each inner fold with both classes.
FEWEST_FOR_NESTED_CV = FOLDS + 2


class Stream(IntEnum):
    """Each use of chance has its own stream, seeded by the number of the resample."""

    FINAL, CV, BOOTSTRAP, BATCH, PERMUTATION, LEARNING = range(6)


def generator(seed: int, stream: Stream, *numbers: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, *numbers)))


def strata(positive: Flags, groups: Codes, weights: Ints) -> list[Codes]:
    """The weighted groups with only positive cases, with both kinds, and with only negatives."""
    has_positive = np.bincount(groups, weights * positive) > 0
    has_negative = np.bincount(groups, weights * ~positive) > 0
    kinds = has_positive & ~has_negative, has_positive & has_negative, ~has_positive & has_negative
    return [kind.nonzero()[0] for kind in kinds]


def fold_weights(
    positive: Flags, groups: Codes, weights: Ints, repeats: int, rng: np.random.Generator
) -> Ints:
    """The training weights of repeated 5-fold CV on the weighted cases: fold × case.

    Groups are dealt out like cards, so a class with five groups reaches every fold.
    """
    kinds = strata(positive, groups, weights)
    stratum = np.repeat(np.arange(3), [len(kind) for kind in kinds])
    decks = np.concatenate(kinds)[(stratum + rng.random((repeats, len(stratum)))).argsort()]
    fold = np.zeros((repeats, groups.max() + 1), np.intp)
    fold[np.arange(repeats)[:, None], decks] = np.arange(len(stratum)) % FOLDS
    trains = fold[:, None, groups] != np.arange(FOLDS)[:, None]
    return np.ascontiguousarray((trains * weights).reshape(-1, len(weights)))


def bootstrap_weights(positive: Flags, groups: Codes, rng: np.random.Generator) -> Ints:
    """How often each case is drawn when every stratum draws as many groups as it has."""
    kinds = strata(positive, groups, np.ones(len(groups), np.int32))
    drawn = np.concatenate([kind[rng.integers(len(kind), size=len(kind))] for kind in kinds])
    return np.bincount(drawn, minlength=groups.max() + 1)[groups].astype(np.int32)


def subsample_weights(positive: Flags, groups: Codes, size: int, rng: np.random.Generator) -> Ints:
    """Mark `size` groups, drawn without replacement with the strata in proportion."""
    kinds = strata(positive, groups, np.ones(len(groups), np.int32))
    edges = np.cumsum([0] + [len(kind) for kind in kinds])
    shares = np.diff(np.rint(edges * size / edges[-1])).astype(int)
    drawn = [rng.permutation(kind)[:share] for kind, share in zip(kinds, shares, strict=True)]
    return np.isin(groups, np.concatenate(drawn)).astype(np.int32)


def permuted(positive: Flags, groups: Codes, rng: np.random.Generator) -> Flags:
    """Shuffle the outcome between groups, keeping whatever holds within them."""
    sizes = np.bincount(groups)
    positives = np.bincount(groups, positive)
    if ((positives == 0) | (positives == sizes)).all():
        return rng.permutation(positives > 0)[groups]
    # Outcomes vary within groups, so only groups of one size can swap theirs.
    shuffled = np.empty_like(positive)
    by_group = np.argsort(groups, kind="stable")
    for size in np.unique(sizes):
        rows = by_group[sizes[groups[by_group]] == size].reshape(-1, size)
        shuffled[rows] = positive[rng.permuted(rng.permutation(rows), axis=1)]
    return shuffled


def groups_in_smaller_class(positive: Flags, groups: Codes, weights: Ints) -> int:
    only_positive, mixed, only_negative = strata(positive, groups, weights)
    return len(mixed) + min(len(only_positive), len(only_negative))
