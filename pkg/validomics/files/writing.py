"""The one writer of results: whole or not at all, never over an input, with names kept as text."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from validomics.base.inputs import has_names
from validomics.files import provenance, transaction
from validomics.files.cells import FORMULA
from validomics.files.provenance import FilePath

# A table for CSV, text, bytes, or a function that writes the file at the path it is given.
Content: TypeAlias = pd.DataFrame | str | bytes | Callable[[Path], object]
Run = dict[str, str]  # the digest of each file that one run wrote, by name

_RECORD = ".validomics-files"
_STORED = (".vos", ".vom")


def write_results(folder: FilePath, files: Mapping[str, Content], overwrite: bool = False) -> None:
    """Write each content under its file name. Whatever stops this, all are written or none is.

    Files that an earlier run of the same analysis wrote there and this one does not are removed,
    unless they have been edited or read, so that stale tables never sit beside new ones.
    """
    path = Path(folder)
    with holding_folder(path, overwrite, files):
        stale, runs = _outdated(path, files)
        with transaction.replacing(path, stale) as new:
            for name, content in files.items():
                with _naming(path / name):
                    _write(content, new / name)
            runs.insert(0, {name: _digest(new / name) for name in files})
            entries = ("\n".join(f"{run[name]} {name}" for name in run) for run in runs if run)
            with _naming(path / _RECORD):
                _write("\n\n".join(entries), new / _RECORD)


@contextmanager
def holding_folder(
    folder: FilePath, overwrite: bool = False, names: Iterable[str] = ()
) -> Iterator[None]:
    """Keep other runs out of a folder, or fail now if the files `names` could not go there."""
    path = Path(folder)
    with transaction.locked(path):
        if not overwrite and any(not entry.name.startswith(".") for entry in path.iterdir()):
            raise FileExistsError(
                f"{path} already holds files; choose another folder, or pass --overwrite"
            )
        runs = [] if provenance.in_command() else _recorded_runs(path)
        for target in (path / name for name in names):
            if not (provenance.is_input(target) and any(_is_from(run, target) for run in runs)):
                check_file(target, overwrite=True)
        yield


def claim_folder(folder: FilePath, overwrite: bool = False) -> None:
    """Fail before long work starts if its results could not be written."""
    with holding_folder(folder, overwrite):
        pass


def check_file(path: FilePath, overwrite: bool = False) -> None:
    """Fail before long work starts if this one file could not be written."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise FileExistsError(f"{target} is a folder or a device; name a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {target}: there is no folder {target.parent}")
    if provenance.is_input(target):
        raise ValueError(f"the results would replace the input {target}; write them elsewhere")
    if target.exists() and not overwrite:
        raise FileExistsError(f"{target} exists; choose another name, or ask to overwrite it")


@contextmanager
def atomic_path(path: FilePath, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole."""
    target = Path(path)
    check_file(target, overwrite)
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        with _naming(target):
            yield scratch
            transaction.flush(scratch)
        check_file(target, overwrite)  # another run may have finished meanwhile
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_table(frame: pd.DataFrame, path: FilePath, overwrite: bool = False) -> None:
    """Write a CSV, with the index unless that is mere row numbers."""
    with atomic_path(path, overwrite) as scratch:
        _write(frame, scratch)


def as_text(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def _write(content: Content, path: Path) -> None:
    # A file's name need not be UTF-8, and reports quote such names.
    if isinstance(content, pd.DataFrame):
        _inert(content).to_csv(path, index=False, errors="backslashreplace")
    elif isinstance(content, str):
        path.write_text(content, "utf-8", "backslashreplace")
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        content(path)


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    if has_names(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.rename(columns=as_text)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            frame.isetitem(position, frame.iloc[:, position].astype(object).map(as_text))
    return frame


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    """A full disk is reported under the file's own name, not under its scratch name."""
    try:
        yield
    except OSError as error:
        why = error.strerror or error
        raise OSError(f"cannot write {target}: {why}; nothing there was changed") from error


def _recorded_runs(folder: Path) -> list[Run]:
    record = folder / _RECORD
    runs = record.read_text("utf-8", "replace").split("\n\n") if record.exists() else []
    return [{line[65:]: line[:64] for line in run.splitlines()} for run in runs]


def _outdated(folder: Path, names: Collection[str]) -> tuple[list[str], list[Run]]:
    """The earlier files that `names` make stale, and the record of those that stay."""
    stale, runs = [], []
    # A report alone cannot make a stored study or model again, so it never removes one.
    spared = () if provenance.in_command() else _STORED
    for run in _recorded_runs(folder):
        # With no table in common, they are another analysis's results and not stale ones of this.
        if any(name.endswith(".csv") and name in names for name in run):
            others = (path for path in folder.iterdir() if path.name not in names)
            for path in others:
                needed = path.suffix in spared or provenance.is_input(path)
                if not needed and _is_from(run, path):
                    stale.append(path.name)
        runs.append({name: run[name] for name in run if name not in (*names, *stale)})
    return stale, runs


def _is_from(run: Run, path: Path) -> bool:
    return path.name in run and path.is_file() and _digest(path) == run[path.name]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
