"""Every guard against every entry point. A new public function joins by its parameters' names."""

import anndata
import numpy as np
import pandas as pd
import polars
import pytest

import validomics as vo
from tests.contract.entries import ENTRIES, GRID, N, inputs
from validomics.data.protection import mark_protected
from validomics.data.splits import bootstrap_weights


def over(condition=lambda entry: True):
    entries = [entry for entry in ENTRIES if condition(entry)]
    assert entries
    return pytest.mark.parametrize("entry", entries, ids=str)


def taking(*roles):
    return over(lambda entry: set(roles) <= set(entry.arguments))


TRAINERS = over(lambda entry: entry.trains)
VALIDATORS = over(lambda entry: "validation" in entry.parameters)
LEAVERS = over(lambda entry: entry.name in ("study", "prognosis", "leaderboard"))


def same(entry, given, expected=None, **more):
    ours, clean = entry.figures(given, **more), entry.figures(expected or inputs())
    np.testing.assert_allclose(ours, clean, rtol=1e-9, atol=1e-12)


def outcome_of(entry):
    return "y" if "y" in entry.arguments else "time"


def order_setter(entry):
    """The input whose order the result follows."""
    return min(
        entry.arguments, key=lambda role: list(entry.parameters).index(entry.arguments[role])
    )


@over()
@pytest.mark.parametrize("seed", [1, 2])
def test_reordering_named_inputs_changes_no_pairing(entry, seed):
    rng, given = np.random.default_rng(seed), inputs()
    shuffled = {role: part.iloc[rng.permutation(N)] for role, part in given.items()}
    first = shuffled[order_setter(entry)].index
    same(entry, shuffled, {role: part.loc[first] for role, part in given.items()})


@over(lambda entry: len(entry.arguments) > 2)
def test_an_unnamed_input_has_no_order_where_named_ones_disagree(entry):
    given, (bare, *_, moved) = inputs(), entry.arguments
    given[bare] = given[bare].to_numpy()
    same(entry, given)
    with pytest.raises(ValueError, match="different orders"):
        entry(given | {moved: given[moved][::-1]})


@over()
def test_names_that_r_altered_match_and_others_are_refused(entry):
    given, role = inputs(prefix=""), list(entry.arguments)[-1]
    role = role if role != order_setter(entry) else next(iter(entry.arguments))
    given = {name: part.rename(index=int) for name, part in given.items()}
    same(entry, given | {role: given[role].rename(index="X{}".format)[::-1]})
    with pytest.raises(ValueError, match="same samples"):
        entry(given | {role: given[role].rename(index="P{}".format)})


@taking("X")
def test_other_libraries_matrices(entry):
    given = inputs()
    same(entry, given | {"X": anndata.AnnData(given["X"])})
    # A sorted sheet keeps its old row numbers, which say nothing of a table that has none.
    numbers = np.random.default_rng(0).permutation(N)
    sheet = {role: part.set_axis(numbers) for role, part in given.items()}
    same(entry, sheet | {"X": polars.DataFrame(given["X"].to_dict("list"))})


@over()
def test_a_masked_outcome_is_missing(entry):
    given, role = inputs(), outcome_of(entry)
    masked = given | {role: np.ma.array(given[role], mask=np.arange(N) == 5)}
    if entry.trains or entry.name == "leaderboard":
        same(entry, masked, {name: part.drop(part.index[5]) for name, part in given.items()})
    else:
        with pytest.raises(ValueError, match="missing"):
            entry(masked)


@over(lambda entry: entry.trains or entry.name == "leaderboard")
def test_what_was_inferred_and_who_was_left_out_are_printed(entry):
    given, role = inputs(), outcome_of(entry)
    given[role] = given[role].mask(given[role].index == "S1003")
    printed = repr(entry(given))
    assert "no outcome: 1 ('S1003')" in printed
    assert ("positive class is 1" if role == "y" else "an event is 'event' = 1") in printed


