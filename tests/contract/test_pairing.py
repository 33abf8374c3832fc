"""Every entry point pairs samples and genes by name, or refuses."""

import anndata
import numpy as np
import pandas as pd
import polars
import pytest

import validomics as vo
from tests.contract.entries import (
    VALIDATORS,
    N,
    inputs,
    over,
    same,
    taking,
)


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


@pytest.mark.parametrize(
    "name",
    ["SignatureClassifier", "PenalizedClassifier", "PenalizedRegressor", "ShrunkenCentroids"],
)
def test_an_estimator_scores_by_name_and_takes_anndata(name):
    X, y = inputs()["X"], inputs()["y"]
    model = getattr(vo, name)().fit(anndata.AnnData(X), y[::-1])
    assert model.score(X, y[::-1]) == model.score(X, y) > model.score(X, y.to_numpy()[::-1])


def test_the_scorer_matches_by_name():
    given = inputs()
    X, y = given["X"].iloc[:, :3], pd.concat([given["time"], given["event"]], axis=1)
    model = vo.CoxRegression().fit(X, y)
    assert vo.concordance_scorer(model, X, y[::-1]) == model.score(X, y) > 0.6


@VALIDATORS
def test_a_table_without_row_names_is_not_paired_against_its_own_ids(entry):
    result, new = entry(inputs()), inputs(seed=1, prefix="V")
    sheet = polars.DataFrame(new["clinical"][::-1].reset_index().to_dict("list"))
    with pytest.raises(ValueError, match='id = "sample"'):
        result.predict(new["X"], sheet)
    expected = result.predict(new["X"], new["clinical"])
    pd.testing.assert_frame_equal(result.model.predict(new["X"], sheet, id="sample"), expected)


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
