"""Small made-up arrays in Affymetrix's own file formats, for examples and tests."""

from __future__ import annotations

import gzip
import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from validomics.arrays.layout import Layout
from validomics.arrays.quality import HUMAN_CONTROLS, OLDER_SPIKE_INS, Controls
from validomics.base.containers import SampleMatrix
from validomics.base.inputs import Floats, as_count, as_matrix, listing
from validomics.files.writing import FilePath, write_results

CHIP = "Simulated"
_BRIGHTEST = 65_535  # a scanner saturates here, and affyio takes more for damage
_PAIRS = 11
# Reference, probe and target base of a PM cell, then of its MM. makecdfenv needs all four to occur.
_BASES = [f"{t}\t{probe}\t{t}" for t, match in ("AT", "CG", "GC", "TA") for probe in (match, t)]
_SMALLEST_SIDE = 64  # leaves each background zone enough cells


@dataclass(frozen=True)
class SimulatedArrays:
    """What `simulate_arrays` wrote, and the truth behind it.

    Attributes:
        cel_files: The CEL files' paths.
        cdf: The path of their layout.
        samples: Each array's `group` (0 or 1), `batch` and whether it is `degraded`; also in
            `samples.csv`.
        expression: The true log2 expression, arrays in rows.
    """

    cel_files: list[str]
    cdf: str
    samples: pd.DataFrame
    expression: SampleMatrix


def simulate_arrays(
    folder: FilePath,
    arrays: int = 12,
    probe_sets: int | Sequence[str] = 300,
    *,
    changed: int | Sequence[str] = 20,
    degraded: int = 1,
    seed: int = 0,
    overwrite: bool = False,
) -> SimulatedArrays:
    """Write CEL files, their CDF and a sample table for a made-up chip. Needs no R.

    Arrays alternate between two groups, and the second half is scanned on another day, with a
    batch effect. The chip carries the human control probe sets.

    Args:
        folder: Where the files go.
        arrays: How many arrays.
        probe_sets: How many probe sets beside the controls, or their names.
        changed: The probe sets that are twice as high in group 1: the first so many, or by name.
        degraded: How many arrays, from the last, have lost their controls' 5′ signal.
        seed: The seed of all noise.
        overwrite: Write into a folder that already holds files.
    """
    rng = np.random.default_rng(seed)
    number = np.arange(as_count(arrays, "arrays", 1))
    digits = max(len(str(len(number))), 2)
    samples = pd.DataFrame(
        {
            "group": number % 2,
            "batch": np.where(2 * number < arrays, "a", "b"),
            "degraded": number >= arrays - as_count(degraded, "degraded"),
        },
        pd.Index([f"array{i + 1:0{digits}}" for i in number], name="array"),
    )
    truth = _true_expression(samples, probe_sets, changed, rng)
    layout = random_layout(truth.columns, np.full(truth.shape[1], _PAIRS), rng)
    # Filler sets are unexpressed, and the controls are spared all but the cells' own noise.
    all_levels = truth.reindex(columns=layout.probe_sets, fill_value=0.0).to_numpy()
    ordinary = ~np.char.startswith(layout.probe_sets, "AFFX")
    affinity = rng.lognormal(0, np.repeat(0.5 * ordinary, layout.pairs))
    specificity = rng.uniform(0.2, 0.4, len(affinity))
    batch_effect = rng.normal(0, 0.2 * ordinary)

    def write_array(levels: Floats, late: bool, path: Path) -> None:
        bound = affinity * np.repeat(2 ** (levels + late * batch_effect), layout.pairs)
        cells = rng.gamma(50, 1.5, layout.size[::-1])
        cells.flat[layout.pm] += bound
        cells.flat[layout.mm] += bound * specificity
        cells *= rng.lognormal(0, 0.15) * rng.lognormal(0, 0.08, cells.shape)
        write_cel(
            path, cells.clip(max=_BRIGHTEST).round(1), date="03/12/24" if late else "03/05/24"
        )

    rows = zip(samples.index, all_levels, samples["batch"] == "b", strict=True)
    cels = {f"{name}.CEL": partial(write_array, levels, late) for name, levels, late in rows}
    cdf, root = f"{CHIP}.CDF", Path(folder)
    files = {cdf: partial(write_cdf, layout=layout), "samples.csv": samples, **cels}
    write_results(folder, files, overwrite)
    return SimulatedArrays([str(root / name) for name in cels], str(root / cdf), samples, truth)


def _true_expression(
    samples: pd.DataFrame,
    probe_sets: int | Sequence[str],
    changed: int | Sequence[str],
    rng: np.random.Generator,
) -> pd.DataFrame:
    if np.ndim(probe_sets) == 0:
        probe_sets = [f"set{i + 1:04}_at" for i in range(as_count(probe_sets, "probe_sets", 1))]
    names = pd.Index(probe_sets, name="probe_set").astype(str)
    raised = names[: as_count(changed, "changed")] if np.ndim(changed) == 0 else pd.Index(changed)
    if len(strays := raised.astype(str).difference(names)):
        raise ValueError(f"changed names probe sets that are not on the chip: {listing(strays)}")
    is_raised = names.isin(raised.astype(str))
    level = np.where(is_raised, rng.normal(8, 1, len(names)), rng.normal(6.5, 2.5, len(names)))
    values = level + rng.normal(0, 0.4, (len(samples), len(names)))
    truth = pd.DataFrame(values + np.outer(samples["group"], is_raised), samples.index, names)

    roles = HUMAN_CONTROLS.probe_sets() | Controls(spike_ins=OLDER_SPIKE_INS).probe_sets()
    loss = {"m": 1.0, "5": 3.0}  # log2, by distance from the 3′ end
    controls = {
        name: 11 - loss.get(role[-1], 0) * samples["degraded"] for role, name in roles.items()
    }
    return truth.join(pd.DataFrame(controls)).rename_axis(columns="probe_set")


