"""Attractors, gene ranking, the learners and a whole prognosis, beside their peers.

Needs R with survival, glmnet, gbm and ranger, and the group `bench`.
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
from sklearn.neighbors import KNeighborsRegressor
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.util import Surv

import validomics as vo
from benchmarks.cohorts import correlated_cohort
from benchmarks.timing import Row, best_time
from tests.reference import attractors as twin
from validomics.learners.features.attractors import find_attractor, scan_attractors
from validomics.learners.features.instability import genomic_instability
from validomics.learners.features.ranking import rank_genes
from validomics.learners.features.signature import CorrelationSignature
from validomics.learners.survival.boosting import BoostedCox
from validomics.learners.survival.cox import CoxRegression
from validomics.learners.survival.forest import SurvivalForest
from validomics.learners.trees.growing import grow_forest

SURVIVAL_SPLITS = ("maxstat", "extratrees")  # ranger's quick rules
R_SETUP = """
suppressMessages(library(survival))
d <- read.csv("samples.csv", row.names = 1); y <- Surv(d$time, d$event)
clinical <- as.matrix(d[-(1:2)]); genes <- t(read.csv("expression.csv", row.names = 1))
"""
R_TIMER = """
for (package in c("gbm", "glmnet", "ranger")) suppressMessages(loadNamespace(package))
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
  ridge <- glmnet::glmnet(both[i, ], y[i], "cox", alpha = 0, lambda = 1000 / sum(i),
                          penalty.factor = rep(0:1, c(ncol(clinical), ncol(genes))))
  for (beta in list(coef(coxph(y[i] ~ clinical[i, ])), as.vector(coef(ridge))))
    concordancefit(y[!i], drop(both[!i, seq_along(beta)] %*% beta), reverse = TRUE)
}
"""
R_MEAN_RANK = """
forest <- ranger::ranger(x = clinical, y = y, num.trees = 200, num.threads = 1,
                         min.node.size = 20, oob.error = FALSE, splitrule = "maxstat")
rank(predict(coxph(y ~ clinical))) + rank(rowSums(predict(forest, clinical, num.threads = 1)$chf))
"""
# Six of the winner's seven models, with 5-fold CV of up to 200 trees.
R_WINNER = """
means <- sapply(0:2, function(k) rowMeans(genes[, 10 * k + 1:10])); colnames(means) <- letters[1:3]
boost <- function(x, i) gbm::gbm.fit(x[i, ], y[i], distribution = "coxph", n.trees = 200,
                                     interaction.depth = 2, shrinkage = 0.03, verbose = FALSE)
