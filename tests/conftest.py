import os
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to Ctrl-C


def lacking(reason):
    """Skip a test whose tools or data are absent, except under CI, where that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of outside data, which is not part of the project."""
    folder = Path(os.environ.get("VALIDOMICS_DATA", ""))
    if not (folder / "maqc").is_dir():
        lacking("outside data is absent: point VALIDOMICS_DATA at its folder")
    return folder


@pytest.fixture(scope="session")
def needs_r():
    script = Path(__file__).parents[1] / "scripts/has-r.sh"
    if (check := subprocess.run([script], capture_output=True, text=True)).returncode:
        lacking(check.stdout.strip())


@pytest.fixture(scope="session")
def rscript(needs_r):
    """Run R code with arguments, and return what it prints."""

    def run(code, *arguments):
        command = ["Rscript", "-e", "source(file('stdin'))", *map(str, arguments)]
        done = subprocess.run(command, input=code, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


CLINICAL = "age size nodes grade er pr her2 chemo hormone radio"


@pytest.fixture(scope="session")
def simulate():
    """Patients whose hazard follows age, stage and, by `effect`, a factor in the first 10 genes."""

    def make(count=150, genes=40, effect=1.0, seed=0, prefix="P"):
        random = np.random.default_rng(seed)
        index = pd.Index([f"{prefix}{i}" for i in range(count)], name="patient")
        factor = random.normal(size=count)
        values = random.normal(size=(count, genes))
        values[:, :10] += factor[:, None]
        age = random.normal(60, 10, count)
        stage = random.choice(["I", "II", "III"], count, p=[0.5, 0.3, 0.2])
        hazard = np.exp(0.05 * (age - 60) + 0.7 * (stage == "III") + effect * factor)
        death, end = random.exponential(1 / hazard), random.exponential(2, count)
        y = pd.DataFrame({"time": np.minimum(death, end).round(2), "event": death < end}, index)
        return SimpleNamespace(
            y=y,
            time=y["time"],
            event=y["event"],
            expression=pd.DataFrame(values, index, [f"G{j}" for j in range(genes)]),
            clinical=pd.DataFrame({"age": age, "stage": stage}, index),
        )

    return make


@pytest.fixture(scope="session")
def metabric(data_dir):
    table = pd.read_csv(data_dir / "metabric" / "clinical.csv", index_col="id")
    parts = {name: table[table["split"] == name] for name in ("train", "test")}
    return {k: (v[CLINICAL.split()], v[["os_months", "os_event"]]) for k, v in parts.items()}
