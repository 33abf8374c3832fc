"""Expression matrices."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from validomics.files.tables import read_table
from validomics.files.writing import FilePath


def read_expression(
    path: FilePath, samples: Iterable[str] | None = None, genes_in: str | None = None
) -> pd.DataFrame:
    """A matrix of floats with samples in rows."""
    table = read_table(path)
    table = table.set_index(table.columns[0]).astype(float)
    if genes_in is None and samples is not None and table.index.isin(list(samples)).any():
        genes_in = "columns"
    return table if genes_in == "columns" else table.T
