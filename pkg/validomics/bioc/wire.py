"""Plain data as bytes: the one conversion between Python and R. `bridge.R` holds its mirror.

rpy2 and reticulate each corrupt some kind of missing value, so neither is trusted with more than
a raw vector. What crosses:

| Python                                       | R                     | back in Python          |
|----------------------------------------------|-----------------------|-------------------------|
| None                                         | NULL                  | None                    |
| float, or an array of them                   | double (NaN is NA)    | float64 array           |
| int, or an array of them                     | integer               | int32 array†            |
| bool, or an array of them                    | logical               | bool array†             |
| str, or an array or a list of them           | character             | object array, NA None   |
| Categorical                                  | factor                | Categorical             |
| bytes                                        | raw                   | bytes                   |
| dict with text keys                          | named list            | dict                    |
| any other list or tuple                      | unnamed list          | list                    |
| DataFrame, without its index                 | data.frame            | DataFrame               |

† With an NA, pandas' `Int32` or `boolean` array. A Series or an Index crosses as its values, and
integers beyond 32 bits as doubles. R has no scalars, so a vector of one returns as an array of
one. Axes are reversed, so samples × genes here is genes × samples there. Names and dimnames do not
cross: pass them as vectors.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

NULL, DOUBLE, INTEGER, LOGICAL, TEXT, RAW, FACTOR, LIST, NAMED_LIST, TABLE = range(10)
_NA_INTEGER = np.iinfo(np.int32).min
# Counts are doubles, as R's integers stop at 2³¹.
_HEADER = struct.Struct("=3d")  # kind, length, number of axes


def encode(value: Any) -> bytearray:
    return bytearray().join(_pieces(value))


def decode(message: Any) -> Any:
    """A message's value. One that is malformed, as in a damaged saved result, is a ValueError."""
    try:
        return _Reader(message).value()
    except (struct.error, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise ValueError(f"the data from R are damaged: {error}") from error


def read_raw(stream: BinaryIO) -> bytes | None:
    """The next raw vector that R wrote to a stream; None if the stream ends first."""
    if len(header := stream.read(_HEADER.size)) < _HEADER.size:
        return None
    content = stream.read(length := int(_HEADER.unpack(header)[1]))
    return content if len(content) == length else None


def _pieces(value: Any) -> Iterator[bytes]:
    if value is None:
        yield _header(NULL, 0)
    elif isinstance(value, int) and not isinstance(value, bool) and abs(value) < -_NA_INTEGER:
        yield _header(INTEGER, 1) + struct.pack("=i", value)  # the commonest part, so without NumPy
    elif isinstance(value, bytes | bytearray):
        yield from (_header(RAW, len(value)), bytes(value))
    elif isinstance(value, dict | pd.DataFrame):
        names = [str(name) for name in value]
        kind = NAMED_LIST if isinstance(value, dict) else TABLE
        yield from _parts(kind, [names, *(item for _, item in value.items())])
    elif isinstance(value, list | tuple):
        if all(isinstance(item, str) for item in value):
            yield _header(TEXT, len(value))
            yield from _strings(value, np.zeros(len(value), dtype=bool))
        else:
            yield from _parts(LIST, list(value))
    elif isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        factor = pd.Categorical(value)
        codes = pd.arrays.IntegerArray(factor.codes.astype(np.int32) + 1, factor.codes < 0)
        levels = [str(level) for level in factor.categories]
        yield from _parts(FACTOR, [codes, levels, bool(factor.ordered)])
    else:
        yield from _vector(value)


def _parts(kind: int, parts: list[Any]) -> Iterator[bytes]:
    yield _header(kind, len(parts))
    for part in parts:
        yield from _pieces(part)


def _vector(value: Any) -> Iterator[bytes]:
    nullable = isinstance(getattr(value, "dtype", None), pd.api.extensions.ExtensionDtype)
    array = np.asarray(value, dtype=object if nullable else None)
    flat = array.ravel()
    axes = array.shape[::-1] if array.ndim > 1 else ()
    if flat.dtype.kind in "biuf":  # no gaps but NaN, which crosses as it is
        kind = _kind(flat, flat.dtype)
        yield _header(kind, flat.size, axes)
        yield flat.astype(np.float64 if kind == DOUBLE else np.int32, copy=False).tobytes()
        return
    missing = pd.isna(flat)
    present = flat[~missing]
    kind = _kind(present, getattr(value, "dtype", array.dtype))
    yield _header(kind, flat.size, axes)
    if kind == TEXT:
        yield from _strings(present.tolist(), missing)
    else:
        numbers = np.full(flat.size, *((np.nan,) if kind == DOUBLE else (_NA_INTEGER, np.int32)))
        numbers[~missing] = present
        yield numbers.tobytes()


def _header(kind: int, length: int, axes: tuple[int, ...] = ()) -> bytes:
    return struct.pack(f"={3 + len(axes)}d", kind, length, len(axes), *axes)


def _strings(present: Sequence[str], missing: np.ndarray) -> Iterator[bytes]:
    text = "\0".join([*present, ""])
    if text.count("\0") != len(present):
        raise ValueError("R's strings cannot hold a NUL character")
    yield from _vector(missing)
    yield from _pieces(text.encode("utf-8", "surrogateescape"))


def _kind(present: np.ndarray, dtype: Any) -> int:
    content = {"b": "boolean", "i": "integer", "u": "integer", "f": "floating"}.get(dtype.kind)
    content = content or pd.api.types.infer_dtype(present)
    if content == "boolean":
        return LOGICAL
    if content == "integer" and (not present.size or _fit_integers(present)):
        return INTEGER
    if content in ("integer", "floating", "mixed-integer-float"):
        return DOUBLE
    if content in ("string", "empty"):
        return TEXT
    raise ValueError(f"only numbers, booleans and text can be passed to R; got {content} values")


def _fit_integers(values: np.ndarray) -> bool:
    return int(values.min()) > _NA_INTEGER and int(values.max()) < -_NA_INTEGER


class _Reader:
    def __init__(self, message: Any) -> None:
        self._message, self._position = memoryview(message), 0

    def _take(self, dtype: Any, count: int) -> np.ndarray:
        array = np.frombuffer(self._message, dtype, count, self._position)
        self._position += array.nbytes
        return array.copy()  # aligned, and free of R's memory

    def value(self) -> Any:
        kind, length, n_axes = _HEADER.unpack_from(self._message, self._position)
        if not (NULL <= kind <= TABLE and 0 <= length <= len(self._message) and 0 <= n_axes <= 64):
            raise struct.error("a part has no such kind or size")
        kind, length, n_axes = int(kind), int(length), int(n_axes)
        self._position += _HEADER.size
        if kind == NULL:
            return None
        if kind == RAW:
            return self._take(np.uint8, length).tobytes()
        if kind >= FACTOR:
            return _assemble(kind, [self.value() for _ in range(length)])
        shape = self._take(np.float64, n_axes).astype(int)[::-1] if n_axes else ()
        vector = self._vector(kind, length)
        return vector.reshape(tuple(shape)) if n_axes > 1 else vector

    def _vector(self, kind: int, length: int) -> Any:
        if kind == DOUBLE:
            numbers = self._take(np.float64, length)
            numbers[np.isnan(numbers)] = np.nan  # R's NA is a signalling NaN, on which NumPy warns
            return numbers
        if kind == TEXT:
            missing, text = self.value(), self.value()
            strings = np.full(length, None)
            strings[~missing] = text.decode("utf-8", "surrogateescape").split("\0")[:-1]
            return strings
        numbers = self._take(np.int32, length)
        missing = numbers == _NA_INTEGER
        if kind == LOGICAL:
            return pd.arrays.BooleanArray(numbers != 0, missing) if missing.any() else numbers != 0
        return pd.arrays.IntegerArray(numbers, missing) if missing.any() else numbers


def _assemble(kind: int, parts: list[Any]) -> Any:
    if kind == LIST:
        return parts
    if kind == FACTOR:
        codes, levels, ordered = parts
        codes = pd.array(codes, dtype="Int32").to_numpy(np.int32, na_value=0)
        return pd.Categorical.from_codes(codes - 1, list(levels.ravel()), bool(ordered[0]))
    names, items = parts[0].ravel(), parts[1:]
    if kind == NAMED_LIST:
        return dict(zip(names, items, strict=True))
    return pd.DataFrame(dict(enumerate(items))).set_axis(list(names), axis=1)
