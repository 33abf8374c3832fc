"""MAS5 against affy, and normalisation and containers against R and rpy2."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import validomics as vo
from benchmarks.timing import Row, best_time
from validomics.arrays.cel import read_whole
from validomics.arrays.copy_number import summarize_copy_number
from validomics.arrays.simulation import simulate_arrays

# Neither side pays for parsing the CDF: affy loads it ready-made, and ours is in the cache.
MAKE_LAYOUT = """
saveRDS(makecdfenv::make.cdf.env("layout.cdf", verbose = FALSE), "layout.rds", compress = FALSE)
"""
AFFY = """
suppressMessages(library(affy))
layout <- readRDS("layout.rds")
seconds <- system.time({
  batch <- ReadAffy(filenames = commandArgs(TRUE), cdfname = "layout")
  signal <- mas5(batch, verbose = FALSE)
  calls <- mas5calls(batch, verbose = FALSE)
})[["elapsed"]]
write.csv(log2(exprs(signal)), "expression.csv")
write.csv(exprs(calls), "calls.csv")
write.csv(assayData(calls)$se.exprs, "pvalues.csv")
cat("", seconds, proc.time()[["elapsed"]])
"""
NORMALISE = """
size <- as.integer(commandArgs(TRUE))
x <- matrix(readBin("x", "double", prod(size)), size[2])
group <- model.matrix(~ I(seq_len(size[1]) %% 2))
batch <- (seq_len(size[1]) - 1) %/% 10
genes <- split(seq_len(size[2]), readBin("genes", "integer", size[2]))
invisible(loadNamespace("limma"))
once <- function(f) { start <- Sys.time(); f(); as.double(Sys.time() - start, "secs") }
best <- function(f) min(once(f), once(f))
cat(
  best(function() limma::removeBatchEffect(limma::normalizeCyclicLoess(x), batch, design = group)),
  best(function() limma::removeBatchEffect(x, batch, design = group)),
  best(function() sapply(genes, function(probes) {
    block <- x[probes, , drop = FALSE]
    if (length(probes) < 3) return(colMeans(block))
    weights <- cor(t(block), svd(block - rowMeans(block), 0, 1)$v)^2
    crossprod(block, weights) / sum(weights)
  }))
)
"""


def r_words(code: str, folder: Path, *arguments: object) -> list[str]:
    command = ["Rscript", "-e", "source(file('stdin'))", *map(str, arguments)]
    done = subprocess.run(
        command, input=code, cwd=folder, capture_output=True, text=True, check=True
    )
    return done.stdout.split()


def mas5_rows(files: list[str], cdf: Path, size: str, folder: Path) -> Iterator[Row]:
    (folder / "layout.cdf").write_bytes(read_whole(cdf))
    r_words(MAKE_LAYOUT, folder)
    computing, in_all = map(float, r_words(AFFY, folder, *files)[-2:])
    vo.mas5(files[0], cdf)
    ours = best_time(lambda: vo.mas5(files, cdf, n_jobs=1))
    yield Row("MAS5, calls and QC", "Python", size, ours, "affy", computing, 20)
    command = [sys.executable, "-m", "validomics", "mas5", *files, "--cdf", str(cdf), "-j", "1"]
    command += ["-q", "-o", str(folder / "out"), "--overwrite"]
    ours = best_time(lambda: subprocess.run(command, check=True, capture_output=True))
    yield Row(
        "MAS5, calls, QC and report", "command line", size, ours, "affy, no report", in_all, None
    )


def normalisation_rows(samples: int, probes: int, folder: Path) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    level = rng.normal(8, 2, probes)
    group, batch = np.arange(samples) % 2, np.arange(samples) // 10
    X = level * rng.normal(1, 0.03, (samples, 1)) + rng.normal(0, 0.3, (samples, probes))
    X[:, : probes // 5] += group[:, None]
    genes = np.sort(rng.geometric(10 / probes, probes) % (probes // 10)).astype(np.int32)
    X.tofile(folder / "x")
    genes.tofile(folder / "genes")
    loess, linear, by_gene = map(float, r_words(NORMALISE, folder, samples, probes))
    size = f"{samples} × {probes:,}"
    ours = best_time(lambda: vo.snm(X, group, batch))
    yield Row("snm", "Python", size, ours, "limma cyclic loess + removeBatchEffect", loess)
    ours = best_time(lambda: vo.snm(X, group, batch, array_effects=False), 0.3)
    yield Row("snm, no array effects", "Python", size, ours, "limma::removeBatchEffect", linear)
    ours = best_time(lambda: summarize_copy_number(X, genes), 0.3)
    yield Row("copy number by gene", "Python", size, ours, "R svd and cor", by_gene)


def container_rows(samples: int, genes: int) -> Iterator[Row]:
    from rpy2 import robjects
    from rpy2.robjects import pandas2ri

    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((samples, genes))).add_prefix("s", axis=0).add_prefix("g", axis=1)
    features = pd.DataFrame({"symbol": X.columns.str.upper()}, X.columns)
    converter = robjects.default_converter + pandas2ri.converter
    pack = robjects.r(
        """function(x, features)
        Biobase::ExpressionSet(as.matrix(x), featureData = Biobase::AnnotatedDataFrame(features))"""
    )
    unpack = robjects.r("function(e) list(as.data.frame(Biobase::exprs(e)), Biobase::fData(e))")

    def by_rpy2() -> None:
        with converter.context():
            tables = [converter.py2rpy(table) for table in (X.T, features)]
        parts = list(unpack(pack(*tables)))
        with converter.context():
            [converter.rpy2py(part) for part in parts]

    ours = best_time(lambda: vo.bioc.to_pandas(vo.bioc.to_expression_set(X, features=features)))
    size = f"{samples} × {genes:,}"
    yield Row("ExpressionSet and back", "Python", size, ours, "rpy2 pandas2ri", best_time(by_rpy2))


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = simulate_arrays(folder / "small", 6, 1000)
        yield from mas5_rows(small.cel_files, Path(small.cdf), "6 arrays × 1,010 sets", folder)
        focus = Path(os.environ.get("VALIDOMICS_DATA", "")).resolve() / "affy" / "hgfocus"
        if files := sorted(map(str, focus.glob("*.CEL.gz"))):
            cdf, size = focus / "HG-Focus.CDF.gz", f"{len(files)} HG-Focus arrays, gzipped"
        else:
            large = simulate_arrays(folder / "large", 14, 8783)
            files, cdf, size = large.cel_files, Path(large.cdf), "14 arrays × 8,793 sets"
        yield from mas5_rows(files, cdf, size, folder)
        yield from normalisation_rows(24, 2000, folder)
        yield from normalisation_rows(50, 25_000, folder)
    yield from container_rows(24, 2000)
    yield from container_rows(200, 22_283)
