"""The public functions as users call them: codings, refusals, verdicts and figures."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import validomics as vo

WORDS = np.array(["Living", "Died of Disease", "Died of Other Causes"])


def test_causes_by_name_and_patients_by_index(compete):
    d = compete()
    index = pd.Index([f"P{i}" for i in range(300)])
    time, event, risk = (pd.Series(v, index) for v in (d.time, WORDS[d.cause], d.risk))
    named = vo.brier_at(time, event[::-1], risk.sort_values(), horizon=1, cause="died of disease")
    plain = vo.brier_at(d.time, d.cause, d.risk, 1, 1)
    assert named.to_frame().equals(plain.to_frame())
    recoded = vo.brier_at(d.time, d.cause + 1, d.risk, 1, cause=2, censored=1)
    assert recoded.estimate == plain.estimate


@pytest.mark.parametrize("function", [vo.auc_at, vo.brier_at, vo.calibration_at, vo.net_benefit_at])
@pytest.mark.parametrize(
    "change, message",
    [
        ({"horizon": 60}, "not inside the follow-up, which ends at 4"),
        ({"horizon": 4}, "not inside the follow-up"),
        ({"horizon": 0}, "after 0"),
        ({"horizon": 0.5}, "no one has had the event"),
        ({"horizon": [1, 2]}, "one time"),
        ({"horizon": None}, "horizon"),
        ({"horizon": pd.Timedelta(days=2)}, "must be a number too"),
        ({"cause": None}, "name one with `cause`"),
        ({"cause": 3}, "cause is 3"),
        ({"cause": 0}, "censored"),
        ({"event": [1, 2, 2, 1]}, "`censored`"),
        ({"censored": "lost"}, "censored is 'lost'"),
        ({"event": [1, np.nan, 2, 0]}, "missing"),
    ],
)
def test_refusals(function, change, message):
    given = {"event": [1, 0, 2, 0], "horizon": 3, "cause": 1} | change
    with pytest.raises(ValueError, match=message):
        function([1, 2, 3, 4], given.pop("event"), [0.9, 0.2, 0.3, 0.1], **given)


@pytest.mark.parametrize("function", [vo.brier, vo.calibration, vo.net_benefit])
def test_scores_are_no_probabilities(function):
    with pytest.raises(ValueError, match="from 0 to 1, but is 35 at position 1"):
        function([0, 1, 1], [0.2, 35, 80])


def test_a_right_model_centres_on_one_and_its_intervals_cover(compete):
    cohorts = (compete(400, seed) for seed in range(100))
    checks = [vo.calibration_at(d.time, d.cause, d.risk, 1, 1) for d in cohorts]
    for name in "slope", "observed_over_expected":
        figures = [getattr(check, name) for check in checks]
        assert np.median([figure.estimate for figure in figures]) == pytest.approx(1, abs=0.04)
        low, high = np.transpose([figure.confidence_interval() for figure in figures])
        assert np.mean((low < 1) & (high > 1)) >= 0.9
    assert np.mean([bool(check.faults) for check in checks]) <= 0.1


@pytest.mark.parametrize(
    "shift, factor, words",
    [
        (0, 2.5, "overfitted"),
        (0, 0.4, "too close to their average"),
        (0, -1, "higher risks go with fewer events"),
        (-1.5, 1, "too low"),
        (1.5, 1, "too high"),
        (0, 1, "no clear fault"),
    ],
)
def test_the_answer_names_the_fault(compete, shift, factor, words):
    d = compete(1500)
    risks = expit(shift + factor * logit(d.risk))
    assert words in vo.calibration_at(d.time, d.cause, risks, 1, 1).answer


def test_usefulness_in_words(compete):
    d = compete(1500)
    assert "risks at 1 beats" in vo.net_benefit_at(d.time, d.cause, d.risk, 1, 1).answer
    noise = vo.net_benefit_at(d.time, d.cause, d.risk[::-1], 1, 1).answer
    assert "not shown to beat" in noise
    assert "does worse" in noise


@pytest.mark.parametrize(
    "p", [[0.3] * 6, [0] * 6, [0.1, 0.2, 0.3, 0.7, 0.8, 0.9], [0, 0, 0, 1, 1, 1]]
)
@pytest.mark.filterwarnings("error")
def test_a_slope_that_does_not_exist_says_why(p):
    check = vo.calibration([0, 0, 0, 1, 1, 1], p)
    assert np.isnan(check.to_frame().loc["slope", "estimate"])
    assert "all equal" in check.slope.reason
    assert check.curve.empty
    assert check.groups["patients"].sum() == 6
    assert check.plot().axes[0].get_xlabel() == "Predicted risk"


def test_figures_draw_the_tables(compete):
    d = compete()
    y = d.cause == 1
    check, curve, pr = (
        vo.calibration(y, d.risk),
        vo.net_benefit(y, d.risk),
        vo.precision_recall(y, d.x),
    )
    drawn = check.curve["observed"], curve.table["net_benefit"], pr.curve["precision"]
    for result, values in zip((check, curve, pr), drawn, strict=True):
        assert np.array_equal(result.plot().axes[0].lines[0].get_ydata()[-len(values) :], values)


def test_durations_in_different_units_agree(compete):
    d = compete()
    time = pd.Series(pd.to_timedelta(d.time, "W"))
    in_weeks = vo.auc_at(time, d.cause, d.risk, pd.Timedelta(days=7), 1)
    assert in_weeks.estimate == pytest.approx(vo.auc_at(d.time, d.cause, d.risk, 1, 1).estimate)
    with pytest.raises(ValueError, match="must be a duration"):
        vo.auc_at(time, d.cause, d.risk, 1, 1)
