"""Finished tasks on disk, so that a run that was stopped or killed resumes to the same bits."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from validomics.files.writing import FilePath

_APPLICATION_ID = 0x564F434B  # "VOCK": marks the file as ours
_SEAL_BYTES = 32


def fingerprint(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        digest.update(repr(part.shape if is_array else part).encode())
        if is_array:
            digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()


class Checkpoint:
    """An SQLite file of task results, each written whole or not at all.

    SQLite keeps no checksums, so each result starts with a digest of itself and of its number.
    """

    def __init__(self, path: FilePath, run: str) -> None:
        self._path = Path(path)
        try:
            self._database = sqlite3.connect(path, isolation_level=None)
        except sqlite3.Error as error:
            raise OSError(f"cannot open the checkpoint {path}: {error}") from None
        try:
            self._claim(run)
            for _ in self.finished():
                pass
        except (sqlite3.DatabaseError, ValueError) as error:
            self.close()
            advice = "" if type(error) is ValueError else "; if it is a damaged one, delete it"
            raise ValueError(f"cannot resume from {path}: {error}{advice}") from None

    def _claim(self, run: str) -> None:
        execute = self._database.execute
        execute("PRAGMA synchronous = NORMAL")
        execute("BEGIN IMMEDIATE")
        if not execute("SELECT name FROM sqlite_master").fetchall():
            execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            execute("CREATE TABLE run (fingerprint TEXT)")
            execute("CREATE TABLE tasks (number INTEGER PRIMARY KEY, records BLOB)")
            execute("INSERT INTO run VALUES (?)", (run,))
        if execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
            raise ValueError("it is not a validomics checkpoint")
        if execute("SELECT fingerprint FROM run").fetchone() != (run,):
            raise ValueError(
                "that checkpoint is from other data, other settings or another version. "
                "Repeat that run to finish it, or delete the file to start afresh"
            )
        execute("COMMIT")

    def finished(self) -> Iterator[tuple[int, bytes]]:
        """(Task number, its records' bytes) for each task that is done."""
        rows = self._database.execute("SELECT number, records FROM tasks ORDER BY number")
        last = None
        for number, sealed in rows:
            records = sealed[_SEAL_BYTES:] if isinstance(sealed, bytes) else b""
            if sealed != _sealed(number, records) or (last is not None and number <= last):
                raise ValueError("that checkpoint is damaged; delete the file to start afresh")
            last = number
            yield number, records

    def add(self, number: int, records: bytes) -> None:
        row = number, _sealed(number, records)
        try:
            self._database.execute("REPLACE INTO tasks VALUES (?, ?)", row)
        except sqlite3.Error as error:
            raise OSError(f"cannot write to the checkpoint {self._path}: {error}") from None

    def close(self) -> None:
        self._database.close()


def _sealed(number: int, records: bytes) -> bytes:
    return hashlib.sha256(f"{number} ".encode() + records).digest() + records
