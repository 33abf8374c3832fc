"""validomics called from R, conversion included, beside R's own packages. See bench_r.R."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import validomics as vo
from benchmarks.cohorts import correlated_cohort
from benchmarks.timing import Row, best_time

HERE = Path(__file__).parent
STUDY = {"repeats": 10, "bootstraps": 200, "seed": 0, "n_jobs": 1}


def rows() -> Iterator[Row]:
    X, y = correlated_cohort(130, 22_283)
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"RETICULATE_PYTHON": sys.executable}
        install = ["R", "CMD", "INSTALL", "--clean", "-l", folder, str(HERE.parent / "r_bridge")]
        subprocess.run(install, check=True, capture_output=True)
        X.tofile(f"{folder}/X")
        y.astype(float).tofile(f"{folder}/y")
        settings = [f"{name}={value}" for name, value in STUDY.items()]
        command = ["Rscript", str(HERE / "bench_r.R"), folder, *settings]
        printed = subprocess.check_output(command, env=environment, text=True)
    *compared, study_seconds = printed.splitlines()
    for line in compared:
        feature, size, seconds, peer, peer_seconds, target = line.split("\t")
        yield Row(feature, "R", size, float(seconds), peer, float(peer_seconds), float(target))

    frame = pd.DataFrame(X).rename(index="s{}".format, columns="g{}".format)
    in_python = best_time(lambda: vo.study(frame, y, **STUDY), budget=10)
    size = "130 × 22,283; 250 outer resamples"
    yield Row("study", "R", size, float(study_seconds), "the same from Python", in_python, 0.95)
