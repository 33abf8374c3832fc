"""TMM with log-CPM against edgeR, and ComBat against sva."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import validomics as vo
from benchmarks.bench_arrays import r_words
from benchmarks.timing import Row, best_time
from validomics.preparation.harmonize import ComBat, MatchGroups
from validomics.preparation.linear import Sequencing
from validomics.preparation.steps import Origins, fit_steps

GENES, SAMPLES = 20_000, 500
PEERS = """
size <- as.integer(commandArgs(TRUE))
x <- matrix(readBin("x", "double", prod(size)), size[1])
invisible(lapply(c("edgeR", "sva"), loadNamespace))
seconds <- function(work) system.time(work)[["elapsed"]]
tmm <- seconds(edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(x)), log = TRUE))
logs <- log2(x + 1)
combat <- seconds(sva::ComBat(logs, seq_len(size[2]) %% 2, ref.batch = 1))
cat("", tmm, combat)
"""


def simulate_counts(genes: int, samples: int) -> np.ndarray:
    random = np.random.default_rng(0)
    means = random.lognormal(3, 2.5, (genes, 1)) * random.lognormal(0, 0.3, samples)
    return random.poisson(means * random.gamma(5, 0.2, means.shape)).astype(float)


def rows() -> Iterator[Row]:
    counts, size = simulate_counts(GENES, SAMPLES), f"{SAMPLES} × {GENES:,}"
    with tempfile.TemporaryDirectory() as folder:
        counts.T.tofile(Path(folder) / "x")
        edger, sva = map(float, r_words(PEERS, Path(folder), GENES, SAMPLES)[-2:])
    origins, everyone = Origins(np.arange(SAMPLES) % 2), np.ones(SAMPLES, np.int32)
    seconds = best_time(lambda: Sequencing().fit_apply(counts, everyone, origins))
    yield Row("TMM and log-CPM", "Python", size, seconds, "edgeR", edger, 10)
    logs, first = np.log2(counts + 1), (origins.cohorts == 0).astype(np.int32)
    seconds = best_time(lambda: fit_steps([MatchGroups(ComBat)], logs, first, origins))
    yield Row("ComBat towards a cohort", "Python", size, seconds, "sva", sva, 10)

    y, small = np.arange(130) % 2, f"130 × {GENES:,}, 10 repeats"
    on_counts, on_logs = (
        best_time(partial(vo.study, values[:, :130].T, y, models=["blend"], repeats=10, n_jobs=1))
        for values in (counts, logs)
    )
    yield Row("A study on counts", "Python", small, on_counts, "the same on logs", on_logs, 0.5)
