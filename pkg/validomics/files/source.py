"""From a path to lines of bytes, whether the file is text or a workbook, gzipped or not."""

from __future__ import annotations

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from validomics.base import limits
from validomics.files import workbook
from validomics.files.provenance import FilePath, remember_input
from validomics.files.unpacking import DAMAGE, unpack

_BUFFER = 1 << 17
_BYTES_HELD_FOR_A_BYTE = 12  # a table read whole becomes a Python string for each cell


@dataclass(frozen=True)
class Source:
    """An open file. `size` counts its bytes once unpacked; `start` is its first few."""

    name: str
    stream: io.BufferedReader
    size: int
    start: bytes


@contextmanager
def open_source(path: FilePath, columns: Sequence[str] = ()) -> Iterator[Source]:
    """Open a file; whatever goes wrong in unpacking or decoding it is told under its name.

    `book.xlsx#Name` is that sheet of a workbook. `columns` help to choose one otherwise.
    """
    name = readable_name(os.fspath(path))
    file, sheet = os.path.expanduser(path), None
    if not os.path.exists(file) and os.path.isfile(file.rpartition("#")[0]):
        file, _, sheet = file.rpartition("#")
    remember_input(file)
    try:
        with open(file, "rb") as opened:
            content, size = unpack(opened, name)
            start = content.read(_BUFFER)
            content.seek(0)
            if start.startswith(workbook.SIGNATURES):
                text = workbook.sheet_as_text(content.read(), name, sheet, columns)
                content, size = io.BytesIO(text), len(text)
            elif b"\0" in start:
                raise ValueError(_not_utf8(name))
            elif b"\r" in start and b"\n" not in start:  # Excel's "CSV (Macintosh)"
                limits.require_memory(3 * size, f"reading {name}")
                content = io.BytesIO(content.read().replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            stream: Any = io.BufferedReader(_Limited(content, size, name), _BUFFER)
            if start.startswith(codecs.BOM_UTF8):
                stream.read(len(codecs.BOM_UTF8))
            yield Source(name, stream, size, stream.peek()[:4096])
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
        raise ValueError(_not_utf8(name, f" (near {near!r})")) from None
    except DAMAGE as error:
        raise ValueError(f"{name} is damaged or cut short: {error}") from None


def read_text(path: FilePath) -> str:
    """A whole file as text; a workbook's sheet comes with tabs between its cells."""
    with open_source(path) as source:
        return source.stream.read().decode()


def readable_name(file_name: str) -> str:
    """A file's name as a label. A byte that is not UTF-8 cannot be drawn, so it is spelt out."""
    return file_name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _not_utf8(name: str, place: str = "") -> str:
    return f"{name} is not UTF-8 text{place}; save it as 'CSV UTF-8' or as .xlsx"


class _Limited(io.RawIOBase):
    """Passes bytes on until a line is too long, or more is asked for at once than would fit."""

    def __init__(self, content: Any, size: int, name: str) -> None:
        self._content, self._size, self._name = content, size, name
        self._line = 0  # bytes since the last line break

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._next(min(len(buffer), _BUFFER))
        buffer[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        needed = _BYTES_HELD_FOR_A_BYTE * self._size
        limits.require_memory(needed, f"reading {self._name}", "check that it is the right file")
        return b"".join(iter(lambda: self._next(_BUFFER), b""))

    def _next(self, count: int) -> bytes:
        piece = self._content.read(count)
        last = piece.rfind(b"\n")
        self._line = self._line + len(piece) if last < 0 else len(piece) - last - 1
        limits.check_line(self._line, self._name)
        return piece
