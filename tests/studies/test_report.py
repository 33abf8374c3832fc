"""The one report: that its page can be worked from, and that every kind of result has it."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.tree import DecisionTreeClassifier
from statsmodels.duration.survfunc import SurvfuncRight

import validomics as vo
from validomics.from_r.drawing import drawing
from validomics.reporting.page import Page

QUICK = {"repeats": 1, "progress": False}
NUMBER = r"(-?[\d.]+(?:e[-+]\d+)?)"
PARTS = ["The patients", "The model", "Performance", "Other models, and checks", "Methods"]


class Printed(HTMLParser):
    """What a reader sees: the text, the headings, and the tables as text."""

    def __init__(self, files):
        super().__init__()
        self.text, self.headings, self._tables, self._tag = "", [], [], None
        self.feed(files["report.html"])

    def handle_starttag(self, tag, attrs):
        self._tag = tag
        if tag == "table":
            self._tables.append([])
        elif tag == "tr":
            self._tables[-1].append([])
        elif tag in ("td", "th"):
            self._tables[-1][-1].append("")

    def handle_endtag(self, tag):
        self._tag = None

    def handle_data(self, data):
        self.text += data
        if self._tag in ("td", "th"):
            self._tables[-1][-1][-1] = data
        elif self._tag == "h2":
            self.headings.append(data)

    def tables(self, column):
        found = [pd.DataFrame(rows[1:], columns=rows[0]) for rows in self._tables]
        return [table.set_index(table.columns[0]) for table in found if column in table]

    def number(self, pattern):
        return float(re.search(re.escape(pattern).replace("@", NUMBER), self.text)[1])

    def total(self, patients, column="coefficient"):
        """Σ coefficient × input, as the page tells a reader to work it out."""
        fills = pd.concat(self.tables("if missing"))["if missing"]
        total = np.zeros(len(patients))
        for name, coefficient in pd.concat(self.tables(column))[column].items():
            variable, _, level = name.partition("=")
            if level:
                values = patients[variable].str.lower() == level
            elif made := re.search(rf"{name} is the mean of (.*?), less {NUMBER}\.", self.text):
                values = patients[re.split(", | and ", made[1])].mean(axis=1) - float(made[2])
            else:
                values = patients[name].fillna(float(fills[name]))
            total += float(coefficient) * values.to_numpy(float)
        return total


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("validomics.reporting.page._saved", lambda *_: b"")


@pytest.fixture
def old(simulate):
    return simulate(120, 30)


@pytest.fixture
def new(simulate):
    """Patients with a gap in a gene and in a clinical variable."""
    new = simulate(60, 30, seed=1, prefix="N")
    new.expression.iloc[0, 2] = new.clinical.iloc[1, 0] = np.nan
    new.table = new.expression.join(new.clinical)
    return new


def early(cohort):
    soon = cohort.expression.iloc[:, :10].mean(axis=1) > cohort.time - 0.3
    return soon.map({True: "early", False: "late"}).rename("relapse")


GRID = {"selectors": ["metagene"], "classifiers": ["lda"], "sizes": [4], "bootstraps": 0}


@pytest.mark.parametrize("how", [{"models": ["blend"]}, GRID], ids=["blend", "grid"])
def test_a_probability_follows_from_the_page(old, new, how, undrawn):
    inputs = {"covariates": old.clinical, "positive": "early", "log2": True}
    result = vo.study(2 ** (old.expression + 8), early(old), **inputs, **how, **QUICK)
    page = Printed(result.report_files())
    assert "turned into log2(x)." in page.text
    logs = (new.expression + 8).join(new.clinical)
    by_hand = expit(page.number("log odds = @ + Σ") + page.total(logs))
    expected = result.predict(2 ** (new.expression + 8), new.clinical)
    np.testing.assert_allclose(by_hand, expected["probability"], atol=1e-5)
    assert np.ptp(by_hand) > 0.5
    called = by_hand > page.number("positive if P is above @")
    assert (called == (expected["predicted"] == "early")).all()


@pytest.mark.parametrize("name", ["cox:clinical+genes", "lasso", "cox:clinical+metagenes"])
def test_a_risk_follows_from_the_page(old, new, name, undrawn):
    how = {"models": [name], "compare": (name, "chance"), "horizons": [0.5, 1]}
    how["gene_lists"] = {"growth": ["G7", "G0", "G4"], "stroma": ["G21", "G20"]}
    result = vo.prognosis(old.time, old.event, old.expression, old.clinical, **how, **QUICK)
    page, expected = Printed(result.report_files()), result.predict(new.expression, new.clinical)
    score = page.number("score = @ + Σ") + page.total(new.table)
    assert "hazard ratio = exp(score)" in page.text
    for horizon, column in zip(("0.5", "1"), expected.filter(like="risk_"), strict=True):
        hazard = page.number(f"risk by time {horizon} = 1 − exp(−@ × hazard ratio)")
        by_hand = 1 - np.exp(-hazard * np.exp(score))
        np.testing.assert_allclose(by_hand, expected[column], atol=1e-5)
        assert np.ptp(by_hand) > 0.3


def test_a_risk_among_competing_events_follows_from_the_page(old, new, undrawn):
    ends = old.event * (1 + np.arange(120) % 2)
    how = {"models": ["cox:clinical"], "cause": 1, "horizons": [0.5]}
    result = vo.prognosis(old.time, ends, clinical=old.clinical, **how, **QUICK)
    page = Printed(files := result.report_files())
    ratio = np.exp(page.number("score = @ + Σ") + page.total(new.table))
    other = page.number("competing ratio = exp(@ + Σ")
    other = np.exp(other + page.total(new.table, "competing coefficient"))
    risk, free = 0, 1
    for step in files["baseline_hazard.csv"].loc[:0.5].itertuples():
        risk += free * step.hazard * ratio
        free *= 1 - step.hazard * ratio - step.competing_hazard * other
    expected = result.predict(clinical=new.clinical).filter(like="risk_").iloc[:, 0]
    np.testing.assert_allclose(risk, expected, atol=1e-5)
    assert result.plot("survival").axes[0].get_ylabel() == "Cumulative incidence"


def test_classes_and_numbers_follow_from_the_page(old, new, undrawn):
    level, how = old.expression.iloc[:, :10].mean(axis=1), {"models": ["lasso"], **QUICK}
    result = vo.study(old.expression, pd.qcut(level, 3, list("abc")), kind="classes", **how)
    page = Printed(result.report_files())
    scores = [page.number(f"score of {k} = @ + Σ") + page.total(new.table, k) for k in "abc"]
    expected = result.predict(new.expression).filter(like="probability_")
    np.testing.assert_allclose(softmax(scores, axis=0).T, expected, atol=1e-5)
    assert drawing(result.plot("confusion"), 6, 4, {})["shapes"]

    result = vo.study(old.expression, (level + old.time).rename("index"), kind="continuous", **how)
    page = Printed(result.report_files())
    by_hand = page.number("index = @ + Σ") + page.total(new.table)
    np.testing.assert_allclose(by_hand, result.predict(new.expression)["predicted"], atol=1e-5)
    assert drawing(result.plot("predicted"), 6, 4, {})["shapes"]
    assert page.headings == PARTS


def test_a_long_model_points_to_its_file_and_another_kind_to_software(simulate, undrawn):
    cohort = simulate(60, 600)
    inputs = {"X": cohort.expression, "y": early(cohort), "positive": "early", **QUICK}
    files = vo.study(**inputs, models=["ridge"]).report_files()
    assert "All 600 inputs and their coefficients are in signature.csv" in Printed(files).text
    assert files["signature.csv"][["coefficient", "if_missing"]].notna().sum().tolist() == [600] * 2

    own = {"ridge": DecisionTreeClassifier(max_depth=1, random_state=0)}
    text = Printed(vo.study(**inputs, models=own).report_files()).text
    assert "it takes software to apply" in text
    assert "Σ" not in text and "penalised" not in text


def test_the_patients_are_counted_and_every_interval_is_the_results(old, new, undrawn):
    y = early(old).where(np.arange(120) >= 3)
    how = {"covariates": old.clinical, "validation_covariates": new.clinical, "positive": "early"}
    validation = new.expression, early(new)
    result = vo.study(old.expression, y, validation, **how, **GRID | {"bootstraps": 20}, **QUICK)
    page = Printed(files := result.report_files())
    assert page.headings == PARTS
    assert files["left_out.csv"].index.tolist() == [("training", f"P{k}") for k in range(3)]

    table = result.characteristics.sort_index()
    assert table.loc[("training", "stage", "II"), "count"] == (old.clinical.stage[3:] == "II").sum()
    assert table.loc[("validation", "age", "(missing)"), "count"] == 1
    quartiles = "{:.3g} ({:.3g} to {:.3g})".format(*new.clinical.age.quantile([0.5, 0.25, 0.75]))
    assert page.tables("training cohort")[0].loc["age", "validation cohort"] == quartiles

    def text(estimate, form):
        return "{:{f}} ({:{f}} to {:{f}})".format(
            estimate.estimate, *estimate.confidence_interval(), f=form
        )

    own, added = page.tables("cross-validation")[:2]
    assert len(own) == len(result.metrics())
    columns = ["cross-validation", "bootstrap (trained on 63%)", "validation cohort"]
    for by, column in zip(("cv", "bootstrap", "validation"), columns, strict=True):
        assert own.loc["AUC", column] == text(result.estimate(by=by), ".3f")
        assert text(result.compare(*result.compared, by), "+.3f") in added.loc["AUC", column]
    assert own.loc["Brier score", columns[0]] == text(result.estimate(metric="brier"), ".3f")
    groups = files["risk_groups.csv"].loc["validation cohort"]
    assert groups[["samples", "positives"]].sum().tolist() == [60, (early(new) == "early").sum()]


def test_follow_up_is_by_the_reverse_kaplan_meier_method(old):
    reverse = SurvfuncRight(old.time, ~old.event)
    expected = [reverse.quantile(share) for share in (0.5, 0.25, 0.75)]
    result = vo.prognosis(
        old.time, old.event, clinical=old.clinical, models="cox:clinical", **QUICK
    )
    row = result.characteristics.xs("follow-up", level="characteristic")
    np.testing.assert_allclose(row.iloc[0, 2:], expected)


def test_a_prognosis_takes_cohorts_gene_sets_and_a_curve_and_saves_its_figures(old, tmp_path):
    sites = pd.Series(["<i>$north", "south"] * 60, old.time.index)
    how = {"models": ["cox:genes"], "cohorts": sites, **QUICK}
    result = vo.prognosis(old.time, old.event, old.expression, **how)
    small = {"sample_sizes": [80, 120], "subsamples": 2, "progress": False}
    curve = vo.learning_curve(old.expression, old.y, kind="survival", **small)
    sets = {"signal": [f"G{k}" for k in range(10)], "noise": [f"G{k}" for k in range(15, 30)]}
    result.write_report(tmp_path, gene_sets=sets, learning_curve=curve, figures="svg")

    names = ["calibration", "cohorts", "decisions", "learning_curve", "pathways", "survival"]
    assert sorted(p.name for p in tmp_path.glob("*.svg")) == [f"figure_{n}.svg" for n in names]
    assert pd.read_csv(tmp_path / "pathways.csv").iloc[0, 0] == "signal"
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "training: &lt;i&gt;$north" in page and "<i>" not in page
    assert "Each cohort was left out of training in turn" in page
    assert drawing(result.plot("decisions"), 6, 4, {})["shapes"]
    with pytest.raises(ValueError, match=r"'survival'.*got 'roc'"):
        result.plot("roc")
    with pytest.raises(ValueError, match="figures must be one of 'svg', 'pdf'"):
        result.write_report(tmp_path / "other", figures="png")

    curve.write_report(tmp_path / "curve", figures="pdf")
    pdf = (tmp_path / "curve/figure_learning_curve.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"Type3" not in pdf
    assert curve.answer in (tmp_path / "curve/report.html").read_text("utf-8")


def test_a_study_of_the_first_format_keeps_its_files_and_figures(undrawn):
    study = vo.load_study(Path(__file__).parents[1] / "released/stored/study-v1.vos")
    files = study.report_files()
    tables = "added_value batches best calibration clinical information models performance "
    tables += "permutations predictions rmse roc signature sizes stability"
    assert {f"{name}.csv" for name in tables.split()} <= set(files)
    assert Printed(files).headings == PARTS
    for which in (
        "models",
        "information",
        "sizes",
        "roc",
        "variance",
        "calibration",
        "permutation",
    ):
        assert study.plot(which).axes


def test_a_link_keeps_its_text_and_its_target_apart():
    page = Page("Title", "Answer")
    page.links({"<b>": 'javascript:"x'})
    assert '<a href="javascript%3A%22x">&lt;b&gt;</a>' in page.html()
