import gzip
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.arrays import cel, layout
from validomics.arrays.mas5 import SkippedFileWarning
from validomics.arrays.simulation import write_cel
from validomics.bioc import session
from validomics.cli import main

CELLS = np.random.default_rng(0).lognormal(6, 1, (64, 64)).round(1)


def side(simulated):
    return layout.load_layout(simulated.cdf, "Simulated").size[0]


def test_bad_files_are_named_and_cost_nothing_else(needs_r, simulated, tmp_path):
    cells = np.resize(CELLS, (side(simulated),) * 2)
    whole = Path(simulated.cel_files[0]).read_bytes()
    write_cel(tmp_path / "text.CEL", cells, binary=False)
    packed = gzip.compress(whole)
    contents = {
        "cut": (whole[:-500], "truncated"),
        "header": (whole[:30], "truncated"),
        "cut_gzip": (packed[:-500], "truncated"),
        "flipped_gzip": (packed[:-8] + bytes(4) + packed[-4:], "damaged"),
        "text": ((tmp_path / "text.CEL").read_bytes()[:50_001], "truncated"),
        "zero_tail": (whole[:-20_000] + bytes(20_000), "no intensity"),
        "empty": (b"", "empty"),
        "page": (b"<html>Not found</html>", "not a CEL file"),
    }
    for name, (content, _) in contents.items():
        (tmp_path / f"{name}.CEL").write_bytes(content)
    write_cel(tmp_path / "other.CEL", cells, chip="HG-U133B")
    write_cel(tmp_path / "small.CEL", cells[:40, :40])
    write_cel(tmp_path / "blank.CEL", np.full_like(cells, 50))
    write_cel(tmp_path / "nan.CEL", np.where(cells > 3000, np.nan, cells))
    reasons = {name: reason for name, (_, reason) in contents.items()}
    reasons |= {"other": "another chip: HG-U133B", "small": "40 × 40", "blank": "blank"}
    reasons |= {"nan": "damaged"}

    with pytest.warns(SkippedFileWarning) as caught:
        result = vo.mas5([tmp_path, *simulated.cel_files[:2]], simulated.cdf, n_jobs=2)
    assert len(caught) == len(result.skipped) == len(reasons)
    for name, reason in reasons.items():
        assert reason in result.skipped.at[name, "reason"], name
        assert f"{name}.CEL" in repr(result)
    clean = vo.mas5(simulated.cel_files[:2], simulated.cdf)
    pd.testing.assert_frame_equal(result.signal, clean.signal)
    with pytest.raises(ValueError, match=r"no CEL file can be used: .*cut\.CEL \(truncated"):
        vo.mas5(tmp_path / "cut.CEL", simulated.cdf)


@pytest.mark.parametrize("name", ["Test3-1-121502.calvin", "Test3-1-121502.text", "TestA1.v4"])
def test_a_real_file_cut_anywhere_never_reaches_r(data_dir, tmp_path, name):
    whole = cel.read_whole(data_dir / "affy" / "test3" / f"{name}.CEL.gz")
    for length in np.geomspace(1, len(whole) - 1000, 40).astype(int):
        (tmp_path / "cut.CEL").write_bytes(whole[:length])
        with pytest.raises(cel.UnusableArray):
            cel.chip_type(tmp_path / "cut.CEL")
            cel.checked_copy(tmp_path / "cut.CEL", tmp_path)


@pytest.mark.parametrize("kind", ["text", "xda"])
def test_a_real_layout_cut_anywhere_is_refused(data_dir, tmp_path, kind):
    whole = cel.read_whole(data_dir / "affy" / "test3" / f"Test3.{kind}.CDF.gz")
    for length in np.geomspace(1, len(whole) - 30, 20).astype(int):
        (tmp_path / "cut.CDF").write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"truncated|not a CDF"):
            layout.load_layout(tmp_path / "cut.CDF", "Test3")


