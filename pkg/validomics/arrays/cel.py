"""Finding CEL files, proving them whole, and having Bioconductor read them.

affyio fills a truncated text or Calvin file with zeros, so it only ever sees a copy whose structure
has been checked here. Other damage can crash it, so it runs in a process of its own.
"""

from __future__ import annotations

import glob
import gzip
import os
import re
import struct
import uuid
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from validomics.base import limits
from validomics.base.inputs import Floats, listing
from validomics.bioc import separate, session
from validomics.files.source import FilePath, readable_name
from validomics.files.unpacking import DAMAGE, unpack

_SUFFIX = re.compile(r"(\.cel)(\.gz)?$", re.IGNORECASE)
_GZIP, _TEXT, _BINARY, _CALVIN = b"\x1f\x8b", b"[CEL]", b"\x40\0\0\0\x04\0\0\0", b"\x3b\x01"
_HEAD_BYTES = 1 << 16
_TRUNCATED = "truncated or damaged"


class UnusableArray(ValueError):
    """One file cannot be used; the rest of the run goes on."""


@dataclass(frozen=True)
class Scan:
    intensity: Floats  # cell y × columns + x
    size: tuple[int, int]  # columns, rows
    date: str | None = None  # as 2002-10-13


def find_cel_files(given: FilePath | Iterable[FilePath]) -> dict[str, Path]:
    """Files by array name, which is the file's name less `.CEL` or `.CEL.gz`."""
    found: dict[str, Path] = {}
    for entry in [given] if isinstance(given, str | os.PathLike) else given:
        for path in _expand(Path(entry).expanduser()):
            name = _SUFFIX.sub("", readable_name(path.name))
            if found.setdefault(name, path).resolve() != path.resolve():
                raise ValueError(
                    f"two files would both be the array {name!r}: {found[name]} and {path}. "
                    "Rename one, or leave it out"
                )
    if not found:
        raise ValueError("no CEL files were given")
    return found


def _expand(entry: Path) -> list[Path]:
    if entry.is_file():
        return [entry]
    if entry.is_dir():
        visible = sorted(path for path in entry.iterdir() if not path.name.startswith("."))
        if files := [path for path in visible if _SUFFIX.search(path.name)]:
            return files
        held = f"; it holds {listing(path.name for path in visible)}" if visible else ""
        raise ValueError(f"the folder {entry} has no .CEL or .CEL.gz files{held}")
    if matches := sorted(glob.glob(str(entry))):
        return [Path(match) for match in matches]
    raise ValueError(f"there is no file or folder {entry}")


def read_head(path: Path) -> bytes:
    """The start of a file, gzipped or not: enough to hold its header."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(_GZIP):
        return zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
    return head


def read_whole(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content, size = unpack(file, "it")
            limits.require_memory(3 * size, "it", "check that it is the right file")
            return content.read()
    except limits.LimitError as error:
        raise UnusableArray(str(error)) from error
    except DAMAGE as error:
        raise UnusableArray(f"{_TRUNCATED}: its compressed data do not unpack") from error


def chip_type(path: Path) -> str:
    """The chip that a CEL file's header names."""
    try:
        head = read_head(path)
    except (OSError, zlib.error) as error:
        raise UnusableArray(f"unreadable: {error}") from error
    if head.startswith(_CALVIN) and b"affymetrix-calvin-intensity" in head[:64]:
        _, _, value = head.partition("affymetrix-array-type".encode("utf-16-be"))
        text = value[4 : 4 + int.from_bytes(value[:4], "big")]
        name = text.decode("utf-16-be", "replace").partition("\0")[0]
        name = name if len(text) == int.from_bytes(value[:4], "big") else ""
    elif head.startswith((_TEXT, _BINARY)):
        match = re.search(rb"DatHeader=.{0,1000}?([!-~]{1,100})\.1sq", head)
        name = match[1].decode() if match else ""
    else:
        raise UnusableArray("not a CEL file" if head else "an empty file")
    if not name:
        raise UnusableArray(f"{_TRUNCATED}: its header names no chip")
    return name


def checked_copy(path: Path, folder: Path) -> Path:
    """Copy a whole CEL file into `folder`. Safe on any thread."""
    try:
        content = read_whole(path)
        whole = _is_whole(content)
    except OSError as error:
        raise UnusableArray(f"unreadable: {error}") from error
    except struct.error:
        whole = False
    if not whole:
        raise UnusableArray(f"{_TRUNCATED}: it holds less than its header promises")
    copy = folder / f"{uuid.uuid4().hex}.CEL"
    # affyio reads the binary format twice as fast through zlib, here with nothing to inflate.
    copy.write_bytes(gzip.compress(content, 0) if content.startswith(_BINARY) else content)
    return copy


def _is_whole(content: bytes) -> bool:
    if content.startswith(_TEXT):
        return _is_whole_text(content)
    return _is_whole_binary(content) if content.startswith(_BINARY) else _is_whole_calvin(content)


def _is_whole_text(content: bytes) -> bool:
    size = re.search(rb"\nCols=(\d{1,9})\s+Rows=(\d{1,9})", content)
    header = re.search(rb"\nCellHeader=.*\n", content)
    if not size or not header:
        return False
    end = content.find(b"[", header.end())
    cells = content[header.end() : end if end > 0 else content.rfind(b"\n")].rstrip()
    return cells.count(b"\n") + 1 == int(size[1]) * int(size[2]) and b"\0" not in cells


def _is_whole_binary(content: bytes) -> bool:
    columns, rows, cells = struct.unpack_from("<3i", content, 8)
    position = 20
    for _ in ("header", "algorithm", "parameters"):
        position += 4 + struct.unpack_from("<I", content, position)[0]
    return 0 < cells == columns * rows and len(content) >= position + 16 + 10 * cells


def _is_whole_calvin(content: bytes) -> bool:
    """Follow the chain of data sets: intensity, SD, pixels, outliers, masks."""
    _, data_set, count = struct.unpack_from(">3I", content, struct.unpack_from(">I", content, 6)[0])
    for _ in range(count):
        start, following = struct.unpack_from(">2I", content, data_set)
        if not data_set < start <= min(following, len(content)):
            return False
        data_set = following
    return count > 0 and data_set <= len(content) + 1  # some writers point one byte past the end


def read_copy(copy: Path) -> Scan:
    """Read and remove what `checked_copy` made. Main thread only."""
    try:
        read = separate.call("affy.R", "read_cel", _patience(copy), path=str(copy))
    except session.RError as error:
        reason = " ".join(str(error).replace(str(copy), "").split())
        raise UnusableArray(f"{_TRUNCATED}; affyio fails on it: {reason}") from error
    finally:
        copy.unlink()
    columns, rows = read["size"].tolist()
    return Scan(read["intensity"].ravel(), (columns, rows), scan_date(read["scan_date"][0]))


def _patience(path: Path) -> float:
    """Seconds to wait for affyio: some hundred times what a sound file takes."""
    return 30 + path.stat().st_size / 1e6


def scan_date(text: str) -> str | None:
    for length, pattern in ((10, "%Y-%m-%d"), (8, "%m/%d/%y")):
        try:
            return datetime.strptime(text.strip()[:length], pattern).date().isoformat()
        except ValueError:
            continue
    return None
