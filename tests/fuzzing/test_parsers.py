"""A quick seeded run of what `scripts/fuzz.py` does at length, and what that has found."""

import random
import struct

import pytest

from tests.fuzzing.targets import TARGETS
from validomics.bioc import wire


def mutated(seed, chance):
    content = bytearray(seed)
    for _ in range(chance.randint(1, 3)):
        at, source = (chance.randrange(len(content) + 1) for _ in range(2))
        pieces = [b"", chance.randbytes(1), content[source : source + 20], b"\n", b"\t", b'"', b"9"]
        content[at : at + chance.choice([0, 1, 1, 8])] = chance.choice(pieces)
    return bytes(content)


@pytest.mark.parametrize("name", TARGETS)
def test_changed_input_is_read_or_refused(name, tmp_path):
    target, chance = TARGETS[name], random.Random(0)
    seeds = target.seeds(tmp_path)
    for _ in range(150):
        target.parse(mutated(chance.choice(seeds), chance), tmp_path)


def header(*numbers):
    return struct.pack(f"={len(numbers)}d", *numbers)


FINDS = [
    ("geo", b"!a\tb\tc\n!Sample_\n!\tu\t\n!\t\n!"),
    ("gct", b"#1.2\n2\t0\nName\tDescription\nESR1\tna\n"),
    ("gct", b"#1.3\n1\t1\t0\t" + b"9" * 30 + b"\nid\ta\nESR1\t1\n"),
    ("geo", b"!Sample_title\ta\tb\nx\t1\t2\ttext\ny\t1\t2\nz\t3\t4\n"),
    ("wire", b""),
    ("wire", header(wire.TEXT, 0, 0, wire.NULL, 0, 0, wire.NULL, 0, 0)),
    ("wire", header(wire.LIST, float("inf"), 0)),
    ("wire", header(wire.LIST, 1, 0) * 5000),
    ("cel", b"[CEL]\nCols=" + b"9" * 5000 + b" Rows=1\nDatHeader= a.1sq\nCellHeader=\n"),
]


@pytest.mark.parametrize(("name", "content"), FINDS, ids=lambda value: repr(value)[:30])
def test_what_once_escaped(name, content, tmp_path):
    TARGETS[name].parse(content, tmp_path)
