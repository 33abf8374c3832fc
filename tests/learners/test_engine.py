"""The compiled engine against its plain twin, in every build that this processor can run."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import validomics as vo
from tests.cohorts import cohort
from tests.reference import study as twin
from validomics._core.engine_portable import instruction_sets
from validomics.data import splits
from validomics.data.outcomes import BinaryOutcome
from validomics.learners.grid import kernels
from validomics.learners.grid.engine import Engine, aucs
from validomics.learners.grid.grid import CLASSIFIERS, SELECTORS, make_grid
from validomics.learners.grid.learner import fit_predictor
from validomics.learners.grid.selection import select
from validomics.learners.learner import Inputs

pytestmark = pytest.mark.kernel

OTHERS = [
    vo.KNN(1),
    vo.KNN(17),
    vo.KNN(500),
    vo.LDA(0),
    vo.QDA(2),
    vo.Logistic(300),
    vo.SVM(0.05, 4),
]


@pytest.fixture(params=instruction_sets())
def build(request, monkeypatch):
    module = import_module(f"validomics._core.engine_{request.param}")
    monkeypatch.setattr(kernels, "compiled", module)


def engine_for(X, y, selectors=None, classifiers=None, sizes=(1, 4, 9), n_covariates=0):
    grid = make_grid(selectors, classifiers, sizes, X.shape[1] - n_covariates)
    return Engine(np.ascontiguousarray(X.T), n_covariates, y, grid, 0)


def everyone(engine):
    return np.ones(len(engine.positive), np.int32)


def inner_folds(engine, weights, rng):
    outcome = BinaryOutcome("y", engine.positive)
    return splits.inner_folds(outcome, np.arange(len(weights)), weights, rng)


def bootstrap(engine, seed=0):
    rng = np.random.default_rng(seed)
    weights = splits.bootstrap_weights(engine.positive, np.arange(len(engine.positive)), rng)
    return weights, inner_folds(engine, weights, rng), np.flatnonzero(weights == 0)


def tolerance(classifier):
    # libsvm, and so the engine, stop when no margin is more than 1e-3 from optimal.
    return {"SVM": 3e-3, "Logistic": 1e-5}.get(type(classifier).__name__, 1e-9)


def assert_selection_matches(X, y, size, folds=3):
    engine = engine_for(X, y, sizes=[size])
    weights, inner, _ = bootstrap(engine)
    every = np.vstack([inner[:folds], weights])
    found = select(engine.values, y, weights, every, engine.grid)
    for (s, rule), (f, copies) in ((a, b) for a in enumerate(SELECTORS) for b in enumerate(every)):
        rows = np.repeat(np.arange(len(y)), copies)
        ours = found.pick(s, f).up_to(size)
        expected = twin.signature(X[rows], y[rows], rule, engine.grid.sizes[0])
        terms = [(j, c, w) for j, slot in enumerate(expected) for c, w in slot.items()]
        assert list(zip(ours.slots, ours.columns, ours.coefficients, strict=True)) == terms


@pytest.mark.parametrize(("p", "size"), [(1, 1), (33, 41), (1300, 41)])
def test_selectors_match_their_twin(build, p, size):
    assert_selection_matches(*cohort(p=p), size)


def test_selectors_are_right_near_1e9(build):
    X, y = cohort()
    X = np.round(X * 1024) / 1024
    found = []
    for offset in (0, 1e9):
        engine = engine_for(X + offset, y)
        weights, inner, _ = bootstrap(engine)
        found.append(select(engine.values, y, weights, inner, engine.grid).columns)
    np.testing.assert_array_equal(*found)


def test_the_walk_goes_past_a_long_run_of_correlated_features(build):
    X, y = cohort(p=30)
    rng = np.random.default_rng(1)
    echoes = (3 * y + rng.normal(size=len(y)))[:, None] + 0.1 * rng.normal(size=(len(y), 700))
    assert_selection_matches(np.hstack([X, echoes]), y, 6)


def test_ties_constants_and_perfect_separators(build):
    X, y = cohort(p=12)
    X[:, 0], X[:, 7], X[:, 9], X[:, 11] = 0.1, X[:, 3], 0.3 * y, 0.7 * y
    X[:, 1] = np.where(np.arange(len(y)) == 0, 5.3, 0.1)  # constant once case 0 is held out
    engine = engine_for(X, y, ["welch", "bss_wss", "mean_difference"], sizes=[12])
    folds = inner_folds(engine, everyone(engine), np.random.default_rng(0))
    columns = select(engine.values, y, everyone(engine), folds, engine.grid).columns
    assert (columns[:2, :, :2] == [9, 11]).all()
    assert not (columns == 0).any()
    assert ((columns == 1).any(axis=2) == (folds[:, 0] > 0)).all()
    assert ((columns == 7).argmax(axis=2) == (columns == 3).argmax(axis=2) + 1).all()
    fit = engine.fit(everyone(engine), folds, np.arange(len(y)))
    assert np.isfinite(fit.scores).all()
    assert (fit.inner_auc[:2, :4] == 1).all()


@given(st.integers(0, 10**6), st.integers(24, 45), st.integers(2, 70))
def test_selection_on_any_shape(seed, n, p):
    assert_selection_matches(*cohort(n, p, seed=seed), 5, folds=1)


@pytest.mark.parametrize("classifier", [*CLASSIFIERS.values(), *OTHERS], ids=repr)
def test_scores_match_scikit_learn_libsvm_or_the_formula(build, classifier):
    X, y = cohort(90)
    engine = engine_for(X, y, ["welch", "metagene"], [classifier], (1, 2, 7, 20))
    weights, inner, rows = bootstrap(engine)
    expected = twin.grid_scores(X, y, weights, rows, engine.grid)
    scores = engine.fit(weights, inner[:0], rows).scores
    np.testing.assert_allclose(scores, expected, rtol=1e-7, atol=tolerance(classifier))


def test_inner_folds_of_unequal_sizes_with_covariates(build):
    X, y = cohort(47, 40)
    grid = [name for name in CLASSIFIERS if "svm" not in name]
    engine = engine_for(X, y, ["decorrelated", "bss_wss"], grid, (2, 6), n_covariates=3)
    weights, inner, rows = bootstrap(engine)
    expected = []
    for fold in inner[:5]:
        held = np.flatnonzero(weights - fold)
        scores = twin.grid_scores(X[:, :-3], y, fold, held, engine.grid, X[:, -3:])
        expected.append(twin.aucs(y[held], scores, weights[held]))
    inner_auc = engine.fit(weights, inner[:5], rows).inner_auc
    np.testing.assert_allclose(inner_auc, np.mean(expected, axis=0), atol=1e-12)


def test_more_features_than_cases(build):
    X, y = cohort(18)
    engine = engine_for(X, y, ["welch"], sizes=[41])
    weights = (np.arange(18) < 15).astype(np.int32)
    scores = engine.fit(weights, np.empty((0, 18), np.int32), np.arange(15, 18)).scores
    expected = twin.grid_scores(X, y, weights, np.arange(15, 18), engine.grid)
    for c, classifier in enumerate(CLASSIFIERS.values()):
        np.testing.assert_allclose(scores[:, 0, c], expected[:, 0, c], atol=tolerance(classifier))


def test_large_svm_and_neighbours(build):
    X, y = cohort(700, 10)
    engine = engine_for(X, y, ["welch"], ["svm05", "knn11"], (2, 4))
    weights, inner, rows = bootstrap(engine)
    expected = twin.grid_scores(X, y, weights, rows, engine.grid)
    np.testing.assert_allclose(engine.fit(weights, inner[:0], rows).scores, expected, atol=3e-3)


def test_neighbours_match_scikit_learn_and_break_ties_by_row(build):
    X, y = cohort(p=3)
    Z = (X - X[:40].mean(0)) / X[:40].std(0, ddof=1)
    ours = vo.SignatureClassifier(classifier="knn11", sizes=[3]).fit(X[:40], y[:40])
    theirs = KNeighborsClassifier(11).fit(Z[:40], y[:40]).predict_proba(Z[40:])[:, 1]
    np.testing.assert_allclose(ours.decision_function(X[40:]) + 0.5, theirs, atol=1e-15)
    coarse = np.round(X / 3)
    ours = vo.SignatureClassifier(classifier="knn3", sizes=[3]).fit(coarse[:40], y[:40])
    expected = twin.classify(vo.KNN(3), coarse[:40], y[:40], coarse[40:])
    np.testing.assert_allclose(ours.decision_function(coarse[40:]), expected, atol=1e-15)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_frozen_rule_scores_as_the_engine_does(name):
    X, y = cohort(80)
    engine = engine_for(X, y[:50], ["metagene"], [name])
    folds = inner_folds(engine, everyone(engine), np.random.default_rng(0))
    fit = engine.fit(everyone(engine), folds, np.arange(50, 80))
    predictor = fit_predictor(engine, fit, -1, np.arange(50))
    scores = predictor.scores(Inputs(X[50:, predictor.columns], X[50:, :0]))
    np.testing.assert_allclose(scores, fit.model_scores[:, -1], atol=tolerance(CLASSIFIERS[name]))


def test_a_fit_does_not_depend_on_the_rest_of_the_grid(build):
    X, y = cohort()
    whole, part = engine_for(X, y), engine_for(X, y, ["bss_wss"], ["logistic", "svm2"])
    resample = bootstrap(whole)
    expected = whole.fit(*resample).scores[:, 3, [3, 7]]
    np.testing.assert_array_equal(part.fit(*resample).scores[:, 0], expected)


def test_held_out_cases_do_not_touch_their_fold(build):
    X, y = cohort()
    engine = engine_for(X, y)
    weights, _, rows = bootstrap(engine)
    spoiled = X.copy()
    spoiled[rows[1:]] *= 100
    flipped = replace(engine_for(spoiled, y), positive=y ^ (weights == 0))
    first, second = (
        e.fit(weights, inner_folds(e, weights, np.random.default_rng(0)), rows[:1])
        for e in (engine, flipped)
    )
    np.testing.assert_array_equal(first.signatures.columns, second.signatures.columns)
    np.testing.assert_array_equal(first.inner_auc, second.inner_auc)
    np.testing.assert_array_equal(first.scores, second.scores)


@pytest.mark.parametrize("n", [330, 1000])
def test_svms_whose_kernels_fade_as_features_are_added(build, n):
    X, y = cohort(n, 30)
    engine = engine_for(X, y, ["welch", "bss_wss", "decorrelated"], ["svm2"], (6, 13, 14, 30))
    weights, inner, rows = bootstrap(engine)
    expected = twin.grid_scores(X, y, weights, rows[:40], engine.grid)
    scores = engine.fit(weights, inner[:0], rows[:40]).scores
    np.testing.assert_allclose(scores, expected, atol=3e-3)
    alone = replace(engine, grid=make_grid("bss_wss", "svm2", engine.grid.sizes, 30))
    assert np.array_equal(alone.fit(weights, inner[:0], rows[:40]).scores[:, 0], scores[:, 1])


def test_sorting_large_folds_gives_the_bits_of_counting_pairs():
    rng = np.random.default_rng(0)
    scores, copies = rng.normal(size=(3, 900, 2)).round(1), rng.integers(-2, 3, (3, 900), np.int32)
    copies[2] = copies[2].clip(0)
    np.testing.assert_array_equal(aucs(scores, copies), kernels.compiled.fold_aucs(scores, copies))
