"""Checkpoints and executors must give the bits of a plain run."""

import multiprocessing
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

import validomics as vo
from tests.cohorts import QUICK, cohort
from validomics.learners.grid import kernels
from validomics.resampling import execution
from validomics.resampling.loop import Job

OPTIONS = {"sizes": [2, 6], "repeats": 1, "bootstraps": 400}
TASKS = 41
SMALL = QUICK | {"repeats": 1, "bootstraps": 30}


@pytest.fixture(scope="module")
def plain():
    return vo.study(*cohort(), **OPTIONS).to_bytes()


def tasks_done(path):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=rw", uri=True)) as db:
        return db.execute("SELECT count(*) FROM tasks").fetchone()[0]
    return 0


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def start(code):
    imports = "import validomics as vo; from tests.cohorts import cohort; "
    return subprocess.Popen([sys.executable, "-c", imports + code], cwd=Path(__file__).parents[2])


def test_a_killed_run_resumes_to_the_same_bits(plain, tmp_path, monkeypatch):
    path = tmp_path / "checkpoint"
    with start(f"vo.study(*cohort(), **{OPTIONS}, n_jobs=1, checkpoint={str(path)!r})") as run:
        wait_for(lambda: tasks_done(path) >= 5)
        run.kill()
    done, ran = tasks_done(path), []
    assert 5 <= done < TASKS
    job = Job
    monkeypatch.setattr(job, "run", lambda *a, run=job.run: ran.append(1) or run(*a))
    assert vo.study(*cohort(), **OPTIONS, checkpoint=path).to_bytes() == plain
    assert len(ran) == TASKS - done


def test_a_checkpoint_of_another_run_or_program_is_refused_and_kept(tmp_path):
    X, y = cohort()
    path, same = tmp_path / "checkpoint", {"X": X, "y": y} | SMALL
    same["selectors"] = {"mine": lambda X, y: X.var(axis=0)}
    vo.study(**same, checkpoint=path)
    before, nudged = path.read_bytes(), X.copy()
    nudged[3, 70] += 1e-9
    changes = [{"X": nudged}, {"y": ~y}, {"seed": 1}, {"bootstraps": 31}, {"sizes": [2, 6]}]
    changes += [
        {"selectors": {"mine": lambda X, y: X.mean(axis=0)}},
        {"groups": np.arange(60) // 2},
    ]
    for change in changes:
        with pytest.raises(ValueError, match="other data, other settings"):
            vo.study(**same | change, checkpoint=path)
    assert path.read_bytes() == before
    path.write_text("my notes, which are no checkpoint")
    with pytest.raises(ValueError, match="cannot resume"):
        vo.study(**same, checkpoint=path)
    assert path.read_text() == "my notes, which are no checkpoint"


def test_ctrl_c_halts_a_kernel_in_the_middle_of_a_long_fit(monkeypatch):
    filled = []

    def watched(*arguments, score_folds=kernels.compiled.score_folds):
        scores = arguments[8]
        scores[-1] = np.nan
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        score_folds(*arguments)
        filled.append(not np.isnan(scores[-1]).all())

    monkeypatch.setattr(kernels.compiled, "score_folds", watched)
    with pytest.raises(KeyboardInterrupt):
        vo.study(*cohort(3000, 50), models="grid")
    assert filled == [False]


def test_thread_and_process_pools():
    expected = vo.study(*cohort(), **SMALL).to_bytes()
    spawn = multiprocessing.get_context("spawn")
    for pool in (ThreadPoolExecutor(2), ProcessPoolExecutor(2, spawn)):
        with pool:
            assert vo.study(*cohort(), **SMALL, executor=pool).to_bytes() == expected
    assert not execution._jobs


def test_a_worker_on_another_file_system_is_sent_the_matrix_once():
    class Elsewhere(Executor):
        deliveries = 0

        def submit(self, function, *arguments):
            function, (path, sent, task) = (
                getattr(function, "func", function),
                (*getattr(function, "args", ()), *arguments),
            )
            self.deliveries += sent is not None
            return pool.submit(function, Path("/absent") / f"far-{path.name}", sent, task)

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        executor = Elsewhere()
        result = vo.study(*cohort(), **SMALL, executor=executor)
    assert result.to_bytes() == vo.study(*cohort(), **SMALL).to_bytes()
    assert executor.deliveries == 1


def test_a_dask_cluster_that_loses_a_worker(plain, tmp_path):
    from distributed import Client, LocalCluster

    path, killed_at = tmp_path / "checkpoint", []
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))

        def kill_midway():
            wait_for(lambda: tasks_done(path) >= 5)
            os.kill(victim, signal.SIGKILL)
            killed_at.append(tasks_done(path))

        killer = threading.Thread(target=kill_midway)
        killer.start()
        result = vo.study(*cohort(), **OPTIONS, executor=client, checkpoint=path)
        killer.join()
    assert killed_at[0] < TASKS
    assert result.to_bytes() == plain
