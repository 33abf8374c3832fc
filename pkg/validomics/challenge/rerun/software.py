"""Where Python, R and their packages are installed: all that an entry may see of this machine."""

from __future__ import annotations

import json
import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import validomics

# Never a whole prefix: `python -m venv .` makes one of the folder that holds the data.
_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "share", "include")
_CONFIGURATION = ("alternatives", "ld.so.cache", "localtime", "timezone", "fonts", "R")
_ASK_R = 'writeLines(c(R.home(), R.home("share"), R.home("etc"), .libPaths()))'


@dataclass
class Software:
    """What entries run on.

    Attributes:
        commands: By language, the interpreter and its options.
        shown: Files and folders to show.
        libraries: By language, those that packages are installed into.
        strays: What lies among them without being software.
        environment: Every variable that an entry gets.
    """

    commands: dict[str, list[str]] = field(default_factory=dict)
    shown: list[Path] = field(default_factory=list)
    libraries: dict[str, list[Path]] = field(default_factory=dict)
    strays: list[Path] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)

    def stamp(self, language: str) -> list[int]:
        """Changes when a package is installed."""
        return [library.stat().st_mtime_ns for library in self.libraries.get(language, [])]


def find_software(with_r: bool) -> Software:
    software = Software()
    software.shown += [*_parts("/", "/usr", "/usr/local"), *Path("/etc").glob("java-*")]
    software.shown += [Path("/etc", name) for name in _CONFIGURATION]
    threads = ("OMP", "OPENBLAS", "MKL")
    software.environment = {f"{library}_NUM_THREADS": "1" for library in threads} | {
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "TZ": "UTC",
    }
    # Clusters' module systems find an interpreter's own libraries this way.
    linked = [Path(p) for p in os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    if linked := [folder for folder in linked if folder.is_absolute()]:
        software.shown += [f for f in linked if f.name in _PARTS]
        software.environment["LD_LIBRARY_PATH"] = ":".join(map(str, linked))
    _add_python(software)
    # R_HOME names the R that we were called from, if we were.
    own_r = os.environ.get("R_HOME") and shutil.which(f"{os.environ['R_HOME']}/bin/Rscript")
    if with_r and (rscript := own_r or shutil.which("Rscript")):
        _add_r(software, rscript)
    software.shown = [path for path in dict.fromkeys(software.shown) if path.exists()]
    return software


def _parts(*prefixes: str | Path) -> list[Path]:
    return [Path(prefix, part) for prefix in prefixes for part in _PARTS]


def _add_python(software: Software) -> None:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    libraries = [Path(p) for p in (*site.getsitepackages(), *user) if os.path.isdir(p)]
    # Of the rest of the path, only what is plainly a library: it may hold the working folder.
    others = [Path(p) for p in sys.path if p.endswith(("/site-packages", "/dist-packages"))]
    others = [folder for folder in others if folder.is_dir() and folder not in libraries]
    libraries += others
    ours = Path(validomics.__file__).parent
    software.commands["Python"] = [sys.executable, "-P", "-u"]
    software.libraries["Python"] = libraries
    # Within R, base_prefix is the virtual environment's own.
    prefixes = sys.prefix, sys.base_prefix, Path(sys.executable).resolve().parent.parent
    software.shown += [*_parts(*prefixes), Path(sys.prefix, "pyvenv.cfg")]
    software.shown.append(Path(sys.executable).resolve())
    software.shown += [*libraries, ours, *_editable_packages(libraries)]
    # Whoever runs a challenge on the embedded cohort needs its outcomes hidden too.
    software.strays += ours.glob("datasets/*_samples.csv")
    software.environment |= {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
    if user:
        software.environment["PYTHONUSERBASE"] = site.getuserbase()
    if path := ([] if ours.parent in libraries else [ours.parent]) + others:
        software.environment["PYTHONPATH"] = os.pathsep.join(map(str, path))


def _editable_packages(libraries: list[Path]) -> Iterator[Path]:
    """The code of each editable install, without the project around it."""
    for record in (r for library in libraries for r in library.glob("*-info/direct_url.json")):
        if not json.loads(record.read_bytes()).get("dir_info", {}).get("editable"):
            continue
        listed = record.with_name("top_level.txt")
        names = (
            listed.read_text().split() if listed.exists() else [record.parent.name.split("-")[0]]
        )
        for name in filter(str.isidentifier, names):
            # A bare folder, which may well be `data`, is a package too, but has no origin.
            spec = find_spec(name)
            if spec and spec.has_location and spec.origin:
                yield (
                    Path(spec.origin).parent
                    if spec.submodule_search_locations
                    else Path(spec.origin)
                )


def _add_r(software: Software, rscript: str) -> None:
    asked = subprocess.run(
        [rscript, "--no-init-file", "-e", _ASK_R], capture_output=True, text=True
    )
    if asked.returncode:
        raise OSError(f"{rscript} does not run: {asked.stderr.strip()}")
    home, share, etc, *libraries = [Path(p) for p in asked.stdout.splitlines() if p[:1] == "/"]
    software.commands["R"] = [str(home / "bin/Rscript"), "--no-init-file"]
    software.libraries["R"] = libraries
    software.shown += [home, share, etc, *libraries]
    if (home.parent.parent / "conda-meta").is_dir():
        software.shown += _parts(home.parent.parent)
    for item in (item for library in libraries for item in library.iterdir()):
        if not (item / "DESCRIPTION").exists():
            software.strays.append(item)
        elif item.is_symlink():  # renv links each package from a cache
            software.shown.append(item)
    software.environment |= {
        "R_LIBS": os.pathsep.join(map(str, libraries)),
        "RETICULATE_PYTHON": sys.executable,
    }
