"""Phases, failures, resuming and the starter kit. Most entries are in R, which starts sooner."""

import re
import runpy
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.challenge.rerun.process import Runner
from validomics.cli import main

pytestmark = pytest.mark.usefixtures("needs_r")


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    """The leaderboard's own tests draw its figures."""
    monkeypatch.setattr("validomics.reporting.page.Page.figure", lambda *_: None)
    monkeypatch.setattr("validomics.challenge.result.Leaderboard.plot", lambda *_: None)


@pytest.fixture
def runs(monkeypatch):
    """The entry and round of each run that is really made."""
    made, run = [], Runner.run

    def counted(self, entry, round_, *more):
        made.append((entry.name, round_.name))
        return run(self, entry, round_, *more)

    monkeypatch.setattr(Runner, "run", counted)
    return made


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_three_phases_end_with_finalists_retrained_on_everyone(contest, runs, tmp_path):
    contest.in_r("good.R", "model + expression$G0 / 100", "length(time)")
    contest.in_r("bad.R", "-expression$G0")
    contest.in_r("unlisted.R")
    manifest = pd.DataFrame({"team": "a"}, ["good.R", "bad", "absent"])
    how = {"manifest": manifest, "models_per_team": 1, "output": tmp_path / "out"}
    result = vo.run_challenge(**contest.arguments, **how)

    sizes = result.predictions["good"].round().groupby(contest.split).unique().map(list)
    assert sizes.to_dict() == {"live": [60], "hidden": [60], "new": [100]}
    assert result.over_limit == ["bad"] and ("bad", "new") not in runs and len(runs) == 5
    assert list(result.rejected.index) == ["absent", "unlisted"]
    for name, score in result.entry_scores.loc["good"].items():
        rows = contest.split == name
        direct = vo.concordance(
            contest.time[rows], contest.event[rows], contest.expression.G0[rows]
        )
        assert score == direct.estimate
    assert result.table.loc["good", "concordance"] == score
    page = (tmp_path / "out/public/index.html").read_text()

    runs.clear()
    contest.time[contest.split == "new"] += np.arange(20)
    vo.run_challenge(**contest.arguments, **how)
    assert not runs and (tmp_path / "out/public/index.html").read_text() == page
    contest.time[contest.split == "hidden"] += np.arange(20) / 1000
    contest.in_r("bad.R", "-expression$G1")
    vo.run_challenge(**contest.arguments, **how)
    assert runs == [("bad", "live"), ("bad", "hidden"), ("good", "new")]
    assert len([*tmp_path.glob("out/public/source-*")]) == 2


def test_both_languages_see_the_same_tables_without_ids_or_order(contest):
    contest.clinical.iloc[::7] = None
    contest.in_r(
        "in_r.R",
        "is.na(clinical$stage) + copy_number$G3 + model + 1e3 * as.numeric(rownames(clinical))",
        "sum(time * event * expression['P2', 'G1'])",
    )
    contest.in_python(
        "in_python/entry.py",
        "(clinical.stage.isna() + copy_number.G3 + model + STEP * (clinical.index + 1))[::-1]",
        "sum(time * event * expression.loc['P2', 'G1'])",
        "from helper import STEP",
    )
    script = contest.entries / "in_r.R"
    script.write_text(script.read_text(), "utf-8-sig", newline="\r\n")  # as Notepad saves it
    (contest.entries / "in_python/helper.py").write_text("STEP = 1e3")
    result = vo.run_challenge(**contest.arguments, copy_number=-contest.expression, live=True)
    risks, known = result.predictions, contest.split == "train"
    np.testing.assert_allclose(risks["in_r"], risks["in_python"], rtol=1e-12)
    model = (contest.time * contest.event)[known].sum() * contest.expression.loc["P2", "G1"]
    own = contest.clinical["stage"].isna() - contest.expression["G3"] + model
    places = ((risks["in_r"] - own[risks.index]) / 1e3).round(6).tolist()
    assert sorted(places) == list(range(1, 21)) != places


def test_failures_are_listed_and_what_they_print_stays_private(contest, runs, tmp_path, capsys):
    contest.in_r("<b>plain.R", "print(max(clinical$age)); expression$G0")
    contest.in_r("train.R", model="stop('no fit')")
    contest.in_r("predict.R", "stop('oldest ', max(clinical$age))")
    contest.in_r("short.R", "1:3")
    contest.in_r("gaps.R", "expression$G0 + NA")
    contest.in_python("text.py", "clinical.stage")
    (contest.entries / "empty.R").touch()
    assert main([*contest.words, "--live"]) == 0
    causes = pd.read_csv(tmp_path / "out/rejected.csv", index_col="model")["cause"]
    assert causes.str.partition(":")[0].to_dict() == {
        "empty": "it failed while loading",
        "gaps": "a risk is missing or infinite",
        "predict": "it failed in predict",
        "short": "it did not return one number for each patient",
        "text": "it did not return one number for each patient",
        "train": "it failed in train",
    }
    oldest = str(contest.clinical["age"][contest.split == "live"].max())[:6]
    assert oldest in causes["predict"] and "no fit" in capsys.readouterr().out
    public = {path.name: path.read_text() for path in (tmp_path / "out/public").iterdir()}
    assert oldest not in "".join(public.values()) and "it failed in predict" in public["index.html"]
    ((link, name),) = re.findall(r'<a href="(.*?)">(.*?)</a>', public["index.html"])
    assert name == "&lt;b&gt;plain" and link.endswith(".txt") and "expression$G0" in public[link]

    for name in ("train.R", "short.R", "gaps.R", "text.py", "empty.R"):
        (contest.entries / name).unlink()
    runs.clear()
    assert main([*contest.words, "--live"]) == 0 and not runs
    assert main([*contest.words, "--live", "--timeout", "99"]) == 0 and runs == [
        ("predict", "live")
    ]


