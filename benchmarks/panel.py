"""Real endpoints on which predictors are compared. VALIDOMICS_DATA names the outside data."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import validomics as vo

_ALL = """suppressMessages(library(ALL)); data(ALL); setwd(commandArgs(TRUE))
write.csv(pData(ALL), "samples"); writeBin(c(exprs(ALL)), "values")"""


@dataclass(frozen=True)
class Endpoint:
    name: str
    kind: str
    X: np.ndarray
    y: np.ndarray  # for survival, a time and an event in two columns
    fresh: bool  # played no part in choosing the default


@cache
def cohort(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Log expression with samples in rows, and the samples' table."""
    if name == "gse1992":
        return (data := vo.load_gse1992()).expression, data.samples
    if name == "ALL":
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["Rscript", "-e", _ALL, folder], check=True)
            samples = pd.read_csv(Path(folder, "samples"), index_col=0)
            values = np.fromfile(Path(folder, "values")).reshape(len(samples), -1)
        return pd.DataFrame(values, samples.index), samples
    folder = Path(os.environ["VALIDOMICS_DATA"], name)
    table = "clinical.csv" if name == "metabric" else "samples.csv"
    samples, X = (pd.read_csv(folder / file, index_col=0) for file in (table, "expression.csv.gz"))
    X = X if X.index.isin(samples.index).all() else X.T
    X, samples = X.dropna(axis=1), samples.loc[X.index]
    if name.endswith("counts"):
        X = np.log2((X + 0.5).div(X.sum(axis=1), axis=0) * 1e6)
    if name in ("bladder_stage", "ovarian_os3"):  # small cohorts, pooled on one scale
        by_cohort = X.groupby(samples["cohort"])
        X = ((X - by_cohort.transform("mean")) / by_cohort.transform("std")).dropna(axis=1)
    return X, samples


# Cohort, the samples to keep, a name, and the outcome. A star marks a fresh endpoint.
_PANEL = {
    "binary": [
        ("maqc", "", "ER", "er"),
        ("maqc", "", "response", "pcr"),
        ("maqc", "er == 0", "response, ER-negative", "pcr"),
        ("gse1992", "", "ER", "er"),
        ("gse1992", "", "high grade", "high_grade"),
        ("gse1992", "", "nodes*", "nodes"),
        ("ALL", "`mol.biol` in ['BCR/ABL', 'NEG']", "BCR/ABL", "`mol.biol` == 'BCR/ABL'"),
        ("ALL", "mdr == mdr", "drug resistance", "mdr == 'POS'"),
        ("ALL", "", "relapse", "relapse"),
        ("ALL", "kinet == kinet", "hyperdiploidy*", "kinet == 'hyperd.'"),
        ("ALL", "remission == remission", "remission*", "remission == 'CR'"),
        ("bladder_stage", "", "invasion", "invasive"),
        ("cervical_counts", "", "tumour*", "tumour"),
        ("breast_er3", "cohort == 'NKI' and grade > 0", "grade 3, NKI", "grade == 3"),
        ("breast_er3", "cohort == 'VDX'", "ER, VDX", "er"),
        ("breast_er3", "cohort == 'VDX'", "metastasis, VDX*", "`e.dmfs`"),
        ("breast_er3", "cohort == 'EXPO' and grade > 0", "grade 3, EXPO*", "grade == 3"),
        ("ovarian_os3", "event == 1 or time > 1095", "death in 3 years", "time <= 1095"),
        ("metabric", "cohort == 2", "PR, cohort 2", "pr"),
        ("metabric", "cohort == 4 and nodes >= 0", "nodes, cohort 4", "nodes > 0"),
        ("metabric", "cohort == 1 and grade > 0", "grade 3, cohort 1", "grade == 3"),
        ("metabric", "cohort == 5", "HER2, cohort 5*", "her2"),
        ("metabric", "cohort == 5", "death of cancer, cohort 5*", "dss_event"),
        ("metabric", "cohort == 4 and age > 0", "over 60, cohort 4*", "age > 60"),
        ("metabric", "cohort == 3", "death of cancer, cohort 3*", "dss_event"),
    ],
    "survival": [
        ("gse1992", "", "relapse", "time, event"),
        ("ovarian_os3", "", "death", "time, event"),
        ("breast_er3", "cohort == 'NKI'", "metastasis, NKI", "`t.dmfs`, `e.dmfs`"),
        ("breast_er3", "cohort == 'VDX'", "metastasis, VDX*", "`t.dmfs`, `e.dmfs`"),
        ("metabric", "cohort == 1", "death, cohort 1", "os_months, os_event"),
        ("metabric", "cohort == 2", "death of cancer, cohort 2", "os_months, dss_event"),
        ("metabric", "cohort == 3", "death, cohort 3*", "os_months, os_event"),
        ("metabric", "cohort == 4", "death of cancer, cohort 4*", "os_months, dss_event"),
        ("metabric", "cohort == 5", "death, cohort 5*", "os_months, os_event"),
    ],
    "classes": [
        ("gse1992", "", "grade", "grade"),
        ("ALL", "BT in ['B1', 'B2', 'B3', 'B4']", "B-cell stage", "BT"),
        ("ALL", "`mol.biol` in ['BCR/ABL', 'NEG', 'ALL1/AF4']", "fusion*", "`mol.biol`"),
        ("breast_er3", "cohort == 'NKI'", "grade, NKI*", "grade"),
        ("metabric", "cohort == 2 and pam50 != 'NC'", "subtype, cohort 2", "pam50"),
    ],
    "continuous": [
        ("gse1992", "", "age", "age"),
        ("ALL", "", "age", "age"),
        ("breast_er3", "cohort == 'NKI'", "age, NKI*", "age"),
        ("metabric", "cohort == 1", "prognostic index, cohort 1", "npi"),
        ("metabric", "cohort == 3", "age, cohort 3*", "age"),
    ],
}


def endpoints(kind: str) -> Iterator[Endpoint]:
    for source, keep, name, outcome in _PANEL[kind]:
        X, samples = cohort(source)
        samples = samples.query(keep, engine="python") if keep else samples
        columns = [samples.eval(part, engine="python") for part in outcome.split(", ")]
        known = pd.concat(columns, axis=1).dropna()
        y = pd.factorize(known.iloc[:, 0], sort=True)[0] if kind == "classes" else known
        y = np.asarray(y, float).squeeze()
        label = f"{source}: {name.rstrip('*')}"
        yield Endpoint(label, kind, X.loc[known.index].to_numpy(), y, name.endswith("*"))
