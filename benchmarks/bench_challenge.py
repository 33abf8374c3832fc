"""What the sandbox adds to an entry, beyond its interpreter's start and imports."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.timing import Row, best_time
from validomics.challenge.rerun.entries import Entry
from validomics.challenge.rerun.patients import gather
from validomics.challenge.rerun.process import Limits, Runner
from validomics.challenge.rerun.rounds import Round

ENTRIES = {
    "entry.py": "def train(*data): pass\ndef predict(model, x, *rest): return x.iloc[:, 0]",
    "entry.R": "train <- function(...) NULL\npredict <- function(model, x, ...) x[[1]]",
}
BARE = {"Python": [sys.executable, "-c", "import pandas"], "R": ["Rscript", "-e", "0"]}


def rows():
    runner = Runner(Limits(60, 4), [Path.cwd()], with_r=True, trusted=False)
    rng = np.random.default_rng(0)
    for genes in (500, 20_000):
        given = {"time": rng.exponential(size=1500), "event": rng.random(1500) < 0.5}
        given |= {"expression": rng.normal(size=(1500, genes)), "clinical": None}
        given |= {"copy_number": None, "split": ["train"] * 1000 + ["live"] * 500}
        patients = gather(given, None, None, None, None)
        round_ = Round("live", patients, patients.training, patients.test_sets["live"])
        for script, code in ENTRIES.items():
            entry = Entry("entry", script, {script: code.encode()})
            assert runner.run(entry, round_, 0).risk is not None
            command = BARE[entry.language]
            yield Row(
                "challenge, an empty entry",
                entry.language,
                f"1,500 × {genes:,}",
                best_time(lambda entry=entry, round_=round_: runner.run(entry, round_, 0)),
                "the interpreter alone",
                best_time(lambda command=command: subprocess.run(command, capture_output=True)),
                target=None,
            )
