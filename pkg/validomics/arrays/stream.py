"""CEL files as a stream of usable arrays of one chip, with the reason for each file left out."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from validomics.arrays import cel
from validomics.arrays.cel import UnusableArray
from validomics.arrays.engines import Array
from validomics.arrays.layout import choose_chip, load_layout
from validomics.arrays.zones import Zones
from validomics.files.writing import FilePath
from validomics.parallel import map_in_order, with_progress


class ArrayStream:
    """Settles the chip and its layout from the files' headers; `read` then does the long work."""

    def __init__(self, files: dict[str, Path], cdf: FilePath | None, chip: str | None) -> None:
        self.files = files
        self.skipped: dict[str, str] = {}
        chips = {}
        for name, path in files.items():
            try:
                chips[name] = cel.chip_type(path)
            except UnusableArray as error:
                self.skipped[name] = str(error)
        self._require_some()
        self.chip = choose_chip(chips.values(), cdf, chip)
        for name, found in chips.items():
            if found != self.chip:
                self.skipped[name] = f"from another chip: {found}, not {self.chip}"
        self.layout = load_layout(cdf, self.chip)
        self._zones = Zones(self.layout)

    def read(self, threads: int, progress: bool) -> Iterator[Array]:
        """Threads unpack and check the files ahead of R, which reads them on this thread."""
        names = [name for name in self.files if name not in self.skipped]
        with tempfile.TemporaryDirectory() as folder:

            def check(name: str) -> tuple[str, Path | UnusableArray]:
                try:
                    return name, cel.checked_copy(self.files[name], Path(folder))
                except UnusableArray as error:
                    return name, error

            with closing(map_in_order(check, names, threads)) as copies:  # type: ignore[type-var]
                for name, copy in with_progress(copies, len(names), "Arrays", progress):
                    try:
                        if isinstance(copy, UnusableArray):
                            raise copy
                        yield self._usable(name, cel.read_copy(copy))
                    except UnusableArray as error:
                        self.skipped[name] = str(error)
        self._require_some()

    def _usable(self, name: str, scan: cel.Scan) -> Array:
        layout, intensity = self.layout, scan.intensity
        if scan.size != layout.size:
            raise UnusableArray(
                "it has {} × {} cells, but the layout has {} × {}".format(*scan.size, *layout.size)
            )
        dimmest = intensity.min()
        if not (dimmest >= 0 and np.isfinite(intensity.max())):
            raise UnusableArray("damaged: some intensities are negative or are not numbers")
        if dimmest == 0 and not (intensity[layout.pm] + intensity[layout.mm]).all():
            raise UnusableArray("damaged: some probe pairs have no intensity at all")
        background, noise = self._zones.background_and_noise(intensity)
        if noise.max() <= 1e-12 * background.max():
            raise UnusableArray("blank or clipped: its dimmest cells show no noise")
        return Array(name, scan, background, noise)

    def _require_some(self) -> None:
        if len(self.skipped) == len(self.files):
            reasons = [f"{self.files[name]} ({why})" for name, why in self.skipped.items()]
            raise ValueError(f"no CEL file can be used: {'; '.join(reasons[:3])}")
