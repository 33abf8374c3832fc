"""CEL files as a stream of usable arrays of one chip, with the reason for each file left out."""

from __future__ import annotations

import tempfile
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from validomics.arrays import cel
from validomics.arrays.cel import UnusableArray
from validomics.arrays.engines import Array
from validomics.arrays.layout import Layout, choose_chip, load_layout
from validomics.arrays.zones import Zones
from validomics.base.parallel import map_in_order, with_progress
from validomics.files.writing import FilePath

Sources = Mapping[str, Path | cel.Scan]  # by array name: a file, or cells already in memory


class ArrayStream:
    """Settles the chip and its layout from the files' headers; `read` then does the long work."""

    def __init__(self, sources: Sources, cdf: FilePath | Layout | None, chip: str | None) -> None:
        self._sources = sources
        self._reasons: dict[str, str] = {}
        chips = {}
        for name, source in sources.items():
            if isinstance(source, Path):
                with self._skipping(name):
                    chips[name] = cel.chip_type(source)
            elif chip is None:
                raise ValueError("arrays in memory need `chip`, the name of their chip")
            else:
                chips[name] = chip
        self._require_some()
        self.chip = choose_chip(chips.values(), cdf, chip)
        for name, found in chips.items():
            if found != self.chip:
                self._reasons[name] = f"from another chip: {found}, not {self.chip}"
        self.layout = load_layout(cdf, self.chip)
        self._zones = Zones(self.layout)

    def skipped(self) -> list[tuple[str, str, str]]:
        """The name, file and reason of each array left out so far."""
        return [
            (name, str(source) if isinstance(source, Path) else name, self._reasons[name])
            for name, source in self._sources.items()
            if name in self._reasons
        ]

    def read(self, threads: int, progress: bool) -> Iterator[Array]:
        """Threads unpack and check the files ahead of R, which reads them on this thread."""
        names = [name for name in self._sources if name not in self._reasons]
        with tempfile.TemporaryDirectory() as folder:

            def check(name: str) -> tuple[str, Path | cel.Scan | None]:
                source = self._sources[name]
                if isinstance(source, cel.Scan):
                    return name, source
                with self._skipping(name):
                    return name, cel.checked_copy(source, Path(folder))
                return name, None

            # Closing stops the threads before their folder goes.
            with closing(cast(Generator, map_in_order(check, names, threads))) as checked:
                for name, source in with_progress(checked, len(names), "Arrays", progress):
                    if source is not None:
                        with self._skipping(name):
                            scan = cel.read_copy(source) if isinstance(source, Path) else source
                            yield self._usable(name, scan)
        self._require_some()

    @contextmanager
    def _skipping(self, name: str) -> Iterator[None]:
        try:
            yield
        except UnusableArray as error:
            self._reasons[name] = str(error)

    def _usable(self, name: str, scan: cel.Scan) -> Array:
        layout, intensity = self.layout, np.ravel(np.asarray(scan.intensity, dtype=np.float64))
        if intensity.size != np.prod(scan.size):
            raise UnusableArray("damaged: its size and its number of cells disagree")
        if tuple(scan.size) != layout.size:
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
        return Array(name, replace(scan, intensity=intensity), background, noise)

    def _require_some(self) -> None:
        if len(self._reasons) == len(self._sources):
            reasons = [f"{file} ({why})" for _, file, why in self.skipped()]
            raise ValueError(f"no CEL file can be used: {'; '.join(reasons[:3])}")
