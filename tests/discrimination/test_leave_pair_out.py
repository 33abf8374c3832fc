import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import validomics as vo
from tests.reference import leave_pair_out as twin
from tests.reference.auc import outcomes
from tests.reference.lpo_simulation import dlda_weights, simulate
from validomics.discrimination import leave_pair_out
from validomics.discrimination.leave_pair_out import compare_lpo_auc, lpo_cost

pytestmark = pytest.mark.kernel


def bootstrap(replicates, n1, n0, patients=None):
    """Outcome, tied scores, counts and groups."""
    rng = np.random.default_rng(n1)
    y = rng.permutation(np.repeat([1, 0], [n1, n0]))
    groups = np.arange(len(y))
    if patients:
        groups = pd.factorize(rng.permutation(groups % patients))[0]
    scores = np.round(rng.normal(size=(replicates, len(y))) + rng.normal(size=len(y)) + y, 1)
    return y, scores, twin.draw_counts(rng, y, replicates, groups), groups


def assert_same(result, expected):
    for name in ("estimate", "se", "se_uncorrected", "monte_carlo_se", "influence"):
        assert_allclose(getattr(result, name), getattr(expected, name), atol=1e-13, err_msg=name)


@pytest.mark.parametrize("shape", [(64, 2, 2), (101, 5, 8), (150, 17, 3), (200, 12, 37)])
def test_equals_the_full_table(shape):
    y, scores, counts, _ = bootstrap(*shape)
    assert_same(vo.lpo_auc(y, scores, counts), twin.lpo_auc(y, outcomes(y, scores), counts))


@pytest.mark.parametrize("replicates", [8, 120])
@pytest.mark.parametrize("patients", [None, 14])
def test_influence_equals_central_differences(replicates, patients):
    y, scores, counts, groups = bootstrap(replicates, 13, 15, patients)
    assert len(twin.strata(y, groups)) == (3 if patients else 2)
    result = vo.lpo_auc(y, scores, counts, groups if patients else None)
    assert_allclose(
        result.influence, twin.central_differences(y, scores, counts, groups), atol=1e-8
    )
    assert result.estimate == pytest.approx(
        twin.weighted_estimate(y, scores, counts, groups, np.ones(len(result.influence)))
    )
    assert result.pairs_left_out == (~twin.held_out(y, counts).any(axis=0)).sum()
    assert (result.pairs_left_out > 0) == (replicates == 8)


def test_grouped_correction_equals_the_full_table():
    y, a, counts, groups = bootstrap(300, 13, 15, patients=14)
    b = a[::-1] * np.where(groups < 4, -1, 1)
    first, second = (twin.central_differences(y, s, counts, groups) for s in (a, b))
    assert vo.lpo_auc(y, a, counts, groups).se ** 2 == pytest.approx(
        twin.grouped_variance(y, outcomes(y, a), counts, groups, first)
    )
    assert compare_lpo_auc(y, a, b, counts, groups).se ** 2 == pytest.approx(
        twin.grouped_variance(y, outcomes(y, a) - outcomes(y, b), counts, groups, first - second)
    )


@pytest.mark.parametrize("copies", [1, 3])
def test_copies_of_a_patient_change_nothing(copies):
    y, scores, counts, _ = bootstrap(100, 7, 9)
    names = [f"p{-i}" for i in range(16)]
    repeated = (np.tile(values, copies) for values in (y, scores, counts, names))
    result = vo.lpo_auc(*repeated)
    assert_same(result, vo.lpo_auc(y, scores, counts))
    assert list(result.influence.index) == names


def test_a_model_that_ignores_its_training_set_has_the_plain_auc():
    y, scores, counts, _ = bootstrap(200, 10, 20)
    result = vo.lpo_auc(y, np.broadcast_to(scores[0], scores.shape), counts)
    assert result.estimate == pytest.approx(roc_auc_score(y, scores[0]))
    assert result.monte_carlo_se == 0
    assert_allclose(result.influence, vo.auc(y, scores[0]).influence, atol=1e-15)


def test_comparison_equals_the_full_table():
    y, a, counts, _ = bootstrap(300, 9, 14)
    b = a[::-1] - y
    expected = twin.lpo_auc(y, outcomes(y, a) - outcomes(y, b), counts)
    result = compare_lpo_auc(y, a, b, counts)
    assert_allclose([result.estimate, result.se], [expected.estimate, expected.se])
    assert compare_lpo_auc(y, a, 2 * a, counts).pvalue == 1


@pytest.mark.parametrize("filler", [np.nan, np.inf, 0])
@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float64])
def test_scores_of_drawn_cases_are_ignored_in_any_layout(filler, dtype):
    y, scores, counts, _ = bootstrap(70, 6, 11)
    strided = np.dstack([np.where(counts, filler, scores)] * 2)[:, :, 1]
    typed = np.asfortranarray(counts, dtype)
    strided.flags.writeable = typed.flags.writeable = False
    assert_same(vo.lpo_auc(y, strided, typed), vo.lpo_auc(y, scores, counts))


