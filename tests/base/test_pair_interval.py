import numpy as np
import pytest
from scipy import stats

import validomics as vo
from validomics.base.pair_interval import PairShare


@pytest.mark.parametrize("right", [0, 3, 11, 20, 38, 40])
def test_a_plain_proportion_gets_wilsons_interval(right):
    share = right / 40
    result = PairShare(estimate=share, se=np.sqrt(share * (1 - share) / 40), effective_size=16)
    wilson = stats.binomtest(right, 40).proportion_ci(0.9, "wilson")
    ours = result.confidence_interval(0.9)
    if right != 20:  # towards ½ it is never narrower than Wald's
        assert ours == pytest.approx(wilson)
    assert ours.low <= wilson.low + 1e-12 and ours.high >= wilson.high - 1e-12


@pytest.mark.parametrize("spread", [1, 2])
@pytest.mark.parametrize("negatives", [15, 150])
def test_a_high_auc_of_few_positives_is_covered(negatives, spread):
    rng = np.random.default_rng(negatives)
    y = np.arange(15 + negatives) < 15
    noise = rng.normal(size=(600, len(y)))
    scores = np.where(y, spread * noise + np.hypot(spread, 1) * stats.norm.ppf(0.95), noise)
    low, high = np.transpose([vo.auc(y, row).confidence_interval() for row in scores])
    assert np.mean((low < 0.95) & (high > 0.95)) > 0.93 and np.mean(high - low) < 0.25


def test_many_cases_give_the_wald_interval():
    y = np.arange(200_000) % 2
    result = vo.auc(y, np.random.default_rng(0).normal(y))
    margins = np.subtract(result.confidence_interval(), result.estimate) / result.se
    assert margins == pytest.approx([-1.96, 1.96], rel=0.01)


def test_copies_of_a_patient_add_nothing_and_c_of_two_times_rests_on_the_same_patients():
    y = np.arange(40) < 9
    score = np.random.default_rng(0).normal(2 * y)
    once = vo.auc(y, score)
    copied = vo.auc(np.tile(y, 3), np.tile(score, 3), cluster=np.tile(np.arange(40), 3))
    assert copied.confidence_interval() == pytest.approx(once.confidence_interval())
    c = vo.concordance(2 - y, y, score)
    assert (c.effective_size, c.df) == pytest.approx((once.effective_size, once.df))


def test_one_event_says_nothing():
    time = np.arange(50)
    assert vo.concordance(time, time == 0, -time).confidence_interval() == (0, 1)
