import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from validomics.data import splits
from validomics.data.outcomes import BinaryOutcome


@st.composite
def grouped_cases(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    sizes = rng.integers(1, draw(st.integers(2, 4)), draw(st.integers(16, 40)))
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    positive = (rng.random(len(sizes)) < 0.5)[groups]
    positive ^= rng.random(len(groups)) < draw(st.sampled_from([0, 0.2]))
    return positive, groups, np.ones(len(groups), np.int32), rng


def kinds(positive, groups):
    """The groups with only positive cases, with both kinds, and with only negatives."""
    shares = np.bincount(groups, positive) / np.bincount(groups)
    return [
        np.flatnonzero(kind) for kind in (shares == 1, (shares > 0) & (shares < 1), shares == 0)
    ]


def constant_within(groups, values):
    return all(len(set(values[groups == g])) == 1 for g in np.unique(groups))


@given(grouped_cases())
def test_folds_part_neither_groups_nor_copies(case):
    positive, groups, _, rng = case
    weights = splits.bootstrap_weights(positive, groups, rng)
    assert constant_within(groups, weights)
    folds = splits.fold_weights(positive, groups, weights, 2, rng)
    assert ((folds == 0) | (folds == weights)).all()
    assert all(constant_within(groups, fold) for fold in folds)
    assert (folds.reshape(2, 5, -1).sum(axis=1) == 4 * weights).all()


@given(grouped_cases())
def test_a_class_with_five_groups_reaches_every_fold(case):
    positive, groups, ones, rng = case
    assume(BinaryOutcome("y", positive).scarcest(groups) >= 5)
    held_out = splits.fold_weights(positive, groups, ones, 3, rng) == 0
    assert held_out[:, positive].any(axis=1).all()
    assert held_out[:, ~positive].any(axis=1).all()


@given(grouped_cases())
def test_bootstraps_and_subsamples_keep_the_strata(case):
    positive, groups, _, rng = case
    first = np.unique(groups, return_index=True)[1]
    drawn = splits.bootstrap_weights(positive, groups, rng)[first]
    members = splits.subsample_weights(positive, groups, 11, rng)[first]
    assert members.sum() == 11
    for stratum in kinds(positive, groups):
        assert drawn[stratum].sum() == len(stratum)
        assert abs(members[stratum].sum() - 11 * len(stratum) / len(first)) <= 1


@given(grouped_cases())
def test_a_permutation_keeps_the_kinds_of_group(case):
    positive, groups, _, rng = case
    shuffled = splits.permuted(BinaryOutcome("y", positive), groups, rng).positive
    before, after = (kinds(y, groups) for y in (positive, shuffled))
    assert [len(kind) for kind in before] == [len(kind) for kind in after]