for (x in list(clinical, means, cbind(clinical, means))) {
  coxph(y ~ ridge(x, theta = 1))
  for (k in 0:5) boost(x, rep_len(1:5, nrow(x)) != k)
}
"""


def outcomes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(1)
    hazard = np.exp(0.3 * stats.zscore(X[:, :15]).sum(axis=1) / 2)
    death, end = random.exponential(100 / hazard), random.exponential(130, len(X))
    return np.minimum(death, end).round(1) + 0.1, death < end


def coxdev_c(time: np.ndarray, event: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return CoxDeviance(time, event).c_index(columns)


def pandas_metagenes(table: pd.DataFrame, lists: dict[str, list[str]]) -> pd.DataFrame:
    means = pd.DataFrame({name: table[genes].mean(axis=1) for name, genes in lists.items()})
    return means - means.median()


def sklearn_neighbours(X: np.ndarray, time: np.ndarray, event: np.ndarray, new: np.ndarray):
    factor = np.abs(coxdev_c(time, event, X) - 0.5) / X.std(axis=0, ddof=1)
    scores = -CoxDeviance(time, event, tie_breaking="breslow")(np.zeros(len(X))).gradient / 2
    search = KNeighborsRegressor(max(len(X) // 10, 10), weights="distance")
    return search.fit(X * factor, scores).predict(new * factor)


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
    yield Row(
        "one attractor",
        "Python",
        size,
        ours,
        "our slow twin, a baseline",
        theirs,
        5 if large else 2,
    )
    if not large:
        ours = best_time(partial(scan_attractors, X, seeds, n_jobs=1))
        theirs = best_time(lambda: [twin.find_attractor(X, seed) for seed in seeds])
        yield Row(
            "attractors from 10 seeds", "Python", size, ours, "our slow twin, a baseline", theirs
        )


def feature_rows(X: np.ndarray, large: bool) -> Iterator[Row]:
    size, (time, event) = f"{len(X):,} × {X.shape[1]:,}", outcomes(X)
    peer = "coxdev's C for each gene" + (" (a tenth timed)" if large else "")
    for feature, values in ("genes ranked by C", X), ("the same, two decimals", X.round(2)):
        ours = best_time(partial(rank_genes, time, event, values, n_jobs=1))
        sample = np.asfortranarray(values[:, :2_000])
        theirs = best_time(partial(coxdev_c, time, event, sample)) * X.shape[1] / 2_000
        yield Row(feature, "Python", size, ours, peer, theirs, 10 if large else 2)

    named = pd.DataFrame(X).add_prefix("g")
    lists = {name: list(named.columns[at::200][:10]) for at, name in enumerate("ABC")}
    ours = best_time(lambda: vo.Metagenes(lists).fit_transform(named), 0.3)
    theirs = best_time(partial(pandas_metagenes, named, lists), 0.3)
    yield Row("three metagenes", "Python", size, ours, "pandas", theirs)

    ratios = (X - X.mean(axis=0)) / 4
    table = pd.DataFrame(ratios)
    ours = best_time(partial(genomic_instability, table), 0.3)
    theirs = best_time(lambda: (table.abs() > 0.2).sum(axis=1) / table.count(axis=1), 0.3)
    yield Row("genomic instability", "Python", size, ours, "pandas", theirs)

    genes, profile = table.iloc[:, :70], table.iloc[0, :70]
    ours = best_time(lambda: CorrelationSignature(profile).fit(genes).predict(genes), 0.3)
    theirs = best_time(lambda: genes.corrwith(profile, axis=1, method="spearman"), 0.3)
    yield Row("correlation signature", "Python", f"{len(X):,} × 70", ours, "pandas", theirs)


def scikit_survival_rows(X: pd.DataFrame, y: pd.DataFrame, size: str) -> Iterator[Row]:
    trees, outcome = 20, Surv.from_arrays(y["event"] == 1, y["time"])
    boosting = GradientBoostingSurvivalAnalysis(
        n_estimators=trees, max_depth=2, subsample=0.5, learning_rate=0.03
    )
    forest = RandomSurvivalForest(trees, min_samples_leaf=10, low_memory=True)
    for name, model, peer in (
        ("boosting", BoostedCox(trees), boosting),
        ("forest", SurvivalForest(trees), forest),
    ):
        ours, theirs = (best_time(partial(m.fit, X, outcome), 0.3) for m in (model, peer))
        yield Row(f"{name}, {trees} trees", "Python", size, ours, "scikit-survival", theirs, None)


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
        ridge = "glmnet::glmnet(x, y, 'cox', alpha = 0, lambda = 1000 / nrow(x))"
        for feature, model, peer, code in (
            ("Cox", CoxRegression(), "R coxph", "coxph(y ~ x)")
            if plain
            else ("ridge Cox", CoxRegression(1000), "R glmnet", ridge),
            (
                f"boosting, {trees} trees",
                BoostedCox(trees),
                "R gbm",
                gbm + "interaction.depth = 2)",
            ),
        ):
            ours = best_time(partial(model.fit, data, y), 0.3)
            yield Row(feature, "Python", size, ours, peer, in_r(code, f"x <- {name}"))

        ranger = f"ranger::ranger(x = x, num.trees = {trees}, num.threads = 1, oob.error = FALSE, "
        survival = ranger + "y = y, min.node.size = 20, splitrule = '%s')"
        ours = best_time(partial(SurvivalForest(trees).fit, data, y), 0.3)
        theirs, rule = min((in_r(survival % r, f"x <- {name}"), r) for r in SURVIVAL_SPLITS)
        yield Row(f"forest, {trees} trees", "Python", size, ours, f"R ranger ({rule})", theirs, 3)
        grow = partial(grow_forest, data.to_numpy(), 1.0 * event, trees=trees, leaf_size=3)
        code = ranger + "y = factor(d$event), probability = TRUE)"
        ours, theirs = best_time(grow, 0.3), in_r(code, f"x <- {name}")
        yield Row(f"yes/no forest, {trees} trees", "Python", size, ours, "R ranger", theirs, 3)

        new = data + np.random.default_rng(2).normal(size=data.shape)
        ours = best_time(lambda a=data, b=new: vo.SurvivalNeighbours().fit(a, y).predict(b), 0.3)
        script = partial(sklearn_neighbours, data.to_numpy(), time, event, new.to_numpy())
        peer = "scikit-learn and coxdev"
        yield Row("neighbours, with prediction", "Python", size, ours, peer, best_time(script, 0.3))

    size = f"{len(X):,} × 10"
    if len(X) >= 1_000:
        yield from scikit_survival_rows(clinical, y, size)
    ensemble = vo.MeanRankEnsemble([CoxRegression(), SurvivalForest()])
    ours = best_time(lambda: ensemble.fit(clinical, y).predict(clinical), 0.3)
    theirs = in_r(f"{{{R_MEAN_RANK}}}")
    yield Row("mean rank of Cox and a forest", "Python", size, ours, "R coxph and ranger", theirs)
    lists = dict(zip("abc", genes.columns[:30].to_numpy().reshape(3, 10), strict=True))
    winner = vo.WinnerEnsemble(list(clinical), lists, nodes=None, size=None, er=None)
    ours, theirs = best_time(partial(winner.fit, table, y), 0.3), in_r(f"{{{R_WINNER}}}")
    yield Row("the winner's recipe", "Python", size, ours, "R coxph and gbm", theirs)

    size, peer = f"{len(X):,} × {genes.shape[1]}, 5 folds", "R glmnet, penalty given"
    options = {"models": [], "repeats": 1, "n_jobs": 1}
    ours = best_time(lambda: vo.prognosis(time, event, genes, clinical, **options))
    fitting = in_r(f"{{{R_PROGNOSIS}}}")
    yield Row("added value of genes", "Python", size, ours, peer, fitting)
    command = [sys.executable, "-m", "validomics", "prognosis", "expression.csv", "samples.csv"]
    command += ["--clinical", ",".join(clinical), "--models", "cox:clinical", "--repeats", "1"]
    ours = best_time(lambda: run(*command, "-j", "1", "-q", "--overwrite"))
    theirs = best_time(lambda: run("Rscript", "-e", R_SETUP)) + fitting
    yield Row(
        "added value of genes", "command line", size, ours, f"{peer}, no report", theirs, None
    )
