"""From per-sample variables to the columns of a linear model."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, as_vector, place
from validomics.data.labels import label_key

# Whole numbers are labels, such as batch 1, 2 and 3, where they repeat this often on average.
_SAMPLES_A_CLASS = 3


def as_variables(given: Any, role: str) -> Any:
    """A dict of variables as a table; anything else as it is, ready to be aligned."""
    if not isinstance(given, Mapping):
        return given
    try:
        return pd.DataFrame(dict(given))
    except ValueError as error:
        raise ValueError(f"{role} must give each variable one value a sample: {error}") from None


def as_table(variables: Any, index: pd.Index, role: str) -> pd.DataFrame:
    """Aligned variables as named columns over `index`."""
    if variables is None:
        return pd.DataFrame(index=index)
    table = pd.DataFrame(variables).infer_objects().set_axis(index)
    if all(isinstance(name, int) for name in table.columns):
        several = table.shape[1] > 1
        table.columns = [f"{role} {i + 1}" if several else role for i in range(table.shape[1])]
    return table


def encode(table: pd.DataFrame, continuous: Collection[str]) -> tuple[Floats, dict[str, str]]:
    """Numbers as they are and classes against their first; also how each variable was read."""
    blocks, readings = [np.empty((len(table), 0))], {}
    for name, column in table.items():
        if column.hasnans:
            raise ValueError(f"{name} is missing at {place(column, int(column.isna().argmax()))}")
        if name in continuous or _is_quantity(column):
            blocks.append(as_vector(column, str(name))[:, None])
            readings[str(name)] = "continuous"
            continue
        if pd.api.types.is_string_dtype(column) and column.dtype != "category":
            column = column.map(label_key)
        codes, classes = pd.factorize(column, sort=True)
        blocks.append(codes[:, None] == np.arange(1, len(classes)))
        readings[str(name)] = f"{len(classes)} class{'es' * (len(classes) > 1)}"
    return np.hstack(blocks), readings


def _is_quantity(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return False
    values = np.unique(column.to_numpy(float))
    return bool((values != values.round()).any() or len(values) * _SAMPLES_A_CLASS > len(column))
