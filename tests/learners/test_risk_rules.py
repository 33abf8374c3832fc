import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.learners.survival.rules import CoxRule
from validomics.models import archive

LISTS = {"MES": ["G0", "G1", "G2"], "LYM": ["G9", "G2", "G4"]}


def stored(rule):
    return archive.load(archive.to_bytes(rule), type(rule))


@pytest.mark.parametrize(
    "model",
    [
        vo.CoxRegression(),
        vo.CoxRegression("auto"),
        vo.SurvivalForest(10),
        vo.BoostedCox(10),
        vo.SurvivalNeighbours(),
    ],
    ids=repr,
)
def test_a_stored_rule_predicts_as_its_model(model, simulate):
    cohort, new = simulate(80, 10), simulate(20, 10, seed=1).expression
    model.fit(cohort.expression, cohort.y)
    assert np.array_equal(stored(model.rule_).scores(new.to_numpy()), model.predict(new))


@pytest.mark.parametrize(
    "maker",
    [
        vo.Metagenes(LISTS),
        vo.AttractorMetagenes(3, size=3),
        vo.CorrelationSignature({"G7": -1, "g3": 2, "G5": 0.5, "G1": 1, "absent": 3}, centre=True),
    ],
    ids=lambda maker: type(maker).__name__,
)
def test_a_stored_feature_needs_only_its_columns(maker, simulate):
    new = simulate(20, 12, seed=1).expression
    rule = stored(maker.fit(simulate(80, 12).expression).rule_)
    assert list(rule.names) == list(maker.get_feature_names_out())
    assert np.array_equal(rule.values(new.to_numpy()[:, rule.columns]), maker.transform(new))


def test_the_stored_winner_needs_only_its_genes_and_no_scikit_learn(simulate, tmp_path):
    cohort = simulate(80, 12)
    clinical = cohort.clinical.assign(er=np.resize(["pos", "neg", "pos"], 80))
    X = clinical.join(cohort.expression)
    winner = vo.WinnerEnsemble(list(clinical), LISTS, nodes=None, size=None).fit(X, cohort.y)
    assert winner.rule_.genes == ("G0", "G1", "G2", "G9", "G4")
    (tmp_path / "rule").write_bytes(archive.to_bytes(winner.rule_))
    X[[*clinical, *winner.rule_.genes]].to_pickle(tmp_path / "table")
    code = """import sys, pandas
sys.modules["sklearn"] = None
from validomics.learners.survival.winner_rule import WinnerRule
from validomics.models.archive import load
print(*load("rule", WinnerRule).scores(pandas.read_pickle("table")))"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert list(map(float, printed.split())) == winner.predict(X).tolist()


def test_a_column_entered_twice_is_aliased():
    y, x = pd.DataFrame({"time": range(1, 7), "event": [1, 1, 0, 1, 0, 1]}), [3, 1, 2, 2, 0, 1]
    table = vo.CoxRegression().fit(pd.DataFrame({"x": x, "again": x}), y).to_frame()
    assert table.loc["x", "coefficient"] == pytest.approx(1.401859242)
    assert table["aliased"].tolist() == [False, True]
    assert table.loc["again"].drop("aliased").isna().all()


@pytest.mark.parametrize("unit", [1, 1e9, 1e-9])
def test_times_that_differ_by_rounding_are_tied(unit):
    y = pd.DataFrame({"time": np.array([0.1 + 0.2, 0.3, 0.3, 1, 2, 3]) * unit, "event": True})
    model = vo.CoxRegression().fit(np.array([[0, 3, 2, 2, 0, 1]]).T, y)
    assert model.coef_ == pytest.approx([0.416242336])
    assert model.finite_


def test_hazard_ratios_equal_coxphs(simulate, rscript, tmp_path):
    cohort = simulate(80, 10)
    X = cohort.expression[["G0", "G1"]].assign(total=lambda d: d.G0 - 3 * d.G1)
    X = X.join(cohort.clinical["age"])
    cohort.y.astype(float).join(X).to_csv(tmp_path / "d.csv", index=False)
    code = """library(survival); d <- read.csv(commandArgs(TRUE)[1])
    s <- summary(coxph(Surv(time, event) ~ ., d), conf.int = 0.9)
    write.csv(cbind(s$conf.int[, -2], s$coefficients[, 5]))"""
    expected = pd.read_csv(io.StringIO(rscript(code, tmp_path / "d.csv")), index_col=0)
    table = vo.CoxRegression().fit(X, cohort.y).to_frame(0.9)
    ours = table[["hazard_ratio", "ci_low", "ci_high", "pvalue"]]
    np.testing.assert_allclose(ours, expected, rtol=1e-5)


@pytest.mark.kernel
def test_a_cox_score_has_the_same_bits_in_any_layout():
    random = np.random.default_rng(0)
    X, (centre, slopes) = random.normal(size=(37, 50)), random.normal(size=(2, 50))
    rule = CoxRule(centre, slopes, slopes)
    scores = rule.scores(X)
    np.testing.assert_allclose(scores, (X - centre) @ slopes)
    assert np.array_equal(rule.scores(X[:, :9], X[:, :0], np.asfortranarray(X[:, 9:])), scores)
    assert np.array_equal(rule.scores(X[::-3]), scores[::-3])
    assert rule.scores(X[5:6]) == scores[5]
    with pytest.raises(ValueError, match="50 inputs, but got 49"):
        rule.scores(X[:, 1:])
