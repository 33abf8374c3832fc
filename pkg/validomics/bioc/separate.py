"""Calls into a second R process, for C code that a damaged file can crash, hang or inflate.

The process is started on first use, with the first R's libraries, and kept until a call fails.
"""

from __future__ import annotations

import atexit
import os
import resource
import selectors
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from validomics.base.limits import available_memory
from validomics.bioc import session, wire

_START = "sys.source(commandArgs(TRUE)[1], globalenv()); serve(commandArgs(TRUE)[2])"
_LEAST_BYTES = 4 << 30

_running: dict[tuple[int, tuple[str, ...]], _Process] = {}  # a forked child starts its own


class CrashError(session.RError):
    """The second R ended, or did not answer in time."""


def call(script: str | Path, name: str, seconds: float, /, **arguments: Any) -> Any:
    """As `session.call`, but whatever the function does costs at most `seconds` and an RError."""
    rscript, *libraries = session.call("bridge.R", "installation")
    key = os.getpid(), tuple(libraries)
    request = session.request(script, name, arguments)
    while True:
        if is_fresh := key not in _running:
            stop()
            _running[key] = _Process(rscript, libraries)
        try:
            return session.value_of(_running[key].exchange(request, seconds))
        except BaseException as error:
            stop()  # its memory may be corrupt
            # An earlier file may have done the harm, so only a fresh process's failure counts.
            if is_fresh or not isinstance(error, session.RError):
                raise


@atexit.register
def stop() -> None:
    """End this process's second R, if it has one."""
    for key in [key for key in _running if key[0] == os.getpid()]:
        _running.pop(key).close()


class _Process:
    def __init__(self, rscript: str, libraries: list[str]) -> None:
        settings = {"R_LIBS": os.pathsep.join(libraries), "R_TESTS": ""}
        settings |= {"R_NO_SEGV_HANDLER": "1", "OPENBLAS_NUM_THREADS": "1"}
        # Replies have a pipe of their own, as the C code prints to standard output.
        reading, writing = os.pipe()
        self._replies = os.fdopen(reading, "rb")
        options = ["--vanilla", "--default-packages=NULL", "-e", _START]
        try:
            self._r: Any = subprocess.Popen(
                [rscript, *options, session.BRIDGE_SCRIPT, f"/dev/fd/{writing}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[writing],
                env=os.environ | settings,
                start_new_session=True,  # Ctrl-C is for us, and must not pass for a crash
            )
        finally:
            os.close(writing)
        if sys.platform == "linux":
            most = max(available_memory() // 2, _LEAST_BYTES)
            for kind, limit in ((resource.RLIMIT_AS, most), (resource.RLIMIT_CORE, 0)):
                with suppress(ValueError, OSError):  # a lower limit is in force
                    resource.prlimit(self._r.pid, kind, (limit, limit))

    def exchange(self, request: bytearray, seconds: float) -> bytes:
        if self._r.poll() is not None:  # inside R, a broken pipe would raise R's own error
            raise CrashError("R ended before it was asked")
        with suppress(BrokenPipeError):
            self._r.stdin.write(wire.encode(request))
            self._r.stdin.flush()
        with selectors.DefaultSelector() as waiting:
            waiting.register(self._replies, selectors.EVENT_READ)
            if not waiting.select(seconds):
                raise CrashError(f"R had not read it after {seconds:.0f} s")
        if (reply := wire.read_raw(self._replies)) is None:
            raise CrashError("it crashes R")
        return reply

    def close(self) -> None:
        self._r.kill()
        self._r.communicate()
        self._replies.close()
