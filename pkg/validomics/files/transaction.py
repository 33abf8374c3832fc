"""Changing several files of a folder at one stroke, and keeping other runs out meanwhile.

No system call replaces several files. So the new ones are written into a hidden folder, beside
hard links to the old ones, and each visible name is made a symbolic link that passes through one
pointer, `current`. Turning that pointer from `old` to `new` changes them all. The files that it
points at then take the links' places. Wherever this is cut off, the folder shows one whole set,
and `_settle` tidies up.
"""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK = ".validomics-lock"
_STAGE = ".validomics-writing"
_CURRENT = Path(_STAGE, "current")
# What a file system says if it has no links or no locks, as on a memory stick or some clusters.
_UNSUPPORTED = {errno.EPERM, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EXDEV}
_UNSUPPORTED |= {errno.ENOLCK, errno.EINVAL}

_held: set[tuple[int, Path]] = set()  # by thread


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Have a folder to oneself. It is made if absent, and then removed again if left empty."""
    holder = threading.get_ident(), folder.resolve()
    if holder in _held:
        yield
        return
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write to {folder}")
    lock = holder[1] / _LOCK
    with lock.open("ab") as file:
        if not _acquire(file.fileno(), lock):
            raise FileExistsError(
                f"another run is writing to {folder}; wait for it, or choose another folder"
            )
        _held.add(holder)
        try:
            _settle(folder)
            yield
        finally:
            _held.remove(holder)
            with suppress(OSError):
                lock.unlink()
                if is_new:
                    folder.rmdir()


def _acquire(descriptor: int, lock: Path) -> bool:
    """The system lifts this lock when the process ends, however it ends."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), lock.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        return True


@contextmanager
def replacing(folder: Path, removed: Collection[str]) -> Iterator[Path]:
    """Yield an empty folder whose files then enter the locked `folder`, as those `removed` go."""
    new = folder / _STAGE / "new"
    try:
        new.mkdir(parents=True)
        yield new
        names = sorted(os.listdir(new))
        for path in (*(new / name for name in names), new):
            flush(path)
        if _keep_old_files(folder, [*names, *removed]):
            for name in (*names, *removed):
                _link(folder / name, _CURRENT / name, new.parent)
            flush(folder)
            _link(folder / _CURRENT, Path("new"), new.parent)
        else:  # without links, a kill among the renames is made good only by the next run
            new.rename(folder / _CURRENT)
            for name in removed:
                (folder / name).unlink()
    finally:
        _settle(folder)


def _keep_old_files(folder: Path, names: list[str]) -> bool:
    """Point `current` at the files as they are; False if the file system cannot."""
    old = folder / _STAGE / "old"
    old.mkdir()
    try:
        for name in names:
            if (folder / name).exists():
                os.link((folder / name).resolve(), old / name)
        (folder / _CURRENT).symlink_to("old")
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        return False
    flush(old)
    return True


def _link(path: Path, target: Path, stage: Path) -> None:
    (stage / "link").symlink_to(target)
    (stage / "link").replace(path)


def _settle(folder: Path) -> None:
    """Put the files that `current` points at in their places, and clear the rest away."""
    stage, current = folder / _STAGE, folder / _CURRENT
    if not stage.is_dir():
        return
    if current.is_dir() and current.resolve().parent == folder.resolve() / _STAGE:
        flush(stage)
        for name in sorted(os.listdir(current)):
            (current / name).replace(folder / name)
    for path in folder.iterdir():
        if path.is_symlink() and path.readlink().parent == _CURRENT:
            path.unlink()
    flush(folder)
    shutil.rmtree(stage)


def flush(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)
