"""The folder that a MAS5 run leaves."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from validomics.files.writing import FilePath, as_text, atomic_path, claim_folder, write_table

if TYPE_CHECKING:
    from validomics.arrays.mas5 import Mas5Result


def save(result: Mas5Result, folder: FilePath, overwrite: bool, keep_failed: bool) -> None:
    claim_folder(folder, overwrite)
    root = Path(folder)
    log2 = result.log2(keep_failed=True)
    kept = result.qc["passed"] | keep_failed
    matrices = {
        "expression.csv": log2[kept],
        "expression_failed.csv": log2[~kept],
        "pvalues.csv": result.pvalues,
        "calls.csv": result.calls,
    }
    for name, matrix in matrices.items():
        if len(matrix):
            _write_matrix(matrix, root / name, overwrite)
        else:
            (root / name).unlink(missing_ok=True)  # an earlier run's would pass for this one's
    unusable = result.skipped[["reason"]].assign(passed=False)
    write_table(pd.concat([result.qc, unusable]), root / "qc.csv", overwrite)
    result.report(root / "report.html", overwrite)


def _write_matrix(matrix: pd.DataFrame, path: Path, overwrite: bool) -> None:
    """Probe sets in rows, in single precision like a scan. pandas would take longer than MAS5."""
    rows = [row if row.dtype == object else row.astype(np.float32) for row in matrix.to_numpy()]
    probe_sets = [as_text(name) for name in matrix.columns.tolist()]
    table = pa.table([probe_sets, *rows], ["probe_set", *map(as_text, matrix.index)])
    with atomic_path(path, overwrite) as scratch:
        csv.write_csv(table, scratch)
