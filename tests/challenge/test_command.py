import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import validomics as vo
from validomics.challenge.outcomes import set_column
from validomics.challenge.report import Page
from validomics.challenge.result import Leaderboard
from validomics.cli import main


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing is most of a small run's time."""
    monkeypatch.setattr(Leaderboard, "plot", lambda *_: None)
    monkeypatch.setattr(Page, "figure", lambda *_: None)


def write(folder, patients, risks, manifest=None, one_table=False):
    """Write a challenge, and return the command's words."""
    (folder / "models").mkdir(parents=True)
    patients.to_csv(folder / "outcomes.csv")
    risks.to_csv(folder / "models.csv")
    for seed, name in enumerate(risks):
        shuffled = risks[name].sample(frac=1, random_state=seed)
        shuffled.rename("risk").to_csv(folder / "models" / f"{name}.csv")
    predictions = folder / ("models.csv" if one_table else "models")
    words = ["leaderboard", folder / "outcomes.csv", predictions, "-q", "-o", folder / "out"]
    if manifest is not None:
        manifest.to_csv(folder / "manifest.csv")
        words += ["--manifest", folder / "manifest.csv"]
    return [str(word) for word in words]


def result(folder, name):
    return pd.read_csv(folder / "out" / f"{name}.csv", index_col=0)


def test_a_whole_challenge(tmp_path, patients, risks, manifest):
    patients["dss"] = patients.event * (patients.age < 60)
    words = write(tmp_path, patients, risks, manifest)
    assert main([*words, "--subgroup", "age:50", "--subgroup", "ER", "--second-event", "dss"]) == 0
    expected = vo.leaderboard(
        patients.time,
        patients.event,
        risks,
        test_sets=patients.set,
        manifest=manifest,
        subgroups=patients[["age", "er"]],
        cut_points={"age": [50]},
        second_endpoint=patients[["time", "dss"]],
    )
    table, numeric = result(tmp_path, "leaderboard"), expected.table.select_dtypes("number")
    assert list(table.index) == list(numeric.index) and len(table) == 6
    assert_allclose(table[numeric.columns], numeric)
    assert_allclose(result(tmp_path, "anova"), expected.anova)
    assert list(result(tmp_path, "history").index) == list(risks.columns[::-1])
    assert (tmp_path / "out" / "report.html").read_text("utf-8").count("<figure>") == 7


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("one_table", [False, True])
def test_predictions_are_risks(tmp_path, patients, one_table):
    risks = pd.DataFrame({"risk_0.5": -patients.time, "lifetime": patients.time + 0.0})
    patients = patients.drop_duplicates("time")
    assert (
        main([*write(tmp_path, patients, risks, one_table=one_table), "--test-sets", "none"]) == 0
    )
    assert result(tmp_path, "leaderboard")["concordance"].to_dict() == {
        "risk_0.5": 1,
        "lifetime": 0,
    }
    assert not (tmp_path / "out" / "live.html").exists()


@pytest.mark.usefixtures("no_figures")
def test_broken_submissions_are_listed_and_the_rest_scored(tmp_path, patients, risks, capsys):
    words = write(tmp_path, patients, risks)
    good, folder = risks["m0"], tmp_path / "models"
    broken = {
        "short": (good.drop("P-003").to_csv(), "no row for 'P-003'"),
        "gap": (good.mask(good.index == "P-003").to_csv(), "missing or infinite: for 'P-003'"),
        "huge": (good.mask(good.index == "P-003", np.inf).to_csv(), "infinite"),
        "text": (good.astype(object).mask(good.index == "P-003", "high").to_csv(), "high"),
        "twice": (pd.concat([good, good[:1] + 1]).to_csv(), "P-000"),
        "strangers": (good.rename(str.swapcase).add_prefix("x").to_csv(), "no ID matches"),
        "wide": (risks.to_csv(), "one column 'risk'"),
        "empty": ("", "not a table"),
    }
    for name, (text, _) in broken.items():
        (folder / f"{name}.csv").write_text(text)
    (folder / "picture.png").write_bytes(bytes(range(256)))
    (folder / ".DS_Store").write_bytes(b"\0")
    assert main(words) == 0
    causes = result(tmp_path, "rejected")["cause"]
    assert set(causes.index) == {*broken, "picture.png"}
    for name, (_, cause) in broken.items():
        assert cause in causes[name]
    assert set(result(tmp_path, "leaderboard").index) == set(risks)
    assert "Not scored: short" in capsys.readouterr().out


@pytest.mark.usefixtures("no_figures")
def test_the_manifest_and_the_files_must_agree(tmp_path, patients, risks, manifest):
    manifest["selected"] = ["yes", *[""] * 7]
    assert main(write(tmp_path, patients, risks, manifest.rename({"m1": "x", "m7": "m7.csv"}))) == 0
    causes = result(tmp_path, "rejected")["cause"]
    assert "not in the manifest" in causes["m1"] and "no predictions" in causes["x"]
    assert set(result(tmp_path, "leaderboard").index) == {"m0", "m7"}