def test_a_watch_follows_the_entries_and_a_killed_one_resumes(contest, runs, tmp_path):
    page = tmp_path / "out/public/index.html"
    with subprocess.Popen([sys.executable, "-m", "validomics", *contest.words, "--watch"]) as watch:
        try:
            wait_for(page.exists)
            assert "No entry" in page.read_text()
            contest.in_r("first.R")
            wait_for(lambda: "first" in page.read_text())
            contest.in_r("second.R", "expression$G1")
            contest.in_r("third.R", "Sys.sleep(1); expression$G2")
            wait_for(lambda: len([*tmp_path.glob("out/.runs/[!.]*.json")]) == 2)
        finally:
            watch.send_signal(signal.SIGKILL)
    assert main([*contest.words, "--live"]) == 0
    assert runs == [("third", "live")]
    assert not [path for path in tmp_path.glob("out/.runs/*") if path.is_dir()]
    assert len(pd.read_csv(tmp_path / "out/leaderboard.csv")) == 3


def test_cross_validation_holds_each_training_patient_out_once(contest):
    remembers = "ifelse(expression$G0 %in% model, NA, expression$G0)"
    contest.in_r("mine.R", remembers, "expression$G0")
    arguments = contest.arguments | {"entries": contest.entries / "mine.R"}
    result = vo.run_challenge(**arguments, cross_validate=True)
    ranks = result.predictions["mine"]
    assert list(ranks.index) == list(contest.split.index[contest.split == "train"])
    assert ranks.value_counts().eq(5).all() and ranks.corr(contest.expression["G0"]) > 0.8


def test_unsafe_arrangements_are_refused(contest, tmp_path):
    def refused(message, **changes):
        with pytest.raises((ValueError, OSError), match=message):
            vo.run_challenge(**contest.arguments | changes)

    refused("'days'", clinical=contest.clinical.assign(days=contest.time * 30))
    refused("'died'", expression=contest.expression.assign(died=contest.event * 1.0))
    status = contest.event.map({True: "dead", False: "alive"}).mask(contest.time > 2)
    refused("'status' is the event", clinical=contest.clinical.assign(status=status))
    copied = contest.expression.copy()
    copied.iloc[1] = copied.iloc[0]
    refused("'P0', 'P1'", expression=copied)
    vials = {"P0": "TCGA-AB-1000-01A", "P1": "TCGA-AB-1000-01B"}
    labelled = {name: part for name, part in contest.arguments.items() if name != "entries"}
    refused("one patient's", **{name: part.rename(vials) for name, part in labelled.items()})
    refused("but that is 'hidden'", phases=["hidden", "new"], live=True)
    refused("final must be the last", final="hidden")
    refused("new set has an outcome", time=contest.time.mask(contest.split == "new"))
    refused("folder of their own", output=contest.entries / "results")
    refused("already holds files", output=tmp_path)
    refused("cross-validation", split=None)
    refused("positive", timeout=0)
    refused("none was found")


def test_the_starter_kit_scores_as_its_models_do(data_dir, metabric, tmp_path, needs_sandbox):
    (clinical, y), (new, outcome) = metabric["train"], metabric["test"]
    genes = pd.read_csv(data_dir / "metabric/expression.csv.gz", index_col="id")
    vo.write_starter_kit(kit := tmp_path / "kit")
    files = [data_dir / "metabric" / name for name in ("expression.csv.gz", "clinical.csv")]
    options = f"--clinical {','.join(clinical)} --split split --time os_months --event os_event -q"
    assert (
        main(["challenge", *map(str, [*files, kit, "-o", tmp_path / "out"]), *options.split()]) == 0
    )
    scores = pd.read_csv(tmp_path / "out/leaderboard.csv", index_col="model")["concordance"]

    seeds = runpy.run_path(kit / "winner.py")["SEEDS"]
    lists = {name: vo.find_attractor(genes.loc[y.index], g).top() for name, g in seeds.items()}
    y = y.set_axis(["time", "event"], axis=1)
    models = {"cox": vo.CoxRegression(), "forest": vo.SurvivalForest(), "boosting": vo.BoostedCox()}
    risks = {name: model.fit(clinical, y).predict(new) for name, model in models.items()}
    winner = vo.WinnerEnsemble(list(clinical), lists, seed=0).fit(clinical.join(genes), y)
    risks |= {"winner": winner.predict(new.join(genes)), "cox_in_r": risks["cox"]}
    direct = {n: vo.concordance(*outcome.T.to_numpy(), risk).estimate for n, risk in risks.items()}
    assert scores.to_dict() == pytest.approx(direct, abs=1e-12)
