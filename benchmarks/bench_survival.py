"""Concordance and the leaderboard beside `survival` (Rust), coxdev, R, lifelines and sksurv."""

import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from coxdev import CoxDeviance
from survival import _survival

import validomics as vo
from benchmarks.peer_leaderboard import evaluate, rust_fit
from benchmarks.timing import Row, best_time

RUST = "survival (Rust)"
SCRIPT = "script on survival (Rust) and coxdev"
R_TIMING = """
d <- matrix(readBin(commandArgs(TRUE)[1], "double", 3e6), ncol = 3)
y <- survival::Surv(d[, 1], d[, 2]); calls <- ceiling(2e4 / nrow(d))
once <- function() system.time(for (i in 1:calls) survival::concordancefit(y, d[, 3]))[[3]] / calls
cat(min(replicate(if (calls > 1) 3 else 1, once())))
"""
quick = partial(best_time, budget=0.25)


def cohort(patients, models):
    rng = np.random.default_rng(patients)
    signal = rng.normal(size=patients)
    death, censoring = rng.exponential(np.exp(-signal)), rng.exponential(1.5, patients)
    risks = signal[:, None] + rng.normal(size=(patients, models))
    return np.minimum(death, censoring), (death < censoring).astype(np.int32), risks


def r_seconds(time, event, risk):
    with tempfile.TemporaryDirectory() as folder:
        np.array([time, event, risk]).tofile(path := Path(folder) / "data")
        command = ["Rscript", "-e", "source(file('stdin'))", path]
        done = subprocess.run(command, input=R_TIMING, capture_output=True, text=True, check=True)
    return float(done.stdout)


def one_model(n, target):
    time, event, risks = cohort(n, 1)
    risk = risks.ravel()
    assert np.isclose(
        vo.concordance(time, event, risk).estimate, rust_fit(time, event, risk).concordance[0]
    )
    ours = quick(lambda: vo.concordance(time, event, risk))
    row = partial(Row, "Harrell's C with SE", "Python", f"n = {n:,}", ours)
    yield row(RUST, quick(lambda: rust_fit(time, event, risk)), target)
    yield row("coxdev, no SE", quick(lambda: CoxDeviance(time, event).c_index(risk)), None)
    if shutil.which("Rscript"):
        yield row("survival (R)", r_seconds(time, event, risk), None)
    if n > 10_000:  # the other two would take minutes to hours
        return
    if find_spec("lifelines"):
        from lifelines.utils import concordance_index

        yield row("lifelines, no SE", quick(lambda: concordance_index(time, -risk, event)), None)
    if find_spec("sksurv"):
        from sksurv.metrics import concordance_index_censored

        seconds = quick(lambda: concordance_index_censored(event == 1, time, risk))
        yield row("scikit-survival, no SE", seconds, None)


def variants(n):
    time, event, risks = cohort(n, 2)
    a, b = risks.T.copy()
    strata, weights = np.arange(n, dtype=np.int32) % 4, 1 + np.arange(n) % 3 / 2
    model, y = SimpleNamespace(predict=lambda X: X), np.rec.fromarrays([event == 1, time])
    both = _survival.CovariateMatrix(risks.ravel(), n, 2)
    options = {"strata": strata, "weights": _survival.Weights(weights), "timewt": "n/G2"}
    for feature, ours, peer, theirs in [
        (
            "Uno's C with strata and weights",
            lambda: vo.concordance(time, event, a, "uno", strata, weights),
            RUST,
            lambda: rust_fit(time, event, a, **options),
        ),
        (
            "paired comparison of C",
            lambda: vo.compare_concordance(time, event, a, b),
            RUST,
            lambda: _survival.concordancefit(_survival.SurvivalData(time, event), both),
        ),
        (
            "concordance scorer",
            lambda: vo.concordance_scorer(model, a, y),
            "coxdev",
            lambda: CoxDeviance(y["f1"], y["f0"]).c_index(model.predict(a)),
        ),
    ]:
        yield Row(feature, "Python", f"n = {n:,}", quick(ours), peer, quick(theirs))


def many_columns(n, columns, target):
    time, event, risks = cohort(n, columns)
    ours = best_time(lambda: vo.column_concordance(time, event, risks, n_jobs=1))
    theirs = quick(lambda: CoxDeviance(time, event).c_index(risks))
    yield Row("C of each column", "Python", f"{n:,} × {columns:,}", ours, "coxdev", theirs, target)


def stability():
    time, event, risks = cohort(1981, 1400)
    ours = partial(vo.leaderboard, time, event, risks, permutations=0, communities=0, n_jobs=1)
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = f"1,400 models × 1,981 × 100 (peak {peak / 1e6:.0f} MB)"
    row = partial(Row, "rank stability", "Python", size, best_time(ours))
    kept = np.random.default_rng(0).permutation(1981)[:1585]
    t, e, models = time[kept], event[kept], risks[kept].T.copy()
    rust = quick(lambda: [rust_fit(t, e, risk, std_err=False) for risk in models])
    yield row(f"{RUST}, 100 × one subsample", 100 * rust, 10)
    yield row(
        "coxdev, 100 × one subsample", 100 * quick(lambda: CoxDeviance(t, e).c_index(models.T)), 10
    )


def whole_leaderboard(n, models):
    time, event, matrix = cohort(n, models)
    ids = pd.Index([f"P{i}" for i in range(n)], name="id")
    risks, size = pd.DataFrame(matrix, ids).add_prefix("m"), f"{models} models × {n:,}"
    ours = quick(lambda: vo.leaderboard(time, event, risks, n_jobs=1))
    yield Row(
        "leaderboard", "Python", size, ours, SCRIPT, quick(lambda: evaluate(time, event, risks))
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pd.DataFrame({"time": time, "event": event}, ids).to_csv(folder / "outcomes.csv")
        (folder / "models").mkdir()
        for name in risks:
            risks[name].to_csv(folder / "models" / f"{name}.csv")

        def seconds(module, *words):
            command = [sys.executable, "-m", module, *words]
            return best_time(lambda: subprocess.run(command, check=True, capture_output=True))

        files = folder / "outcomes.csv", folder / "models"
        ours = seconds(
            "validomics", "leaderboard", *files, "-j1", "--overwrite", "-o", folder / "a"
        )
        theirs = seconds("benchmarks.peer_leaderboard", *files, folder / "b")
        yield Row("leaderboard", "command line", size, ours, f"{SCRIPT}, no report", theirs, None)


def rows():
    for n, target in (184, 2), (1981, 4), (1_000_000, 4):
        yield from one_model(n, target)
    for n in 184, 20_000:
        yield from variants(n)
    yield from many_columns(184, 100, 2)
    yield from many_columns(1981, 20_000, 10)
    yield from stability()
    yield from whole_leaderboard(184, 30)
    yield from whole_leaderboard(1981, 400)
