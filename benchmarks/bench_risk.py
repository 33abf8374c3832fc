"""Measures of absolute risk beside riskRegression and rms in R, and scikit-learn."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import metrics

import validomics as vo
from benchmarks.timing import Row, best_time
from validomics.risk.baseline import absolute_risk, baseline_hazard
from validomics.risk.risk_sets import RiskSets

R_TIMING = """
suppressMessages({library(riskRegression); library(prodlim); library(survival)})
data.table::setDTthreads(1)
d <- as.data.frame(matrix(readBin(commandArgs(TRUE)[1], "double", 1e6), ncol = 4))
names(d) <- c("time", "cause", "risk", "x"); d$any <- as.numeric(d$cause > 0)
small <- nrow(d) < 1e4
best <- function(call) cat(min(replicate(if (small) 4 else 1, system.time(call())[[3]])), "")
best(function() Score(list(d$risk), Hist(time, any) ~ 1, d, times = 1))
best(function() Score(list(d$risk), Hist(time, cause) ~ 1, d, times = 1, cause = 1))
if (small) {
  fit <- CSC(Hist(time, cause) ~ x, d)
  best(function() predictRisk(fit, d, times = 1, cause = 1))
  best(function() rms::val.prob(d$risk, d$any, pl = FALSE))
}
"""
quick = partial(best_time, budget=0.2)


def cohort(patients):
    rng = np.random.default_rng(patients)
    x = rng.normal(size=patients)
    times = rng.exponential([np.full(patients, 2), 2 * np.exp(-x), np.full(patients, 3)])
    return times.min(axis=0), times.argmin(axis=0), -np.expm1(-np.exp(x - 1.5)), x


def r_seconds(columns):
    with tempfile.TemporaryDirectory() as folder:
        np.array(columns).tofile(path := Path(folder) / "data")
        command = ["Rscript", "-e", "source(file('stdin'))", path]
        done = subprocess.run(command, input=R_TIMING, capture_output=True, text=True, check=True)
    return map(float, done.stdout.split())


def beside_r(n, target):
    time, cause, risk, x = columns = cohort(n)
    theirs, size = r_seconds(columns), f"n = {n:,}"

    def both(event, which):
        return [f(time, event, risk, 1, which) for f in (vo.auc_at, vo.brier_at)]

    for kind, event, which in ("", cause > 0, None), (", competing causes", cause, 1):
        feature, ours = (
            f"AUC and Brier at a horizon with SEs{kind}",
            quick(partial(both, event, which)),
        )
        yield Row(feature, "Python", size, ours, "riskRegression::Score", next(theirs), target)
    if n > 10_000:
        return

    def incidence():
        baselines = [baseline_hazard(RiskSets(time, cause == k), x) for k in (1, 2)]
        return absolute_risk(baselines, [x, x], np.ones(1))

    peer = "riskRegression::predictRisk"
    yield Row("cumulative incidence", "Python", size, quick(incidence), peer, next(theirs))
    ours = quick(lambda: vo.calibration(cause > 0, risk))
    yield Row("calibration", "Python", size, ours, "rms::val.prob", next(theirs))


def rows():
    if shutil.which("Rscript"):
        yield from beside_r(2000, 10)
        yield from beside_r(100_000, 4)
    _, cause, risk, _ = cohort(2000)
    for feature, ours, theirs in (
        ("Brier score with SE", vo.brier, metrics.brier_score_loss),
        (
            "average precision with SE and curve",
            vo.precision_recall,
            metrics.average_precision_score,
        ),
    ):
        a, b = (quick(partial(f, cause == 1, risk)) for f in (ours, theirs))
        yield Row(feature, "Python", "n = 2,000", a, "scikit-learn, no SE", b)
