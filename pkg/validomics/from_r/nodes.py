"""Labels and containers, spelt in the plain data that `bioc.wire` carries.

A node is a list whose first item is its `Kind`. Anything else is a bare vector, and a bare vector
of one is a scalar. `r_bridge/R/nodes.R` holds the mirror.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, align
from validomics.bioc import wire
from validomics.data.labels import event_indicator
from validomics.from_r import loans
from validomics.models import archive
from validomics.models.migrations import build
from validomics.models.records import FORMAT_VERSION, record_class, stored_name

_SCALARS = (str, bool, int, float, np.generic)


class Kind(IntEnum):
    """Each with the items that follow it."""

    ARRAY = 1  # a vector that is no scalar, whatever its length; optionally its NumPy type
    LOAN = 2  # a ticket of `loans`
    DATES = 3  # seconds since 1970
    SEQUENCE = 4  # a vector that stands for a list
    LIST = 5  # any number of nodes
    RAGGED = 6  # lengths, and the vectors laid end to end
    TUPLE = 7  # a list
    DICT = 8  # a list of keys, a list of values
    INDEX = 9  # the levels' names, each level
    SERIES = 10  # values, index, name
    FRAME = 11  # index, column index, attrs, each column
    MATRIX = 12  # values, index, column index, attrs; R sees it transposed
    TRANSPOSE = 13  # a matrix that R and Python see the same way up
    OBJECT = 14  # `version:stored name`, a dict of its fields
    STORED = 15  # the bytes of an object node, a dict of the matrices left out of it
    ARCHIVE = 16  # the name of a class, the bytes of its file
    RESULT = 17  # see `results`; towards R only
    DURATIONS = 18  # seconds; `array` for data, or `setting`
    LEARNER = 19  # the key of an R learner, and any features that it is to get
    SELECTOR = 20  # the key of an R function
    SURVIVAL = 21  # the series of times, that of events, and whether their coding was stated


class Writer:
    """Python's values as nodes, from which `read` makes them again."""

    def write(self, value: Any) -> Any:
        if value is None or value is pd.NA or value is pd.NaT:
            return None
        if isinstance(value, (*_SCALARS, bytes)):
            return value
        if dataclasses.is_dataclass(value):
            return self.record(value)
        if isinstance(value, pd.DataFrame):
            columns = [self.array(column) for _, column in value.items()]
            return [Kind.FRAME, *self._labels(value), *columns]
        if isinstance(value, pd.Series):
            return [Kind.SERIES, self.array(value), self.write(value.index), self.write(value.name)]
        if isinstance(value, pd.Index):
            levels = [self.array(value.get_level_values(i)) for i in range(value.nlevels)]
            return [Kind.INDEX, self.write(list(value.names)), *levels]
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
            return [Kind.ARRAY, value, value.dtype.str]
        if isinstance(value, np.ndarray | pd.api.extensions.ExtensionArray):
            return self.array(value)
        if isinstance(value, Mapping):
            return [Kind.DICT, self._list(list(value)), self._list(list(value.values()))]
        if isinstance(value, tuple):
            return [Kind.TUPLE, self._list(list(value))]
        return self._list(value) if isinstance(value, list) else str(value)

    def record(self, value: Any, **instead: Any) -> list[Any]:
        own = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        fields = self.write(own | instead)
        return [Kind.OBJECT, f"{FORMAT_VERSION}:{stored_name(type(value))}", fields]

    def array(self, values: Any) -> Any:
        if values.dtype.kind == "M":
            since_1970 = pd.to_datetime(pd.Index(values), utc=True) - pd.Timestamp(0, tz="UTC")
            return [Kind.DATES, since_1970.total_seconds().to_numpy()]
        if values.dtype == object:
            content = pd.api.types.infer_dtype(np.ravel(values))
            if content not in ("string", "empty", "boolean", "integer", "floating"):
                return [Kind.ARRAY, [Kind.LIST, *map(self.write, values)]]
        return [Kind.ARRAY, values] if values.size == 1 else values

    def matrix(self, frame: pd.DataFrame) -> list[Any]:
        return [Kind.MATRIX, self.array(frame.to_numpy()), *self._labels(frame)]

    def _labels(self, frame: pd.DataFrame) -> list[Any]:
        return [self.write(part) for part in (frame.index, frame.columns, frame.attrs)]

    def _list(self, items: list[Any]) -> list[Any]:
        types = set(map(type, items))
        if len(types) <= 1 and all(issubclass(kind, _SCALARS) for kind in types):
            return [Kind.SEQUENCE, items if types <= {str} else np.array(items)]
        if types == {list}:
            flat = list(itertools.chain.from_iterable(items))
            if set(map(type, flat)) <= {str}:
                return [Kind.RAGGED, np.array([len(item) for item in items]), flat]
        return [Kind.LIST, *map(self.write, items)]


