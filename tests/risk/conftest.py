import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def compete():
    """Patients with two competing causes, and their true risk of the first by time 1."""

    def make(count=300, seed=0, digits=12, rival=0.4):
        random = np.random.default_rng(seed)
        x, z = random.normal(size=(2, count))
        first, second = 0.5 * np.exp(x), rival * np.exp(0.5 * z)
        end, lost = random.exponential(1 / (first + second)), random.exponential(2, count)
        cause = np.where(random.random(count) < first / (first + second), 1, 2)
        risk = first / (first + second) * -np.expm1(-first - second)
        time = np.minimum(end, lost).round(digits) + 10.0**-digits
        return SimpleNamespace(time=time, cause=cause * (end < lost), risk=risk, x=x, z=z)

    return make


@pytest.fixture(scope="session")
def ask_r(rscript, tmp_path_factory):
    """Run R code on a table `d`; each `say(name, values)` comes back as an array."""

    def run(code, columns):
        path = tmp_path_factory.mktemp("risk") / "d.csv"
        pd.DataFrame(columns).to_csv(path, index=False)
        start = """
        d <- read.csv(commandArgs(TRUE)[1])
        digits <- function(x) toString(sprintf("%.17g", x))
        say <- function(name, x) cat("\n@", name, "@[", digits(x), "]\n", sep = "")
        """
        lines = [line.split("@") for line in rscript(start + code, path).splitlines()]
        return {line[1]: np.array(json.loads(line[2])) for line in lines if len(line) == 3}

    return run
