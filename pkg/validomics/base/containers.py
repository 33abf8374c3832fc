"""Other libraries' containers as pandas' and NumPy's."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd

from validomics.base import limits

# Tables with one kind of value throughout. R gets a result's fields of these types as matrices.
SampleMatrix: TypeAlias = Annotated[pd.DataFrame, "samples × genes"]
PairMatrix: TypeAlias = Annotated[pd.DataFrame, "each with each"]


class Unindexed(pd.DataFrame):
    """A table from a library that has no row labels. Its rows match others by position."""


def as_labelled(X: Any, name: str = "X") -> Any:
    """AnnData, or a polars or Arrow table, as a DataFrame; a sparse or masked array as a plain one.

    Masked values become missing. Anything else passes through.
    """
    if X is None or type(X) is np.ndarray or isinstance(X, pd.DataFrame | pd.Series):
        return X
    if isinstance(X, np.ma.MaskedArray):
        if not np.ma.is_masked(X):
            return X.data
        if X.dtype.kind == "m":
            return X.filled(np.timedelta64("NaT"))
        return np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)
    if hasattr(X, "obs_names") and hasattr(X, "var_names"):
        if X.X is None:
            raise ValueError(f"{name} has no matrix in .X; name one of its layers with `layer`")
        matrix = X.X[:] if getattr(X, "isbacked", False) else X.X
        dense = np.asarray(as_labelled(matrix, name))
        return pd.DataFrame(dense, index=X.obs_names, columns=X.var_names, copy=False)
    if hasattr(X, "columns"):
        names = getattr(X, "column_names", X.columns)
        return Unindexed({column: _as_column(X[column]) for column in names})
    if hasattr(X, "toarray"):
        limits.require_memory(8 * X.shape[0] * X.shape[1], f"{name} as a dense matrix")
        return X.astype(np.float64, copy=False).toarray()
    return X


def _as_column(values: Any) -> Any:
    """A polars or Arrow column's values. Categories stay such, though they be spelt in digits."""
    kind = str(getattr(values, "dtype", getattr(values, "type", "")))
    array = np.asarray(values)
    return (
        pd.Categorical(array) if kind.startswith(("Categorical", "Enum", "dictionary")) else array
    )


def in_layer(X: Any, layer: str | None) -> Any:
    """That layer of an AnnData, as a DataFrame; `X` itself if none is named."""
    if layer is None or X is None:
        return X
    if not hasattr(X, "layers"):
        raise ValueError(f"`layer` names a layer of an AnnData, and this is a {type(X).__name__}")
    if layer not in X.layers:
        raise ValueError(f"there is no layer {layer!r}; the layers are {list(X.layers)}")
    dense = np.asarray(as_labelled(X.layers[layer]))
    return pd.DataFrame(dense, index=X.obs_names, columns=X.var_names, copy=False)


def name_of(values: Any) -> str | None:
    """The name of a column, where its container keeps one."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else None
