"""A chip's layout: which cells make up each probe set. Bioconductor reads it; it is then cached."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from validomics.arrays import cel
from validomics.base.inputs import listing
from validomics.bioc import separate, session
from validomics.files.writing import FilePath, atomic_path

Cells = NDArray[np.int32]

_TEXT, _BINARY = b"[CDF]", b"\x43\0\0\0"
_LAST_BLOCK = re.compile(
    rb"_Block\d+\](?>.{0,2000}?\nNumCells=)(\d{1,9}).{0,2000}?\nCellHeader=([^\n]*)", re.DOTALL
)


@dataclass(frozen=True)
class Layout:
    """Probe pairs, listed set after set. Cell (x, y) is number y × columns + x."""

    size: tuple[int, int]  # columns, rows
    probe_sets: NDArray[np.str_]
    pairs: NDArray[np.int32]  # how many each set has
    pm: Cells
    mm: Cells
    unpaired_sets: int = 0  # left out, having no mismatch probes

    def __post_init__(self) -> None:
        cells = np.concatenate([self.pm, self.mm])
        if not cells.size:
            raise ValueError("this chip has no mismatch probes, and MAS5 is undefined without them")
        if cells.min() < 0 or cells.max() >= self.size[0] * self.size[1]:
            raise ValueError("the chip layout is damaged: it names cells that are not on the chip")


def chip_key(name: str) -> str:
    """One spelling of a chip's name: `HG-U133_Plus_2` is `hgu133plus2`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def choose_chip(found: Iterable[str], cdf: FilePath | Layout | None, stated: str | None) -> str:
    """The chip of a run: the one stated, else the one `cdf` describes, else the commonest."""
    chips = [chip for chip, _ in Counter(found).most_common()]
    if stated is None and (cdf is None or isinstance(cdf, Layout)):
        return chips[0]
    names = [stated] if stated else _layout_names(str(cdf))
    keys = {chip_key(stated)} if stated else {key for name in names for key in _phrases(name)}
    if matching := [chip for chip in chips if chip_key(chip) in keys]:
        return max(matching, key=len)
    if stated:
        raise ValueError(f"chip is {stated!r}, but the CEL files are of {listing(chips)}")
    raise ValueError(
        f"the layout is named {listing(dict.fromkeys(names))}, but the CEL files are of "
        f"{listing(chips)}. If it is their layout, say so by naming their chip with `chip`"
    )


def _phrases(name: str) -> list[str]:
    """Every run of words in a name, so that `HGU133A_Hs_ENTREZG` fits HG-U133A."""
    words = re.findall(r"[a-z0-9]+", name.lower())
    return ["".join(words[i:j]) for j in range(len(words) + 1) for i in range(j)]


def _layout_names(cdf: str) -> list[str]:
    if _is_package(cdf):
        # Brainarray's packages add a species and a kind of identifier to the chip's name.
        return [re.sub(r"([a-z]{2}(entrezg|ens[egt]|refseq|ug))?cdf$", "", cdf)]
    path = Path(cdf).expanduser()
    stated = re.search(rb"\[Chip\]\s+Name=([ -~]+)", _cdf_head(path))
    return [path.name, *([stated[1].decode()] if stated else [])]


def _is_package(cdf: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z0-9.]*(?<!\.)cdf", cdf)) and not Path(cdf).is_file()


