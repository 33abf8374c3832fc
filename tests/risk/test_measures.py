"""The array-level measures beside slow twins, numerical derivatives and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics

import validomics as vo
from tests.reference import risk as reference
from validomics._core.risk import cumulative_incidence
from validomics.risk import adjusted, measures
from validomics.risk.baseline import absolute_risk, baseline_hazard, calibrated_hazard
from validomics.risk.regression import fit_logistic
from validomics.risk.risk_sets import RiskSets
from validomics.risk.status import Status

TWINS = {
    measures.auc: reference.auc,
    measures.average_precision: reference.average_precision,
    measures.brier: lambda case, w, p: np.average((p - case) ** 2, weights=w),
}
MEASURES = [
    *TWINS,
    measures.scaled_brier,
    measures.observed_over_expected,
    measures.calibration_slope,
    measures.calibration_intercept,
]


@pytest.mark.kernel
@given(st.integers(0, 10_000), st.integers(4, 40), st.integers(2, 12))
def test_tied_cohorts_equal_the_slow_twins(seed, count, levels):
    random = np.random.default_rng(seed)
    time, causes = random.integers(0, 6, count).astype(float), random.integers(0, 3, count)
    time[:2], causes[0] = (3, 4), 1
    risks = random.integers(0, levels + 1, count) / levels
    status = Status.at(time, causes, 3.0)
    weights = reference.censoring_weights(time, causes, 3, np.ones(count))
    assert_allclose(status.weight, weights)
    for measure, twin in TWINS.items():
        assert_allclose(measure(status, risks).value, twin(status.case, weights, risks), atol=1e-12)
    curve = vo.net_benefit_at(time, causes, risks, 3, 1, thresholds=[0.5, 0, 0.25], censored=0)
    for threshold, row in curve.to_frame().set_index("threshold").iterrows():
        twins = [
            reference.net_benefit(status.case, weights, p, threshold) for p in (risks, risks + 1)
        ]
        assert_allclose(row[["net_benefit", "treat_all"]], twins, atol=1e-12)
        assert_allclose(row["se"], measures.net_benefit(status, risks, threshold).se, atol=1e-12)


@pytest.mark.parametrize("censored", [False, True])
def test_influence_is_the_derivative_in_a_case_weight(compete, censored):
    d = compete(150, digits=1)
    causes, risks = np.maximum(d.cause, not censored), np.clip(d.risk.round(1), 0.05, 0.95)
    status = Status.at(d.time, causes, 0.8)
    design = np.array([np.ones(150), measures.log_odds(risks)])

    def values(counts):
        w = reference.censoring_weights(d.time, causes, 0.8, counts)
        share = np.average(status.case, weights=w)
        auc, precision, brier = (twin(status.case, w, risks) for twin in TWINS.values())
        scaled, ratio = 1 - brier / share / (1 - share), share / np.average(risks, weights=counts)
        slope = fit_logistic(design, status.case, w).coefficients[1]
        intercept = fit_logistic(design[:1], status.case, w, design[1]).coefficients[0]
        return np.array([auc, precision, brier, scaled, ratio, slope, intercept])

    steps = 1e-5 * np.eye(150)[:25]
    numerical = np.array([(values(1 + step) - values(1 - step)) / 2e-5 for step in steps]).T
    for measure, expected in zip(MEASURES, numerical, strict=True):
        # The weights' own part follows Nelson and Aalen, which differs by one in the risk set.
        limit = (0.02 if censored else 1e-6) * np.abs(expected).max()
        assert_allclose(measure(status, risks).influence[:25], expected, rtol=0, atol=limit)


@pytest.mark.kernel
@pytest.mark.parametrize("measure", MEASURES)
def test_many_models_at_once_equal_each_alone(compete, measure):
    d = compete(120, digits=1)
    status = Status.at(d.time, d.cause, 1.0)
    risks = np.stack([d.risk, d.risk.round(1), np.full(120, 0.3), status.case * 0.5 + 0.2], axis=1)
    together = measure(status, risks.T.reshape(2, 2, 120))
    for place, column in zip(np.ndindex(2, 2), risks.T, strict=True):
        alone = measure(status, column)
        assert_allclose(together.value[place], alone.value, atol=1e-8)
        assert_allclose(together.influence[place], alone.influence, atol=1e-6)


@pytest.mark.kernel
@pytest.mark.parametrize("causes, size", [(2, 0.01), (3, 0.01), (2, 2.0)])
def test_incidence_equals_its_slow_twin(causes, size):
    random = np.random.default_rng(causes)
    hazards = size * random.random((causes, 30)) * (random.random((causes, 30)) < 0.6)
    relative, stops = np.exp(random.normal(size=(causes, 9))), np.array([0, 7, 30])
    expected = [reference.cumulative_incidence(hazards, relative, stop) for stop in stops]
    assert_allclose(cumulative_incidence(hazards, relative, stops), expected, atol=1e-14)


def test_predictive_values_equal_scikit_learn(compete):
    d = compete()
    y, score = d.cause == 1, d.risk.round(1)
    result = vo.precision_recall(y, score)
    assert result.estimate == pytest.approx(metrics.average_precision_score(y, score))
    precision, recall, _ = metrics.precision_recall_curve(y, score)
    assert_allclose(result.curve[["precision", "recall"]].T, [precision[-2::-1], recall[-2::-1]])
    (npv, ppv), (specificity, sensitivity), *_ = metrics.precision_recall_fscore_support(
        y, score >= 0.3
    )
    table = vo.predictive_values(y, score, 0.3)
    assert_allclose(table["estimate"], [sensitivity, specificity, ppv, npv])
    assert np.isnan(vo.predictive_values(y, score, 2).loc["ppv", "estimate"])


@pytest.mark.parametrize("kind", ["constant", "reversed", "perfect", "huge"])
def test_any_score_gives_risks_in_its_own_order(compete, kind):
    d = compete(80)
    scores = {"constant": np.ones(80), "reversed": -d.x, "perfect": -d.time, "huge": 1e3 * d.x}[
        kind
    ]
    sets, rival = RiskSets(d.time, d.cause == 1), RiskSets(d.time, d.cause == 2)
    own = (baseline_hazard if kind == "huge" else calibrated_hazard)(sets, scores)
    rising, horizon = np.sort(scores), np.array([1.0])
    for baselines in [own], [own, baseline_hazard(rival, np.zeros(80))]:
        (risks,) = absolute_risk(baselines, [rising, np.zeros(80)][: len(baselines)], horizon)
        assert 0 <= risks[0] <= risks[-1] <= 1
        assert (np.diff(risks) >= -1e-12).all()


def test_a_ratio_that_the_data_cannot_place_is_undefined(compete):
    d = compete(100)
    event, others = d.cause > 0, d.z[:, None]
    assert np.isnan(adjusted.adjusted_hazard_ratio(d.time, event, 3 * d.z, others)["ratio"])
    assert np.isnan(adjusted.adjusted_odds_ratio(d.x > 0, d.x, others)["ratio"])
    # A level with no event has an infinite coefficient, and in effect leaves the cohort.
    rare = ~event & (np.arange(100) < 20)
    with_level = adjusted.adjusted_hazard_ratio(d.time, event, d.x, np.column_stack([d.z, rare]))
    without = adjusted.adjusted_hazard_ratio(d.time[~rare], event[~rare], d.x[~rare], others[~rare])
    assert with_level == pytest.approx(without)
