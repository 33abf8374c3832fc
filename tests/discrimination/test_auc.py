import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

import validomics as vo
from tests.reference import auc as twin
from validomics.discrimination.auc import roc_curve

SCORES = {
    "continuous": lambda x: x,
    "tied": np.round,
    "constant": np.zeros_like,
    "near a billion": lambda x: 1e9 + x,
    "last bits": lambda x: 1 + np.round(200 * x) * 2.0**-52,
    "negative last bits": lambda x: -1 + np.round(3 * x) * 2.0**-52,
    "infinite": lambda x: np.where(abs(x) > 1, np.copysign(np.inf, x), x),
    "strided": lambda x: x.repeat(3)[::3],
    "single precision": np.float32,
}


def cohort(n, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % 3 == 0).astype(int)
    return y, rng.normal(size=n) + y, rng.normal(size=n) + y / 2


@pytest.mark.kernel
@pytest.mark.parametrize("n", [4, 31, 32, 600])
@pytest.mark.parametrize("kind", SCORES)
def test_equals_the_table_of_pairs(kind, n):
    y, score, _ = cohort(n)
    score = SCORES[kind](score)
    score.flags.writeable = False
    estimate, influence = twin.auc(y, score)
    result = vo.auc(y, score)
    assert result.estimate == pytest.approx(estimate, abs=1e-15)
    assert_allclose(result.influence, influence, atol=1e-15)
    assert result.se**2 == pytest.approx(twin.delong_variance(y, influence), rel=1e-12)


@pytest.mark.kernel
@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=30))
def test_any_floats_order_as_numbers(values):
    score = np.array([*values, 0.0, -0.0, 5e-324])
    y = np.arange(len(score)) % 2
    assert_allclose(vo.auc(y, score).influence, twin.auc(y, score)[1], atol=1e-15)


@pytest.mark.kernel
def test_more_pairs_than_32_bits_hold():
    y, score, _ = cohort(150_000)
    assert vo.auc(y, score).estimate == pytest.approx(metrics.roc_auc_score(y, score), abs=1e-12)


def test_direction_is_never_flipped():
    assert vo.auc([0, 0, 0, 1, 1, 1], [0.9, 0.8, 0.3, 0.4, 0.2, 0.1]).estimate == 1 / 9


def test_known_variances_and_pvalues():
    y, a, b = np.repeat([0, 1], 4), np.array([1, 2, 3, 5, 4, 6, 7, 8]), [1, 6, 3, 7, 2, 4, 5, 8]
    assert vo.auc(y, a).se ** 2 == pytest.approx(0.0078125, abs=1e-13)
    assert vo.auc(y, b).se ** 2 == pytest.approx(0.0598958333333, abs=1e-13)
    comparison = vo.compare_auc(y, a, b)
    assert comparison.statistic == pytest.approx(1.83711730709, abs=1e-11)
    assert comparison.pvalue == pytest.approx(0.0661925797222, abs=1e-12)
    assert vo.compare_auc(y, a, 2 * a).pvalue == 1


def test_equals_proc_on_tied_scores(rscript, tmp_path):
    y, a, b = np.round(cohort(200), 1)
    np.savetxt(tmp_path / "scores", np.column_stack([y, a, b]))
    printed = rscript(
        """
        d <- read.table(commandArgs(TRUE))
        curve <- function(s) pROC::roc(d[[1]], s, levels = 0:1, direction = "<")
        a <- curve(d[[2]])
        test <- pROC::roc.test(a, curve(d[[3]]), method = "delong")
        cat(format(c(pROC::ci.auc(a), test$statistic, test$p.value), digits = 16))
        """,
        tmp_path / "scores",
    )
    result, test = vo.auc(y, a), vo.compare_auc(y, a, b)
    low, high = vo.Estimate(estimate=result.estimate, se=result.se).confidence_interval()
    ours = [low, result.estimate, high, test.statistic, test.pvalue]
    assert_allclose(ours, np.array(printed.split(), dtype=float), rtol=1e-11)


def test_one_case_in_a_class_has_no_standard_error():
    result = vo.auc([1, 0, 0, 0], [2, 1, 3, 0])
    assert repr(result) == "AUC 0.6667 (SE undefined: a class has only one case)"
    assert np.isnan(vo.compare_auc([1, 0, 0, 0], [2, 1, 3, 0], [0, 1, 2, 3]).pvalue)
    assert "one cluster" in vo.auc([1, 1, 0, 0], [2, 1, 3, 0], cluster=list("aabc")).reason


def test_clusters_follow_obuchowski():
    y, a, b = cohort(90)
    cluster = np.random.default_rng(1).integers(25, size=90)
    first, second = twin.auc(y, a)[1], twin.auc(y, b)[1]
    assert vo.auc(y, a, cluster=cluster).se ** 2 == pytest.approx(
        twin.obuchowski_variance(y, first, cluster), rel=1e-12
    )
    assert vo.compare_auc(y, a, b, cluster=cluster).se ** 2 == pytest.approx(
        twin.obuchowski_variance(y, first - second, cluster), rel=1e-12
    )


@pytest.mark.parametrize("copies", [1, 3])
def test_copies_of_a_patient_add_no_precision(copies):
    y, score, _ = cohort(40)
    patients = np.repeat([f"p{i}" for i in range(40)], copies)
    clustered = vo.auc(y.repeat(copies), score.repeat(copies), cluster=patients)
    assert clustered.se == pytest.approx(vo.auc(y, score).se, rel=1e-12)


def test_labelled_input_is_matched_by_name():
    y, score, _ = cohort(30)
    names = [f"s{i}" for i in range(30)]
    outcome = pd.Series(np.where(y, "pCR", "RD"), names)
    result = vo.auc(outcome, pd.Series(score, names).iloc[::-1], positive="pCR")
    assert list(result.influence.index) == names
    assert_array_equal(result.influence, vo.auc(y, score).influence)
    assert result.to_frame().loc["AUC", ["positives", "negatives"]].tolist() == [10, 20]


@pytest.mark.parametrize("kind", ["continuous", "tied", "constant"])
def test_roc_curve_equals_scikit_learn(kind):
    y, score, _ = cohort(80)
    score = SCORES[kind](score)
    false, true, thresholds = metrics.roc_curve(y, score, drop_intermediate=False)
    assert_allclose(roc_curve(y, score), np.column_stack([thresholds, false, true]))


@pytest.mark.parametrize(
    ("y", "score", "cluster", "message"),
    [
        ([0, 1, 1], [1, np.nan, 2], None, "score is missing.*position 1"),
        ([0, np.nan, 1], [1, 2, 3], None, "y is missing at position 1"),
        ([0, 1, 1], [1, 2, 3], ["a", "b", np.nan], "cluster is missing at position 2"),
        ([1, 1, 1], [1, 2, 3], None, "one class"),
        ([0, 1, 2], [1, 2, 3], None, "two classes"),
        ([0, 1, 1], [1, 2], None, "one row for each sample"),
        ([], [], None, "one class"),
    ],
)
def test_bad_input(y, score, cluster, message):
    with pytest.raises(ValueError, match=message):
        vo.auc(y, score, cluster=cluster)
