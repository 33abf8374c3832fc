import functools

import numpy as np
import pandas as pd
import pytest

from validomics.studies.first_format import frozen_model


@pytest.fixture(scope="session")
def reads():
    """Simulated counts, genes × samples, with unequal depths."""

    def make(genes=600, samples=30, seed=0):
        random = np.random.default_rng(seed)
        means = random.lognormal(3, 2, (genes, 1)) * random.lognormal(0, 0.4, samples)
        return random.poisson(means * random.gamma(8, 1 / 8, means.shape)).astype(float)

    return make


@pytest.fixture(scope="session")
def real(data_dir):
    """A real data set: its matrix with samples in rows, and its sample sheet."""

    @functools.cache
    def read(name):
        X = pd.read_csv(data_dir / name / "expression.csv.gz", index_col=0)
        sheet = "clinical.csv" if name == "metabric" else "samples.csv"
        samples = pd.read_csv(data_dir / name / sheet, index_col=0)
        X = (X if name in ("maqc", "metabric") else X.T).astype(float)
        return X, samples.loc[X.index]

    return read


@pytest.fixture(scope="session")
def in_r(rscript, tmp_path_factory):
    """Run R code on the matrix `x`, and get back the numbers of its last expression."""
    tmp_path = tmp_path_factory.mktemp("r")

    def run(code, x):
        x.T.tofile(tmp_path / "x")
        rscript(
            f"""path <- commandArgs(TRUE)[1]
            x <- matrix(readBin(path, "double", {x.size}), {len(x)})
            writeBin(as.double({{ {code} }}), path)""",
            tmp_path / "x",
        )
        return np.fromfile(tmp_path / "x")

    return run


@pytest.fixture(scope="session")
def released():
    """A model of the grid with no more than 0.1.0 stored."""
    names = "selector classifier labels threshold preparation encoding predictor calibration"
    return lambda model: frozen_model({name: getattr(model, name) for name in names.split()})
