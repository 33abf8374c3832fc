"""The two ways from cell intensities to unscaled MAS5 signals and detection p-values."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from validomics._core import mas5 as kernel
from validomics.arrays.cel import Scan
from validomics.arrays.layout import Layout
from validomics.base.inputs import Floats
from validomics.base.parallel import map_in_order
from validomics.bioc import session

# affy pays for each probe set once a call, so arrays go to it in batches of about this many cells.
_BATCH_CELLS = 1 << 23


@dataclass(frozen=True)
class Array:
    name: str
    scan: Scan
    background: Floats  # by zone
    noise: Floats


Summaries = Iterator[tuple[Array, Floats, Floats]]  # each array with its signals and p-values


def native(arrays: Iterable[Array], layout: Layout, threads: int) -> Summaries:
    pairs, starts, slots = _blocks(layout.pairs)
    pm, mm = layout.pm[pairs], layout.mm[pairs]

    def summarize(array: Array) -> tuple[Array, Floats, Floats]:
        signal, pvalues = kernel.summarize(
            array.scan.intensity, layout.size[0], array.background, array.noise, pm, mm, starts
        )
        return array, signal.take(slots), pvalues.take(slots)

    return map_in_order(summarize, arrays, threads)


def _blocks(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Deal sets of equal size into blocks of `LANES`, filling a short block with repeats.

    Returns the pairs' numbers (rows × lanes), each block's first row, and each set's flat position
    in the kernel's output.
    """
    firsts = np.cumsum(sizes) - sizes
    pairs, heights = [], [0]
    slots = np.empty(len(sizes), dtype=np.intp)
    for size in np.unique(sizes):
        sets = np.flatnonzero(sizes == size)
        slots[sets] = (len(heights) - 1) * kernel.LANES + np.arange(len(sets))
        lanes = np.pad(sets, (0, -len(sets) % kernel.LANES), "edge").reshape(-1, 1, kernel.LANES)
        pairs.append((firsts[lanes] + np.arange(size)[:, None]).reshape(-1, kernel.LANES))
        heights += [size] * len(lanes)
    return np.concatenate(pairs), np.cumsum(heights, dtype=np.intp), slots


def bioconductor(arrays: Iterable[Array], layout: Layout, threads: int) -> Summaries:
    if layout.size[0] != layout.size[1]:
        raise ValueError("affy's background is wrong on a chip that is not square; use 'native'")
    remaining = iter(arrays)
    batch_size = max(_BATCH_CELLS // layout.size[0] ** 2, 1)
    while batch := list(itertools.islice(remaining, batch_size)):
        for array in batch:
            _require_testable(array, layout)
        result = session.call(
            "affy.R",
            "run_mas5",
            intensity=np.stack([array.scan.intensity for array in batch]),
            size=np.array(layout.size),
            pairs=layout.pairs,
            pm=layout.pm,
            mm=layout.mm,
        )
        yield from zip(batch, result["signal"], result["pvalues"], strict=True)


def _require_testable(array: Array, layout: Layout) -> None:
    """`mas5calls` crashes the process on a set whose every unsaturated pair scores exactly τ."""
    pm, mm = array.scan.intensity[layout.pm], array.scan.intensity[layout.mm]
    firsts = np.cumsum(layout.pairs) - layout.pairs
    saturated = mm > kernel.SATURATED_ABOVE
    saturated &= ~np.repeat(np.logical_and.reduceat(saturated, firsts), layout.pairs)
    idle = np.logical_and.reduceat(saturated | ((pm - mm) / (pm + mm) == kernel.TAU), firsts)
    if idle.any():
        raise ValueError(
            f"affy cannot call {layout.probe_sets[idle.argmax()]} on {array.name}, as no probe "
            "pair is left to test; use the native engine"
        )


ENGINES = {"native": native, "bioconductor": bioconductor}
