import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator

from validomics.data.protection import mark_protected
from validomics.learners.survival.cox import CoxRegression
from validomics.resampling.loop import Job
from validomics.studies.prognosis import prognosis
from validomics.survival.concordance import compare_concordance, concordance
from validomics.survival.kaplan_meier import curves_by_group, kaplan_meier, thirds

QUICK = {"models": [], "folds": 3, "repeats": 1, "n_jobs": 1}


def parts(cohort, **changes):
    return {k: getattr(cohort, k) for k in ("time", "event", "expression", "clinical")} | changes


@pytest.fixture(scope="module")
def result(simulate):
    return prognosis(
        **parts(simulate()), validation=parts(simulate(500, seed=1, prefix="V")), repeats=2
    )


def test_the_added_value_is_the_paired_difference(result):
    folds = result.fold_concordance
    differences = folds["cox:clinical+genes"] - folds["cox:clinical"]
    assert result.added_value.estimate == pytest.approx(differences.mean())
    assert result.added_value.confidence_interval().low > 0
    assert result.answer.count("a gain") == 2
    assert result.table["concordance"].to_dict() == pytest.approx(folds.mean().to_dict())
    assert result.table["rank"].tolist() == list(range(1, 7))


def test_validation_scores_the_models_of_all_training_patients(result, simulate):
    training, new = simulate(), simulate(500, seed=1, prefix="V")
    X, X_new = (cohort.clinical.join(cohort.expression) for cohort in (training, new))
    both = CoxRegression("auto", ["age", "stage"]).fit(X, training.y).predict(X_new)
    clinical = CoxRegression().fit(training.clinical, training.y).predict(X_new)
    expected = compare_concordance(new.time, new.event, both, clinical)
    assert result.validation_added_value.estimate == pytest.approx(expected.estimate)
    assert result.validation_added_value.se == pytest.approx(expected.se)
    row, alone = result.table.loc["cox:clinical"], concordance(new.time, new.event, clinical)
    assert row["validation_concordance"] == pytest.approx(alone.estimate)
    assert row["validation_se"] == pytest.approx(alone.se)


def test_on_noise_c_centres_on_a_half_even_after_choosing_genes(simulate):
    tables = []
    for seed in range(12):
        cohort = simulate(90, 400, effect=0, seed=seed)
        settings = QUICK | {"models": ["cox:top_genes", "knn:top_genes"]}
        tables.append(prognosis(**parts(cohort, clinical=None), **settings).table["concordance"])
    # The mean's SE is about 0.015; choosing the genes before the folds gives over 0.75.
    assert (pd.concat(tables, axis=1).mean(axis=1) - 0.5).abs().max() < 0.04


def test_every_kind_of_model_ignores_the_other_held_out_patients(simulate):
    training, new = simulate(80, 20), simulate(30, 20, seed=1, prefix="V")
    training.expression.iloc[:4, :3] = np.nan
    for cohort in (training, new):
        cohort.clinical = cohort.clinical.assign(nodes=0, size=25, er=cohort.expression["G19"] > 0)
    models = ["boosting:clinical", "knn:attractors", "forest:metagenes+top_genes", "winner"]
    settings = QUICK | {
        "models": [*models, "signature", "cox:instability+signature", "mean_rank"],
        "profile": pd.Series(np.linspace(-1, 1, 20), training.expression.columns),
        "gene_lists": {"LYM": ["G0", "G1"]},
        "copy_number": training.expression / 5,
        "folds": 2,
    }
    whole = parts(new, copy_number=new.expression / 5)
    fewer = {name: part[:20] for name, part in whole.items()}
    fewer["time"] = fewer["time"].to_numpy()[::-1]
    first, second = (
        prognosis(**parts(training), validation=validation, **settings | {"n_jobs": jobs})
        for validation, jobs in ((whole, 1), (fewer, 2))
    )
    np.testing.assert_allclose(first.validation_predictions[:20], second.validation_predictions)
    assert first.fold_concordance.equals(second.fold_concordance)


def test_a_fold_learns_from_its_training_patients_alone(simulate):
    cohort, seen = simulate(60), []
    expression = cohort.expression.assign(G0=np.arange(60.0))
    expression.iloc[:6, 1] = np.nan

    class Spy(BaseEstimator):
        def fit(self, X, y):
            self.rows_ = X["G0"].to_numpy(int)
            assert np.array_equal(y["time"], cohort.time.iloc[self.rows_])
            return self

        def predict(self, X):
            rows = X["G0"].to_numpy(int)
            if len(self.rows_) == 60 or set(rows) == set(self.rows_):
                return rows  # the final model, or a fold's training scores
            assert sorted([*rows, *self.rows_]) == list(range(60))
            assert (X["G1"][rows < 6] == expression["G1"].iloc[self.rows_].median()).all()
            seen.append(concordance(cohort.time.iloc[rows], cohort.event.iloc[rows], rows).estimate)
            return rows

    found = prognosis(**parts(cohort, expression=expression), **QUICK | {"models": {"spy": Spy()}})
    assert found.fold_concordance["spy"].tolist() == seen


def test_inputs_are_aligned_by_name_and_arrays_work(simulate):
    cohort = simulate()
    expected = prognosis(**parts(cohort), **QUICK).table
    backwards = parts(cohort, expression=cohort.expression[::-1], clinical=cohort.clinical[::-1])
    assert prognosis(**backwards, **QUICK).table.equals(expected)
    arrays = {name: part.to_numpy() for name, part in parts(cohort).items()}
    assert prognosis(**arrays, **QUICK).table.equals(expected)
    assert not prognosis(**arrays, **QUICK, seed=1).table.equals(expected)


