"""An expression matrix and its sample table, aligned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from validomics.files.expression import read_expression
from validomics.files.names import find_column
from validomics.files.tables import read_samples
from validomics.files.writing import FilePath


@dataclass(frozen=True)
class Cohort:
    expression: pd.DataFrame
    samples: pd.DataFrame
    notes: tuple[str, ...]


def read_cohort(
    expression: FilePath,
    samples: FilePath,
    *,
    outcomes: Sequence[str] = (),
    id_column: str | None = None,
    genes_in: str | None = None,
) -> Cohort:
    """Read both files and keep the samples that are in both and have every outcome."""
    table = read_samples(samples, id_column)
    matrix = read_expression(expression, table.index, genes_in)
    table = table.dropna(subset=[find_column(table, name) for name in outcomes])
    table = table[table.index.isin(matrix.index)]
    return Cohort(matrix.loc[table.index], table, ())
