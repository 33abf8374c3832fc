"""Bioconductor's ExpressionSet and SummarizedExperiment, to and from pandas."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.containers import SampleMatrix
from validomics.base.inputs import as_matrix, listing
from validomics.bioc import session
from validomics.data.protection import MARK
from validomics.files.writing import FilePath, atomic_path


@dataclass(frozen=True, repr=False)
class Experiment:
    """A Bioconductor container as three tables.

    Attributes:
        expression: Samples in rows and features in columns, the transpose of R's matrix.
        samples: The `pData` or `colData`, in the order of the rows.
        features: The `fData` or `rowData`, in the order of the columns.
    """

    expression: SampleMatrix
    samples: pd.DataFrame
    features: pd.DataFrame

    def __repr__(self) -> str:
        return (
            "Experiment of {:,} samples × {:,} features".format(*self.expression.shape)
            + f"\n  sample variables: {listing(self.samples, 10) or 'none'}"
            + f"\n  feature variables: {listing(self.features, 10) or 'none'}"
        )


def to_pandas(container: Any, assay: str | None = None) -> Experiment:
    """Read an ExpressionSet or a SummarizedExperiment, with its names and missing values.

    Factors become categoricals, integers and logicals with an NA take pandas' nullable types, and
    times are given in UTC. A list column becomes text, joined by semicolons.

    Args:
        container: The path of an `.rds` file, or an rpy2 object.
        assay: The matrix to take. By default `exprs`, or a SummarizedExperiment's first.
    """
    path, serialised = None, None
    if isinstance(container, str | os.PathLike):
        path = os.path.abspath(Path(container).expanduser())
        if not os.path.isfile(path):
            raise ValueError(f"there is no file {container}")
    elif hasattr(container, "__sexp__"):
        r = session.embedded_r()
        serialised = session.raw_bytes(r.baseenv["serialize"](container, r.NULL, xdr=False))
    else:
        raise ValueError(f"expected an .rds file or an rpy2 object; got {type(container).__name__}")
    try:
        parts = session.call("containers.R", "unpack", object=serialised, path=path, assay=assay)
    except session.RError as error:
        raise ValueError(f"cannot read {path or 'the R object'}: {error}") from None
    rows, columns = parts["values"].shape
    samples, features = _table(parts["samples"], rows), _table(parts["features"], columns)
    expression = pd.DataFrame(parts["values"], samples.index, features.index, copy=False)
    if parts["protected"] is not None:
        expression.attrs[MARK] = parts["protected"][0]
    return Experiment(expression, samples, features)


def _table(parts: dict[str, Any], length: int) -> pd.DataFrame:
    index = pd.RangeIndex(length) if parts["ids"] is None else pd.Index(parts["ids"])
    columns = [
        pd.to_datetime(column, unit="s").round("us") if is_time else column
        for column, is_time in zip(parts["columns"], parts["is_time"], strict=True)
    ]
    return pd.DataFrame(dict(enumerate(columns)), index).set_axis(list(parts["names"]), axis=1)


def to_expression_set(
    expression: pd.DataFrame,
    samples: pd.DataFrame | None = None,
    features: pd.DataFrame | None = None,
    *,
    path: FilePath | None = None,
    overwrite: bool = False,
) -> Any:
    """Make an ExpressionSet, with names and missing values intact.

    Args:
        expression: Samples in rows. Neither its sample nor its feature names may repeat.
        samples: Variables indexed by sample, in any order; further rows are ignored.
        features: Variables indexed by feature, likewise.
        path: An `.rds` file to write, instead of returning the object.
        overwrite: Replace that file if it exists.

    Returns:
        An rpy2 object, or None if `path` is given.
    """
    expression = pd.DataFrame(expression) if isinstance(expression, np.ndarray) else expression
    for names in expression.axes:
        if names.has_duplicates:
            raise ValueError(
                f"an ExpressionSet cannot repeat the names {listing(names[names.duplicated()])}; "
                "a SummarizedExperiment can"
            )
    return _pack("ExpressionSet", expression, samples, features, "exprs", path, overwrite)


def to_summarized_experiment(
    expression: pd.DataFrame,
    samples: pd.DataFrame | None = None,
    features: pd.DataFrame | None = None,
    *,
    assay: str = "exprs",
    path: FilePath | None = None,
    overwrite: bool = False,
) -> Any:
    """Make a SummarizedExperiment whose one matrix is named `assay`; see `to_expression_set`."""
    expression = pd.DataFrame(expression) if isinstance(expression, np.ndarray) else expression
    return _pack("SummarizedExperiment", expression, samples, features, assay, path, overwrite)


def _pack(
    container: str,
    expression: pd.DataFrame,
    samples: pd.DataFrame | None,
    features: pd.DataFrame | None,
    assay: str,
    path: FilePath | None,
    overwrite: bool,
) -> Any:
    values = as_matrix(expression, "expression", check=False)
    counts = all(dtype.kind in "iu" for dtype in set(expression.dtypes))
    arguments = {
        "class": container,
        "values": values.astype(np.int64) if counts and not np.isnan(values).any() else values,
        "samples": _parts(samples, expression.index, "samples"),
        "features": _parts(features, expression.columns, "features"),
        "assay": assay,
        "protected": expression.attrs.get(MARK),
    }
    if path is None:
        serialised = session.call("containers.R", "pack", path=None, **arguments)
        return session.embedded_r().baseenv["unserialize"](session.raw_vector(serialised))
    with atomic_path(path, overwrite) as scratch:
        session.call("containers.R", "pack", path=str(scratch.absolute()), **arguments)
    return None


def _parts(table: pd.DataFrame | None, ids: pd.Index, name: str) -> dict[str, Any]:
    if ids.hasnans:
        raise ValueError(f"some {name} of the expression matrix have no name")
    table = pd.DataFrame(index=ids) if table is None else pd.DataFrame(table)
    if not table.index.equals(ids):
        ids, table = ids.astype(str), table.set_axis(table.index.astype(str))
        if table.index.has_duplicates:
            raise ValueError(f"{name} repeats {listing(table.index[table.index.duplicated()])}")
        if len(absent := ids.difference(table.index)):
            raise ValueError(f"{name} has no row for {listing(absent)}")
        table = table.loc[ids]
    columns = [column for _, column in table.items()]
    return {
        "ids": [str(label) for label in ids.tolist()],
        "names": [str(label) for label in table.columns],
        "columns": [_seconds(c) if c.dtype.kind == "M" else c for c in columns],
        "is_time": np.array([column.dtype.kind == "M" for column in columns], dtype=bool),
    }


def _seconds(times: pd.Series) -> pd.Series:
    return (pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
