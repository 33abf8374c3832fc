"""Compressed files: proved whole and within the limits before any of their content is believed."""

from __future__ import annotations

import io
import lzma
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from validomics.base import limits

_IsalError: Any = isal_zlib.error

# What the libraries raise on damaged input.
DAMAGE = (EOFError, lzma.LZMAError, zlib.error, _IsalError, igzip.BadGzipFile, zipfile.BadZipFile)

ZIP = b"PK\x03\x04"

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": igzip.open, b"\xfd7zXZ": lzma.open}
_PIECE = 1 << 20
_KEPT_BYTES = 1 << 27  # more than this is unpacked twice, to spare the memory


def unpack(file: BinaryIO, name: str) -> tuple[BinaryIO, int]:
    """The content of a plain, gzip or xz file, and its size."""
    if not file.seekable():
        file = io.BytesIO(file.read())
    start, packed = file.read(8), file.seek(0, io.SEEK_END)
    file.seek(0)
    opener = next((o for magic, o in _OPENERS.items() if start.startswith(magic)), None)
    if opener is None:
        return file, packed
    stream, kept, size = opener(file), io.BytesIO(), 0
    while piece := stream.read(_PIECE):
        size += len(piece)
        limits.check_expansion(size, packed, name)
        if size <= _KEPT_BYTES:
            kept.write(piece)
    if size <= _KEPT_BYTES:
        kept.seek(0)
        return kept, size
    file.seek(0)
    return opener(file), size


def check_full_size(path: Path, most: int) -> None:
    """Refuse a file that holds more than `most` bytes once unpacked, or that might never end."""
    if not path.is_file():
        raise ValueError(f"{path} is not a file")
    limits.check_bytes(path.stat().st_size, most, str(path))
    with path.open("rb") as file, suppress(*DAMAGE):  # which its reader will tell
        content, size = unpack(file, str(path))
        if size <= most and content.read(len(ZIP)) == ZIP:
            size = unpacked_size(open_zip(ZIP + content.read(), str(path)))
        limits.check_bytes(size, most, f"{path}, unpacked,")


def open_zip(content: bytes, name: str) -> zipfile.ZipFile:
    """A ZIP archive whose members are within the limits. Read them with `read_member`."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (ValueError, NotImplementedError) as error:
        raise zipfile.BadZipFile(error) from None
    limits.check_expansion(unpacked_size(archive), len(content), name)
    return archive


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member that matches its checksum. No more is unpacked than its entry declares."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member.filename!r} is compressed in an unknown way")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except (ValueError, RuntimeError, OverflowError) as error:
        raise zipfile.BadZipFile(error) from None
