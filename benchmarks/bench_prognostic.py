"""Attractors, gene ranking, the learners and a whole prognosis, beside their peers.

Needs R with survival, gbm and ranger, and the extra `boost`.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from coxdev import CoxDeviance
from scipy import stats

import validomics as vo
from benchmarks.cohorts import correlated_cohort
from benchmarks.timing import Row, best_time
from tests.reference import attractors as twin
from validomics.prognostic.attractors import find_attractor, scan_attractors
from validomics.prognostic.boosting import BoostedCox
from validomics.prognostic.cox import CoxRegression
from validomics.prognostic.forest import SurvivalForest
from validomics.prognostic.instability import genomic_instability
from validomics.prognostic.ranking import rank_genes
from validomics.prognostic.signature import CorrelationSignature

R_SETUP = """
suppressMessages(library(survival))
d <- read.csv("samples.csv", row.names = 1); y <- Surv(d$time, d$event)
clinical <- as.matrix(d[-(1:2)]); genes <- t(read.csv("expression.csv", row.names = 1))
"""
R_TIMER = """
for (package in c("gbm", "ranger")) suppressMessages(loadNamespace(package))
best <- Inf; spent <- 0
while (spent < 0.5) {
  start <- Sys.time(); %s; took <- as.numeric(Sys.time() - start, units = "secs")
  best <- min(best, took); spent <- spent + took
}
cat(best)
"""
# The same comparison, except that R is given its penalty and we choose ours in each fold.
R_PROGNOSIS = """
set.seed(0); fold <- sample(rep_len(1:5, nrow(d)))
for (k in 1:5) {
  i <- fold != k; both <- cbind(clinical, genes)
  for (fit in list(coxph(y[i] ~ clinical[i, ]),
                   coxph(y[i] ~ clinical[i, ] + ridge(genes[i, ], theta = 1000))))
    concordancefit(y[!i], drop(both[!i, seq_along(coef(fit))] %*% coef(fit)), reverse = TRUE)
}
"""


def outcomes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(1)
    hazard = np.exp(0.3 * stats.zscore(X[:, :15]).sum(axis=1) / 2)
    death, end = random.exponential(100 / hazard), random.exponential(130, len(X))
    return np.minimum(death, end).round(1), death < end


def rows() -> Iterator[Row]:
    for n, p, large in ((124, 2_000, False), (2_000, 20_000, True)):
        X = correlated_cohort(n, p)[0]
        yield from attractor_rows(X, large)
        yield from feature_rows(X[:1_981], large)
    for n, p in ((150, 100), (1_000, 489)):
        with tempfile.TemporaryDirectory() as folder:
            yield from model_rows(correlated_cohort(n, p + 10)[0], Path(folder))


def attractor_rows(X: np.ndarray, large: bool) -> Iterator[Row]:
    size = f"{len(X):,} × {X.shape[1]:,}"
    standard = stats.zscore(X[:, :1_000])
    seeds = np.argsort(-((standard.T @ standard).clip(0) ** 4).sum(axis=0))[:10].tolist()
    ours = best_time(partial(find_attractor, X, seeds[0], n_jobs=1))
    theirs = best_time(partial(twin.find_attractor, X, seeds[0]))
    yield Row("one attractor", "Python", size, ours, "NumPy twin", theirs, 5 if large else 2)
    if not large:
        ours = best_time(partial(scan_attractors, X, seeds, n_jobs=1))
        theirs = best_time(lambda: [twin.find_attractor(X, seed) for seed in seeds])
        yield Row("attractors from 10 seeds", "Python", size, ours, "NumPy twin", theirs)


def feature_rows(X: np.ndarray, large: bool) -> Iterator[Row]:
    size, (time, event) = f"{len(X):,} × {X.shape[1]:,}", outcomes(X)
    ours = best_time(partial(rank_genes, time, event, X, n_jobs=1))
    sample = np.asfortranarray(X[:, :2_000])
    theirs = best_time(lambda: CoxDeviance(time, event).c_index(sample)) * X.shape[1] / 2_000
    peer = "coxdev's C for each gene" + (" (a tenth timed)" if large else "")
    yield Row("genes ranked by C", "Python", size, ours, peer, theirs, 10 if large else 2)

    ratios = (X - X.mean(axis=0)) / 4
    table = pd.DataFrame(ratios)
    ours = best_time(partial(genomic_instability, table), 0.3)
    theirs = best_time(lambda: (table.abs() > 0.2).sum(axis=1) / table.count(axis=1), 0.3)
    yield Row("genomic instability", "Python", size, ours, "pandas", theirs)

    genes, profile = table.iloc[:, :70], table.iloc[0, :70]
    ours = best_time(lambda: CorrelationSignature(profile).fit(genes).predict(genes), 0.3)
    theirs = best_time(lambda: genes.corrwith(profile, axis=1, method="spearman"), 0.3)
    yield Row("correlation signature", "Python", f"{len(X):,} × 70", ours, "pandas", theirs)


def model_rows(X: np.ndarray, folder: Path) -> Iterator[Row]:
    time, event = outcomes(X)
    table = pd.DataFrame(X).add_prefix("v").rename(index="P{}".format).rename_axis("id")
    clinical, genes = table.iloc[:, :10], table.iloc[:, 10:]
    y = pd.DataFrame({"time": time, "event": event.astype(int)}, table.index)
    y.join(clinical).to_csv(folder / "samples.csv")
    genes.T.to_csv(folder / "expression.csv")

    def run(*command: str) -> str:
        return subprocess.run(
            command, cwd=folder, check=True, capture_output=True, text=True
        ).stdout

    def in_r(code: str, setup: str = "") -> float:
        return float(run("Rscript", "-e", R_SETUP + setup + R_TIMER % code))

    for name, data in (("clinical", clinical), ("genes", genes)):
        size, plain = f"{len(data):,} × {data.shape[1]}", name == "clinical"
        trees = 200 if plain else 20
        gbm = f"gbm::gbm.fit(x, y, distribution = 'coxph', n.trees = {trees}, verbose = FALSE, "
        ranger = f"ranger::ranger(x = x, y = y, num.trees = {trees}, num.threads = 1, "
        ranger += "min.node.size = 20, oob.error = FALSE, splitrule = 'maxstat')"
        for feature, model, peer, code in (
            ("Cox", CoxRegression(), "R coxph", "coxph(y ~ x)")
            if plain
            else ("ridge Cox", CoxRegression(1000), "R coxph", "coxph(y ~ ridge(x, theta = 1000))"),
            (
                f"boosting, {trees} trees",
                BoostedCox(trees),
                "R gbm",
                gbm + "interaction.depth = 2)",
            ),
            (f"forest, {trees} trees", SurvivalForest(trees), "R ranger (maxstat)", ranger),
        ):
            ours = best_time(partial(model.fit, data, y), 0.3)
            yield Row(feature, "Python", size, ours, peer, in_r(code, f"x <- {name}"))
        default_rule = in_r(ranger.replace("maxstat", "logrank"), f"x <- {name}")
        yield Row(feature, "Python", size, ours, "R ranger (log-rank)", default_rule, None)

    size, peer = f"{len(X):,} × {genes.shape[1]}, 5 folds", "R coxph, penalty given"
    options = {"models": [], "repeats": 1, "n_jobs": 1}
    ours = best_time(lambda: vo.prognosis(time, event, genes, clinical, **options))
    fitting = in_r(f"{{{R_PROGNOSIS}}}")
    yield Row("added value of genes", "Python", size, ours, peer, fitting)
    command = [sys.executable, "-m", "validomics", "prognosis", "expression.csv", "samples.csv"]
    command += ["--clinical", ",".join(clinical), "--models", "cox:clinical", "--repeats", "1"]
    ours = best_time(lambda: run(*command, "-j", "1", "-q", "--overwrite"))
    theirs = best_time(lambda: run("Rscript", "-e", R_SETUP)) + fitting
    yield Row("added value of genes", "command line", size, ours, f"{peer}, no report", theirs)
