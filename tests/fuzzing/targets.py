"""Each parser as a function of bytes, with sound inputs to start from.

A parser may return, or refuse with its stated error. Anything else is a fault.
"""

import functools
import gzip
import io
import linecache
import struct
import traceback
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from validomics import (
    load_model,
    load_study,
    prognosis,
    read_expression,
    read_gene_sets,
    read_samples,
)
from validomics.arrays import cel, layout
from validomics.arrays.simulation import write_cel
from validomics.bioc import wire
from validomics.files.tables import read_cells
from validomics.pathways.readers import read_gene_list

STORED = Path(__file__).parents[1] / "released" / "stored"
MANIFEST, ARRAY = "manifest.json", "arrays/0.npy"


class Target(NamedTuple):
    parse: Callable[[bytes, Path], None]  # the content, and a folder to work in
    seeds: Callable[[Path], list[bytes]]


def is_deliberate(error):
    """Python's own ValueErrors, as from `int` or `zip`, tell a user nothing."""
    *_, (frame, number) = traceback.walk_tb(error.__traceback__)
    line = linecache.getline(frame.f_code.co_filename, number)
    return frame.f_globals["__name__"].startswith("validomics") and "raise " in line


def from_file(*readers, names=("input.txt",), refusal=ValueError):
    def parse(content, folder):
        for path in (folder / name for name in names):
            path.unlink(missing_ok=True)
            path.write_bytes(content)
            for read in readers:
                try:
                    with warnings.catch_warnings(action="ignore"):
                        read(path)
                except refusal as error:
                    if not is_deliberate(error):
                        raise

    return parse


def check_cel(path):
    cel.chip_type(path)
    cel.checked_copy(path, path.parent).unlink()


def check_cdf(path):
    layout.is_whole(path.read_bytes())


def cel_seeds(folder):
    seeds = []
    for binary in (True, False):
        write_cel(folder / "seed.CEL", np.arange(9.0).reshape(3, 3), binary=binary)
        seeds.append((folder / "seed.CEL").read_bytes())
    name = "Test3".encode("utf-16-be")
    head = b"affymetrix-calvin-intensity" + "affymetrix-array-type".encode("utf-16-be")
    head += struct.pack(">I", len(name)) + name
    group = 10 + len(head)
    calvin = b"\x3b\x01" + struct.pack(">2I", 1, group) + head
    calvin += struct.pack(">5I", 0, group + 12, 1, group + 20, group + 24) + bytes(4)
    cdf = (
        b"[CDF]\nNumberOfUnits=1\n[Unit1]\n[Unit1_Block1]\nNumCells=1\nCellHeader=X\tY\nCell1=0\t0"
    )
    return [*seeds, calvin, gzip.compress(seeds[0], mtime=0), cdf, b"\x43" + bytes(200)]


@functools.cache
def sound_archives():
    """The members of the first format's files, and of a survival study and its model."""
    random = np.random.default_rng(0)
    clinical = pd.DataFrame(random.normal(size=(40, 2)), columns=["age", "size"])
    time, event = random.exponential(size=40), np.arange(40) % 4 > 0
    study = prognosis(time, event, clinical=clinical, models=["cox:clinical"], repeats=1, n_jobs=1)
    files = [
        *sorted(STORED.glob("*.vo?")),
        *(io.BytesIO(x.to_bytes()) for x in (study, study.model)),
    ]
    archives = []
    for file in files:
        with zipfile.ZipFile(file) as archive:
            archives.append({name: archive.read(name) for name in archive.namelist()})
    return archives


def parse_stored(content, folder):
    """Checksums stop nearly any change to an archive, so its members are also tried bare.

    The first byte then picks a sound archive, whose manifest and first array the rest replaces.
    """
    if content and not content.startswith(b"PK"):
        manifest, _, array = content[1:].partition(b"\0")
        members = sound_archives()[content[0] % len(sound_archives())]
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, member in (members | {MANIFEST: manifest, ARRAY: array}).items():
                archive.writestr(name, member)
        content = file.getvalue()
    for load in (load_model, load_study):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            load(content)


def stored_seeds(folder):
    bare = (bytes([n]) + a[MANIFEST] + b"\0" + a[ARRAY] for n, a in enumerate(sound_archives()))
    return [(STORED / "lda-v1.vom").read_bytes(), *bare]


def parse_wire(content, folder):
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        wire.decode(content)


def wire_seeds(folder):
    table = pd.DataFrame({"a": pd.Categorical(["x", None]), "b": pd.array([1, None], "Int32")})
    values = [table, np.eye(2), ["é", None], {"a": [True, b"raw", None]}, np.array(["a", None])]
    return [bytes(wire.encode(value)) for value in values]


def texts(*seeds):
    return lambda folder: [seed.encode() for seed in seeds]


GEO = """!Series_title\t"A study"
!Sample_title\t"a"\t"b"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"er: pos"\t"size: 2.5"
!Sample_characteristics_ch1\t"size: 1"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"1007_s_at"\t7.25\tnull
"117_at"\t1e-3\t4
!series_matrix_table_end
"""
GCT = (
    "#1.2\n2\t2\nName\tDescription\ta\tb\nESR1\tna\t1.5\t2\nTP53\tna\t\t4\n",
    "#1.3\n2\t2\t1\t1\nid\tsymbol\ta\tb\ner\tna\tpos\tneg\n1\tESR1\t1,5\t2\n2\tTP53\t3\t-666\n",
)
CLS = ("4 2 1\n# ALL AML\n0 0 1 1\n", "3 2 1\n#a b\nb a b\n", "#numeric\n#age\n1 2.5 3\n")
GENE_SETS = (
    "UP\tna\tESR1\tTP53\nDOWN\thttp://a\tKRT5\t2-Mar\n",
    "UP\tDOWN\nna\tna\nESR1\tKRT5\nTP53\t\n",
    'set,gene\nUP,ESR1\nUP,"TP53"\nDOWN,7157\n',
)

TARGETS = {
    "cel": Target(from_file(check_cel, check_cdf, refusal=cel.UnusableArray), cel_seeds),
    "geo": Target(from_file(read_expression, read_samples), texts(GEO, GEO.replace("\n", "\r\n"))),
    "gct": Target(from_file(read_expression, read_samples), texts(*GCT)),
    "cls": Target(from_file(read_cells), texts(*CLS)),
    "gene_sets": Target(
        from_file(read_gene_sets, read_gene_list, names=("a.gmt", "a.gmx", "a.csv")),
        texts(*GENE_SETS),
    ),
    "stored": Target(parse_stored, stored_seeds),
    "wire": Target(parse_wire, wire_seeds),
}
