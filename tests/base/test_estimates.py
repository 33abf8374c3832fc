import numpy as np
import pytest
from scipy import stats

import validomics as vo
from validomics.base.estimates import BoundedComparison, Comparison, Estimate


def test_a_comparison_is_scipys_t_test():
    differences = np.random.default_rng(0).normal(0.02, 0.05, 12)
    ours = Comparison.from_difference(differences.mean(), stats.sem(differences), df=11)
    theirs = stats.ttest_1samp(differences, 0)
    assert (ours.statistic, ours.pvalue) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert ours.confidence_interval(0.9) == pytest.approx(theirs.confidence_interval(0.9))


def test_an_undefined_estimate_says_why():
    result = Estimate(estimate=np.nan, se=np.nan, reason="no pairs")
    assert repr(result) == "Estimate undefined: no pairs"
    assert np.isnan(result.confidence_interval()).all()
    with pytest.raises(ValueError, match=r"such as 0\.95"):
        result.confidence_interval(95)


def test_only_a_bounded_difference_is_clipped():
    assert Comparison.from_difference(5, 1).confidence_interval() == pytest.approx(
        (3.04, 6.96), 1e-3
    )
    assert BoundedComparison.from_difference(0.9, 0.2).confidence_interval().high == 1


@pytest.mark.parametrize("se", [0, 1e-17])
def test_a_gap_without_spread_has_no_test(se):
    gap = Comparison.from_difference(0.5, se)
    assert np.isnan(gap.pvalue) and np.isnan(gap.confidence_interval().low)
    assert "p undefined: the difference does not vary" in repr(gap)
    assert Comparison.from_difference(0.5e-20, 0.25e-20).statistic == 2


def test_perfect_against_constant_scores_has_no_test():
    assert np.isnan(vo.compare_auc([0, 0, 1, 1], [1, 2, 3, 4], [1, 1, 1, 1]).pvalue)
