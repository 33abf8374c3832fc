"""Which files were read as inputs, so that no result ever takes the place of one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

FilePath = str | os.PathLike[str]
Identity = tuple[int, int, int, int]

_session_inputs: set[Identity] = set()
_command_inputs: set[Identity] | None = None


def remember_input(path: FilePath) -> None:
    """Every reader calls this. A name that is no file is passed over."""
    if identity := _identity(path):
        _inputs().add(identity)


def is_input(path: FilePath) -> bool:
    """Whether the file was read, under this name or any other, and has not changed since."""
    return _identity(path) in _inputs()


def in_command() -> bool:
    """A command is one run, whereas a session may read its results and then make them afresh."""
    return _command_inputs is not None


@contextmanager
def one_command(named: Iterable[FilePath]) -> Iterator[None]:
    """Within this, the inputs are the files `named` and any others that are then read."""
    global _command_inputs
    _command_inputs = set()
    try:
        for path in named:
            remember_input(path)
        yield
    finally:
        _command_inputs = None


def _inputs() -> set[Identity]:
    return _session_inputs if _command_inputs is None else _command_inputs


def _identity(path: FilePath) -> Identity | None:
    if not os.path.isfile(path := os.path.expanduser(path)):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size
