import errno
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import validomics as vo
from validomics.cli import main
from validomics.files.writing import claim_folder
from validomics.resampling.checkpoint import Checkpoint

QUICK = ["--selectors", "welch", "--classifiers", "dlda", "--sizes", "2", "--repeats", "1"]
QUICK += ["--bootstraps", "5", "-q", "-j", "1"]


def study(outcome, *more):
    return main(["study", "genes.csv", "samples.csv", "--outcome", outcome, *QUICK, *more])


def contents(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, simulate):
    monkeypatch.chdir(tmp_path)
    cohort = simulate(60, 12)
    cohort.expression.T.rename_axis("gene").to_csv("genes.csv")
    cohort.y.assign(old=cohort.clinical["age"] > 60).to_csv("samples.csv")


def test_a_command_refuses_to_replace_its_input_before_any_work(monkeypatch, capsys):
    assert study("old", "-o", "out") == 0
    before = contents(), contents("out")
    monkeypatch.setattr(vo, "prognosis", None)
    for words in (
        ["prognosis", "genes.csv", "samples.csv", "-o", "."],
        ["predict", "out/model.vom", "genes.csv", "-o", "genes.csv"],
        ["predict", "out/model.vom", "genes.csv", "-o", "out/../out/model.vom"],
    ):
        assert main([*words, "--overwrite"]) == 2
        assert "would replace the input" in capsys.readouterr().err
    assert (contents(), contents("out")) == before


def test_a_full_disk_keeps_the_old_study_and_the_rerun_resumes(monkeypatch, capsys):
    assert study("old", "-o", "out") == 0
    before, write = contents("out"), Path.write_bytes

    def full_at_the_model(path, data):
        if path.name == "model.vom":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full_at_the_model)
        assert study("event", "-o", "out", "--overwrite") == 2
    assert "cannot write out/model.vom: No space left" in capsys.readouterr().err
    assert contents("out") == before
    monkeypatch.setattr(Checkpoint, "add", None)  # no task is done twice
    assert study("event", "-o", "out", "--overwrite") == 0
    assert contents("out")["model.vom"] != before["model.vom"]


def test_a_command_holds_its_folder_while_it_works(monkeypatch, capsys):
    def work(*_, **__):
        with ThreadPoolExecutor(1) as other:
            other.submit(claim_folder, "out", True).result()

    monkeypatch.setattr(vo, "study", work)
    assert study("old", "-o", "out") == 2
    assert "another run is writing to out" in capsys.readouterr().err
    assert not Path("out").exists()
