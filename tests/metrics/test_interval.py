import numpy as np
import pandas as pd
import pytest
from scipy import stats

import validomics as vo
from tests.cohorts import QUICK, cohort
from tests.reference import interval as twin


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_the_interval_follows_from_the_held_out_table(level):
    X, y = cohort(80, effect=0.8)
    groups, rng = np.arange(80) // 2, np.random.default_rng(0)
    age = pd.DataFrame({"age": (y + 2 * rng.normal(size=80)).round()})
    result = vo.study(X, y, groups=groups, covariates=age, **QUICK, repeats=4, bootstraps=0)

    def repeats(model):
        tables = (table for _, table in result.held_out[model].groupby("repeat"))
        found = [
            twin.sample_shares(y, t.index.get_level_values("fold"), t.to_numpy()) for t in tables
        ]
        return [np.array(part) for part in zip(*found, strict=True)]

    (estimates, influences), (others, their_influences) = repeats("best"), repeats("clinical")
    z, (V, S) = stats.norm.ppf((1 + level) / 2), twin.variances(estimates, influences, groups)
    expected = twin.limits(estimates.mean(), V, S, y, groups, z)
    np.testing.assert_allclose(result.estimate().confidence_interval(level), expected)

    V, S = twin.variances(estimates - others, influences - their_influences, groups)
    gain = (estimates - others).mean() + z * np.sqrt([V + 1.5 * S, V + 4 * S]) * [-1, 1]
    np.testing.assert_allclose(result.added_value.confidence_interval(level), gain)
    reverse = result.compare("clinical", "best")
    np.testing.assert_allclose(reverse.confidence_interval(level), -gain[::-1])
    assert (reverse.pvalue < 1 - level) == (gain.prod() > 0)


def test_a_small_cohort_of_noise_holds_a_half():
    X, y = np.random.default_rng(6).normal(size=(30, 100)), np.arange(30) < 7
    result = vo.study(X, y, repeats=5, bootstraps=100)
    for by in ("cv", "bootstrap"):
        low, high = result.estimate("best", by).confidence_interval()
        assert low < 0.5 < high


def test_fewer_repeats_widen_it():
    widths = np.zeros(3)
    for seed in range(8):
        for k, repeats in enumerate((1, 2, 10)):
            result = vo.study(*cohort(seed=seed), **QUICK, repeats=repeats, bootstraps=0)
            widths[k] += np.ptp(result.estimate().confidence_interval())
    assert widths[0] > widths[1] > widths[2]


def test_two_perfect_models_may_still_differ():
    X, y = cohort(effect=30)
    result = vo.study(X, y, selectors="welch", classifiers=["dlda", "lda"], repeats=1, bootstraps=0)
    gap = result.compare("welch/dlda", "welch/lda")
    assert gap.estimate == 0 < gap.confidence_interval().high


def test_a_variable_without_effect_makes_no_separated_risk_groups():
    pvalues = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        time, flag = rng.exponential(size=100), rng.integers(2, size=100)
        result = vo.prognosis(
            time, time > 0, clinical=pd.DataFrame({"flag": flag}), models=[], repeats=3
        )
        groups = result.risk_groups["cox:clinical"]
        assert (groups.groupby(flag).nunique() == 1).all()
        if groups.nunique() == 2:
            pvalues.append(stats.logrank(*(time[groups == g] for g in groups.unique())).pvalue)
    assert np.count_nonzero(np.array(pvalues) < 0.05) <= 3


def test_sensitivity_follows_from_the_tables():
    result = vo.study(*cohort(effect=0.7), **QUICK, repeats=5, bootstraps=0)
    row, each = result.performance.loc["held out"], result.resampled_predictions
    by_sample = result.predictions.loc["held out"].query("positive")
    point = result.roc.loc["held out"].query("threshold > @row.threshold").iloc[-1]
    assert [
        (each.query("positive")["probability"] > row["threshold"]).mean(),
        by_sample["called"].mean(),
        point["true_positive_rate"],
    ] == pytest.approx([row["sensitivity"]] * 3)
    assert point["false_positive_rate"] == pytest.approx(1 - row["specificity"])


def test_a_calibration_slope_reaches_further_up_than_down():
    X, y = cohort(60, effect=0.6)
    slope = vo.study(X, y, **QUICK, repeats=4, bootstraps=0).estimate(metric="calibration_slope")
    low, high = slope.confidence_interval()
    margin, scale = stats.norm.ppf(0.975) * slope.se, max(slope.estimate, 1)
    assert low == pytest.approx(slope.estimate - margin)
    assert high == pytest.approx(slope.estimate + scale * (np.exp(margin / scale) - 1))
