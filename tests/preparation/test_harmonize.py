import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tests.reference.counts import standardized
from validomics.arrays.snm import snm
from validomics.data.adjustment import refuse_adjusted_for_outcome
from validomics.data.outcomes import BinaryOutcome
from validomics.data.removed_batches import removed_batches
from validomics.preparation.harmonize import ComBat, MatchGroups, Ranks, Standardized
from validomics.preparation.steps import Origins, fit_steps

pytestmark = pytest.mark.kernel

GROUPS = np.arange(60) % 3
DESIGNS = [(2, 0), (2, 1), (8, 0), (8, 1)]  # batches, and the size of their effect


def batched(seed=0, genes=300, groups=GROUPS, effect=1.0):
    random = np.random.default_rng(seed)
    shifts = effect * random.normal(0.3, 1, (genes, groups.max() + 1))[:, groups]
    scales = random.lognormal(0, 0.3 * effect, (genes, groups.max() + 1))[:, groups]
    return 8 + shifts + scales * random.normal(size=shifts.shape)


def adjust(kind, values, weights, origins):
    return fit_steps([MatchGroups(kind)], values, weights.astype(np.int32), origins)[1]


@pytest.fixture(scope="module")
def sva(in_r):
    """Every result that is needed of sva, which takes seconds to load."""
    cases = {"towards": (batched(), GROUPS, "ref.batch = 0"), "among": (batched(), GROUPS, "NULL")}
    for count, effect in DESIGNS:
        batches, y = confounded(count)
        values = batched(1, 300, batches, effect)
        cases[count, effect, "blind"] = values, batches, "NULL"
        cases[count, effect, "told"] = values, batches, f"cbind(c{tuple(y.astype(int).tolist())})"
    ends = np.cumsum([len(batches) for _, batches, _ in cases.values()])
    calls = [
        f"sva::ComBat(x[, {end - len(batches) + 1}:{end}], c{tuple(batches.tolist())}, {option})"
        for end, (_, batches, option) in zip(ends, cases.values(), strict=True)
    ]
    found = in_r("c({})".format(",\n".join(calls)), np.hstack([c[0] for c in cases.values()]))
    return dict(zip(cases, np.split(found.reshape(-1, 300).T, ends[:-1], axis=1), strict=True))


def test_combat_equals_sva_towards_a_cohort_and_among_batches(sva):
    values, towards, among = batched(), sva["towards"], sva["among"]
    assert_allclose(
        adjust(ComBat, values, GROUPS == 0, Origins(GROUPS)), towards, rtol=0, atol=1e-10
    )
    batches = Origins(np.zeros(60, np.intp), GROUPS.astype(str))
    assert_allclose(adjust(ComBat, values, np.ones(60), batches), among, rtol=0, atol=1e-10)


def test_standardising_equals_the_slow_twin_with_weights_and_gaps():
    random, values = np.random.default_rng(0), batched() + 1e6
    values[random.random(values.shape) < 0.05] = np.nan
    weights = random.poisson(1.5, 60) * (GROUPS < 2)
    found = adjust(Standardized, np.asfortranarray(values), weights, Origins(GROUPS))
    assert_allclose(found, standardized(values, weights, GROUPS), rtol=0, atol=1e-7)


@pytest.mark.parametrize("kind", [Standardized, ComBat])
def test_a_held_out_sample_of_a_training_batch_changes_no_other(kind):
    values, weights = batched(), np.arange(60) >= 12
    before = adjust(kind, values, weights, Origins(GROUPS))
    values[:, 0] += 50
    assert_array_equal(adjust(kind, values, weights, Origins(GROUPS))[:, 1:], before[:, 1:])


@pytest.mark.parametrize("kind", [Standardized, ComBat])
def test_features_without_spread_stay_harmless(kind):
    values = batched()
    values[0, GROUPS < 2], values[1, GROUPS == 2] = 0.1, -30
    found = adjust(kind, values, GROUPS < 2, Origins(GROUPS))
    assert np.ptp(found[0]) == 0
    assert_allclose(found[1, GROUPS == 2], values[1, GROUPS < 2].mean())


