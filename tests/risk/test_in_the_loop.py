"""Absolute risks in `prognosis`, `study`, the frozen model and the commands."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import validomics as vo
from validomics.cli import main
from validomics.survival.kaplan_meier import kaplan_meier

R = """
suppressMessages({library(survival); library(riskRegression); library(prodlim)})
old <- d[1:250, ]; new <- d[-(1:250), ]
fit <- coxph(Surv(time, cause == 1) ~ x + z, old)
say("survfit", t(1 - summary(survfit(fit, new), c(0.5, 1))$surv))
say("csc", predictRisk(CSC(Hist(time, cause) ~ x + z, old), new, c(0.5, 1), cause = 1))
new$signature <- new$signature / sd(new$signature)
fit <- coxph(Surv(time, cause == 1) ~ z + signature, new)
say("ratio", summary(fit)$conf.int["signature", -2]); say("zph", cox.zph(fit)$table[, "p"])
curve <- survfit(Surv(time, factor(cause)) ~ 1, d)
say("incidence", curve$pstate[, 2]); say("incidence se", curve$std.err[, 2])
"""
QUICK = {"repeats": 2, "n_jobs": 1}


@pytest.fixture(scope="module")
def table(compete):
    d = compete(400, digits=2)
    columns = {"time": d.time, "cause": d.cause, "x": d.x, "z": d.z}
    return pd.DataFrame(columns, pd.Index([f"P{i}" for i in range(400)], name="id"))


@pytest.fixture(scope="module")
def genes(table):
    noise = np.random.default_rng(3).normal(size=(400, 12))
    return pd.DataFrame(noise + table[["x"]].to_numpy(), table.index).add_prefix("G")


@pytest.fixture(scope="module")
def result(table, genes):
    parts = table["time"], table["cause"], genes, table[["z"]]
    old, new = [part[:250] for part in parts], [part[250:] for part in parts]
    models = ["cox:genes", "forest:genes", "knn:genes", "boosting:genes", "mean_rank", "lasso"]
    return vo.prognosis(*old, validation=new, models=models, horizons=[1, 0.5], cause=1, **QUICK)


@pytest.fixture(scope="module")
def r(ask_r, table, genes, result):
    signature = genes @ result.coefficients()["coefficient"].drop("z")
    return ask_r(R, table.assign(signature=signature))


def clinical_run(table, **options):
    event = table["cause"] if "cause" in options else table["cause"] == 1
    given = {"clinical": table[["x", "z"]], "models": ["cox:clinical"]} | QUICK | options
    return vo.prognosis(table["time"], event, **given)


@pytest.mark.parametrize("oracle, options", [("survfit", {}), ("csc", {"cause": 1})])
def test_a_saved_model_predicts_the_risks_of_r(table, r, oracle, options):
    model = vo.load_model(clinical_run(table[:250], **options).model.to_bytes())
    risks = vo.predict(model, None, table[250:], horizons=[1, 0.5])
    assert_allclose(risks[["risk_0.5", "risk_1"]].T.to_numpy().ravel(), r[oracle], atol=1e-8)
    with pytest.raises(ValueError, match="not inside the training cohort's follow-up"):
        vo.predict(model, None, table, horizons=60)


def test_every_model_is_judged_by_what_it_predicts(table, genes, result):
    new, figures = table[250:], result.metric_table()["estimate"]
    saved = vo.load_study(result.to_bytes())
    for name in result.names:
        risks = saved.predict(genes[250:], new, model=name)["risk_1"]
        given, own = (new["time"], new["cause"], risks, 1, 1), figures["validation"][name]
        assert own["auc_1"] == pytest.approx(vo.auc_at(*given).estimate)
        assert own["brier_1"] == pytest.approx(vo.brier_at(*given).estimate)
        check, curve = vo.calibration_at(*given), vo.net_benefit_at(*given)
        assert saved.calibration_check(name, "validation", 1).answer == check.answer
        pd.testing.assert_frame_equal(
            saved.decision_curve(name, "validation", 1).table, curve.table
        )
        assert figures["cv"][name]["observed_over_expected_1"] == pytest.approx(1, abs=0.08)
        if name != "cox:clinical":
            assert figures["cv"][name]["calibration_slope_1"] == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize("by", ["cv", "validation"])
def test_a_figure_has_one_interval(result, by):
    table, ends = result.metric_table().loc[by].loc[result.headline], ["ci_low", "ci_high"]
    check = result.calibration_check(by=by, horizon=1).to_frame()
    assert_allclose(check.loc["slope", ends], table.loc["calibration_slope_1", ends])
    assert_allclose(check.iloc[0][ends], table.loc["observed_over_expected_1", ends])
    curve = result.decision_curve(by=by, horizon=1, thresholds=result.scoring.thresholds[1])
    assert_allclose(curve.table.loc[0, ends], table.loc["net_benefit_1", ends])


def test_the_genes_add_to_every_metric(result):
    added = result.added_values()
    assert added.loc[("validation", "brier_1"), "ci_high"] < 0
    assert (added.loc["validation"].loc[["auc_1", "scaled_brier_1"], "ci_low"] > 0).all()
    assert added.loc[("cv", "brier_1"), "estimate"] < 0
    assert (added.loc[(slice(None), "net_benefit_1"), "estimate"] > 0).all()
    with pytest.raises(ValueError, match=r"only by 0\.5, 1\.0"):
        result.decision_curve(horizon=2)


def test_the_signature_is_adjusted_as_in_r(result, r):
    ratio = result.adjusted_ratios.loc["validation", "clinical"]
    assert_allclose(ratio[["ratio", "ci_low", "ci_high"]], r["ratio"], rtol=1e-6)
    assert_allclose(result.proportional_hazards["pvalue"], r["zph"], rtol=1e-6)
    assert f"hazard ratio of {ratio['ratio']:.2f}" in result.answer


def test_curves_allow_for_competing_events(table, result, r):
    curve = kaplan_meier(*(v.to_numpy() for v in (table.time, table.cause == 1, table.cause == 2)))
    assert_allclose(1 - curve["survival"], r["incidence"], atol=1e-12)
    se = np.log(np.log(curve["ci_low"]) / np.log(curve["survival"])) / 1.959963984540054
    se *= -curve["survival"] * np.log(curve["survival"])
    assert_allclose(se[:-1], r["incidence se"][:-1], atol=1e-10)
    assert result.survival_curves["competing"].sum() == 2 * (table["cause"][250:] == 2).sum()


@pytest.mark.parametrize(
    "name, factor, horizon",
    [("time", 1, 1), ("months", 100, 60), ("days", 800, 730), ("t", 0.3, 0.2)],
)
def test_the_default_horizon_is_round_and_well_followed(table, name, factor, horizon):
    time = (table["time"] * factor).rename(name)
    result = vo.prognosis(
        time, table["cause"] == 1, clinical=table[["x"]], models="cox:clinical", **QUICK
    )
    (chosen,) = result.scoring.horizons
    assert chosen == horizon
    assert (time > chosen).mean() >= 0.2
    assert f"risk_{horizon}" in result.predict(None, table)
    assert result.added_values().index.get_level_values("metric")[-1] == f"auc_{horizon}"


def test_the_horizon_of_c_is_the_default_for_risks(table):
    assert clinical_run(table, horizon=0.7).scoring.horizons == (0.7,)
    assert clinical_run(table, horizon=700).scoring.horizons == (1,)


def test_refusals(table):
    short = table[250:].assign(time=table["time"].clip(upper=0.8))
    new = {"time": short["time"], "event": short["cause"], "clinical": short[["x", "z"]]}
    with pytest.raises(ValueError, match="not inside the validation cohort's follow-up"):
        clinical_run(table[:250], cause=1, validation=new, horizons=1)
    with pytest.raises(ValueError, match="marks no competing event"):
        clinical_run(table[:250], cause=1, validation=new | {"event": short["cause"].clip(upper=1)})
    with pytest.raises(ValueError, match="'dead' is the outcome"):
        clinical_run(table, cause=1, clinical=table[["x"]].assign(dead=table["cause"] > 0))


@pytest.mark.parametrize("rivals", [0, 1, 7])
def test_few_competing_events_change_the_risks_little(table, rivals):
    few = table.assign(
        cause=table["cause"].mask(
            (table["cause"] == 2).cumsum().gt(rivals) & (table["cause"] == 2), 0
        )
    )
    competing, plain = (clinical_run(few, horizons=1, **more) for more in ({"cause": 1}, {}))
    assert_allclose(
        *(each.predict(None, table)["risk_1"] for each in (competing, plain)), atol=0.05
    )


def test_an_overfitted_model_is_called_so(table):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 25)), table.index[:150])
    result = clinical_run(table[:150], clinical=noise.add_prefix("v").assign(x=table["x"]))
    assert "calibration fails: the risks are too extreme, as an overfitted" in result.answer
    assert "fails" not in clinical_run(table[:150]).answer


def test_a_baseline_below_chance_is_named(table, genes):
    old, new = table[:250], table[250:]
    flipped = new["time"], new["cause"] == 1, genes[250:], -new[["x"]]
    given = old["time"], old["cause"] == 1, genes[:250], old[["x"]]
    result = vo.prognosis(*given, validation=flipped, models="cox:clinical", **QUICK)
    assert "cox:clinical scores below chance in the independent cohort" in result.answer
    assert "below chance in cross-validation" not in result.answer


def test_a_yes_or_no_study_tells_of_its_probabilities(table, genes):
    y, models = (table["x"] + table["z"] > 0).rename("y"), {"loose": LogisticRegression(C=100)}
    enriched = (np.arange(400) >= 80) & (y | (np.arange(400) % 5 == 0))
    shifted = genes[enriched], y[enriched]
    result = vo.study(genes[:80], y[:80], validation=shifted, models=models, **QUICK)
    assert "overfitted" in result.answer
    assert "the final model is corrected for that" in result.answer
    assert "In the independent cohort, calibration fails: the risks are too low" in result.answer
    figures, p = result.metric_table()["estimate"], result.predict(shifted[0])["probability"]
    assert figures["cv", "loose", "brier"] == pytest.approx(result.performance["brier"]["held out"])
    calls = vo.predictive_values(shifted[1], p, result.model.threshold)["estimate"]
    assert_allclose(figures["validation"]["loose"][calls.index], calls)
    with pytest.raises(ValueError, match="for a survival model"):
        result.predict(genes, horizons=60)


def test_a_perfect_sensitivity_still_has_an_interval(table):
    y = (table["x"] > 0).rename("y")
    X = table[["x", "z"]].assign(x=table["x"] + 8 * y)
    models = {"plain": LogisticRegression()}
    result = vo.study(X[:60], y[:60], validation=(X[60:90], y[60:90]), models=models, **QUICK)
    ours = result.metric_table().xs("plain", level="model")
    calls = vo.predictive_values(y[60:90], result.predict(X[60:90])["probability"], 0.5)
    assert_allclose(ours.loc["validation"].loc[calls.index, "ci_low"], calls["ci_low"])
    assert ours.loc[("cv", "sensitivity"), "ci_low"] < 0.99


def test_the_commands_take_causes_in_one_column_or_two(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dead = table["cause"] > 0
    table.assign(
        how=table["cause"].map({0: "Living", 1: "Died of Disease", 2: "Died of Other Causes"}),
        dss_event=(table["cause"] == 1) * 1,
        vital_status=dead.map({True: "Dead", False: "Alive"}),
        days_to_death=table["time"].where(dead),
        days_to_last_follow_up=table["time"].mask(dead),
    ).to_csv("patients.csv")
    expected = clinical_run(table, cause=1).predict(None, table, horizons=[0.7])["risk_0.7"]
    common = "--clinical x,z --models cox:clinical --repeats 1 --horizons 0.5,1 -j1 --quiet -o out"
    for outcome in (
        ["--time", "time", "--event", "how", "--cause", "Died of Disease"],
        ["--time", "time", "--event", "dss_event", "--competing", "vital_status"],
        ["--time", "days_to_death", "--event", "dss_event", "--competing", "vital_status"],
    ):
        assert main(["prognosis", "patients.csv", *outcome, *common.split(), "--overwrite"]) == 0
        words = "predict out/model.vom --samples patients.csv --horizons 0.7 --overwrite"
        assert main(words.split()) == 0
        assert_allclose(pd.read_csv("predictions.csv")["risk_0.7"], expected)


def test_probabilities_from_vdx_fail_in_expo(data_dir):
    folder = data_dir / "breast_er3"
    samples = pd.read_csv(folder / "samples.csv", index_col=0).dropna(subset="er")
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0).T
    vdx, expo = (samples["er"][samples["cohort"] == name] for name in ("VDX", "EXPO"))
    validation = X.loc[expo.index], expo
    result = vo.study(X.loc[vdx.index], vdx, validation=validation, models="blend", **QUICK)
    assert "In the independent cohort, calibration fails" in result.answer