def read(node: Any) -> Any:
    """The Python value of a node that `wire` has decoded."""
    if isinstance(node, list):
        return _READERS[node[0][0]](*node[1:])
    if node is None or isinstance(node, bytes):
        return node
    return _plain_list(node)[0] if node.shape == (1,) else node


def _array(values: Any, dtype: Any = None) -> Any:
    if isinstance(values, list):
        return pd.Series(read(values), dtype=object).to_numpy()
    return values if dtype is None else values.astype(read(dtype))


def _plain_list(values: Any) -> list[Any]:
    if isinstance(values, np.ndarray):
        return values.tolist()
    return list(values.to_numpy(object, na_value=None).tolist())


def _ragged(lengths: Any, flat: Any) -> list[list[Any]]:
    items, edges = _plain_list(flat), [0, *itertools.accumulate(lengths.tolist())]
    return [items[start:end] for start, end in itertools.pairwise(edges)]


def _index(names: Any, *levels: Any) -> pd.Index:
    if len(levels) == 1:
        return pd.Index(read(levels[0]), name=read(names)[0], tupleize_cols=False)
    return pd.MultiIndex.from_arrays([read(level) for level in levels], names=read(names))


def _labelled(frame: pd.DataFrame, index: Any, columns: Any, attrs: Any) -> pd.DataFrame:
    frame.columns, frame.attrs = read(columns), read(attrs) or {}
    frame.index = read(index)
    return frame


def _frame(index: Any, columns: Any, attrs: Any, *data: Any) -> pd.DataFrame:
    rows = pd.RangeIndex(len(read(index)))
    return _labelled(pd.DataFrame(dict(enumerate(map(read, data))), rows), index, columns, attrs)


def _matrix(values: Any, *labels: Any) -> pd.DataFrame:
    array = read(values)
    return _labelled(pd.DataFrame(array, dtype=array.dtype, copy=False), *labels)


def _object(path: Any, fields: Any, **matrices: pd.DataFrame) -> Any:
    # Version 1 wrote the class's module where later ones write their number.
    version, _, name = read(path).partition(":")
    values = read(fields)
    for field, matrix in matrices.items():
        matrix.index.name, matrix.columns.name = values[field]
    return build(int(version) if version.isdigit() else 1, name, values | matrices)


def _stored(data: bytes, more: Any) -> Any:
    _, path, fields = wire.decode(data)
    return _object(path, fields, **read(more))


def _archive(name: Any, data: bytes) -> Any:
    return _opened(read(name), data)


@functools.lru_cache(maxsize=1)  # R often asks one result several things in a row
def _opened(name: str, data: bytes) -> Any:
    return archive.load(data, record_class(name))


def _durations(seconds: Floats, form: Any) -> Any:
    durations = pd.to_timedelta(seconds, unit="s")
    if read(form) == "array":
        return durations.to_numpy()
    return durations[0] if len(durations) == 1 else list(durations)


def _survival(time: pd.Series, event: pd.Series, stated: bool) -> pd.DataFrame:
    if not stated:  # the frame will not keep the event's own name, which may say "censored"
        event_indicator(event.dropna())
    (time, event), index = align(time=time, event=event)
    return pd.DataFrame({"time": time.array, "event": event.array}, index)


def _learner(key: Any, features: Any) -> Any:
    from validomics.from_r.learners import RLearner

    learner = RLearner("R", read(key))
    return learner if features is None else (learner, read(features))


def _selector(key: Any) -> Any:
    from validomics.from_r.learners import RSelector

    return RSelector(read(key))


_READERS: dict[int, Callable[..., Any]] = {
    Kind.ARRAY: _array,
    Kind.LOAN: loans.borrow,
    Kind.DATES: lambda seconds: pd.to_datetime(seconds, unit="s").to_numpy(),
    Kind.SEQUENCE: _plain_list,
    Kind.LIST: lambda *items: [read(item) for item in items],
    Kind.RAGGED: _ragged,
    Kind.TUPLE: lambda items: tuple(read(items)),
    Kind.DICT: lambda keys, values: dict(zip(read(keys), read(values), strict=True)),
    Kind.INDEX: _index,
    Kind.SERIES: lambda values, index, name: pd.Series(read(values), read(index), name=read(name)),
    Kind.FRAME: _frame,
    Kind.MATRIX: _matrix,
    Kind.TRANSPOSE: lambda matrix: read(matrix).T,
    Kind.OBJECT: _object,
    Kind.STORED: _stored,
    Kind.ARCHIVE: _archive,
    Kind.DURATIONS: _durations,
    Kind.LEARNER: _learner,
    Kind.SELECTOR: _selector,
    Kind.SURVIVAL: lambda *parts: _survival(*map(read, parts)),
}
