"""The nested study against scikit-learn, and what threads, Dask, groups and covariates cost.

scikit-learn would need hours, so it is timed on a sample of the same inner folds and scaled up.
"""

import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import validomics as vo
from benchmarks.cohorts import correlated_cohort
from benchmarks.sklearn_study import inner_fold
from benchmarks.timing import Row, best_time
from validomics.data import splits
from validomics.learners.grid.grid import SIZES

PEER = "scikit-learn loop, sampled"


def peer_seconds(X: np.ndarray, y: np.ndarray, folds: int, bootstraps: int) -> float:
    """For the inner loops of these outer folds and bootstraps, from five inner folds of each."""
    rng, groups, ones = np.random.default_rng(0), np.arange(len(y)), np.ones(len(y), np.int32)

    def inner_loop(weights: np.ndarray) -> float:
        inner = splits.fold_weights(y, groups, weights, 1, rng)
        pairs = [(np.repeat(groups, w), np.repeat(groups, weights - w)) for w in inner]
        return best_time(lambda: [inner_fold(X, y, *pair) for pair in pairs]) * splits.INNER_REPEATS

    total = folds * inner_loop(splits.fold_weights(y, groups, ones, 1, rng)[0])
    return total + (
        bootstraps and bootstraps * inner_loop(splits.bootstrap_weights(y, groups, rng))
    )


def nested_rows() -> Iterator[Row]:
    for n, p, repeats, bootstraps, target in [
        (130, 22_283, 10, 500, 250),
        (57, 3_100, 10, 200, 100),
        (610, 41_000, 2, 10, 200),
        (2_000, 20_000, 1, 0, None),
    ]:
        X, y = correlated_cohort(n, p, seed=n)
        grid = partial(vo.study, X, y, sizes=SIZES, repeats=repeats, bootstraps=bootstraps)
        seconds = best_time(partial(grid, n_jobs=1))
        size = f"{n:,} × {p:,}, {repeats} × 5 CV, {bootstraps} bootstraps"
        theirs = peer_seconds(X, y, 5 * repeats, bootstraps)
        yield Row("MAQC-II's grid", "Python", size, seconds, PEER, theirs, target)


def command_rows() -> Iterator[Row]:
    X, y = correlated_cohort(150, 12_600, seed=1)
    ids = pd.Index([f"S{i}" for i in range(len(y))], name="id")
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X.round(4), ids).add_prefix("G").T.to_csv(Path(folder) / "x.csv")
        pd.Series(y, ids, name="y").to_csv(Path(folder) / "s.csv")

        def run(*words: str) -> float:
            command = [sys.executable, *words]
            return best_time(
                lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True)
            )

        command = "-m validomics study x.csv s.csv --outcome y -j 1 -o out --overwrite"
        seconds = run(*command.split())
        size, peer = "150 × 12,600, defaults, with report", peer_seconds(X, y, 200, 200)
        yield Row("study", "command line", size, seconds, f"{PEER}, grid alone", peer, None)

        frame = pd.read_csv(Path(folder) / "x.csv", index_col=0).T
        joblib.dump(pipeline().fit(frame, y), Path(folder) / "model.joblib")
        script = (
            "import joblib, pandas as pd; X = pd.read_csv('x.csv', index_col=0).T; "
            "pd.DataFrame(joblib.load('model.joblib').predict_proba(X), X.index).to_csv('p.csv')"
        )
        seconds = run(*["-m", "validomics", "predict", "out/model.vom", "x.csv", "--overwrite"])
        yield Row(
            "predict",
            "command line",
            "150 × 12,600",
            seconds,
            "pandas and scikit-learn",
            run("-c", script),
        )


def pipeline(classifier: object = None) -> object:
    return make_pipeline(SelectKBest(k=20), StandardScaler(), classifier or LogisticRegression())


def estimator_rows() -> Iterator[Row]:
    for n, p in [(90, 1_500), (400, 30_000)]:
        X, y = correlated_cohort(n, p, seed=n)
        ours, theirs = (
            vo.SignatureClassifier("bss_wss", "lda", [20]),
            pipeline(LinearDiscriminantAnalysis()),
        )
        seconds, peer = (
            best_time(lambda m=m, X=X, y=y: m.fit(X, y).predict(X)) for m in (ours, theirs)
        )
        yield Row(
            "SignatureClassifier, one size",
            "Python",
            f"{n} × {p:,}",
            seconds,
            "scikit-learn pipeline",
            peer,
        )


def learning_rows() -> Iterator[Row]:
    X, y = correlated_cohort(200, 9_000, seed=2, share_positive=0.4)
    sizes = [80, 140, 200]
    seconds = best_time(
        lambda: vo.learning_curve(X, y, sizes, models="grid", subsamples=3, n_jobs=1)
    )
    peer = sum(peer_seconds(X[:n], y[:n], 15, 0) for n in sizes)
    yield Row("learning_curve", "Python", "200 × 9,000, 3 sizes × 3", seconds, PEER, peer, 100)


def overhead_rows() -> Iterator[Row]:
    from distributed import Client, LocalCluster

    X, y = correlated_cohort(130, 22_283)
    rng, size = np.random.default_rng(0), "130 × 22,283, 10 × 5 CV, 200 bootstraps"

    usual = {"models": "grid", "repeats": 10, "bootstraps": 200, "n_jobs": 1}

    def seconds(**options: object) -> float:
        return best_time(lambda: vo.study(X, y, **usual | options))

    one, two = seconds(), seconds(n_jobs=2)
    yield Row("study on two threads", "Python", size, two, "one thread", one, 1.8)
    groups = np.argsort(np.argsort(y, kind="stable")) // 2
    clinical = pd.DataFrame({"age": rng.normal(size=130) + y, "stage": rng.choice([*"abc"], 130)})
    clinical["er"] = rng.random(130) < 0.6
    extras = seconds(groups=groups, covariates=clinical)
    yield Row(
        "study with groups and 4 covariates", "Python", size, extras, "plain study", one, 0.77
    )
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield Row(
            "study on two Dask workers",
            "Python",
            size,
            seconds(executor=client, n_jobs=2),
            "two threads",
            two,
            0.8,
        )


def rows() -> Iterator[Row]:
    for part in (nested_rows, command_rows, estimator_rows, learning_rows, overhead_rows):
        yield from part()