def random_layout(names: Iterable[str], pairs: np.ndarray, rng: np.random.Generator) -> Layout:
    """Scatter probe pairs over a square chip, each MM below its PM, with filler where needed."""
    sets, pairs = list(names), np.asarray(pairs, dtype=np.int32)
    if odd := [name for name in sets if not (name.isascii() and name.isprintable()) or " " in name]:
        raise ValueError(f"a CDF file cannot hold the probe set names {listing(odd)}")
    if len(set(sets)) < len(sets):
        raise ValueError("the probe sets' names must all differ")
    side = max(2 * math.ceil(math.sqrt(pairs.sum() / 2)), _SMALLEST_SIDE)
    filler = max(side**2 * 3 // 8 - int(pairs.sum()), 0) // _PAIRS
    sets += [f"filler{i + 1:03}_at" for i in range(filler)]
    pairs = np.concatenate([pairs, np.full(filler, _PAIRS, dtype=np.int32)])
    upper_cells = np.arange(side**2, dtype=np.int32).reshape(side, side)[::2]
    pm = rng.permutation(upper_cells.ravel())[: pairs.sum()]
    return Layout((side, side), np.array(sets), pairs, pm, pm + side)


def write_cdf(path: FilePath, layout: Layout, chip: str = CHIP) -> None:
    """Write a layout in the text CDF format."""
    columns, rows = layout.size
    count = len(layout.pairs)
    lines = ["[CDF]", "Version=GC3.0", "", "[Chip]", f"Name={chip}", f"Rows={rows}"]
    lines += [f"Cols={columns}", f"NumberOfUnits={count}", f"MaxUnit={count}", "NumQCUnits=0"]
    lines += ["ChipReference=", ""]
    fields = "X Y PROBE FEAT QUAL EXPOS POS CBASE PBASE TBASE ATOM INDEX CODONIND CODON"
    fields = f"{fields} REGIONTYPE REGION".replace(" ", "\t")
    sets = np.split(np.column_stack([layout.pm, layout.mm]), np.cumsum(layout.pairs)[:-1])
    for unit, (name, pairs) in enumerate(zip(layout.probe_sets, sets, strict=True), 1):
        sizes = [f"NumAtoms={len(pairs)}", f"NumCells={pairs.size}"]
        lines += [f"[Unit{unit}]", "Name=NONE", "Direction=1", *sizes, f"UnitNumber={unit}"]
        lines += ["UnitType=3", "NumberBlocks=1", "", f"[Unit{unit}_Block1]", f"Name={name}"]
        lines += ["BlockNumber=1", *sizes, "StartPosition=0", f"StopPosition={len(pairs) - 1}"]
        lines += [f"CellHeader={fields}"]
        lines += [
            f"Cell{i + 1}={cell % columns}\t{cell // columns}\tN\tcontrol\t{name}\t{i // 2}\t13"
            f"\t{_BASES[i % 8]}\t{i // 2}\t{cell}\t-1\t-1\t99\t"
            for i, cell in enumerate(pairs.ravel().tolist())
        ]
        lines += [""]
    _write(path, "\n".join([*lines, ""]).encode())


def write_cel(
    path: FilePath, cells: Floats, chip: str = CHIP, date: str = "03/05/24", binary: bool = True
) -> None:
    """Write intensities (rows × columns) as a binary or a text CEL file; gzipped if named `.gz`."""
    cells = as_matrix(cells, "cells", check=False)
    rows, columns = cells.shape
    header = (
        f"Cols={columns}\nRows={rows}\nTotalX={columns}\nTotalY={rows}\nOffsetX=0\nOffsetY=0\n"
        "GridCornerUL=0 0\nGridCornerUR=1 0\nGridCornerLR=1 1\nGridCornerLL=0 1\n"
        "Axis-invertX=0\nAxisInvertY=0\nswapXY=0\n"
        f"DatHeader=[0..65535]  array:CLS=1 RWS=1 {date} 12:00:00  \x14 {chip}.1sq \x14 6\n"
        "Algorithm=Percentile\nAlgorithmParameters=Percentile:75\n"
    )
    if binary:
        records = np.zeros(cells.size, dtype=[("mean", "<f4"), ("sd", "<f4"), ("pixels", "<i2")])
        records["mean"], records["pixels"] = cells.ravel(), 16
        content = struct.pack("<5i", 64, 4, columns, rows, cells.size)
        for text in (header, "Percentile", "Percentile:75"):
            content += struct.pack("<i", len(text)) + text.encode()
        _write(path, content + struct.pack("<4i", 2, 0, 0, 0) + records.tobytes())
        return
    lines = [f"[CEL]\nVersion=3\n\n[HEADER]\n{header}\n[INTENSITY]\nNumberCells={cells.size}"]
    lines += ["CellHeader=X\tY\tMEAN\tSTDV\tNPIXELS"]
    lines += [f"{x:3}\t{y:3}\t{value}\t0.0\t 16" for (y, x), value in np.ndenumerate(cells)]
    lines += [f"\n[{part}]\nNumberCells=0\nCellHeader=X\tY" for part in ("MASKS", "OUTLIERS")]
    _write(path, "\n".join([*lines, ""]).encode())


def _write(path: FilePath, content: bytes) -> None:
    file = Path(path)
    file.write_bytes(gzip.compress(content, mtime=0) if file.suffix == ".gz" else content)