def test_ranks_ignore_the_scale_and_the_number_of_zeros():
    values, weights, origins = batched().round(1), np.ones(60, np.int32), Origins(GROUPS)
    values[:, 0] = np.maximum(values[:, 0], 8)
    ranks = Ranks().fit_apply(values, weights, origins)[1]
    expected = (stats.rankdata(values, axis=0) - 1) / 299 * (values > values.min(axis=0))
    assert_allclose(ranks, expected)
    assert_array_equal(Ranks().fit_apply(2**values, weights, origins)[1], ranks)


def confounded(count):
    """80 samples whose batches hold from 20% to 80% positives."""
    batches = np.arange(80) * count // 80
    return batches, (
        np.arange(80) % (80 // count) < np.linspace(0.2, 0.8, count)[batches] * 80 / count
    )


def is_refused(values, y, batches):
    known = [] if batches is None else [batches]
    try:
        refuse_adjusted_for_outcome(values, BinaryOutcome.read({"y": y}, "", None, None), known)
    except ValueError as error:
        assert "outcome protected" in str(error)
        return True
    return False


@pytest.mark.parametrize(("count", "effect"), DESIGNS)
@pytest.mark.parametrize("named", [True, False])
def test_a_protected_outcome_is_recognised_and_a_blind_adjustment_is_not(count, effect, named, sva):
    batches, y = confounded(count)
    values = batched(1, 300, batches, effect)
    kept = snm(values.T, y.astype(str), batches.astype(str)).normalized
    batches = batches if named else None
    # With eight batches that never differed, ComBat changes too little to show where they are.
    if named or effect or count < 8:
        assert is_refused(sva[count, effect, "told"].round(3), y, batches)
    assert not is_refused(sva[count, effect, "blind"], y, batches)
    assert not is_refused(values, y, batches)
    assert is_refused(np.asarray(kept).T.round(3), y, batches)


def test_two_similar_patients_are_no_removed_batches():
    random, y = np.random.default_rng(0), np.arange(40) % 2
    values = random.normal(size=(500, 40))
    values[:, 1] = values[:, 0] + random.normal(0, 0.2, 500)
    assert not list(removed_batches(values, y[:, None].astype(float)))


@pytest.mark.parametrize("seed", range(10))
def test_honest_signal_is_never_taken_for_protection(seed):
    (batches, y), random = confounded(2 + 2 * (seed % 2)), np.random.default_rng(seed)
    values = batched(seed, 300, batches, effect=0) + random.normal(size=(300, 1)) * y
    values += random.normal(0, 2, (300, 1)) * random.normal(size=80)
    blind = [adjust(kind, values, np.ones(80), Origins(batches)) for kind in (Standardized, ComBat)]
    for matrix in values, *blind:
        assert not is_refused(matrix, y, batches) and not is_refused(matrix, y, None)


@pytest.mark.parametrize("count, first", [(2, 75), (5, 150)])
def test_batches_are_found_among_real_patients(real, in_r, count, first):
    batches, y = confounded(count)
    shifts = np.random.default_rng(0).normal(0, 0.5, (1251, count))
    values = real("maqc")[0].to_numpy()[first : first + 80].T + shifts[:, batches]
    told = "sva::ComBat(x[-(1:2), ], x[1, ], model.matrix(~ x[2, ]))"
    adjusted = in_r(f"t({told})", np.vstack([batches, y, values])).reshape(values.shape)
    assert is_refused(adjusted.round(3), y, None) and not is_refused(values, y, None)


def test_a_small_cohorts_panel_is_not_taken_for_adjusted(real):
    (X, samples), random = real("bladder_stage"), np.random.default_rng(0)
    own = samples[samples.cohort.str.endswith("GPL91")]
    values, y = X.loc[own.index].to_numpy().T, own.invasive.to_numpy()
    for genes in random.integers(32, 200, 600):
        assert not is_refused(values[random.choice(len(values), genes, replace=False)], y, None)
