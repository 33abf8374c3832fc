"""Penalised paths beside glmnet, and beside adelie if ADELIE_PYTHON names a Python that has it.

A resample is one training set with 10 inner folds and 100 penalties. Ours is a whole study's CPU
time over its number of fits, on a cohort a quarter larger, so that the training sets are as large.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

import validomics as vo
from benchmarks.cohorts import correlated_cohort
from benchmarks.panel import cohort
from benchmarks.timing import Row
from validomics._core.engine_portable import instruction_sets
from validomics.learners.penalized import kernels

KINDS = {"binomial": "binary", "gaussian": "continuous", "multinomial": "classes"}
# Family, model, samples and genes (0 for METABRIC), and how far ahead of cv.glmnet to be.
PROBLEMS = [
    ("binomial", "lasso", 130, 22_283, 40),
    ("binomial", "lasso", 600, 20_000, 25),
    ("gaussian", "lasso", 200, 20_000, 25),
    ("multinomial", "lasso", 200, 20_000, 25),
    ("cox", "lasso", 250, 20_000, 50),
    ("cox", "lasso", 1_523, 0, 15),
    ("binomial", "ridge", 130, 22_283, 100),
]
REPEATS = 2


def problem(family: str, n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(1)
    if not p:
        X, samples = cohort("metabric")
        order, y = rng.permutation(len(X)), samples[["os_months", "os_event"]] + [0.01, 0]
        return X.to_numpy()[order], y.to_numpy()[order]
    X, positive = correlated_cohort(n := n * 5 // 4, p)
    genes = (X[:, :20] - X[:, :20].mean(axis=0)).sum(axis=1)
    signal = genes / genes.std() + positive
    death, end = rng.exponential(np.exp(-signal)), rng.exponential(1.5, n)
    return X, {
        "binomial": 1.0 * positive,
        "gaussian": signal + rng.normal(size=n),
        "multinomial": 2.0 * positive + (genes > 0),
        "cox": np.column_stack([np.minimum(death, end), death < end]),
    }[family]


def peer_times(X: np.ndarray, y: np.ndarray, family: str, l1_ratio: int) -> dict[str, list[float]]:
    """Each peer's seconds for a resample, and for a single path."""
    commands = {"glmnet": ["Rscript", Path(__file__).with_name("peer_paths.R")]}
    if l1_ratio and (python := os.environ.get("ADELIE_PYTHON")):
        commands["adelie"] = [python, Path(__file__).with_name("peer_paths.py")]
    with tempfile.TemporaryDirectory() as folder:
        for name, values in {"x": X, "y": y, "fold": np.arange(len(y)) % 10.0}.items():
            Path(folder, name).write_bytes(values.tobytes("F"))
        outputs = {
            peer: subprocess.check_output([*command, folder, family, str(l1_ratio)])
            for peer, command in commands.items()
        }
    return {peer: [float(word) for word in text.split()] for peer, text in outputs.items()}


def cpu_time(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def run_study(X: np.ndarray, y: np.ndarray, family: str, model: str) -> None:
    options = {"models": [model], "repeats": REPEATS, "n_jobs": 1}
    if family == "cox":
        vo.prognosis(y[:, 0], y[:, 1], expression=X, **options)
    else:
        vo.study(X, y, kind=KINDS[family], bootstraps=0, **options)


def rows() -> Iterator[Row]:
    usual = kernels.compiled
    for family, model, n, p, target in PROBLEMS:
        X, y = problem(family, n, p)
        size, l1_ratio = f"{n:,} × {X.shape[1]:,}", int(model == "lasso")
        peers = peer_times(X[:n], y[:n], family, l1_ratio)
        run_study(X[:, :20], y, family, model)  # the first call imports
        for build in instruction_sets()[:-1] or ["portable"]:
            kernels.compiled = import_module(f"validomics._core.penalized_{build}")
            ours = cpu_time(partial(run_study, X, y, family, model)) / (5 * REPEATS + 1)
            for peer, times in peers.items():
                goal = target if peer == "glmnet" else 10 if p else None
                feature = f"{family} {model}, a resample ({build})"
                yield Row(feature, "Python", size, ours, f"{peer}'s CV", times[0], goal)
        kernels.compiled = usual
        single = partial(vo.penalized_path, X[:n], y[:n], family, l1_ratio)
        ours, peer = min(map(cpu_time, [single] * 3)), min(peers, key=lambda name: peers[name][1])
        yield Row(f"{family} {model}, one path", "Python", size, ours, peer, peers[peer][1])