def test_files_are_found_by_folder_and_pattern(tmp_path):
    for name in ("b.CEL.gz", "a.cel", "._a.cel", "notes.txt", "more/a.CEL"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(cel.find_cel_files([tmp_path, tmp_path / "a.cel"])) == ["a", "b"]
    assert list(cel.find_cel_files(str(tmp_path / "*.gz"))) == ["b"]
    with pytest.raises(ValueError, match="both be the array 'a'"):
        cel.find_cel_files([tmp_path, tmp_path / "more"])
    with pytest.raises(ValueError, match="no file or folder"):
        cel.find_cel_files(tmp_path / "c.CEL")
    with pytest.raises(ValueError, match="no CEL files"):
        cel.find_cel_files([])


def test_arrays_may_be_named_or_already_in_memory(needs_r, simulated, tmp_path):
    file = simulated.cel_files[0]
    scan = cel.read_copy(cel.checked_copy(Path(file), tmp_path))
    sources = {
        "file": file,
        "memory": cel.Scan(np.repeat(scan.intensity, 2)[::2], scan.size),
        "short": cel.Scan(scan.intensity[1:], scan.size),
    }
    with pytest.warns(SkippedFileWarning, match="short was skipped"):
        result = vo.mas5(sources, layout.load_layout(simulated.cdf, "Simulated"), chip="Simulated")
    np.testing.assert_array_equal(result.signal.loc["file"], result.signal.loc["memory"])
    with pytest.raises(ValueError, match="need `chip`"):
        vo.mas5(sources, simulated.cdf)


def test_the_layouts_name_picks_the_chip(tmp_path):
    found = ["HG-U133B", "HG-U133B", "HG-U133A", "HG-U133A_2"]
    custom = tmp_path / "HGU133A_Hs_ENTREZG.cdf"
    custom.write_bytes(b"[CDF]")
    assert layout.choose_chip(found, None, None) == "HG-U133B"
    assert layout.choose_chip(found, "hgu133a2cdf", None) == "HG-U133A_2"
    assert layout.choose_chip(found, "hgu133ahsentrezgcdf", None) == "HG-U133A"
    assert layout.choose_chip(found, custom, None) == "HG-U133A"
    assert layout.choose_chip(found, custom, "hgu133b") == "HG-U133B"
    with pytest.raises(ValueError, match="CEL files are of 'HG_U95A'"):
        layout.choose_chip(["HG_U95A"], "hgu95av2cdf", None)


def test_a_layout_is_read_once(needs_r, simulated, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    first = layout.load_layout(shutil.copy(simulated.cdf, tmp_path / "a.cdf"), "Simulated")
    monkeypatch.delattr(layout, "_read_cdf")
    second = layout.load_layout(shutil.copy(simulated.cdf, tmp_path / "b.cdf"), "Simulated")
    for field in ("size", "probe_sets", "pairs", "pm", "mm"):
        np.testing.assert_array_equal(getattr(first, field), getattr(second, field))


def test_a_chip_package_is_asked_for_and_then_used(rscript, simulated, tmp_path):
    with pytest.raises(ImportError, match=r'BiocManager::install\("simulatedcdf"\)'):
        vo.mas5(simulated.cel_files)
    rscript(
        """
        arguments <- commandArgs(TRUE)
        library(makecdfenv)
        make.cdf.package(basename(arguments[1]), "simulatedcdf", dirname(arguments[1]),
                         arguments[2], species = "Homo_sapiens", verbose = FALSE)
        """,
        simulated.cdf,
        tmp_path,
    )
    source, library = tmp_path / "simulatedcdf", tmp_path / "library"
    library.mkdir()
    command = ["R", "CMD", "INSTALL", "--no-docs", "--no-test-load", "--no-byte-compile"]
    subprocess.run([*command, "-l", library, source], check=True, capture_output=True)
    (tmp_path / "library.R").write_text("add <- function(path) .libPaths(c(path, .libPaths()))")
    session.call(tmp_path / "library.R", "add", path=str(library))
    expected = vo.mas5(simulated.cel_files, simulated.cdf).signal
    pd.testing.assert_frame_equal(vo.mas5(simulated.cel_files).signal, expected)
    pd.testing.assert_frame_equal(vo.mas5(simulated.cel_files, "simulatedcdf").signal, expected)


def test_simulated_cells_saturate_like_a_scanners(needs_r, tmp_path):
    made = vo.simulate_arrays(tmp_path, seed=2)
    assert vo.mas5(tmp_path, made.cdf).skipped.empty


def test_a_file_that_crashes_affyio_is_named_and_skipped(needs_r, data_dir, tmp_path):
    folder = data_dir / "affy" / "test3"
    damaged = bytearray(cel.read_whole(folder / "Test3-1-121502.calvin.CEL.gz"))
    damaged[702] = 20
    (tmp_path / "bad.CEL").write_bytes(damaged)
    (tmp_path / "huge.CEL").write_bytes(gzip.compress(damaged) + gzip.compress(bytes(10**7)) * 99)
    whole = cel.read_whole(folder / "Test3-1-121502.calvin.CEL.gz")
    rows = whole.index("affymetrix-cel-rows".encode("utf-16-be")) + 42
    (tmp_path / "tall.CEL").write_bytes(whole[:rows] + (1 << 22).to_bytes(4) + whole[rows + 4 :])
    sound, cdf = folder / "Test3-2-121502.calvin.CEL.gz", folder / "Test3.xda.CDF.gz"
    with pytest.warns(SkippedFileWarning):
        result = vo.mas5([tmp_path, sound], cdf)
    assert "crashes R" in result.skipped.at["bad", "reason"]
    assert "a size that the file cannot hold" in result.skipped.at["tall", "reason"]
    assert "expands past the limit" in result.skipped.at["huge", "reason"]
    pd.testing.assert_frame_equal(result.signal, vo.mas5(sound, cdf).signal)


def test_ctrl_c_in_affy_ends_the_command(needs_r, simulated, tmp_path, monkeypatch):
    def interrupted(script, name, /, **arguments):
        if name == "run_mas5":
            return call(tmp_path / "busy.R", "busy")
        return call(script, name, **arguments)

    call = session.call
    (tmp_path / "busy.R").write_text(
        "busy <- function() { tools::pskill(Sys.getpid(), tools::SIGINT); repeat NULL }"
    )
    monkeypatch.setattr(session, "call", interrupted)
    words = [*simulated.cel_files, "--cdf", simulated.cdf, "--engine", "bioconductor", "-q"]
    assert main(["mas5", *words, "-o", str(tmp_path / "out")]) == 130
    assert not (tmp_path / "out").exists()


def test_a_file_name_in_latin_1_is_drawn(needs_r, simulated, tmp_path):
    file = shutil.copy(simulated.cel_files[-1], tmp_path / os.fsdecode(b"t\xe9moin.CEL"))
    assert main(["mas5", str(file), "--cdf", simulated.cdf, "-q", "-o", str(tmp_path / "out")]) == 0
    assert r"t\xe9moin" in (tmp_path / "out" / "qc.csv").read_text()