@taking("event")
@pytest.mark.parametrize(
    "name",
    [
        "censored",
        "CNSR",
        "is_alive",
        "relapseFree",
        "OSCNSR",
        "isalive",
        "no_relapse",
        "dfs_free_flag",
        "os (0=dead)",
        "remission",
    ],
)
def test_a_flag_for_censoring_is_not_taken_for_the_event(entry, name):
    given = inputs()
    given["event"] = (1 - given["event"]).rename(name)
    with pytest.raises(ValueError, match="event_value"):
        entry(given)
    same(entry, given, event_value=0)


@taking("event")
@pytest.mark.parametrize(
    "labels",
    [("1:LIVING", "0:DECEASED"), ("DiseaseFree", "Recurred/Progressed"), ("1:NED", "0:DOD")],
)
def test_an_event_is_known_by_its_word(entry, labels):
    given = inputs()
    given["event"] = given["event"].map(labels.__getitem__)
    same(entry, given)
    if "score" in entry.arguments or entry.trains:
        assert repr(labels[1]) in repr(entry(given))


@taking("event")
def test_cdisc_may_number_the_reasons_for_censoring(entry):
    given = inputs()
    reasons = (1 - given["event"]) * (1 + np.arange(N) % 3)
    same(entry, given | {"event": reasons.rename("CNSR")}, event_value=0)


@taking("time")
def test_a_placeholder_is_no_time(entry):
    given = inputs()
    with pytest.raises(ValueError, match="dropped by their outcome"):
        entry(given | {"time": given["time"] * given["event"]})
    with pytest.raises(ValueError, match="code for unknown"):
        entry(given | {"time": given["time"].mask(np.arange(N) < 4, 9999)})


@taking("time")
def test_patients_are_never_dropped_by_their_outcome(entry):
    given = inputs()
    with pytest.raises(ValueError, match="missing"):
        entry(given | {"time": given["time"].where(given["event"] == 1)})
    with pytest.raises(ValueError, match="missing"):
        entry(given | {"event": given["event"].where(given["event"] == 1)})


@over(lambda entry: "horizon" in entry.parameters)
def test_durations_are_converted(entry):
    given = inputs()
    weeks = given | {"time": pd.to_timedelta(given["time"] * 7, unit="D")}
    with pytest.raises(ValueError, match="unit is unknown"):
        entry(weeks, horizon=10)
    ours = entry.figures(weeks, horizon=pd.Timedelta(weeks=10))
    np.testing.assert_allclose(ours, entry.figures(given | {"time": given["time"] * 7}, horizon=70))


@TRAINERS
@pytest.mark.parametrize("table", ["X", "clinical"])
@pytest.mark.parametrize("log2", [False, True])
def test_the_outcome_is_no_predictor(entry, table, log2):
    given = inputs()
    given["X"] = 2 ** given["X"]
    for role in {"y", "time", "event"} & set(entry.arguments):
        recoded = (3 * given[role] + 1).mask(given[role].index == "S1002")
        with pytest.raises(ValueError, match=r"'leak'.* itself"):
            entry(given | {table: given[table].assign(leak=recoded)}, log2=log2)


@TRAINERS
def test_a_protected_outcome_is_refused(entry):
    given = inputs()
    mark_protected(given["X"], given[outcome_of(entry)].to_frame(), None)
    with pytest.raises(ValueError, match="snm protected"):
        entry(given)


@TRAINERS
def test_an_identifier_is_no_predictor_but_can_name_the_samples(entry):
    given = inputs(prefix="0")
    sheet = {role: given[role][::-1].reset_index(drop=True) for role in ("y", "time", "event")}
    sheet["clinical"] = given["clinical"][::-1].rename_axis("code").reset_index()
    with pytest.raises(ValueError, match="`id=`"):
        entry(sheet | {"X": given["X"].to_numpy()})
    expected = given if entry.name != "prognosis" else {k: v[::-1] for k, v in given.items()}
    same(entry, sheet | {"X": given["X"]}, expected, id="code")


