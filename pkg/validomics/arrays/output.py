"""The files that a MAS5 run leaves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from validomics.arrays.report import quality_page
from validomics.files.writing import as_text

if TYPE_CHECKING:
    from validomics.arrays.mas5 import Mas5Result


def result_files(result: Mas5Result, keep_failed: bool) -> dict[str, pd.DataFrame | str]:
    log2 = result.log2(keep_failed=True)
    kept = result.qc["passed"] | keep_failed
    matrices = {
        "expression.csv": log2[kept],
        "expression_failed.csv": log2[~kept],
        "pvalues.csv": result.pvalues,
        "calls.csv": result.calls,
    }
    probe_sets = [_quoted(name) for name in log2.columns.tolist()]
    unusable = result.skipped[["reason"]].assign(passed=False)
    return {
        **{name: _as_csv(matrix, probe_sets) for name, matrix in matrices.items() if len(matrix)},
        "qc.csv": pd.concat([result.qc, unusable]),
        "report.html": quality_page(result),
    }


def _as_csv(matrix: pd.DataFrame, probe_sets: list[str]) -> str:
    """Probe sets in rows, to the precision of a scan. pandas would take longer than MAS5."""
    values = matrix.to_numpy().T
    row = "%s" + (",%s" if values.dtype == object else ",%.8g") * len(matrix) + "\n"
    lines = (row % (name, *cells.tolist()) for name, cells in zip(probe_sets, values, strict=True))
    return "".join([",".join(["probe_set", *map(_quoted, matrix.index)]), "\n", *lines])


def _quoted(name: str) -> str:
    return '"{}"'.format(as_text(name).replace('"', '""'))
