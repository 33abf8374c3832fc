import numpy as np
import pandas as pd
import pytest

from validomics.cli import main
from validomics.studies.prognosis import prognosis

QUICK = ["--folds", "3", "--repeats", "1", "-q", "-j", "1", "--models", "cox:genes"]


@pytest.fixture
def cohort(simulate, tmp_path, monkeypatch):
    cohort = simulate(120, 15)
    table = cohort.clinical.assign(
        OS_MONTHS=cohort.time,
        OS_STATUS=cohort.event.map({True: "1:DECEASED", False: "0:LIVING"}),
        part=np.repeat(["Train", "test"], [80, 40]),
    )
    monkeypatch.chdir(tmp_path)
    table.to_csv("samples.csv")
    table[:80][::-1].to_csv("first.csv")
    table[80:].to_csv("second.csv")
    cohort.expression.T.to_csv("expression.tsv", sep="\t")
    return cohort


def test_a_split_and_a_second_file_equal_the_python_call(cohort, capsys):
    parts = [cohort.time.rename("months"), cohort.event, cohort.expression, cohort.clinical]
    expected = prognosis(
        *(part[:80] for part in parts),
        validation=[part[80:] for part in parts],
        models=["cox:genes"],
        folds=3,
        repeats=1,
    )
    common = ["--clinical", "Age,stage", *QUICK, "-o", "out", "--overwrite"]
    for files in (
        ["samples.csv", "--split", "part"],
        ["first.csv", "--validation", "expression.tsv", "second.csv"],
    ):
        assert main(["prognosis", "expression.tsv", *files, *common]) == 0
        assert capsys.readouterr().out.startswith(expected.answer)
        pd.testing.assert_frame_equal(pd.read_csv("out/models.csv", index_col=0), expected.table)


def test_profiles_gene_lists_and_copy_number(cohort, tmp_path):
    (tmp_path / "lists.gmt").write_text("factor\tplanted\tG0\tG1\tG2\tG3\n")
    pd.Series(np.repeat([-0.5, 0.5], [10, 5]), cohort.expression.columns).to_csv("profile.csv")
    (cohort.expression[:100].T / 5).to_csv("copies.csv")
    options = [
        "--gene-lists",
        "lists.gmt",
        "--profile",
        "profile.csv",
        "--copy-number",
        "copies.csv",
    ]
    options += [*QUICK, "--models", "cox:metagenes,signature,instability", "-o", "out"]
    assert main(["prognosis", "expression.tsv", "samples.csv", *options]) == 0
    scores = pd.read_csv("out/models.csv", index_col=0)["concordance"]
    assert scores[["cox:metagenes", "signature"]].min() > 0.6
    assert len(pd.read_csv("out/predictions.csv")) == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--clinical", "weight"], "no column 'weight'"),
        (["--clinical", "age,OS_STATUS"], "the event itself"),
        (["--clinical", "age", "--split", "stage"], "stage"),
        (["--clinical", "age", "--validation", "first.csv"], "in both the training and"),
        (["--clinical", "age", "-o", "."], "already holds files"),
    ],
)
def test_mistakes_get_a_message(cohort, capsys, options, message):
    assert main(["prognosis", "samples.csv", *options]) == 2
    assert message in capsys.readouterr().err


def test_patients_with_no_outcome_are_counted_and_repeated_ones_grouped(cohort, capsys):
    table = pd.read_csv("samples.csv", index_col=0)
    table.iloc[0, table.columns.get_loc("OS_MONTHS")] = np.nan
    table.to_csv("samples.csv")
    command = ["prognosis", "samples.csv", "--categorical", "stage", *QUICK[:-1], "cox:clinical"]
    assert main([*command, "-o", "out"]) == 0
    assert "no outcome: 1 ('P0')" in capsys.readouterr().out
    table.assign(PATIENT_ID=np.arange(120) // 2).to_csv("samples.csv")
    assert main([*command, "--id-column", "patient", "-o", "again"]) == 0
    assert "same 'PATIENT_ID' stay together" in capsys.readouterr().out
    folds = pd.read_csv("again/splits.csv")["repeat_1"].to_numpy()
    assert (folds[1::2] == folds[2::2]).all()


def test_a_subset_applies_to_both_cohorts(cohort):
    options = ["--split", "part", "--subset", "stage=i", "--clinical", "age", *QUICK, "-o", "out"]
    assert main(["prognosis", "expression.tsv", "samples.csv", *options]) == 0
    scored = pd.read_csv("out/predictions.csv")["patient"]
    assert scored.tolist() == cohort.clinical.query("stage == 'I'").index.tolist()


def test_a_second_cohort_is_not_judged_on_another_endpoint(cohort, capsys):
    table = pd.read_csv("second.csv", index_col=0)
    table.rename(columns=lambda name: name.replace("OS_", "RFS_")).to_csv("second.csv")
    assert main(["prognosis", "first.csv", "--clinical", "age", "--validation", "second.csv"]) == 2
    assert "no column 'OS_MONTHS'" in capsys.readouterr().err


def clinical_only(*words):
    return main(["prognosis", *words, *QUICK[:-1], "cox:clinical", "-o", "out", "--overwrite"])


def test_files_of_other_shapes_give_the_same_answer(cohort, tmp_path, capsys):
    table = pd.read_csv("samples.csv", index_col=0).rename_axis("PATIENT_ID")
    dead, months = table["OS_STATUS"] == "1:DECEASED", table["OS_MONTHS"]
    assert clinical_only("samples.csv", "--clinical", "age") == 0
    expected = pd.read_csv("out/models.csv")

    table[["age"]].assign(
        vital_status=dead.map({True: "Dead", False: "Alive"}),
        months_to_death=months.where(dead),
        months_to_last_follow_up=months.mask(dead),
    ).to_csv("gdc.tsv", sep="\t", na_rep="'--")
    table.assign(PFI=~dead, **{"PFI.time": 1}).to_csv("two.csv")
    table[["OS_MONTHS", "OS_STATUS"]].to_csv("data_clinical_patient.txt", sep="\t")
    samples = table[["age"]].assign(SAMPLE_ID=table.index + "-01")
    samples.to_csv("data_clinical_sample.txt", sep="\t")
    (tmp_path / "titled.txt").write_text("id:age\n" + table.to_csv(sep="~"))
    for words in (
        "gdc.tsv",
        "two.csv --time OS_MONTHS",
        "data_clinical_patient.txt",
        "data_clinical_sample.txt",
        "titled.txt --header-line titled.txt=2 --separator titled.txt=~",
    ):
        assert clinical_only(*words.split(), "--clinical", "age") == 0
        pd.testing.assert_frame_equal(pd.read_csv("out/models.csv"), expected)
    assert "'months_to_last_follow_up'" in capsys.readouterr().out
    assert clinical_only("gdc.tsv", "--clinical", "age,months_to_last_follow_up") == 2
