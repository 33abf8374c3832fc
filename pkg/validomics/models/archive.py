"""The file format of studies and models: a ZIP of one JSON manifest and NumPy arrays. No pickle."""

from __future__ import annotations

import io
import json
import math
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from validomics import __version__
from validomics.base import limits
from validomics.files.unpacking import open_zip, read_member
from validomics.files.writing import FilePath, atomic_path
from validomics.models.migrations import build
from validomics.models.records import FORMAT_VERSION, stored_name

_MANIFEST = "manifest.json"
# Records of every feature, which all the models of a study hold. They contain no other record.
_SHARED = {"Preparation", "LogCpm", "ComBat", "Standardized", "Ranked", "Profile"}

Stored = TypeVar("Stored")


def to_bytes(value: Any) -> bytes:
    """Store a dataclass. Only plain data and the classes in `records` may lie inside it."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        content = _Writer(archive).encode(value)
        header = {"format": "validomics", "version": FORMAT_VERSION, "written_by": __version__}
        _add(archive, _MANIFEST, json.dumps(header | {"content": content}, allow_nan=False))
    return buffer.getvalue()


def save(data: bytes, path: FilePath, overwrite: bool) -> None:
    with atomic_path(path, overwrite) as scratch:
        scratch.write_bytes(data)


def load(source: FilePath | bytes, *kinds: type[Stored]) -> Stored:
    name = "the stored data" if isinstance(source, bytes) else str(source)
    content = source if isinstance(source, bytes) else Path(source).read_bytes()
    try:
        with open_zip(content, "it") as archive:
            member = archive.getinfo(_MANIFEST)
            limits.check_bytes(member.file_size, limits.MAX_MANIFEST_BYTES, "its manifest")
            manifest = json.loads(read_member(archive, member))
            if manifest["version"] > FORMAT_VERSION:
                raise ValueError(
                    f"it has format version {manifest['version']}, from validomics "
                    f"{manifest['written_by']}; upgrade to open it"
                )
            if (found := manifest["content"]["type"]) not in map(stored_name, kinds):
                raise ValueError(f"it holds a {found}")
            return _Reader(archive, manifest["version"]).decode(manifest["content"])
    except ValueError as error:
        raise ValueError(f"cannot open {name} as a {kinds[0].__name__}: {error}") from None
    except Exception as error:  # NumPy, pandas and each record have their own ways to object
        raise ValueError(f"{name} is damaged, or is not a validomics file ({error})") from error


def _add(archive: zipfile.ZipFile, name: str, data: bytes | str) -> None:
    # A bare ZipInfo has a fixed date, so that the same result gives the same file.
    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._shared: dict[int, tuple[int, Any]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "value": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [item if type(item) is str else self.encode(item) for item in value]
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            name, buffer = f"arrays/{len(self._archive.filelist)}.npy", io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            _add(self._archive, name, buffer.getvalue())
            return {"type": "array", "file": name}
        if id(value) in self._shared:
            return {"type": "same", "number": self._shared[id(value)][0]}
        kind, parts = self._parts(value)
        if kind in _SHARED:
            self._shared[id(value)] = len(self._shared), value
        return {"type": kind, "fields": {key: self.encode(part) for key, part in parts.items()}}

    def _parts(self, value: Any) -> tuple[str, dict[str, Any]]:
        if name := stored_name(type(value)):
            names = getattr(value, "_fields", None) or [field.name for field in fields(value)]
            return name, {field: getattr(value, field) for field in names}
        if isinstance(value, dict):
            return "dict", value
        if isinstance(value, tuple):
            return "tuple", {"items": list(value)}
        if isinstance(value, pd.Index):
            levels = [_column(value.get_level_values(i)) for i in range(value.nlevels)]
            return "index", {"names": list(value.names), "levels": levels}
        if isinstance(value, pd.Series):
            return "series", {"name": value.name, "index": value.index, "data": _column(value)}
        if isinstance(value, pd.DataFrame):
            data = [_column(column) for _, column in value.items()]
            return "frame", {"index": value.index, "columns": value.columns, "data": data}
        raise ValueError(f"a {type(value).__name__} cannot be stored without pickle")


def _column(values: pd.Series | pd.Index) -> Any:
    if (array := values.to_numpy()).dtype.kind in "biuf":
        return array
    plain = bool | int | float | str | np.number | np.bool_ | None
    return [
        item if type(item) is str or isinstance(item, plain) else str(item)
        for item in values.tolist()
    ]


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, version: int) -> None:
        self._archive, self._version = archive, version
        # Each array is read once, or a short manifest could fill the memory with copies.
        self._unread = {member.filename: member for member in archive.infolist()}
        self._shared: list[Any] = []
        self._makers: dict[str, Any] = {
            "tuple": lambda items: tuple(items),
            "index": _index,
            "series": lambda name, index, data: pd.Series(data, index, name=name),
            "frame": _frame,
        }

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        if node["type"] == "float":
            return float(node["value"])
        if node["type"] == "array":
            content = read_member(self._archive, self._unread.pop(node["file"]))
            return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        if node["type"] == "same":
            return self._shared[node["number"]]
        parts = {key: self.decode(part) for key, part in node["fields"].items()}
        if node["type"] in self._makers:
            return self._makers[node["type"]](**parts)
        if node["type"] == "dict":
            return parts
        record = build(self._version, node["type"], parts)
        if node["type"] in _SHARED:
            self._shared.append(record)
        return record


def _index(names: list[Any], levels: list[Any]) -> pd.Index:
    if len(names) == 1:
        return pd.Index(levels[0], name=names[0])
    return pd.MultiIndex.from_arrays(levels, names=names)


def _frame(index: pd.Index, columns: pd.Index, data: list[Any]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(data)), index).set_axis(columns, axis=1)
