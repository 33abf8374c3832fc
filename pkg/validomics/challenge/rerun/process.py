"""One run of one entry, in a process of its own and within limits.

The entry's job folder holds the training patients. On a pipe of its own it sends a byte as it ends
each stage. After training, the patients to score are added to the folder and its input is closed.
It then sends a double for each, and a last byte. Nothing else of an entry's is interpreted.
"""

from __future__ import annotations

import os
import platform
import re
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from validomics.base.inputs import Floats
from validomics.bioc import wire
from validomics.challenge.rerun.entries import Entry
from validomics.challenge.rerun.rounds import Round
from validomics.challenge.rerun.sandbox import JOB, SCRATCH, SCRATCH_BYTES, Sandbox
from validomics.challenge.rerun.software import Software, find_software

MOST_TASKS = max(128, 4 * (os.cpu_count() or 1))  # processes and threads together
MOST_OUTPUT = 10_000_000
JOB_PREFIX = "validomics-job-"
_LOG_BYTES = 20_000
_CHECK_SECONDS = 0.2
_HERE = Path(__file__).parent
_RUNNERS = {"Python": "run_entry.py", "R": "run_entry.R"}
_HELPERS = [_HERE / name for name in ("launch.py", *_RUNNERS.values())]
_HELPERS.append(Path(wire.__file__).with_name("bridge.R"))
_FAULTS = (
    "it could not be started",
    "it failed while loading",
    "it failed in train",
    "it failed in predict",
    "it did not return one number for each patient",
)
_TRAINED, _PREDICTED = 3, 4
_NO_MEMORY = re.compile(r"MemoryError|cannot allocate|bad_alloc|memory exhausted", re.IGNORECASE)
_OUT_OF_MEMORY = "it ran out of memory"


@dataclass(frozen=True)
class Limits:
    seconds: float
    gigabytes: float

    def __post_init__(self) -> None:
        for name, value in ("timeout", self.seconds), ("memory", self.gigabytes):
            if not 0 < value < 1e9:
                raise ValueError(f"{name} must be a positive number; got {value}")


@dataclass(frozen=True)
class Run:
    """The risks, or else a cause in our own words. `log` is the end of what the entry printed."""

    risk: Floats | None
    cause: str = ""
    log: str = ""


class Runner:
    """Runs entries in the sandbox; or, if that cannot start and they are `trusted`, without it."""

    def __init__(
        self, limits: Limits, private: Collection[Path], with_r: bool, trusted: bool
    ) -> None:
        self.limits = limits
        self.software: Software = find_software(with_r)
        self.sandbox: Sandbox | None = Sandbox.around(self.software, private)
        self.fault = fault = self._sandbox_fault(self.sandbox)
        if fault:
            if not trusted:
                raise ValueError(
                    f"no entry was run, because the sandbox cannot start: {fault}. It needs Linux, "
                    "bubblewrap 0.8 or later, and user namespaces. If you would run every entry "
                    "as your own code, state that they are trusted (--trusted)"
                )
            self.sandbox = None

    def _sandbox_fault(self, sandbox: Sandbox) -> str:
        find = "import importlib.util as u; assert u.find_spec('validomics.bioc')"
        try:
            with _job_folder() as job:
                done = subprocess.run(
                    [*sandbox.command(job), sys.executable, "-c", find],
                    env=self.software.environment,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                )
        except OSError as error:
            return str(error)
        return (_text(done.stderr) or f"status {done.returncode}") if done.returncode else ""

    def run(self, entry: Entry, round_: Round, seed: int, workspace: Path | None = None) -> Run:
        if entry.language not in self.software.commands:
            return Run(None, _FAULTS[0], "Rscript is not installed, or not on the PATH")
        with _job_folder(workspace) as job, ExitStack() as cleanup:
            entry.write(job / "entry")
            for helper in _HELPERS:
                shutil.copyfile(helper, job / helper.name)
            (job / "training").write_bytes(round_.training)
            _let_anyone_read(*job.rglob("*"))
            (reply, reply_end), (output, output_end) = os.pipe(), os.pipe()
            for descriptor in reply, output:
                cleanup.callback(os.close, descriptor)
            try:
                process = self._start(entry, job, reply_end, output_end, seed)
            finally:
                os.close(reply_end)
                os.close(output_end)
            cleanup.enter_context(process)
            cleanup.callback(_end, process)
            return _Watch(process, round_, job, self.limits).follow(reply, output)

    def _start(
        self, entry: Entry, job: Path, reply: int, output: int, seed: int
    ) -> subprocess.Popen[bytes]:
        seen, scratch = (JOB, SCRATCH) if self.sandbox else (job, job.parent)
        caps = {"CORE": 0, "FSIZE": SCRATCH_BYTES, "NOFILE": 1024}
        if sys.platform == "linux":
            caps["DATA"] = int(self.limits.gigabytes * 1e9)
        if self.sandbox and _counts_tasks_by_namespace():
            caps["NPROC"] = MOST_TASKS
        words = [
            *(self.sandbox.command(job) if self.sandbox else ()),
            *(sys.executable, "-I", "-S", seen / "launch.py"),
            ",".join(f"{name}={cap}" for name, cap in caps.items()),
            *(seen / "entry", scratch / "entry"),
            *(*self.software.commands[entry.language], seen / _RUNNERS[entry.language]),
            *(seen, f"./{entry.script}", reply, seed),
        ]
        if self.sandbox:
            for descriptor in reply, output:
                os.fchmod(descriptor, 0o622)  # R opens them anew, perhaps as another user
        return subprocess.Popen(
            list(map(str, words)),
            env=self.software.environment | {"HOME": str(scratch), "TMPDIR": str(scratch)},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            pass_fds=[reply],
            start_new_session=True,
        )


