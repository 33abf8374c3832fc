"""validomics called from R, conversion included, beside R's own packages. See bench_r.R."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import validomics as vo
from benchmarks.cohorts import correlated_cohort
from benchmarks.timing import Row, best_time

HERE = Path(__file__).parent
STUDY = {"repeats": 10, "bootstraps": 50, "seed": 0, "n_jobs": 1}
SHAPES = {"small": (60, 2_000), "large": (130, 22_283)}


def rows() -> Iterator[Row]:
    cohorts = {name: correlated_cohort(*shape) for name, shape in SHAPES.items()}
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"RETICULATE_PYTHON": sys.executable}
        install = ["R", "CMD", "INSTALL", "--clean", "-l", folder, str(HERE.parent / "r_bridge")]
        subprocess.run(install, check=True, capture_output=True)
        for name, (X, y) in cohorts.items():
            X.tofile(f"{folder}/{name}X")
            y.astype(float).tofile(f"{folder}/{name}y")
        settings = [f"{name}={value}" for name, value in STUDY.items()]
        command = ["Rscript", str(HERE / "bench_r.R"), folder, *settings]
        printed = subprocess.check_output(command, env=environment, text=True)
    in_r = {}
    for line in printed.splitlines():
        match line.split("\t"):
            case feature, size, ours, peer, theirs, target:
                yield Row(feature, "R", size, float(ours), peer, float(theirs), float(target))
            case feature, name, ours:
                in_r[feature, name] = float(ours)
    for name, (X, y) in cohorts.items():
        for feature, detail, seconds in python_times(X, y):
            size = f"{len(X)} × {X.shape[1]:,}{detail}"
            yield Row(
                feature, "R", size, in_r[feature, name], "the same from Python", seconds, 0.95
            )


def python_times(X: np.ndarray, y: np.ndarray) -> Iterator[tuple[str, str, float]]:
    """What R has no peer for, with the budgets of bench_r.R."""
    frame = pd.DataFrame(X).rename(index="s{}".format, columns="g{}".format)
    studies = []
    seconds = best_time(lambda: studies.append(vo.study(frame, y, **STUDY)), 2)
    yield "study", "; 100 outer resamples", seconds
    yield "predict", "", best_time(lambda: studies[0].model.predict(frame), 0.25)
    curve = partial(vo.learning_curve, frame, y, subsamples=2, seed=0, n_jobs=1)
    if X.shape == SHAPES["small"]:
        curve()  # the first call imports statsmodels
    yield "learning curve", "; 8 sizes × 2", best_time(curve, 0.5)
