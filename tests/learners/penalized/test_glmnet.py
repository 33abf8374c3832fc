"""Paths beside glmnet's, converged far more tightly than by default."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

import validomics as vo
from tests.cohorts import FAMILIES, regression_cohort
from tests.reference import penalized as twin

# glmnet scales its penalty factors to a mean of 1, and a Gaussian outcome to an SD of 1.
GLMNET = """
suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1, pmin = 1e-14)
for (stem in commandArgs(TRUE)) {
  numbers <- function(part) readBin(paste0(stem, part), "double", 1e7)
  settings <- scan(paste0(stem, ".txt"), "", quiet = TRUE)
  w <- numbers(".w"); x <- matrix(numbers(".x"), length(w))
  y <- drop(matrix(numbers(".y"), length(w)))
  if (settings[1] == "cox") colnames(y) <- c("time", "status")
  factors <- as.numeric(seq_len(ncol(x)) <= ncol(x) - as.numeric(settings[3]))
  fit <- glmnet(x, y, settings[1], w, alpha = as.numeric(settings[2]), penalty.factor = factors,
                lambda = numbers(".l") * mean(factors), thresh = 1e-11, maxit = 1e7)
  beta <- if (is.list(fit$beta)) do.call(rbind, fit$beta) else fit$beta
  writeBin(c(as.matrix(beta)), paste0(stem, ".beta"))
  writeBin(if (is.null(fit$a0)) 0 * fit$lambda else c(unname(fit$a0)), paste0(stem, ".a0"))
}
"""


@dataclass
class Case:
    X: np.ndarray
    y: np.ndarray
    family: str
    l1_ratio: float
    weights: np.ndarray
    n_free: int = 0

    def __post_init__(self):
        if self.family == "gaussian":
            self.y = self.y / twin.weighted_sd(self.y, self.weights)

    def path(self):
        free = np.arange(self.X.shape[1])[::-1] < self.n_free
        arguments = self.family, self.l1_ratio, None, self.weights, free
        return vo.penalized_path(self.X, self.y, *arguments, ties="breslow")

    def objectives(self, *path):
        problem = self.X, self.y, self.family, self.l1_ratio, self.weights, self.n_free
        return twin.objectives(*problem, *path)


def awkward(family, l1_ratio, n, p):
    """With weights, covariates, and a repeated and a constant gene."""
    X, y = regression_cohort(family, n, p, seed=1)
    X[:, 7], X[:, 8] = X[:, 0], 3.3
    return Case(X, y, family, l1_ratio, np.random.default_rng(0).uniform(0.3, 3, n), 2)


def made_up():
    cases = {}
    for family in FAMILIES:
        cases[family, "plain"] = Case(*regression_cohort(family), family, 1, np.ones(60))
        for l1_ratio in (1, 0.3, 0):
            cases[family, "wide", l1_ratio] = awkward(family, l1_ratio, 50, 120)
            cases[family, "tall", l1_ratio] = awkward(family, l1_ratio, 150, 12)
    X, y = regression_cohort("binomial", 40, 10)
    X[:, 3] = y + X[:, 3] / X[:, 3].std() / 100
    cases["separated"] = Case(X, y, "binomial", 1, np.ones(40))
    return cases


def real():
    cohort = vo.load_gse1992()
    samples = cohort.samples.dropna(subset=["time", "event", "er", "grade", "age"])
    X, ones = cohort.expression.loc[samples.index].to_numpy()[:, :300], np.ones(len(samples))
    ys = samples["er"], samples["age"], samples["grade"] - 1, samples[["time", "event"]] + [1, 0]
    outcomes = zip(FAMILIES, ys, strict=True)
    return {(name, "real"): Case(X, y.to_numpy(float), name, 0.5, ones) for name, y in outcomes}


@cache
def all_cases():
    return made_up() | real()


STEPS = slice(0, None, 11)


def glmnet_paths(rscript, folder, cases):
    found = {}
    for number, (name, case) in enumerate(cases.items()):
        stem, lambdas = folder / str(number), case.path().lambdas[STEPS]
        stem.with_suffix(".txt").write_text(f"{case.family} {case.l1_ratio} {case.n_free}\n")
        for part, values in zip("xywl", (case.X, case.y, case.weights, lambdas), strict=True):
            stem.with_suffix(f".{part}").write_bytes(np.asarray(values, float).tobytes("F"))
        found[name] = stem, lambdas
    rscript(GLMNET, *(stem for stem, _ in found.values()))
    return {
        name: [lambdas]
        + [
            np.fromfile(stem.with_suffix(part)).reshape(len(lambdas), -1)
            for part in (".a0", ".beta")
        ]
        for name, (stem, lambdas) in found.items()
    }


@pytest.fixture(scope="module")
def oracle(rscript, tmp_path_factory):
    paths = glmnet_paths(rscript, tmp_path_factory.mktemp("glmnet"), all_cases())
    return {name: all_cases()[name].objectives(*path) for name, path in paths.items()}


def our_objectives(case):
    path = case.path()
    return case.objectives(path.lambdas[STEPS], path.intercept[STEPS], path.coef[STEPS])


@pytest.mark.kernel
def test_objectives_equal_glmnets(oracle, build):
    for name, case in all_cases().items():
        np.testing.assert_allclose(our_objectives(case), oracle[name], rtol=1e-5, err_msg=str(name))
