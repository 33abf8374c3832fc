"""Calling the R functions that ship with the package, by file and name, with arguments as data.

A caller carries one raw vector to `exchange()` in `bridge.R` and one back. The default embeds R
with rpy2. Inside an R session, where a second R would abort the first, the R package registers
its own:

    bridge <- new.env(parent = baseenv())
    sys.source(session$BRIDGE_SCRIPT, bridge)
    session$set_caller(bridge$exchange)
"""

from __future__ import annotations

import functools
import os
import shutil
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from validomics.base.extras import install_advice
from validomics.bioc import wire

Caller = Callable[[bytearray], Any]  # returns any object with the buffer protocol

BRIDGE_SCRIPT = str(Path(__file__).with_name("bridge.R"))

_registered_caller: Caller | None = None


class MissingRError(ImportError):
    """R, rpy2 or an R package is absent. The message says how to install it."""


class RError(ValueError):
    """An R function stopped; the message is R's."""


def set_caller(caller: Caller | None) -> None:
    """Send every later call through `caller`, or through rpy2 again if it is None."""
    global _registered_caller
    _registered_caller = caller


def call(script: str | Path, name: str, /, **arguments: Any) -> Any:
    """Run the function `name` of an R file; `wire` lists the types that go in and come out.

    Args:
        script: A file in this folder, or an absolute path. It is sourced once, sees base R, and
            reaches any other package by `need("package")` and `package::name`.
        name: A function that the file defines.
        **arguments: Its arguments.

    Raises:
        MissingRError: R, rpy2 or a package that the function needs is absent.
        RError: The function stopped. R's warnings become Python's.
    """
    return value_of((_registered_caller or _call_embedded)(request(script, name, arguments)))


def request(script: str | Path, name: str, arguments: dict[str, Any]) -> bytearray:
    path = str(Path(BRIDGE_SCRIPT).parent / script)
    return wire.encode({"script": path, "name": name, "arguments": arguments})


def value_of(message: Any) -> Any:
    """What the function returned; or its error, raised."""
    reply = wire.decode(message)
    if "error" in reply:
        raise (MissingRError if reply["missing"][0] else RError)(reply["error"][0].strip())
    for message in reply["warnings"]:
        warnings.warn(f"R: {message}", stacklevel=3)
    return reply["value"]


def embedded_r() -> Any:
    """rpy2's low-level interface, with R running."""
    if "rpycall" in sys.builtin_module_names:
        raise MissingRError(
            "Python is running inside R, where rpy2 cannot start: use the R package validomics"
        )
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("R is not thread-safe: call this function from the main thread")
    return _start_r()


@functools.cache
def _start_r() -> Any:
    if not (os.environ.get("R_HOME") or shutil.which("R") or sys.platform == "win32"):
        raise MissingRError(
            "this needs R, which is not on the PATH. On Debian or Ubuntu, run: "
            "sudo apt-get install r-base; elsewhere see https://cloud.r-project.org"
        )
    try:
        from rpy2 import rinterface
    except Exception as error:  # an rpy2 that does not fit this R fails in many ways
        advice = install_advice("r")
        if "libstdc++" in str(error):
            advice = "with conda's R, use conda's Python, or set LD_PRELOAD to its libstdc++.so.6"
        raise MissingRError(f"this needs rpy2, which did not load ({error}); {advice}") from error
    if not rinterface.embedded.isinitialized():
        options: Any = ("validomics", "--quiet", "--no-save", "--no-restore")
        rinterface.embedded.set_initoptions(options)
        libraries = os.environ.get("LD_LIBRARY_PATH", "")
        rinterface.initr()
        # R puts the system's libraries first, where a worker process would find the wrong Python.
        os.environ["LD_LIBRARY_PATH"] = libraries
    return rinterface


@functools.cache
def _exchange_function() -> Any:
    base = _start_r().baseenv
    bridge = base["new.env"](parent=base)
    base["sys.source"](BRIDGE_SCRIPT, bridge)
    return bridge["exchange_embedded"]


def _call_embedded(message: bytearray) -> bytes:
    with _passing_on_interrupts(embedded_r().openrlib.rlib):
        reply = raw_bytes(_exchange_function()(raw_vector(message)))
    if not reply:
        raise KeyboardInterrupt
    return reply


@contextmanager
def _passing_on_interrupts(library: Any) -> Iterator[None]:
    """While R runs, Python handles Ctrl-C inside rpy2's callbacks, which swallow exceptions."""

    def stop_r(number: int, frame: Any) -> None:
        received.append(number)
        library.R_interrupts_pending = 1

    received: list[int] = []
    if not callable(before := signal.getsignal(signal.SIGINT)):
        yield
        return
    signal.signal(signal.SIGINT, stop_r)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        if received:
            library.R_interrupts_pending = 0
            before(signal.SIGINT, None)


def raw_vector(data: bytes | bytearray) -> Any:
    """Bytes as a raw vector in the embedded R."""
    return embedded_r().ByteSexpVector.from_memoryview(memoryview(data))


def raw_bytes(vector: Any) -> bytes:
    """A raw vector of the embedded R as bytes."""
    library = _start_r().openrlib  # rpy2's raw vectors have no buffer of their own
    return bytes(library.ffi.buffer(library.RAW(vector.__sexp__._cdata), len(vector)))