class _Watch:
    """Reads what a running entry sends, until it has answered, ended or passed a limit."""

    def __init__(
        self, process: subprocess.Popen[bytes], round_: Round, job: Path, limits: Limits
    ) -> None:
        self._process, self._round, self._job, self._limits = process, round_, job, limits
        self._reply, self._log, self._printed = b"", b"", 0
        self._whole = _PREDICTED + 8 * len(round_.scored) + 1

    def follow(self, reply: int, output: int) -> Run:
        breach = self._read(reply, output)
        log = _text(self._log)
        if breach:
            return Run(None, breach, log)
        if len(self._reply) != self._whole:
            if _NO_MEMORY.search(log[-500:]):
                return Run(None, _OUT_OF_MEMORY, log)
            if len(self._reply) > _PREDICTED:
                returned = (len(self._reply) - _PREDICTED) // 8
                count = "more" if len(self._reply) > self._whole else f"{returned:,}"
                log += f"\nIt was given {len(self._round.scored):,} and returned {count}."
            return Run(None, _FAULTS[min(len(self._reply), _PREDICTED)], log.strip())
        risk = np.frombuffer(self._reply[_PREDICTED:-1], np.float64)
        if gaps := np.count_nonzero(~np.isfinite(risk)):
            log += f"\nThat is so for {gaps:,} of {len(risk):,} patients."
            return Run(None, "a risk is missing or infinite", log.strip())
        return Run(self._round.in_order(risk), log=log)

    def _read(self, reply: int, output: int) -> str:
        """The limit that was passed, if any."""
        checked = time.monotonic()
        deadline = checked + self._limits.seconds
        with selectors.DefaultSelector() as selector:
            for descriptor in reply, output:
                selector.register(descriptor, selectors.EVENT_READ)
            while selector.get_map() and len(self._reply) <= self._whole:
                # Workers that an entry leaves behind keep the pipes open.
                over = len(self._reply) == self._whole or self._process.poll() is not None
                ready = selector.select(_CHECK_SECONDS / 4)
                if over and not ready:
                    break
                for key, _ in ready:
                    if not (chunk := os.read(key.fd, 1 << 16)):
                        selector.unregister(key.fd)
                    elif key.fd == reply:
                        self._receive(chunk)
                    else:
                        self._printed += len(chunk)
                        self._log = (self._log + chunk)[-_LOG_BYTES:]
                if self._printed > MOST_OUTPUT:
                    return "it printed too much"
                if (now := time.monotonic()) > deadline:
                    return "" if over else "it ran out of time"
                if now > checked + _CHECK_SECONDS:
                    checked = now
                    if breach := self._excess():
                        return breach
        return ""

    def _receive(self, chunk: bytes) -> None:
        self._reply += chunk
        signal_to_go = self._process.stdin
        if len(self._reply) >= _TRAINED and signal_to_go and not signal_to_go.closed:
            (self._job / "scored").write_bytes(self._round.features)
            _let_anyone_read(self._job / "scored")
            signal_to_go.close()

    def _excess(self) -> str:
        """The kernel caps the memory of each process; this caps that of all together."""
        family = _family(self._process)
        tasks = memory = 0
        for member in family:
            with suppress(psutil.Error):
                tasks += member.num_threads()
                memory += member.memory_info().rss
        if tasks >= MOST_TASKS:
            return "it started too many processes or threads"
        most = self._limits.gigabytes * 1e9
        return _OUT_OF_MEMORY if memory > most and sum(map(_own_share, family)) > most else ""


def _own_share(process: psutil.Process) -> int:
    """Resident memory, with pages that forked workers share counted once. It is slow to find."""
    with suppress(psutil.Error, AttributeError):
        return process.memory_full_info().pss
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _family(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    with suppress(psutil.Error):
        if process.returncode is None:
            first = psutil.Process(process.pid)
            return [first, *first.children(recursive=True)]
    return []


def _end(process: subprocess.Popen[bytes]) -> None:
    """In the sandbox, every process of the entry's dies with the first."""
    for member in _family(process):
        with suppress(psutil.Error):
            member.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _counts_tasks_by_namespace() -> bool:
    """Before Linux 5.14 the cap would count all of the organiser's own processes too."""
    return [int(part) for part in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]


@contextmanager
def _job_folder(workspace: Path | None = None) -> Iterator[Path]:
    """Open to the sandbox's user, within a folder that is closed to everyone else."""
    with tempfile.TemporaryDirectory(
        prefix=JOB_PREFIX, dir=workspace, ignore_cleanup_errors=True
    ) as private:
        (job := Path(private, "job")).mkdir()
        _let_anyone_read(job)
        yield job


def _let_anyone_read(*paths: Path) -> None:
    for path in paths:
        path.chmod(0o755)


def _text(printed: bytes) -> str:
    """Without the codes that would steer a terminal."""
    text = printed.decode(errors="replace")
    return "".join(c for c in text if c.isprintable() or c in "\n\t").strip()