def test_labelled_input_is_matched_by_name():
    y, scores, counts, _ = bootstrap(60, 5, 6)
    names = [f"s{i}" for i in range(11)]
    result = vo.lpo_auc(
        pd.Series(np.where(y, "pCR", "RD"), names),
        pd.DataFrame(scores, columns=names).iloc[::-1, ::-1],
        pd.DataFrame(counts, columns=names).sample(frac=1, axis=1, random_state=0),
        positive="pCR",
    )
    assert_array_equal(result.influence[names], vo.lpo_auc(y, scores, counts).influence)


@pytest.mark.parametrize(
    "setting", [{}, {"repeated": True}, {"paired": True}, {"shift": 0}], ids=str
)
def test_intervals_cover_the_truth(setting):
    result = simulate(runs=1000, replicates=200, **setting)
    assert result["mean"] == pytest.approx(result["truth"], abs=3 * result["sd"] / np.sqrt(1000))
    assert result["coverage"] > 0.93
    if setting != {"shift": 0}:  # on noise the standard error is known to be too large
        assert result["se"] == pytest.approx(result["sd"], rel=0.15)


@pytest.mark.parametrize("setting", [{"replicates": 10}, {"replicates": 50, "shift": 0.8}], ids=str)
def test_intervals_cover_with_few_replicates(setting):
    assert simulate(runs=400, **setting)["coverage"] > 0.93


def test_the_variance_does_not_collapse_on_noise():
    y = (np.arange(30) < 7).astype(int)
    X = np.random.default_rng(6).normal(size=(30, 100))
    for seed in range(20):
        counts = twin.draw_counts(np.random.default_rng(seed), y, 300)
        result = vo.lpo_auc(y, dlda_weights(X, y, counts, 10) @ X.T, counts)
        assert result.se > 0.07 and result.confidence_interval().high > 0.5


@pytest.mark.parametrize("replicates", [8, 120])
@pytest.mark.parametrize("tile", [1, 70])
def test_tiles_change_nothing(monkeypatch, replicates, tile):
    y, scores, counts, _ = bootstrap(replicates, 13, 15)
    whole = vo.lpo_auc(y, scores, counts)
    monkeypatch.setattr(leave_pair_out, "_PAIRS_A_TILE", tile)
    tiled = vo.lpo_auc(y, scores, counts)
    assert_same(tiled, whole)
    assert tiled.pairs_left_out == whole.pairs_left_out


@pytest.mark.parametrize(("replicates", "n1", "n0"), [(10, 3000, 3000), (2000, 40, 160)])
def test_memory_is_within_the_stated_cost(replicates, n1, n0):
    y, scores, counts, _ = bootstrap(replicates, n1, n0)
    tracemalloc.start()
    vo.lpo_auc(y, scores, counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < lpo_cost(n1, n0, replicates).bytes < min(2 * peak, 30e6)


def test_concurrent_calls_give_the_same_bits():
    y, scores, counts, _ = bootstrap(2000, 20, 50)

    def both(_):
        return vo.lpo_auc(y, scores, counts).se, vo.variance_components(y, scores).training

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(both, range(8))) == {both(None)}


def test_undefined_results_give_a_reason():
    nothing_held_out = vo.lpo_auc([0, 0, 1, 1], np.eye(4), np.ones((4, 4)))
    assert "undefined: no replicate held out" in repr(nothing_held_out)
    assert nothing_held_out.pairs_left_out == 4
    single = vo.lpo_auc([0, 0, 1, 1], [[1, 2, 3, 4]], [[2, 0, 2, 0]])
    assert single.estimate == 1 and np.isnan(single.se) and "one replicate" in single.reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [[1, np.nan, 3, 4]]}, "row 0 at position 1, which that replicate did not draw"),
        ({"scores": np.ones((2, 4))}, "2 replicates.*counts has 1"),
        ({"scores": np.ones((4, 1))}, "a column for each of the 4 cases"),
        ({"counts": [[3, -1, 2, 0]]}, "whole numbers"),
        ({"counts": [[1.5, 0.5, 2, 0]]}, "whole numbers"),
        ({"counts": [[np.nan, 0, 2, 0]]}, "counts is missing"),
        ({"counts": [[1, 0, 1, 0]]}, "row 0 of counts makes 2"),
        ({"groups": list("aabc")}, "within the groups 'a'"),
        ({"groups": ["a", None, "b", "c"]}, "groups is missing at position 1"),
        ({"y": [1, 1, 1, 1]}, "one class"),
    ],
)
def test_bad_input(change, message):
    arguments = {"y": [0, 0, 1, 1], "scores": [[1, 2, 3, 4]], "counts": [[2, 0, 2, 0]]}
    with pytest.raises(ValueError, match=message):
        vo.lpo_auc(**arguments | change)
