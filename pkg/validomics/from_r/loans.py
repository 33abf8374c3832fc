"""Large arrays of doubles cross by address, as both languages run in one process.

Python reads R's memory in place, and R keeps its vectors until `outstanding` is zero. R copies
Python's arrays once, before the next call.
"""

from __future__ import annotations

import gc
import weakref

import numpy as np

from validomics.base.inputs import Floats

SMALLEST = 4096  # a shorter array is quicker to copy


class _Loan:
    """The base of every view of one R vector, so it lives exactly as long as they do."""

    def __init__(self, address: int, shape: tuple[int, ...]) -> None:
        self.__array_interface__ = {
            "version": 3,
            "typestr": np.dtype(np.float64).str,
            "data": (address, True),
            "shape": shape,
        }


_borrowed: weakref.WeakSet[_Loan] = weakref.WeakSet()
_lent: list[Floats] = []


def borrow(ticket: Floats) -> Floats:
    """A read-only view of R's array. The ticket holds its address, then R's dimensions."""
    address, *dimensions = map(int, ticket)
    loan = _Loan(address, tuple(dimensions[::-1]))
    _borrowed.add(loan)
    return np.asarray(loan)


def outstanding() -> int:
    """How many of R's vectors Python can still read."""
    if _borrowed:
        gc.collect(1)
    return len(_borrowed)


def lend(array: Floats) -> Floats:
    """The ticket with which R copies this array."""
    _lent.append(np.ascontiguousarray(array))
    return np.array([_lent[-1].ctypes.data, *array.shape[::-1]], dtype=np.float64)


def recall() -> None:
    """Let go of the arrays that R has copied."""
    _lent.clear()
