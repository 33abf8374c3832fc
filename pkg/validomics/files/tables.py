"""Tables of text, and sample tables."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from validomics.files.names import find_column
from validomics.files.writing import FilePath


def read_table(path: FilePath, columns: Sequence[str] = ()) -> pd.DataFrame:
    """Every cell as text, with missing cells as NA."""
    return pd.read_csv(path, sep="\t" if ".tsv" in str(path) else ",", dtype=str)


def read_samples(
    path: FilePath, id_column: str | None = None, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """A table indexed by sample ID, with its numeric columns typed."""
    table = read_table(path, columns)
    table = table.set_index(find_column(table, id_column) if id_column else table.columns[0])
    for name in table:
        numbers = pd.to_numeric(table[name], errors="coerce")
        if numbers.count() == table[name].count():
            table[name] = numbers
    return table
