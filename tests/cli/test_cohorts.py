"""Counts and several cohorts from files."""

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.cli import main

DESIGN = "--selectors welch --classifiers dlda --sizes 5 --repeats 1 --bootstraps 0 -q"


@pytest.fixture
def cohorts(tmp_path, monkeypatch):
    """Counts from three sites, in one pair of files and in a pair for each."""
    monkeypatch.chdir(tmp_path)
    random, y = np.random.default_rng(0), np.arange(120) % 2
    samples = pd.DataFrame({"y": y, "site": np.repeat(list("abc"), 40)}).add_prefix("P", axis=0)
    samples = samples.assign(time=random.exponential(np.exp(-2 * y)), event=np.arange(120) % 7 > 0)
    means = random.lognormal(4, 1.5, 150) * random.gamma(10, 0.1, (120, 150))
    means[:, :8] *= 1 + y[:, None]
    means[80:] *= random.lognormal(0, 1.5, 150)  # the third site has another protocol
    X = pd.DataFrame(random.poisson(means), samples.index).add_prefix("G")
    for name, sheet in [("all", samples), *samples.groupby("site")]:
        X.loc[sheet.index].T.to_csv(f"{name}_x.csv")
        sheet.to_csv(f"{name}_s.csv")
    return X, samples


def run(words):
    return main(words.split())


@pytest.mark.parametrize(
    "command",
    [f"study {{}} --outcome y {DESIGN}", "prognosis {} --models cox:top_genes --repeats 1 -q"],
)
def test_named_validation_cohorts_equal_a_split_by_site(cohorts, command, capsys):
    named = "a_x.csv a_s.csv --validation b=b_x.csv b_s.csv --validation c=c_x.csv c_s.csv"
    assert run(command.format(f"{named} --harmonize combat -o named")) == 0
    assert "read counts" in capsys.readouterr().out
    split = "all_x.csv all_s.csv --split site --training a --harmonize combat -o split"
    assert run(command.format(split)) == 0
    tables = [vo.load_study(f"{folder}/study.vos").transfer.table for folder in ("named", "split")]
    assert tables[0].index.tolist() == ["b", "c"]
    pd.testing.assert_frame_equal(*tables)
    assert run(command.format(f"{split} --subset site=a,c --overwrite")) == 0
    only = vo.load_study("split/study.vos").estimate(by="validation").estimate
    assert only == tables[0].estimate["c"]
    assert run(command.format(named.replace("c=", ""))) == 2
    assert "its own name" in capsys.readouterr().err


def test_cohorts_and_an_annotation_reach_the_study(cohorts):
    X, samples = cohorts
    X.add_suffix("_at").T.to_csv("probes.csv")
    pd.DataFrame({"probe": X.columns + "_at", "symbol": X.columns}).to_csv("map.csv", index=False)
    options = "--cohorts site --harmonize ranks --scale counts --annotation map.csv -o out"
    assert run(f"study probes.csv all_s.csv --outcome y {DESIGN} {options}") == 0
    design = {"selectors": ["welch"], "classifiers": ["dlda"], "sizes": [5], "bootstraps": 0}
    direct = vo.study(X, samples.y, cohorts=samples.site, harmonize="ranks", repeats=1, **design)
    pd.testing.assert_frame_equal(
        vo.load_study("out/study.vos").transfer.matrix, direct.transfer.matrix
    )
    assert run("predict out/model.vom probes.csv") == 0
    np.testing.assert_allclose(pd.read_csv("predictions.csv").score, direct.predict(X).score)


def test_a_shifted_cohort_is_refused_until_the_model_is_recalibrated(cohorts, capsys):
    X, samples = cohorts
    assert run(f"study a_x.csv a_s.csv --outcome y {DESIGN} -o out") == 0
    assert run("predict out/model.vom c_x.csv") == 2
    assert "recalibrate" in capsys.readouterr().err
    assert run("recalibrate out/model.vom c_x.csv c_s.csv") == 0
    X[80:].mul(X.index[80:] != "P80", axis=0).T.to_csv("new.csv")
    assert run("predict recalibrated.vom new.csv") == 0
    found = pd.read_csv("predictions.csv", index_col=0)
    assert (
        found.reason.notna().tolist() == found.probability.isna().tolist() == [True] + [False] * 39
    )
    assert (found.predicted == samples.y[80:]).mean() > 0.8
