"""Every figure beside riskRegression, survival, rms and glm, from one run of R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import validomics as vo
from validomics.risk import adjusted
from validomics.risk.baseline import absolute_risk, baseline_hazard, calibrated_hazard
from validomics.risk.regression import fit_cox
from validomics.risk.risk_sets import RiskSets
from validomics.risk.status import Status

HORIZONS = np.array([2.0, 0.01, 1.0])
R = """
suppressMessages({library(survival); library(riskRegression); library(prodlim); library(rms)})
for (times in c("time", "tied")) for (kind in c("any", "cause")) for (p in c("risk", "coarse")) {
  e <- data.frame(t = d[[times]], s = d[[kind]])
  s <- Score(list(m = d[[p]]), Hist(t, s) ~ 1, e, times = 1, cause = 1, summary = "ipa")
  b <- s$Brier
  say(paste(times, kind, p), c(s$AUC$score$AUC, b$score$Brier, b$score$IPA[2]))
  say(paste(times, kind, p, "se"), c(s$AUC$score$se, b$score$se[2], b$contrasts$se))
}
b <- Score(list(m = d$risk), y ~ 1, d, metrics = "brier")$Brier
say("binary", c(b$score$Brier, b$score$se[2]))

horizons <- c(0.01, 1, 2)
curves <- function(fit) 1 - summary(survfit(fit, d[1:20, ]), horizons, extend = TRUE)$surv
fit <- coxph(Surv(tied, any) ~ x + z, d[d$w > 0, ], weights = w)
say("weighted", coef(fit)); say("survfit", t(curves(fit)))
say("calibrated", t(curves(coxph(Surv(tied, any) ~ coarse, d))))
for (times in c("time", "tied")) {
  d$t <- d[[times]]
  say(paste("csc", times), predictRisk(CSC(Hist(t, cause) ~ x + z, d), d, horizons, cause = 1))
}

fit <- coxph(Surv(tied, any) ~ factor(level) + z + x, d)
say("zph", cox.zph(fit)$table)
say("hazard", c(summary(fit)$conf.int["x", -2], coef(summary(fit))["x", 5]))
tight <- glm.control(1e-14)
fit <- glm(y ~ factor(level) + z + x, binomial, d, control = tight)
say("odds", c(exp(c(coef(fit)["x"], confint.default(fit)["x", ])), coef(summary(fit))["x", 4]))

