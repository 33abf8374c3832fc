"""Damaged files, and small ones that would grow huge."""

import gzip
import io
import lzma
import os
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import validomics as vo
from validomics.base import limits
from validomics.cli import main
from validomics.files import unpacking, workbook
from validomics.resampling.checkpoint import Checkpoint

MODEL = Path(__file__).parents[1] / "released/stored/lda-v1.vom"
QUICK = ["--subsamples", "5", "--permutations", "5", "--communities", "5", "-q"]

# Each reader on each file, with 500 MB of memory to spare and 20 s of processor time.
CAPPED = """
import resource, sys, psutil, validomics as vo
readers = [vo.read_expression, vo.read_samples, vo.read_gene_sets, vo.load_model]
room = psutil.Process().memory_info().vms + 500_000_000
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    for read in readers[3:] if path.endswith(".vom") else readers[:3]:
        try:
            print("read", read(path))
        except ValueError as error:
            print(error)
"""


def flipped(content, count):
    for bit in np.random.default_rng(0).choice(8 * len(content), count, replace=False):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        yield bytes(damaged)


def table_in_workbook(stray=None, columns=3):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["gene", *(f"s{i}" for i in range(columns))])
    for gene, row in enumerate(np.random.default_rng(0).normal(size=(60, columns)).tolist()):
        book.active.append([f"g{gene}", *row])
    if stray:
        book.active[stray] = "x"
    book.save(file)
    return file.getvalue()


def zip_with(name, megabytes, level):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive,
        archive.open(name, "w") as member,
    ):
        for _ in range(megabytes):
            member.write(b" " * 1_000_000)
    return file.getvalue()


def gzip_of(gigabytes, line=b"P1,0.5\n"):
    return gzip.compress(line * (10_000_000 // len(line))) * int(100 * gigabytes)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_files_that_grow_huge_are_refused_under_a_cap(tmp_path):
    files = {
        "a.gz": (gzip_of(8, b"0"), "expands past the limit"),
        "a.xz": (lzma.compress(b"0" * 10_000_000, preset=0) * 200, "expands past the limit"),
        "large.xlsx": (zip_with("xl/sharedStrings.xml", 70, 6), "expands past the limit"),
        "far.xlsx": (table_in_workbook("XFD1048576"), "stray cell"),
        "low.xlsx": (table_in_workbook("A1048576", columns=2), "stray cell"),
        "large.vom": (zip_with("manifest.json", 70, 6), "expands past the limit"),
        "manifest.vom": (zip_with("manifest.json", 260, 1), "the limit is 256 MB"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", CAPPED, *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    said = iter(done.stdout.splitlines())
    for name, (_, cause) in files.items():
        for _ in range(1 if name.endswith(".vom") else 3):
            assert name in (message := next(said)) and cause in message


def test_a_line_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.write(b"gene,a\nx," + b"1" * 200_000)
        file.truncate(8_000_000_000)  # sparse, so it takes no room
    with pytest.raises(limits.LimitError, match=r"a\.csv has a line longer than .* 128 MB"):
        vo.read_expression(tmp_path / "a.csv")


def test_a_large_compressed_file_is_verified_and_then_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "_KEPT_BYTES", 5)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"gene,a,b\nx,1,2\n"))
    assert vo.read_expression(tmp_path / "a.gz")["x"].tolist() == [1, 2]


def test_one_entrants_file_never_stops_a_leaderboard(tmp_path, simulate, capsys):
    cohort, entries = simulate(40), tmp_path / "entries"
    cohort.y.to_csv(tmp_path / "y.csv")
    entries.mkdir()
    cohort.clinical["age"].rename("risk").to_csv(entries / "sound.csv")
    (entries / "huge.csv.gz").write_bytes(gzip_of(0.5))
    (entries / "long.csv.gz").write_bytes(gzip_of(0.06, b"\n"))
    (entries / "stray.xlsx").write_bytes(table_in_workbook("XFD1048576"))
    os.mkfifo(entries / "pipe.csv")
    words = ["leaderboard", tmp_path / "y.csv", entries, *QUICK, "-o", tmp_path / "out"]
    assert main(list(map(str, words))) == 0
    said = capsys.readouterr().out
    assert said.count("Not scored") == 4 and "sound, the only model" in said


def test_a_workbook_with_a_flipped_bit_never_reaches_its_reader_altered(tmp_path, monkeypatch):
    def parts(content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def convert(command, input, **_):
        assert parts(input).items() <= parts(whole).items()
        raise ValueError("only fields that nothing reads differ")

    whole = table_in_workbook()
    monkeypatch.setattr(workbook.subprocess, "run", convert)
    for content in flipped(whole, 200):
        (tmp_path / "a.xlsx").write_bytes(content)
        with pytest.raises(ValueError):
            vo.read_expression(tmp_path / "a.xlsx")


def test_a_model_with_a_flipped_bit_is_refused_or_unchanged():
    whole = vo.load_model(MODEL).to_bytes()
    for content in flipped(whole, 600):
        try:
            model = vo.load_model(content)
        except ValueError:
            continue
        assert model.to_bytes() == whole


def test_a_checkpoint_with_a_flipped_bit_gives_no_other_numbers(tmp_path):
    path, tasks = tmp_path / "checkpoint", {n: bytes([n]) * 600 for n in range(30)}
    with closing(Checkpoint(path, "run")) as checkpoint:
        for number, records in tasks.items():
            checkpoint.add(number, records)
        assert dict(checkpoint.finished()) == tasks
    refused = 0
    for content in flipped(path.read_bytes(), 300):
        path.write_bytes(content)
        try:
            with closing(Checkpoint(path, "run")) as checkpoint:
                assert dict(checkpoint.finished()).items() <= tasks.items()
        except ValueError as error:
            refused += "delete" in str(error)
    assert refused > 100


def test_a_file_name_in_latin_1(tmp_path, simulate, capsys):
    cohort, entries = simulate(40), tmp_path / "entries"
    outcomes = tmp_path / os.fsdecode(b"r\xe9sultats.csv")
    cohort.y.to_csv(outcomes)
    entries.mkdir()
    for name, gene in ((b"mod\xe8le.csv", "G0"), (b"plain.csv", "G20")):
        cohort.expression[gene].rename("risk").to_csv(entries / os.fsdecode(name))
    (entries / os.fsdecode(b"cass\xe9.csv")).write_text("nothing")
    out = tmp_path / os.fsdecode(b"\xe9t\xe9")
    assert main(["leaderboard", str(outcomes), str(entries), *QUICK, "-o", str(out)]) == 0
    assert r"mod\xe8le" in capsys.readouterr().out
    assert r"mod\xe8le" in (out / "leaderboard.csv").read_text()
