"""Every entry point refuses false predictors, and names technical signals."""

import anndata
import numpy as np
import pandas as pd
import pytest

from tests.contract.entries import (
    GRID,
    TRAINERS,
    VALIDATORS,
    N,
    inputs,
    outcome_of,
    same,
)
from validomics.data.protection import mark_protected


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


@TRAINERS
@pytest.mark.parametrize("code", [999, -99])
def test_a_code_for_unknown_is_no_clinical_value(entry, code):
    given = inputs()
    given["clinical"].iloc[:3] = code
    with pytest.raises(ValueError, match=f"'age' is {code} for 3"):
        entry(given)


@VALIDATORS
def test_a_clinical_variable_in_other_units_is_refused(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    in_months = other | {"clinical": 12 * other["clinical"]}
    with pytest.raises(ValueError, match="same units"):
        entry.validated(given, in_months)
    with pytest.raises(ValueError, match="same units"):
        entry(given).predict(other["X"][:1], in_months["clinical"][:1])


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