d$l <- qlogis(d$risk)
say("val.prob", val.prob(d$risk, d$y, pl = FALSE)[c("Slope", "Brier")])
say("sandwich", sqrt(vcov(robcov(lrm(y ~ l, d, x = TRUE, y = TRUE, eps = 1e-10)))[2, 2]))
say("intercept", coef(glm(y ~ offset(l), binomial, d, control = tight)))
knots <- quantile(d$l, c(0.05, 0.35, 0.65, 0.95))
grid <- data.frame(l = qlogis(seq(quantile(d$risk, 0.01), quantile(d$risk, 0.99), length = 50)))
say("curve", plogis(predict(lrm(y ~ rcs(l, knots), d, eps = 1e-10), grid)))
say("slope_at", coef(glm(tied <= 1 & cause == 1 ~ l, quasibinomial, d, ipcw, control = tight))[2])
say("incidence", summary(survfit(Surv(tied, factor(cause)) ~ 1, d), 1)$pstate[2])
"""


@pytest.fixture(scope="module")
def d(compete):
    cohort, random = compete(400), np.random.default_rng(1)
    tied = np.ceil(cohort.time * 10) / 10
    return vars(cohort) | {
        "tied": tied,
        "any": (cohort.cause > 0).astype(int),
        "coarse": cohort.risk.round(1),
        "y": (random.random(400) < cohort.risk**0.8).astype(int),
        "w": random.integers(0, 4, 400) / 2,
        "level": random.integers(0, 3, 400),
        "ipcw": Status.at(tied, cohort.cause, 1).weight,
    }


@pytest.fixture(scope="module")
def r(ask_r, d):
    return ask_r(R, d)


@pytest.mark.parametrize("p", ["risk", "coarse"])
@pytest.mark.parametrize("kind", ["any", "cause"])
@pytest.mark.parametrize("times", ["time", "tied"])
def test_auc_and_brier_equal_score(d, r, times, kind, p):
    given = d[times], d[kind], d[p], 1, 1 if kind == "cause" else None
    auc, brier, name = vo.auc_at(*given), vo.brier_at(*given), f"{times} {kind} {p}"
    ours = [auc.estimate, brier.null, brier.estimate, brier.scaled.estimate]
    assert_allclose(ours, r[name], rtol=0, atol=1e-9)
    errors = [auc.se, brier.se, brier.against_null.se]
    assert_allclose(errors, r[f"{name} se"], rtol=0.03 if times == "tied" else 1e-6)
    assert auc.influence @ auc.influence == pytest.approx(auc.se**2)


def test_binary_brier_equals_score(d, r):
    brier = vo.brier(d["y"], d["risk"])
    assert_allclose([brier.null, brier.estimate, brier.se], r["binary"], rtol=1e-9)


def test_risks_equal_survfit_under_ties_and_weights(d, r):
    sets, design = RiskSets(d["tied"], d["any"] == 1, d["w"]), np.array([d["x"], d["z"]])
    coefficients = fit_cox(sets, design).coefficients
    assert_allclose(coefficients, r["weighted"], rtol=1e-7)
    scores = r["weighted"] @ design
    risks = absolute_risk([baseline_hazard(sets, scores)], [scores[:20]], HORIZONS)
    assert_allclose(risks[[1, 2, 0]].ravel(), r["survfit"], atol=1e-12)


def test_any_score_gets_the_risks_of_a_cox_model_on_it(d, r):
    baseline = calibrated_hazard(RiskSets(d["tied"], d["any"] == 1), d["coarse"])
    risks = absolute_risk([baseline], [d["coarse"][:20]], HORIZONS)
    assert_allclose(risks[[1, 2, 0]].ravel(), r["calibrated"], atol=1e-8)


@pytest.mark.parametrize("times", ["time", "tied"])
def test_incidence_equals_csc(d, r, times):
    design = np.array([d["x"], d["z"]])
    sets = [RiskSets(d[times], d["cause"] == cause) for cause in (1, 2)]
    scores = [fit_cox(own, design).coefficients @ design for own in sets]
    baselines = [baseline_hazard(*pair) for pair in zip(sets, scores, strict=True)]
    risks = absolute_risk(baselines, scores, HORIZONS)[[1, 2, 0]]
    # Where one time's hazards pass 1, CSC's survival turns negative.
    possible = (
        sum(
            b.hazard[b.times <= 2].max() * b.relative(s)
            for b, s in zip(baselines, scores, strict=True)
        )
        < 1
    )
    assert possible.mean() > 0.9
    assert_allclose(risks[:, possible], r[f"csc {times}"].reshape(3, -1)[:, possible], atol=1e-8)
    assert (np.diff(risks, axis=0) >= 0).all()
    assert risks.max() <= 1


def test_adjusted_ratios_and_proportional_hazards(d, r):
    others = np.column_stack([d["level"] == 1, d["level"] == 2, d["z"], 2 * d["z"] + 1])
    outcome = d["tied"], d["any"] == 1
    hazard = adjusted.adjusted_hazard_ratio(*outcome, d["x"], others)
    assert_allclose(list(hazard.values()), r["hazard"], rtol=1e-6)
    odds = adjusted.adjusted_odds_ratio(d["y"] == 1, d["x"], others)
    assert_allclose(list(odds.values()), r["odds"], rtol=1e-6)
    terms = ["level", "level", "z", "z again", "x"]
    table = adjusted.proportional_hazards(*outcome, np.column_stack([others, d["x"]]), terms)
    assert list(table.index) == ["level", "z", "x", adjusted.WHOLE_MODEL]
    assert_allclose(table.to_numpy().T.ravel(), r["zph"], rtol=1e-6)


def test_calibration_equals_rms_and_glm(d, r):
    check = vo.calibration(d["y"], d["risk"])
    brier = vo.brier(d["y"], d["risk"]).estimate
    assert_allclose([check.slope.estimate, brier], r["val.prob"], rtol=1e-6)
    assert_allclose(check.slope.se, r["sandwich"] * np.sqrt(400 / 399), rtol=1e-6)
    assert_allclose(check.intercept.estimate, r["intercept"], rtol=1e-9)
    assert_allclose(check.curve["observed"], r["curve"], rtol=1e-7)
    check = vo.calibration_at(d["tied"], d["cause"], d["risk"], 1, cause=1)
    assert_allclose(check.slope.estimate, r["slope_at"], rtol=1e-9)
    ratio = check.observed_over_expected.estimate
    assert_allclose(ratio, r["incidence"] / d["risk"].mean(), rtol=1e-12)
