import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import validomics as vo
from tests.cohorts import QUICK, cohort


def sparse_signal(n, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    return rng.normal(size=(n, 200)) + 0.7 * np.outer(y, np.arange(200) < 5), y


@pytest.fixture(scope="module")
def curve():
    return vo.learning_curve(*sparse_signal(200), [40, 80, 120, 200], **QUICK)


def test_the_fit_is_on_the_size_that_models_saw(curve):
    assert list(curve.table["training_size"]) == [32, 64, 96, 160]
    line = stats.linregress(1 / curve.subsamples["training_size"], curve.subsamples["auc"])
    assert (curve.a, curve.b) == pytest.approx((line.intercept, line.slope))
    assert curve.b < 0
    assert curve.table["error_rate"].is_monotonic_decreasing


def test_patients_needed_inverts_the_fit(curve):
    target = curve.a - 0.02
    needed = curve.patients_needed(target)
    assert needed.patients == math.ceil(curve.b / (target - curve.a))
    assert needed.low < needed.patients < needed.high == math.inf
    assert needed.extrapolated
    assert "is not reached" in repr(curve.patients_needed(curve.a + 0.01))


def test_the_band_covers_the_truth_where_the_plain_interval_does_not():
    options = QUICK | {"sizes": [5]}
    X, y = sparse_signal(4000, seed=999)
    fits = (vo.SignatureClassifier(sizes=[5]).fit(*sparse_signal(80, s)) for s in range(100, 300))
    truth = np.mean([vo.auc(y, model.decision_function(X)).estimate for model in fits])
    ours = plain = 0
    for seed in range(30):
        curve = vo.learning_curve(*sparse_signal(100, seed), [50, 100], **options, subsamples=8)
        auc, low, high = curve.predict(80).iloc[0]
        ours += low <= truth <= high
        regression_variance = [1, 1 / 80] @ curve.covariance @ [1, 1 / 80] - curve.cohort_se**2
        plain += abs(auc - truth) <= 1.96 * np.sqrt(regression_variance)
    assert ours >= 25
    assert plain <= 20


def test_threads_change_nothing():
    one, two = (vo.learning_curve(*cohort(), **QUICK, subsamples=2, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.subsamples, two.subsamples, check_exact=True)


@pytest.mark.parametrize("sizes", [[10, 60], [30, 61], [40]])
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(ValueError, match=r"from 18 .* to 60"):
        vo.learning_curve(*cohort(), sizes)
