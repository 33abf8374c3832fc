"""The R session that this Python runs in."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from tqdm import tqdm

from validomics.bioc import session

_answer: Any = None


def start(address: float, old_reticulate: bool) -> None:
    """Send calls of R functions to our R session, through `r_bridge/src/callback.c`."""
    global _answer
    size_pointer = ctypes.POINTER(ctypes.c_size_t)
    _answer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, size_pointer)(int(address))
    session.set_caller(call_r)
    # A thread that is waiting for the interpreter's lock when R forks would hang the child.
    tqdm.monitor_interval = 0
    if old_reticulate:
        _read_interrupts_directly()


def call_r(request: bytearray) -> bytes:
    size = ctypes.c_size_t(len(request))
    if (reply := _answer(bytes(request), ctypes.byref(size))) is None:
        raise KeyboardInterrupt
    return bytes((ctypes.c_char * size.value).from_address(reply))


def _read_interrupts_directly() -> None:
    """Before 1.37, reticulate asks R code whether an interrupt is pending, which that can abort."""
    signals: Any = sys.modules.get("rpytools.signals")
    if not hasattr(signals, "_callback") or sys.platform == "win32":
        return
    flag = ctypes.c_int.in_dll(ctypes.CDLL(None), "R_interrupts_pending")

    def pending(reset: bool) -> bool:
        if reset:
            flag.value = 0
        return bool(flag.value)

    signals._callback = pending
