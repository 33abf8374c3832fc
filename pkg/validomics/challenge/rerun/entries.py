"""Finding the entries. Each is read once, so the same bytes are hashed, run and published."""

from __future__ import annotations

import hashlib
import os
import stat
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from validomics.base.inputs import listing
from validomics.challenge.submissions import Rejection

_LANGUAGES = {".py": "Python", ".r": "R"}
_MOST_BYTES = 20_000_000
_MOST_FILES = 1000


@dataclass(frozen=True)
class Entry:
    name: str
    script: str  # the file that defines train and predict
    files: dict[str, bytes]  # by path within the entry

    @property
    def language(self) -> str:
        return _LANGUAGES[Path(self.script).suffix.lower()]

    @cached_property
    def digest(self) -> str:
        hashes = {name: hashlib.sha256(body).hexdigest() for name, body in self.files.items()}
        return hashlib.sha256(ascii((self.script, sorted(hashes.items()))).encode()).hexdigest()

    def source(self) -> str:
        """All its files as one text, the script first."""
        parts = []
        for name in sorted(self.files, key=lambda name: (name != self.script, name)):
            body = self.files[name]
            text = f"({len(body):,} bytes)\n" if b"\0" in body else body.decode(errors="replace")
            parts.append(f"==> {_printable(name)} <==\n{text}")
        return "\n".join(parts)

    def write(self, folder: Path) -> None:
        for name, body in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(body)


class _UnfitError(Exception):
    """A cause that may be published, and its detail."""


def read_entries(path: Path, others: Collection[Path] = ()) -> tuple[list[Entry], list[Rejection]]:
    """The entries in a folder, apart from the files `others`; or the one in a file."""
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder {path} to take entries from")
    path, skipped = path.resolve(), {other.resolve() for other in others}
    found = sorted(path.iterdir()) if path.is_dir() else [path]
    places = [place for place in found if not _is_litter(place.name) and place not in skipped]
    names = [_printable(p.stem if _is_script(p.name) else p.name) for p in places]
    uses = Counter(names)
    entries, rejected = [], []
    for name, place in zip(names, places, strict=True):
        try:
            if uses[name] > 1:
                raise _UnfitError("several entries have this name", _printable(place.name))
            files = _read_files(place)
            entries.append(Entry(name, _script(files, name), files))
        except _UnfitError as error:
            rejected.append(Rejection(name, error.args[0], _printable(error.args[1])))
        except OSError as error:
            rejected.append(Rejection(name, "it cannot be read", _printable(str(error))))
    return entries, rejected


def fingerprint(*paths: Path) -> list[tuple[Path, int, int]]:
    """Changes when a file under one of the paths arrives, changes or goes."""
    marks = []
    for path in paths:
        inside = (Path(at, name) for at, _, names in os.walk(path) for name in names)
        for file in (path, *inside):
            try:
                status = file.lstat() if file != path else file.stat()
            except OSError:
                continue
            marks.append((file, status.st_size, status.st_ctime_ns))
    return sorted(marks)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.endswith("~") or name in ("__pycache__", "__MACOSX")


def _is_script(name: str) -> bool:
    return Path(name).suffix.lower() in _LANGUAGES


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)


def _read_files(place: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = _MOST_BYTES
    for count, (name, descriptor) in enumerate(_open_all(str(place), Path(place.name), None)):
        if descriptor is not None:
            with open(descriptor, "rb", closefd=False) as file:
                body = file.read(room + 1)
            files[Path(*name.parts[1:] or name.parts).as_posix()] = body
            room -= len(body)
        if room < 0 or count > _MOST_FILES or len(name.parts) > 20:
            limits = f"the limits are {_MOST_BYTES // 10**6} MB and {_MOST_FILES:,} files"
            raise _UnfitError("it is too large", limits)
    return files


def _open_all(name: str, shown: Path, parent: int | None) -> Iterator[tuple[Path, int | None]]:
    """Each file with its descriptor, and each folder with None.

    A link could lead to the outcomes. None is followed, even one that is swapped in meanwhile.
    """
    mode = os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise _UnfitError("it holds a link or a special file", str(shown))
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
    try:
        yield shown, descriptor if stat.S_ISREG(mode) else None
        for child in sorted(os.listdir(descriptor)) if stat.S_ISDIR(mode) else ():
            if not _is_litter(child):
                yield from _open_all(child, shown / child, descriptor)
    finally:
        os.close(descriptor)


def _script(files: Collection[str], name: str) -> str:
    scripts = [file for file in files if "/" not in file and _is_script(file)]
    if len(scripts) > 1:
        scripts = [file for file in scripts if Path(file).stem in ("entry", name)] or scripts
    if not scripts:
        raise _UnfitError("it is not a .py or .R file, or a folder that holds one", listing(files))
    if len(scripts) > 1:
        raise _UnfitError(
            "its main script is unclear: call it entry.py or entry.R", listing(scripts)
        )
    return scripts[0]
