"""From a path to lines of bytes, whether the file is text or a workbook, gzipped or not."""

from __future__ import annotations

import codecs
import csv
import datetime
import io
import lzma
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from isal import igzip, isal_zlib

from validomics.base.inputs import listing
from validomics.base.names import column_key
from validomics.files.provenance import FilePath, remember_input

_IsalError: Any = isal_zlib.error

_BUFFER = 1 << 17
_GZIP = b"\x1f\x8b"
_XZ = b"\xfd7zXZ"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    """An open file. `size` estimates its bytes once unpacked; `start` is its first few."""

    name: str
    stream: io.BufferedReader
    size: float
    start: bytes


@contextmanager
def open_source(path: FilePath, columns: Sequence[str] = ()) -> Iterator[Source]:
    """Open a file; whatever goes wrong in unpacking or decoding it is told under its name.

    `book.xlsx#Name` is that sheet of a workbook. `columns` help to choose one otherwise.
    """
    name = os.fspath(path)
    file, sheet = os.path.expanduser(name), None
    if not os.path.exists(file) and os.path.isfile(file.rpartition("#")[0]):
        file, _, sheet = file.rpartition("#")
    remember_input(file)
    try:
        with open(file, "rb", buffering=_BUFFER) as opened:
            stream: Any = opened
            size: float = os.fstat(stream.fileno()).st_size
            if (packed := stream.peek()).startswith(_GZIP):
                size *= len(zlib.decompressobj(wbits=31).decompress(packed)) / len(packed)
                stream = io.BufferedReader(igzip.open(stream), _BUFFER)
            elif packed.startswith(_XZ):
                stream, size = _in_memory(lzma.decompress(stream.read()))
            start = stream.peek()
            if start.startswith(_WORKBOOKS):
                stream, size = _in_memory(_sheet_as_text(stream.read(), name, sheet, columns))
            elif b"\0" in start:
                raise ValueError(_not_utf8(name))
            elif b"\r" in start and b"\n" not in start:  # Excel's "CSV (Macintosh)"
                stream, size = _in_memory(b"\n".join(stream.read().splitlines()))
            if start.startswith(codecs.BOM_UTF8):
                stream.read(len(codecs.BOM_UTF8))
            yield Source(name, stream, size, stream.peek()[:4096])
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
        raise ValueError(_not_utf8(name, f" (near {near!r})")) from None
    except (EOFError, lzma.LZMAError, zlib.error, _IsalError, igzip.BadGzipFile) as error:
        raise ValueError(f"{name} is damaged or cut short: {error}") from None


def _not_utf8(name: str, place: str = "") -> str:
    return f"{name} is not UTF-8 text{place}; save it as 'CSV UTF-8' or as .xlsx"


def _in_memory(content: bytes) -> tuple[Any, int]:
    buffer: Any = io.BytesIO(content)
    return io.BufferedReader(buffer, _BUFFER), len(content)


def read_text(path: FilePath) -> str:
    """A whole file as text; a workbook's sheet comes with tabs between its cells."""
    with open_source(path) as source:
        return source.stream.read().decode()


def _sheet_as_text(content: bytes, name: str, sheet: str | None, columns: Sequence[str]) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"{name}: no such sheet; there are {listing(book.sheet_names, 20)}")
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {
            s: book.get_sheet_by_name(s, load_merged_cells=False)
            for s in ([sheet] if sheet else shown)
        }
    except CalamineError as error:
        raise ValueError(f"{name} cannot be read as a workbook: {error}") from None
    wanted = set(map(column_key, columns))

    def fitness(title: str) -> tuple[int, bool, bool]:
        table = sheets[title]
        top = table.to_python(nrows=20) if wanted and table.height else []
        found = wanted & {column_key(cell) for row in top for cell in row}
        return len(found), min(table.height, table.width) > 1, table.height > 0

    scores = {title: fitness(title) for title in sheets}
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if not best or not sheets[best[0]].height:
        return b""
    if len(best) > 1:
        raise ValueError(
            f"{name} has tables on the sheets {listing(best, 20)}; name one, as {name}#{best[0]}"
        )
    text = io.StringIO()
    rows = sheets[best[0]].to_python(skip_empty_area=False)
    csv.writer(text, delimiter="\t").writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    """A workbook holds the ID 157 as 157.0."""
    if type(value) is float:
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value
