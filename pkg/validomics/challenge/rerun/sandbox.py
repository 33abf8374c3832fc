"""The bubblewrap command that shows an entry the installed software, and nothing else."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from validomics.challenge.rerun.software import Software

JOB = Path("/job")
SCRATCH = Path("/tmp")
SCRATCH_BYTES = 512_000_000
_NOBODY = "65534"


@dataclass(frozen=True)
class Sandbox:
    """Mounts that show the software, and mounts that then cover private files within it."""

    shows: list[str]
    covers: list[str]

    @classmethod
    def around(cls, software: Software, private: Collection[Path]) -> Sandbox:
        roots, links = _roots(software.shown)
        links |= {
            hop: hop.resolve()
            for hop in _link_chain(Path(sys.executable))
            if not _within(hop, [*roots, *links])
        }
        shows = [word for root in roots for word in _show(root)]
        for link, target in links.items():
            shows += [*_parents(link), "--symlink", str(target), str(link)]
        return cls(shows, _covers(roots, software, private))

    def command(self, job: Path) -> list[str]:
        """The words that go before a command. `job` appears, read-only, as `JOB`."""
        bwrap = _program("bwrap", "bubblewrap")
        sized = ["--size", str(SCRATCH_BYTES), "--tmpfs"]
        words = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
        words += ["--die-with-parent", "--new-session", "--hostname", "sandbox", "--proc", "/proc"]
        words += ["--dev", "/dev", *sized, "/dev/shm", *sized, str(SCRATCH)]
        words += [*self.shows, *self.covers, "--ro-bind", str(JOB if _is_root() else job), str(JOB)]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", "--"]
        return [*self._as_nobody(bwrap, job), *words] if _is_root() else [bwrap, *words]

    def _as_nobody(self, bwrap: str, job: Path) -> list[str]:
        """Root is exempt from the cap on processes, and owns /proc/sys even in a user namespace.

        So root starts the sandbox as nobody, from an outer one where nobody can reach the software,
        though that be under /root.
        """
        words = [bwrap, "--unshare-pid", "--die-with-parent", "--dev", "/dev", "--dir", "/tmp"]
        # Linux lets nobody mount a /proc only where one is in full view.
        words += ["--proc", "/proc", "--bind", "/proc", "/whole-proc", *self.shows]
        words += ["--ro-bind", str(job), str(JOB), "--ro-bind", bwrap, "/bwrap", "--chdir", "/"]
        words += ["--", _program("setpriv", "util-linux"), "--reuid", _NOBODY, "--regid", _NOBODY]
        return [*words, "--clear-groups", "/bwrap"]


def _is_root() -> bool:
    return os.geteuid() == 0


def _program(name: str, package: str) -> str:
    beside_python = str(Path(sys.executable).parent)
    if found := shutil.which(name) or shutil.which(name, path=beside_python):
        return os.path.realpath(found)
    raise FileNotFoundError(f"{name}, of the Linux package {package}, is not installed")


def _within(path: Path, folders: Collection[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _roots(shown: list[Path]) -> tuple[list[Path], dict[Path, Path]]:
    """The outermost real paths, and links that lead to them from the paths as they were spelt."""
    roots: list[Path] = []
    for real in sorted({path.resolve() for path in shown}):
        if not _within(real, roots):
            roots.append(real)
    links: dict[Path, Path] = {}
    for path in sorted(shown):
        if not _within(path, [*roots, *links]):
            links[path] = path.resolve()
    return roots, links


def _link_chain(path: Path) -> Iterator[Path]:
    while path.is_symlink():
        yield path
        path = Path(os.path.normpath(path.parent / path.readlink()))
    yield path


def _parents(path: Path) -> list[str]:
    """Made by name, since bubblewrap would keep them from other users."""
    return [word for parent in path.parents[-2::-1] for word in ("--dir", str(parent))]


def _show(path: Path) -> list[str]:
    return [*_parents(path), "--ro-bind", str(path), str(path)]


def _covers(roots: list[Path], software: Software, private: Collection[Path]) -> list[str]:
    """Cover each private path that lies within the software, a file with its whole folder.

    Software that lies in turn within such a folder is shown again.
    """
    needed = {path.resolve() for path in software.shown}
    hidden = {stray.parent.resolve() / stray.name for stray in software.strays}
    hidden = {stray for stray in hidden if not stray.is_symlink()}
    for path in (path.resolve() for path in private):
        hidden |= {path, path.parent} if path.is_file() else {path}
    hidden = {path for path in hidden - needed if path.exists() and _within(path, roots)}
    words, covered = [], []
    is_hidden: dict[Path, bool] = {}
    for path in sorted(hidden | needed):  # a folder comes before what it holds
        above = next((is_hidden[p] for p in path.parents if p in is_hidden), False)
        is_hidden[path] = path in hidden
        if above and path in needed:
            words += _show(path)
        elif not above and path in hidden and path.is_dir():
            words += ["--tmpfs", str(path)]
            covered += ["--remount-ro", str(path)]
        elif not above and path in hidden:
            words += ["--ro-bind", os.devnull, str(path)]
    return words + covered
