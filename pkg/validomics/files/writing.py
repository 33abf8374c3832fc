"""Writing results: atomically, never over earlier ones unasked, and with names kept as text."""

from __future__ import annotations

import hashlib
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from validomics.base.inputs import has_names
from validomics.files.cells import FORMULA
from validomics.files.source import FilePath

_RECORD = ".validomics-files"


@contextmanager
def atomic_path(path: FilePath, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise FileExistsError(f"{target} is a folder or a device; name a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {target}: there is no folder {target.parent}")
    if target.exists() and not overwrite:
        raise FileExistsError(f"{target} exists; choose another name, or ask to overwrite it")
    scratch = target.with_name(f".{uuid.uuid4().hex}.{target.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def claim_folder(folder: FilePath, overwrite: bool = False) -> None:
    """Fail before long work starts if its results could not be written."""
    path = Path(folder)
    if not overwrite and path.is_dir() and any(not p.name.startswith(".") for p in path.iterdir()):
        raise FileExistsError(
            f"{path} already holds files; choose another folder, or pass --overwrite"
        )
    path.mkdir(parents=True, exist_ok=True)
    if not os.access(path, os.W_OK):
        raise PermissionError(f"cannot write to {path}")


def write_results(
    folder: FilePath, files: Mapping[str, pd.DataFrame | str], overwrite: bool = False
) -> None:
    """Write tables as CSV and strings as text, each under its file name.

    Files that an earlier run of the same analysis wrote there and this one does not are removed,
    unless they have been edited, so that stale tables never sit beside new ones.
    """
    claim_folder(folder, overwrite)
    record = Path(folder) / _RECORD
    runs = record.read_text("utf-8").split("\n\n") if overwrite and record.exists() else []
    for name, content in files.items():
        if isinstance(content, str):
            write_text(content, Path(folder) / name, overwrite)
        else:
            write_table(content, Path(folder) / name, overwrite)
    kept = ["\n".join(_entry(Path(folder) / name) for name in files)]
    for run in runs:
        entries = {entry.partition(" ")[2]: entry for entry in run.splitlines()}
        # With no table in common, they are another analysis's results and not stale ones of this.
        if not any(name.endswith(".csv") and name in files for name in entries):
            kept.append("\n".join(entry for name, entry in entries.items() if name not in files))
            continue
        for path in Path(folder).iterdir():
            stale = path.name in entries and path.name not in files and path.is_file()
            if stale and _entry(path) == entries[path.name]:
                path.unlink()
    write_text("\n\n".join(filter(None, kept)), record, True)


def _entry(path: Path) -> str:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {path.name}"


def write_text(text: str, path: FilePath, overwrite: bool = False) -> None:
    with atomic_path(path, overwrite) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_table(frame: pd.DataFrame, path: FilePath, overwrite: bool = False) -> None:
    """Write a CSV, with the index unless that is mere row numbers."""
    if has_names(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.rename(columns=as_text)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            frame.isetitem(position, frame.iloc[:, position].astype(object).map(as_text))
    with atomic_path(path, overwrite) as scratch:
        frame.to_csv(scratch, index=False)


def as_text(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
