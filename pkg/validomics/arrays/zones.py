"""The background of each of an array's 4 × 4 zones, which both MAS5 and its QC use."""

from __future__ import annotations

import numpy as np

from validomics.arrays.layout import Layout
from validomics.base.inputs import Floats

_GRID = 4
_DIMMEST_SHARE = 0.02


class Zones:
    """A chip's probe cells by zone, listed by x and then y."""

    def __init__(self, layout: Layout) -> None:
        columns, rows = layout.size
        # As in affy, a cell counts once however many sets share it, but once more as a mismatch.
        cells = np.concatenate([np.flatnonzero(np.bincount(c)) for c in (layout.pm, layout.mm)])
        zone = _GRID * _band(columns)[cells % columns] + _band(rows)[cells // columns]
        self._cells = [cells[zone == number] for number in range(_GRID**2)]
        if min(map(len, self._cells)) * _DIMMEST_SHARE < 2:
            raise ValueError(
                "MAS5's background needs at least 100 probe cells in each sixteenth of the chip, "
                "and this layout has fewer"
            )

    def background_and_noise(self, intensity: Floats) -> tuple[Floats, Floats]:
        """The mean and the SD of each zone's dimmest 2% of cells."""
        background, noise = np.empty((2, len(self._cells)))
        for zone, cells in enumerate(self._cells):
            count = int(_DIMMEST_SHARE * len(cells))
            values = intensity.take(cells)
            values.partition(count)
            dimmest = np.sort(values[:count])
            background[zone] = dimmest.sum() / count
            noise[zone] = np.sqrt(np.square(dimmest - background[zone]).sum() / (count - 1))
        return background, noise


def _band(length: int) -> np.ndarray:
    return np.searchsorted(np.arange(1, _GRID) * length // _GRID, np.arange(length), side="right")
