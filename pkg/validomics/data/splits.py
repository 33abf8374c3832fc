"""Stratified folds and bootstraps that never part a group: a patient's samples, a case's copies."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from validomics.base.inputs import Codes, Ints
from validomics.data.outcomes import Outcome

FOLDS = 5
INNER_REPEATS = 5


class Stream(IntEnum):
    """Each use of chance has its own stream, seeded by the number of the resample."""

    FINAL, CV, BOOTSTRAP, BATCH, PERMUTATION, LEARNING, COHORT = range(7)


def generator(seed: int, stream: Stream, *numbers: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, *numbers)))


def _by_stratum(strata: Codes, groups: Codes, weights: Ints) -> tuple[Codes, Codes]:
    """The weighted groups, highest stratum first, and a rising number for each one's stratum.

    A group with samples in several strata lies between them, in a stratum of its own.
    """
    drawn = weights > 0
    members, levels = groups[drawn], strata[drawn].astype(np.intp)
    highest, lowest = np.full(groups.max() + 1, -1), np.full(groups.max() + 1, len(groups))
    np.maximum.at(highest, members, levels)
    np.minimum.at(lowest, members, levels)
    present = np.flatnonzero(highest >= 0)
    keys = -(highest[present] * (levels.max() + 1) + lowest[present])
    order = keys.argsort(kind="stable")
    keys = keys[order]
    return present[order], np.concatenate([[0], np.cumsum(keys[1:] != keys[:-1])])


def _kinds(strata: Codes, groups: Codes) -> list[Codes]:
    ordered, stratum = _by_stratum(strata, groups, np.ones(len(groups), np.int32))
    return np.split(ordered, np.flatnonzero(np.diff(stratum)) + 1)


def deal_folds(
    strata: Codes, groups: Codes, weights: Ints, repeats: int, folds: int, rng: np.random.Generator
) -> Codes:
    """The fold that holds out each weighted case: repeat × case.

    Groups are dealt out like cards, so a class with as many groups as folds reaches every fold.
    """
    ordered, stratum = _by_stratum(strata, groups, weights)
    decks = ordered[(stratum + rng.random((repeats, len(stratum)))).argsort()]
    fold = np.zeros((repeats, groups.max() + 1), np.intp)
    fold[np.arange(repeats)[:, None], decks] = np.arange(len(stratum)) % folds
    return fold[:, groups]


def fold_weights(
    strata: Codes, groups: Codes, weights: Ints, repeats: int, rng: np.random.Generator
) -> Ints:
    """The training weights of repeated 5-fold CV on the weighted cases: fold × case."""
    fold = deal_folds(strata, groups, weights, repeats, FOLDS, rng)
    trains = fold[:, None] != np.arange(FOLDS)[:, None]
    return np.ascontiguousarray((trains * weights).reshape(-1, len(weights)))


def inner_folds(outcome: Outcome, groups: Codes, weights: Ints, rng: np.random.Generator) -> Ints:
    """Training weights of the 5 × 5 inner folds, less any with a side that cannot be used."""
    strata = np.zeros(len(weights), np.intp)
    strata[weights > 0] = outcome.take(weights > 0).strata  # held-out values set no edge of them
    folds = fold_weights(strata, groups, weights, INNER_REPEATS, rng)
    return folds[outcome.usable(folds) & outcome.usable(weights - folds)]


def bootstrap_weights(strata: Codes, groups: Codes, rng: np.random.Generator) -> Ints:
    """How often each case is drawn when every stratum draws as many groups as it has."""
    drawn = [kind[rng.integers(len(kind), size=len(kind))] for kind in _kinds(strata, groups)]
    return np.bincount(np.concatenate(drawn), minlength=groups.max() + 1)[groups].astype(np.int32)


def subsample_weights(strata: Codes, groups: Codes, size: int, rng: np.random.Generator) -> Ints:
    """Mark `size` groups, drawn without replacement with the strata in proportion."""
    kinds = _kinds(strata, groups)
    edges = np.cumsum([0] + [len(kind) for kind in kinds])
    shares = np.diff(np.rint(edges * size / edges[-1])).astype(int)
    drawn = [rng.permutation(kind)[:share] for kind, share in zip(kinds, shares, strict=True)]
    return np.isin(groups, np.concatenate(drawn)).astype(np.int32)


def permuted(outcome: Outcome, groups: Codes, rng: np.random.Generator) -> Outcome:
    """Shuffle the outcome between groups, keeping whatever holds within them."""
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    if all((column == column[firsts[groups]]).all() for column in outcome.columns.values()):
        return outcome.take(rng.permutation(firsts)[groups])
    # Outcomes vary within groups, so only groups of one size can swap theirs.
    sources = np.empty_like(groups)
    by_group = np.argsort(groups, kind="stable")
    for size in np.unique(sizes):
        rows = by_group[sizes[groups[by_group]] == size].reshape(-1, size)
        sources[rows] = rng.permuted(rng.permutation(rows), axis=1)
    return outcome.take(sources)