@TRAINERS
@pytest.mark.parametrize("name", ["tcga_patient", "PATIENTID", "USUBJID", "patient_number"])
def test_a_patients_number_is_no_predictor(entry, name):
    given = inputs()
    with pytest.raises(ValueError, match="like an identifier"):
        entry(given | {"clinical": given["clinical"].assign(**{name: np.arange(N)})})


def twice(change, rename="{}-again".format):
    given = inputs(N // 2 + 10)
    again = {role: part.rename(index=rename) for role, part in given.items()}
    again["X"] = change(again["X"])
    return {role: pd.concat([part, again[role]]) for role, part in given.items()}


COPIES = {
    "rounded": lambda X: X.round(4),
    "single precision": lambda X: X.astype(np.float32).astype(float),
    "run again": lambda X: X + np.random.default_rng(0).normal(0, 0.1, X.shape),
}


@TRAINERS
@pytest.mark.parametrize("change", COPIES)
def test_copies_are_grouped(entry, change):
    given, groups = twice(COPIES[change]), np.tile(np.arange(N // 2 + 10), 2)
    more = {"sample_sizes": [25, 35]} if "sample_sizes" in entry.parameters else {}
    np.testing.assert_array_equal(
        entry.figures(given, **more), entry.figures(given, groups=groups, **more)
    )
    if hasattr(result := entry(given, **more), "folds"):
        assert (result.folds.groupby(groups).nunique() == 1).all(axis=None)
        assert "replicate an earlier one" in repr(result)


def vials(spelling="TCGA.AB.{}.01{}"):
    given = twice(lambda X: inputs(len(X), seed=9)["X"].set_axis(X.index))
    n = len(given["X"]) // 2
    ids = [spelling.format(1000 + k, vial) for vial in "AB" for k in range(n)]
    return {role: part.set_axis(ids) for role, part in given.items()}, n


# The curve has no interval, so it treats no samples as independent.
STATISTICS = over(lambda entry: "score" in entry.arguments and entry.name != "roc_curve")


@STATISTICS
@pytest.mark.parametrize(
    "spelling", ["TCGA.AB.{}.01{}", "gtex-{}-0626-SM-{}", "bam/BRCA_TCGA-AB-{}-01{}.bam", "P{}"]
)
def test_a_second_sample_of_each_patient_narrows_no_interval(entry, spelling):
    given, n = vials(spelling)
    result = entry(given)
    bare = {role: part.to_numpy() for role, part in given.items()}
    same_as_stated = entry.figures(bare, cluster=np.arange(2 * n) % n)
    np.testing.assert_array_equal(entry.figures(given), same_as_stated)
    once = entry({role: part[:n] for role, part in given.items()})
    ours, theirs = (r.to_frame() if hasattr(r, "to_frame") else r for r in (result, once))
    # With censoring, the copies are ties, which move the weights' own error a little.
    tolerance = 0.02 if entry.name.endswith("_at") else 1e-9
    limits = ["ci_low", "ci_high"]
    np.testing.assert_allclose(ours[limits], theirs[limits], tolerance, tolerance / 10)
    if isinstance(result, pd.DataFrame):
        assert (2 * result["patients"] == result["of"]).all()
    else:
        assert f"{2 * n} samples are of {n} patients" in repr(result)


@STATISTICS
def test_a_few_repeated_names_may_be_labels_or_patients(entry):
    given = {role: part.set_axis(np.resize(list("abc"), N)) for role, part in inputs().items()}
    with pytest.raises(ValueError, match="`cluster`"):
        entry(given)
    same(entry, given, cluster=np.arange(N))


@STATISTICS
def test_blanks_dates_and_a_projects_name_are_no_patients(entry):
    blanks = ["", ""] + [np.nan] * 3 + list(inputs()["y"].index[5:])
    dates = pd.to_datetime(np.arange(N) // 2, unit="D")
    tissues = [f"{['GTEx_Lung', 'TCGA_OV_case'][k % 2]}_{k}" for k in range(N)]
    for names in blanks, dates, tissues:
        same(entry, {role: part.set_axis(names) for role, part in inputs().items()})


@pytest.mark.parametrize(
    "name",
    ["SignatureClassifier", "PenalizedClassifier", "PenalizedRegressor", "ShrunkenCentroids"],
)
def test_an_estimator_scores_by_name_and_takes_anndata(name):
    X, y = inputs()["X"], inputs()["y"]
    model = getattr(vo, name)().fit(anndata.AnnData(X), y[::-1])
    assert model.score(X, y[::-1]) == model.score(X, y) > model.score(X, y.to_numpy()[::-1])


@pytest.mark.parametrize(
    "container", [polars.DataFrame, lambda y: pd.DataFrame(y).to_records(False)]
)
def test_a_survival_table_without_row_names_keeps_its_columns_names(container):
    given = inputs()
    X, time, event = given["X"], given["time"], given["event"]
    model = vo.prognosis(time, event, X, models=[], repeats=1, n_jobs=1).model
    curve = {"kind": "survival", "sample_sizes": [40, 60], "subsamples": 2, "n_jobs": 1}
    for figure in (
        lambda y: model.recalibrate(X, y).predict(X).iloc[0, 1],
        lambda y: vo.learning_curve(X, y, **curve).a,
    ):
        plain = container({"time": time.tolist(), "event": event.tolist()})
        assert figure(plain) == figure(pd.concat([time, event], axis=1))
        with pytest.raises(ValueError, match="event_value"):
            figure(container({"time": time.tolist(), "censored": (1 - event).tolist()}))


def test_the_scorer_matches_by_name():
    given = inputs()
    X, y = given["X"].iloc[:, :3], pd.concat([given["time"], given["event"]], axis=1)
    model = vo.CoxRegression().fit(X, y)
    assert vo.concordance_scorer(model, X, y[::-1]) == model.score(X, y) > 0.6


@TRAINERS
@pytest.mark.parametrize("code", [999, -99])
def test_a_code_for_unknown_is_no_clinical_value(entry, code):
    given = inputs()
    given["clinical"].iloc[:3] = code
    with pytest.raises(ValueError, match=f"'age' is {code} for 3"):
        entry(given)


def test_statistics_without_clusters_give_no_variance_for_vials():
    given, _ = vials()
    scores = pd.DataFrame([given["score"], given["other"]])
    kappa = vo.cohen_kappa(given["y"], given["event"])
    parts = vo.variance_components(given["y"], scores)
    assert (
        np.isnan([kappa.se, parts.total]).all() and np.isfinite([kappa.estimate, parts.mean]).all()
    )
    assert "'TCGA-AB-1000'" in kappa.reason and "'TCGA-AB-1000'" in parts.reason


def test_a_bootstrap_that_parts_a_patients_vials_is_refused():
    given, n = vials()
    rng, y = np.random.default_rng(0), given["y"]
    scores = np.tile(given["score"], (50, 1))
    whole = np.array([bootstrap_weights(y.to_numpy(), np.arange(2 * n) % n, rng) for _ in scores])
    stated = vo.lpo_auc(y.to_numpy(), scores, whole, np.arange(2 * n) % n)
    assert vo.lpo_auc(y, scores, whole).se == stated.se
    parted = [bootstrap_weights(y.to_numpy(), np.arange(2 * n), rng) for _ in scores]
    with pytest.raises(ValueError, match=r"whole patients.*'TCGA-AB-1000'"):
        vo.lpo_auc(y, scores, parted)


@pytest.mark.parametrize("estimator", [vo.SignatureClassifier, vo.PenalizedClassifier])
def test_an_estimator_tunes_with_a_patients_vials_together(estimator):
    given, n = vials()
    X, y = pd.concat([given["X"][:n]] * 2).set_axis(given["X"].index), given["y"]
    tuned = "inner_auc_" if estimator is vo.SignatureClassifier else "penalty_"
    found, stated, parted = (
        getattr(estimator().fit(X, y, groups), tuned)
        for groups in (None, np.arange(2 * n) % n, np.arange(2 * n))
    )
    assert np.array_equal(found, stated) and not np.array_equal(found, parted)


@LEAVERS
def test_a_patients_vials_are_one_patient(entry):
    given, n = vials()
    if entry.trains:
        assert (entry(given).folds.groupby(np.arange(2 * n) % n).nunique() == 1).all(axis=None)
    else:
        with pytest.raises(ValueError, match="'TCGA-AB-1000'"):
            entry(given)


@TRAINERS
@pytest.mark.parametrize(
    "column", ["patient_id", "SUBJID", "cases.submitter_id", "patient id:ch1", "patient #"]
)
def test_a_column_of_patients_gives_the_groups_and_is_no_predictor(entry, column):
    given = inputs()
    sheet = pd.DataFrame({column: np.arange(N) % 52 + 100}, given["X"].index)
    annotated = given | {"X": anndata.AnnData(given["X"], sheet)}
    expected = entry.figures(given, groups=sheet[column])
    np.testing.assert_array_equal(entry.figures(annotated), expected)
    assert f"same {column!r} stay together" in repr(entry(annotated))
    with pytest.raises(ValueError, match="identifies the patient"):
        entry(given | {"clinical": given["clinical"].join(sheet)})


@VALIDATORS
def test_a_column_of_patients_is_compared_across_cohorts(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    for cohort, first in (given, 0), (other, 51):
        sheet = pd.DataFrame({"donor": np.arange(N) % 52 + first}, cohort["X"].index)
        cohort["X"] = anndata.AnnData(cohort["X"], sheet)
    entry.validated(given, other | {"X": other["X"].to_df()})
    with pytest.raises(ValueError, match="'51' are in both"):
        entry.validated(given, other)


@VALIDATORS
def test_a_table_without_row_names_is_not_paired_against_its_own_ids(entry):
    result, new = entry(inputs()), inputs(seed=1, prefix="V")
    sheet = polars.DataFrame(new["clinical"][::-1].reset_index().to_dict("list"))
    with pytest.raises(ValueError, match='id = "sample"'):
        result.predict(new["X"], sheet)
    expected = result.predict(new["X"], new["clinical"])
    pd.testing.assert_frame_equal(result.model.predict(new["X"], sheet, id="sample"), expected)


@VALIDATORS
def test_a_validation_cohorts_outcome_is_printed_and_held_against_trainings(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    reading = "The positive class is 1" if "y" in entry.arguments else "Follow-up is 'time'"
    assert f"Validation cohort: {reading}" in repr(entry.validated(given, other))
    if "time" in entry.arguments:
        with pytest.raises(ValueError, match="as if in another unit"):
            entry.validated(given, other | {"time": other["time"] * 30})
        given["event"] = (1 - given["event"]).rename("CNSR")
        with pytest.raises(ValueError, match="the other way round"):
            entry.validated(given, other | {"event": other["event"].rename("OS")}, event_value=0)


@VALIDATORS
@pytest.mark.parametrize("change", COPIES)
def test_a_copy_in_another_cohort_is_refused(entry, change):
    given, other = inputs(), inputs(seed=1, prefix="V")
    entry.validated(given, other)
    for role, part in other.items():
        part.iloc[7] = (COPIES[change](given[role]) if role == "X" else given[role]).iloc[2]
    with pytest.raises(ValueError, match=r"'V1008'.*'S1003'.*in both"):
        entry.validated(given, other)


@VALIDATORS
def test_another_vial_in_another_cohort_is_refused(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    given = {k: v.rename(index={"S1001": "TCGA-AB-1000-01A"}) for k, v in given.items()}
    other = {k: v.rename(index={"V1009": "TCGA-AB-1000-01B"}) for k, v in other.items()}
    with pytest.raises(ValueError, match="patients 'TCGA-AB-1000' are in both"):
        entry.validated(given, other)


@VALIDATORS
def test_cohorts_are_coded_alike(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    role, option = ("y", "positive") if "y" in entry.arguments else ("event", "event_value")
    with pytest.raises(ValueError, match="code both cohorts alike"):
        entry.validated(given, other | {role: other[role] + 1}, **{option: 1})


@VALIDATORS
def test_a_clinical_variable_in_other_units_is_refused(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    in_months = other | {"clinical": 12 * other["clinical"]}
    with pytest.raises(ValueError, match="same units"):
        entry.validated(given, in_months)
    with pytest.raises(ValueError, match="same units"):
        entry(given).predict(other["X"][:1], in_months["clinical"][:1])


@VALIDATORS
@pytest.mark.parametrize("names", [range(24), [f"V{j + 1}" for j in range(24)]])
def test_unnamed_genes_match_only_as_many(entry, names):
    given, other = inputs(), inputs(seed=1, prefix="V")
    given["X"], other["X"] = given["X"].set_axis(names, axis=1), other["X"].set_axis(names, axis=1)
    given["X"] = given["X"].iloc[:, :10]
    with pytest.raises(ValueError, match="without names on both sides"):
        entry.validated(given, other)
    with pytest.raises(ValueError, match="without names on both sides"):
        entry(given).predict(other["X"], other["clinical"])


@VALIDATORS
def test_predict_aligns_like_training(entry):
    result, new = entry(inputs()), inputs(seed=1, prefix="V")
    expected = result.predict(new["X"], new["clinical"])
    pd.testing.assert_frame_equal(result.predict(new["X"], new["clinical"][::-1]), expected)
    named = new["clinical"][::-1].reset_index()
    pd.testing.assert_frame_equal(vo.predict(result.model, new["X"], named, id="sample"), expected)


@VALIDATORS
def test_the_answer_says_what_else_predicts_the_outcome(entry):
    given = inputs(120)
    marked = given["y"] == 1 if "y" in entry.arguments else given["time"] < given["time"].median()
    assert "alone predicts" not in entry(given).answer
    rng = np.random.default_rng(0)
    gaps = given["X"].mask((rng.random(given["X"].shape) < 0.3) & marked.to_numpy()[:, None])
    assert "missing values in a sample alone predicts" in entry(given | {"X": gaps}).answer
    counts = rng.poisson(np.outer(1 + marked, rng.uniform(20, 3000, 200)))
    deep = given | {"X": pd.DataFrame(counts, marked.index).add_prefix("G")}
    assert "depth (its total of all values) alone predicts" in entry(deep).answer
    logged = np.log2(1 + deep["X"].assign(G0=deep["X"]["G0"] % 3))
    assert "depth (its total of all values) alone" in entry(given | {"X": logged}).answer
    batch = (marked ^ (rng.random(120) < 0.1)).map({True: "May", False: "June"})
    for changed, more in (
        ({}, {"batches": batch}),
        ({"clinical": given["clinical"].assign(batch=batch)}, {}),
        ({"X": anndata.AnnData(given["X"], batch.to_frame("Batch"))}, {}),
    ):
        assert "alone predicts the outcome" in entry(given | changed, **more).answer


class Broken:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), np.nan)

    decision_function = predict


@TRAINERS
def test_a_learner_that_returns_nan_is_named(entry):
    no_grid = dict.fromkeys(set(GRID) & set(entry.parameters))
    with pytest.raises(ValueError, match="'mine' gave a missing"):
        entry(inputs(), models={"mine": Broken()}, **no_grid)
    if no_grid:
        with pytest.raises(ValueError, match="'mine' gave a missing"):
            entry(inputs(), classifiers={"mine": Broken()})