@pytest.mark.parametrize("one_table", [False, True])
def test_the_live_page_ignores_hidden_patients(tmp_path, patients, risks, manifest, one_table):
    def page(name, patients, risks, *more):
        assert main([*write(tmp_path / name, patients, risks, manifest, one_table), *more]) == 0
        return (tmp_path / name / "out" / "live.html").read_bytes()

    risks.loc["P-001", "m7"] = np.nan  # broken on a live patient
    first = page("first", patients, risks, "--live")
    assert [file.name for file in (tmp_path / "first" / "out").glob("[!.]*")] == ["live.html"]
    assert b"a risk is missing" in first and b"P-0" not in first

    hidden = patients.set != "live"
    other, other_risks = patients.copy(), risks.astype(object)
    other.loc[hidden, "time"] = 500 - other.time
    other.loc[hidden, "event"] = 1 - other.event
    other_risks.loc[hidden] = -risks[hidden]
    other_risks.loc["P-000", ["m0", "m1", "m7"]] = np.nan, "text", "text"
    other_risks = pd.concat([other_risks, other_risks.loc[["P-002"]]])
    assert page("changed", other.drop("P-003"), other_risks) == first
    other.loc[hidden, ["time", "event"]] = np.nan
    assert page("unknown", other, risks[~hidden], "--live") == first
    patients.loc["P-001", "time"] += 100
    assert page("live", patients, risks, "--live") != first


def test_the_live_page_holds_no_outcome(tmp_path, patients, risks):
    # Other times in the same order, and one event fewer where it starts no pair.
    last = patients.time[patients.set == "live"].idxmax()
    pages = []
    for scale, event in (1, 1), (30.4, 0):
        changed = patients.assign(time=patients.time * scale)
        changed.loc[last, "event"] = event
        assert main([*write(tmp_path / str(scale), changed, risks), "--live"]) == 0
        pages.append((tmp_path / str(scale) / "out" / "live.html").read_bytes())
    assert pages[0] == pages[1]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--live", "--phases", "hidden,live"], "but that is 'hidden'"),
        (["--live", "--test-sets", "none"], "who is hidden"),
        (["--test-sets", "er"], "is not certain"),
        (["--subgroup", "age:old"], "cut points must be numbers"),
        (["--event", "er"], "'neg'"),
        (["--time", "months"], "months"),
    ],
)
def test_bad_options_write_nothing(tmp_path, patients, risks, capsys, more, message):
    assert main([*write(tmp_path, patients, risks), *more]) == 2
    assert message in capsys.readouterr().err
    assert not list((tmp_path / "out").glob("*"))


@pytest.mark.usefixtures("no_figures")
def test_earlier_results_are_replaced_only_on_request_and_wholly(tmp_path, patients, risks):
    patients.loc["P-000", "time"] = np.nan
    words = write(tmp_path, patients, risks)
    assert main(words) == 0
    assert "having no outcome" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert main([*words, "--test-sets", "none"]) == 2
    assert (tmp_path / "out" / "set_scores.csv").exists()
    assert main([*words, "--test-sets", "none", "--overwrite"]) == 0
    assert not (tmp_path / "out" / "set_scores.csv").exists()


@pytest.mark.usefixtures("no_figures")
def test_metabric(data_dir, tmp_path, monkeypatch, rscript):
    script = Path(__file__).parents[2] / "scripts" / "metabric_leaderboard.py"
    monkeypatch.setattr("sys.argv", ["", str(data_dir / "metabric"), str(tmp_path)])
    assert runpy.run_path(str(script))["main"]() == 0
    table = pd.read_csv(tmp_path / "results" / "leaderboard.csv", index_col=0)
    printed = rscript(
        """a <- commandArgs(TRUE); d <- merge(read.csv(a[1]), read.csv(a[2]))
        fit <- survival::concordance(survival::Surv(os_months, os_event) ~ risk,
                                     d[d$set == "hidden", ], reverse = TRUE)
        cat(sprintf("%.17g", c(fit$concordance, sqrt(fit$var))))""",
        tmp_path / "outcomes.csv",
        tmp_path / "submissions" / f"{table.index[0]}.csv",
    )
    assert len(table) == 20
    expected = np.array(printed.split(), float)
    assert_allclose(table[["concordance", "se"]].iloc[0], expected, rtol=0, atol=1e-10)


@pytest.mark.usefixtures("no_figures")
def test_outcomes_beside_the_predictions_are_not_models(tmp_path, patients, risks):
    table = patients[["time", "event"]].assign(relapse=patients.event).join(risks)
    table.to_csv(path := str(tmp_path / "all.csv"))
    options = ["--second-event", "relapse", "-q", "-o", str(tmp_path / "out")]
    assert main(["leaderboard", path, path, *options]) == 0
    assert set(result(tmp_path, "leaderboard").index) == set(risks)


def test_training_patients_are_noticed_under_any_heading():
    others = {"hospital": ["public", "private"], "arm": ["training", "control"]}
    assert set_column(pd.DataFrame(others)) is None
    assert set_column(pd.DataFrame(others | {"cohort": ["Train", "test"]})) == "cohort"


@pytest.mark.parametrize("output", ["out", "results/first"])
def test_an_output_folder_among_the_submissions_is_not_one(
    tmp_path, patients, risks, no_figures, capsys, output
):
    words = write(tmp_path, patients, risks)
    (tmp_path / "models" / "stray").mkdir()
    main([*words, "-o", str(tmp_path / "models" / output)])
    rejected = [line for line in capsys.readouterr().out.splitlines() if "Not scored" in line]
    assert len(rejected) == 1 and "stray" in rejected[0]
