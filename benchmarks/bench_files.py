"""Reading, beside pandas at its defaults.

`python -m benchmarks.bench_files` prints instead how time and memory grow at ten times the size.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, best_time
from validomics import files
from validomics.preparation.matrix import prepare

SAMPLES, GENES = 230, 22_283


def write_matrix(
    path: Path,
    samples: int,
    genes: int,
    *,
    digits: int = 4,
    separator: str = ",",
    wide: bool = False,
    gaps: float = 0.0,
) -> Path:
    """Cells are drawn from a pool of formatted log2 values, which makes large files quickly."""
    random = np.random.default_rng(0)
    pool = np.array([f"{x:.{digits}f}" for x in random.normal(8, 2, 100_000)], dtype=object)
    pool[random.random(len(pool)) < gaps] = "NA"
    names = [f"{200_000 + i}_at" for i in range(genes)], [f"GSM{i}" for i in range(samples)]
    left, top = names[::-1] if wide else names
    with path.open("w") as file:
        print("id", separator.join(top), sep=separator, file=file)
        for name in left:
            print(
                name,
                separator.join(random.choice(pool, len(top)).tolist()),
                sep=separator,
                file=file,
            )
    return path


def write_samples(path: Path, samples: int) -> Path:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (samples, 8)).round(2)).add_prefix("x")
    table = table.assign(y=np.arange(samples) % 2, stage=random.choice(["I", "II"], samples))
    table.add_prefix("GSM", axis=0).to_csv(path, index_label="id")
    return path


def compare(feature, size, ours, peer_name, peer, interface="Python") -> Row:
    target = 0.67 if feature.startswith("read") else 2  # reading may take 1.5 times as long
    return Row(feature, interface, size, best_time(ours), peer_name, best_time(peer), target)


def rows() -> Iterator[Row]:
    from sklearn.impute import SimpleImputer

    with tempfile.TemporaryDirectory() as name:
        path, table = Path(name, "x.csv"), Path(name, "y.csv")
        size = f"{GENES:,} × {SAMPLES}"
        for label, options in {
            "CSV, 4 decimals": {},
            "TSV, 4 decimals": {"separator": "\t"},
            "CSV, 14 decimals": {"digits": 14},
            "CSV, 16 decimals": {"digits": 16},
            "CSV, 1% missing": {"gaps": 0.01},
            "CSV, samples in rows": {"wide": True},
        }.items():
            write_matrix(path, SAMPLES, GENES, **options)
            ours = partial(
                files.read_expression, path, genes_in="columns" if "wide" in options else None
            )
            peer = partial(pd.read_csv, path, sep=options.get("separator", ","))
            yield compare("read a matrix", f"{size}, {label}", ours, "pandas.read_csv", peer)

        packed = path.with_suffix(".gz")
        packed.write_bytes(gzip.compress(write_matrix(path, SAMPLES, GENES).read_bytes(), 4))
        ours, peer = partial(files.read_expression, packed), partial(pd.read_csv, packed)
        yield compare("read a matrix", f"{size}, gzipped", ours, "pandas.read_csv", peer)

        def joined():
            return pd.read_csv(path, index_col=0).T.align(
                pd.read_csv(table, index_col=0), "inner", 0
            )

        ours = partial(files.read_cohort, path, write_samples(table, SAMPLES))
        yield compare("read a cohort", size, ours, "pandas", joined)

        def run(code):
            return partial(subprocess.run, [sys.executable, "-c", code, path], check=True)

        ours = run("import sys, validomics; validomics.read_expression(sys.argv[1])")
        peer = run("import sys, pandas; pandas.read_csv(sys.argv[1])")
        yield compare("read a matrix", size, ours, "pandas.read_csv", peer, "new process")

        X = files.read_expression(write_matrix(path, SAMPLES, GENES, gaps=0.01))
        for part in (X, X.iloc[:50, :1000]):
            peer = partial(SimpleImputer(strategy="median").fit_transform, part)
            shape = "{1:,} × {0}".format(*part.shape)
            yield compare("fill gaps", shape, partial(prepare, part), "SimpleImputer", peer)

        write_matrix(path, 50, 1000)
        ours, peer = partial(files.read_expression, path), partial(pd.read_csv, path)
        yield compare("read a matrix", "1,000 × 50", ours, "pandas.read_csv", peer)
        for count in (SAMPLES, 20_000):
            write_samples(table, count)
            ours, peer = partial(files.read_samples, table), partial(pd.read_csv, table)
            yield compare("read a sample table", f"{count:,} × 10", ours, "pandas.read_csv", peer)


_MEASURE = """
import os, resource, sys
from validomics import files, study

def peak():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6

def since(start):
    now = os.times()
    return f"{now.user - start.user:.2f} + {now.system - start.system:.2f} s"

base, start = peak(), os.times()
cohort = files.read_cohort(*sys.argv[1:])
read = os.times()
print(f"{since(start)} | {peak() - base:,.0f} MB |", end=" ")
study(cohort.expression, cohort.samples["y"], selectors=["welch"], classifiers=["dlda"],
      sizes=[5, 10], repeats=1, bootstraps=20, n_jobs=1)
print(f"{since(read)} | {peak() - base:,.0f} MB |")
"""


def growth() -> None:
    """User + system time, and peak memory above the imports', in a new process for each size."""
    print("| samples × genes | matrix | reading | its peak | a short study | peak of both |")
    print("|---|--:|--:|--:|--:|--:|")
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as name:
        for samples, genes in ((SAMPLES, GENES), (10 * SAMPLES, GENES), (SAMPLES, 10 * GENES)):
            paths = (
                write_matrix(Path(name, "x"), samples, genes),
                write_samples(Path(name, "y"), samples),
            )
            print(
                f"| {samples:,} × {genes:,} | {8e-6 * samples * genes:,.0f} MB |",
                end=" ",
                flush=True,
            )
            subprocess.run([sys.executable, "-c", _MEASURE, *paths], check=True, env=one_thread)


if __name__ == "__main__":
    growth()
