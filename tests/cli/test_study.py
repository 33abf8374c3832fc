import numpy as np
import pandas as pd
import pytest

import validomics as vo
from tests.cohorts import QUICK, named_cohort
from validomics.cli import main

DESIGN = "--selectors welch --classifiers dlda --sizes 2,5 --repeats 1 --bootstraps 20 -q"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = named_cohort(120, 30)
    samples = pd.DataFrame(
        {"response": y.map({"yes": "pCR", "no": "RD"}), "age": np.arange(120) % 13}
    )
    samples["set"] = np.where(np.arange(120) < 80, "Training", "Validation")
    samples["er"] = np.where(np.arange(120) % 4, "neg", "pos")
    samples["pair"] = np.arange(120) // 2
    X.T.to_csv("x.csv")
    samples.to_csv("s.csv")
    return X, samples


def study(options, files="x.csv s.csv"):
    return main(f"study {files} --outcome response --positive pcr {DESIGN} {options}".split())


def test_split_and_subset_equal_the_python_call(data, capsys):
    X, samples = data
    assert study("--split set --subset ER=Neg --covariates age -o out") == 0
    (X1, s1), (X2, s2) = (
        (X.loc[s.index], s) for _, s in samples[samples.er == "neg"].groupby("set")
    )
    clinical = {"covariates": s1[["age"]], "validation_covariates": s2[["age"]]}
    options = QUICK | clinical | {"positive": "pCR", "repeats": 1, "bootstraps": 20}
    expected = vo.study(X1, s1.response, (X2, s2.response), **options)
    pd.testing.assert_frame_equal(vo.load_study("out/study.vos").table, expected.table)
    pd.testing.assert_frame_equal(pd.read_csv("out/models.csv", index_col=[0, 1]), expected.table)
    assert expected.answer in capsys.readouterr().out

    assert main(["predict", "out/model.vom", "x.csv"]) == 2
    assert "needs the covariates age" in capsys.readouterr().err
    assert main(["predict", "out/model.vom", "x.csv", "--samples", "s.csv"]) == 0
    found = pd.read_csv("predictions.csv", index_col=0)
    np.testing.assert_allclose(found["probability"], expected.predict(X, samples)["probability"])


def test_a_second_cohort_with_every_extra_and_awkward_names(data, tmp_path):
    X, samples = data
    X = X.rename(columns=lambda name: f"=<b>${name}_{{$")
    for name, part in samples.groupby("set"):
        X.loc[part.index].to_csv(f"x{name}.csv")
        part.to_csv(f"s{name}.csv")
    sets = [f"set{i}\tna\t" + "\t".join(X.columns[i::5]) for i in range(5)]
    (tmp_path / "sets.gmt").write_text("\n".join(sets))
    options = "--validation xValidation.csv sValidation.csv --groups pair --batches er -o out "
    options += "--permutations 2 --learning-curve --sets sets.gmt --selectors welch,metagene"
    assert study(options, "xTraining.csv sTraining.csv") == 0
    page = (tmp_path / "out/report.html").read_text()
    for heading in ("Batches", "Permutation test", "Gene stability", "Pathways", "Would more"):
        assert f"<summary>{heading}" in page
    assert "<b>" not in page
    assert "=&lt;b&gt;" in page
    assert "http" not in page
    assert pd.read_csv("out/signature.csv")["feature"].str.startswith("'=").all()
    assert not (tmp_path / "out/.checkpoint").exists()


@pytest.fixture
def studied(monkeypatch):
    """The studies that the command would have written."""
    found = []
    monkeypatch.setattr(
        "validomics.cli.analysis.write_analysis", lambda result, *_, **__: found.append(result)
    )
    return found


def test_a_patient_column_keeps_samples_together_unasked(data, studied, capsys):
    _, samples = data
    samples.assign(PATIENT_ID=samples.pair.where(samples.pair > 0)).to_csv("s.csv")
    assert study("") == 0
    assert "120 samples in 61 groups" in studied[0].answer
    samples.assign(PATIENT_ID=np.arange(120) % 80).to_csv("s.csv")
    assert study("--split set") == 2
    assert "in both the training and the validation" in capsys.readouterr().err


def test_row_numbers_in_two_cohorts_are_no_shared_ids(data, studied):
    X, samples = data
    for name, part in samples.groupby("set"):
        numbers = range(1, len(part) + 1)
        X.loc[part.index].set_axis(numbers).to_csv(f"x{name}.csv")
        part.set_axis(numbers).to_csv(f"s{name}.csv")
    options = "--validation xValidation.csv sValidation.csv --subset er=neg,pos"
    assert study(options, "xTraining.csv sTraining.csv") == 0
    assert studied[0].settings["validation samples"] == 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split er", "name the training one with --training"),
        ("--split age", "name the training one"),
        ("--subset er=maybe", "no sample of the training cohort has er=maybe"),
        ("--subset er=neg,maybe", "no sample of the training cohort has er=maybe"),
        ("--subset age=0,1 --learning-curve", "a learning curve needs at least 11"),
        ("--subset er", "COLUMN=VALUE"),
        ("--covariates response", "cannot also be a covariate"),
        ("--groups nobody", "nobody"),
        ("--validation x.csv s.csv", "in both the training and"),
        ("-o .", "already holds files"),
    ],
)
def test_mistakes_get_one_clear_line(data, capsys, options, message):
    assert study(options) == 2
    assert message in capsys.readouterr().err
