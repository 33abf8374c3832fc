"""Every entry point counts a patient once, and keeps them on one side."""

import anndata
import numpy as np
import pandas as pd
import pytest

import validomics as vo
from tests.contract.entries import (
    LEAVERS,
    TRAINERS,
    VALIDATORS,
    N,
    inputs,
    over,
    same,
)
from validomics.data.splits import bootstrap_weights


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