def test_one_kind_of_data_is_compared_with_chance(simulate):
    found = prognosis(**parts(simulate(), expression=None), **QUICK)
    assert found.compared == ("cox:clinical", "chance")
    assert found.added_value.estimate == pytest.approx(found.table["concordance"].iloc[0] - 0.5)


def test_bad_input_is_refused_before_any_fit(simulate, monkeypatch):
    monkeypatch.setattr(Job, "trials", None)
    cohort, new = simulate(), simulate(seed=1, prefix="V")
    protected = cohort.expression.copy()
    mark_protected(protected, cohort.y[["event"]], None)
    for changes, message in (
        ({"clinical": cohort.clinical.assign(os=cohort.time * 12)}, "'os' is the time itself"),
        ({"clinical": cohort.clinical.assign(alive=~cohort.event)}, "'alive' is the event itself"),
        ({"clinical": cohort.clinical.assign(left=(-60 * cohort.time).round())}, "is the time"),
        (
            {"expression": cohort.expression.assign(os=cohort.time)},
            "'os' of the expression matrix is the time",
        ),
        ({"time": pd.to_datetime(cohort.time, unit="D")}, "holds dates"),
        ({"expression": protected}, "snm protected"),
        ({"expression": cohort.expression[1:]}, "same samples"),
        ({"expression": None, "clinical": None}, "needs"),
        ({"event": cohort.event & (cohort.time < 0.01)}, "need at least 10 events"),
        ({"time": cohort.time * 0 + 1, "event": np.ones(150)}, "no pair"),
        ({"validation": parts(cohort)}, "in both the training and"),
        ({"validation": parts(new, clinical=None)}, "lacks 'clinical'"),
        ({"validation": parts(new, expression=2 ** (new.expression + 8))}, "another scale"),
        ({"validation": parts(new, clinical=new.clinical.assign(stage=1))}, "code both cohorts"),
        ({"validation": parts(new, event=new.event & False)}, "no pair"),
        ({"models": ["coxph"]}, "there is no model"),
        ({"models": ["cox:proteins"]}, "not among"),
        ({"models": ["signature"]}, "needs `expression` and a `profile`"),
        ({"compare": ["cox:genes"]}, "two models"),
        ({"method": "best"}, "method"),
    ):
        with pytest.raises(ValueError, match=message):
            prognosis(**parts(cohort) | changes)


def test_kaplan_meier_equals_scipy(simulate):
    cohort = simulate()
    time, event = cohort.time.to_numpy(), cohort.event.to_numpy()
    curve = kaplan_meier(time, event)
    theirs = stats.ecdf(stats.CensoredData.right_censored(time, ~event)).sf
    np.testing.assert_allclose(curve["survival"], theirs.probabilities)
    band = theirs.confidence_interval(method="log-log")
    np.testing.assert_allclose(curve["ci_low"], band.low.probabilities)
    np.testing.assert_allclose(curve["ci_high"], band.high.probabilities)
    places = (stats.rankdata(-time, "ordinal") - 0.5) / 150
    groups = curves_by_group(time, event, pd.DataFrame({"m": thirds(places)}))
    assert groups.groupby("risk")["at_risk"].max().tolist() == [50, 50, 50]
    assert groups.groupby("risk")["time"].max().idxmin() == "high"


def test_names_stay_text_in_what_is_saved(simulate, tmp_path):
    cohort, name = simulate(), "=<b>$x^$"
    expression = cohort.expression.rename(columns={"G0": name})
    settings = QUICK | {"models": {name: "cox:genes"}, "compare": (name, "chance")}
    found = prognosis(**parts(cohort, expression=expression), **settings)
    found.write_report(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<b>$x" not in page
    assert "=&lt;b&gt;$x^$" in page
    assert f"'{name}" in pd.read_csv(tmp_path / "genes.csv")["gene"].tolist()
    with pytest.raises(FileExistsError):
        found.write_report(tmp_path)


def test_a_level_that_one_patient_has_does_no_harm(simulate):
    cohort = simulate()
    site = pd.DataFrame({"site": ["rare"] + ["usual"] * 149}, cohort.clinical.index)
    settings = QUICK | {"models": ["forest:clinical", "knn:clinical", "cox:genes"]}
    scores = prognosis(**parts(cohort, clinical=site), **settings).table["concordance"]
    assert scores["cox:clinical"] == 0.5
    assert scores["cox:clinical+genes"] == pytest.approx(scores["cox:genes"], abs=0.01)


def test_copies_of_a_patient_stay_in_one_fold(simulate):
    cohort = simulate(80, effect=0)
    twice = {k: pd.concat([v, v], ignore_index=True) for k, v in parts(cohort).items()}
    found = prognosis(**twice, **QUICK | {"models": ["knn:genes"]})
    # Split apart, each patient would be their copy's nearest neighbour, and C would pass 0.85.
    assert found.table.loc["knn:genes", "concordance"] < 0.65
    assert any("stay with it in every split: 80" in note for note in found.notes)
    with pytest.raises(ValueError, match="'P0'"):
        prognosis(**{k: pd.concat([v, v[:1]]) for k, v in parts(cohort).items()}, **QUICK)


@pytest.mark.parametrize("without", ["expression", "clinical"])
def test_a_patient_in_both_cohorts_is_known_under_another_id(simulate, without):
    cohort, new = parts(simulate()), parts(simulate(seed=1, prefix="V"))
    new = {k: pd.concat([v, cohort[k][3:4].rename(index={"P3": "again"})]) for k, v in new.items()}
    with pytest.raises(ValueError, match=r"'again'.*'P3'"):
        prognosis(**cohort | {without: None}, validation=new, **QUICK)