def _cdf_head(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError(f"cdf must be a CDF file or a package such as hgu133acdf; no {path} found")
    head = cel.read_head(path)
    if not head.startswith((_TEXT, _BINARY)):
        raise ValueError(f"{path} is not a CDF file")
    return head


def load_layout(cdf: FilePath | Layout | None, chip: str) -> Layout:
    """The layout in a CDF file or a named package, or else in the chip's own package."""
    if isinstance(cdf, Layout):
        return cdf
    if cdf is None:
        cdf = session.call("affy.R", "layout_package_for", chip=chip)[0]
    elif not _is_package(str(cdf)):
        path = Path(cdf).expanduser()
        _cdf_head(path)
        return _from_file(path.resolve(), hashlib.sha256(path.read_bytes()).hexdigest())
    try:
        return _from_package(str(cdf))
    except session.MissingRError as error:
        raise session.MissingRError(
            f"the layout of {chip} is missing. Name its CDF file with `cdf`, or get its package. "
            f"{error}"
        ) from None


@functools.lru_cache(maxsize=2)
def _from_package(package: str) -> Layout:
    return from_fields(session.call("affy.R", "read_layout_package", package=package))


@functools.lru_cache(maxsize=2)
def _from_file(path: Path, digest: str) -> Layout:
    """makecdfenv takes seconds over a chip, so its result is kept under the file's digest."""
    cached = platformdirs.user_cache_path("validomics") / f"layout-{digest}.npz"
    unusable = (OSError, ValueError, EOFError, zipfile.BadZipFile)
    with contextlib.suppress(*unusable), cached.open("rb") as file:
        return from_fields(dict(np.load(file)))
    try:
        fields = _read_cdf(cel.read_whole(path))
    except (cel.UnusableArray, session.RError) as error:
        raise ValueError(f"cannot read the layout {path}: {error}") from error
    with contextlib.suppress(OSError):  # a read-only home only costs time
        cached.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(cached, overwrite=True) as scratch:
            np.savez(scratch, **fields)
    return from_fields(fields)


def _read_cdf(content: bytes) -> dict[str, Any]:
    if not is_whole(content):
        raise cel.UnusableArray("it is truncated or damaged")
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "layout.cdf"  # makecdfenv reads no gzip
        plain.write_bytes(content)
        fields = separate.call(
            "affy.R", "read_layout_file", 60 + len(content) / 1e5, path=str(plain)
        )
    return fields | {"probe_sets": fields["probe_sets"].astype(str)}


def is_whole(content: bytes) -> bool:
    """Whether a CDF file holds all that it promises."""
    return (_is_whole_text if content.startswith(_TEXT) else _is_whole_binary)(content)


def _is_whole_text(content: bytes) -> bool:
    """Whether all units are there, and all cells of the last block."""
    units = re.search(rb"\nNumberOfUnits=(\d{1,9})", content)
    last = content[content.rfind(b"\n[Unit") :]
    cells = _LAST_BLOCK.search(last)
    if not units or not cells or len(re.findall(rb"\n\[Unit\d+\]", content)) < int(units[1]):
        return False
    final = re.search(rb"\nCell%d=([^\n]*)" % int(cells[1]), last)
    return final is not None and final[1].count(b"\t") >= cells[2].count(b"\t") - 1


def _is_whole_binary(content: bytes) -> bool:
    """Whether the file reaches the end of its last unit, each cell of which takes 14 bytes."""

    def number(position: int) -> int:
        return int.from_bytes(content[position : position + 4], "little")

    units, qc_units, reference = number(12), number(16), number(20)
    last = number(24 + reference + 64 * units + 4 * (qc_units + units - 1))
    return last > 0 and len(content) >= last + 20 + 82 * number(last + 7) + 14 * number(last + 11)


def from_fields(fields: dict[str, Any]) -> Layout:
    """A layout from what `flatten_layout` in affy.R returns."""
    pairs, pm, mm = fields["pairs"], fields["pm"], fields["mm"]
    owner = np.repeat(np.arange(len(pairs)), pairs)
    paired = (np.bincount(owner, np.isnan(pm + mm), len(pairs)) == 0) & (pairs > 0)
    columns, rows = fields["size"].tolist()
    return Layout(
        size=(columns, rows),
        probe_sets=fields["probe_sets"][paired].astype(str),
        pairs=pairs[paired],
        pm=pm[paired[owner]].astype(np.int32),
        mm=mm[paired[owner]].astype(np.int32),
        unpaired_sets=int((~paired).sum()),
    )
