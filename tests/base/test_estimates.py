import numpy as np
import pytest
from scipy import stats

from validomics.base.estimates import Comparison, Estimate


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
