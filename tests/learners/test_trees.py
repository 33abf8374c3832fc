from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import validomics as vo
from tests.reference import trees as twin
from validomics._core.trees import CoxBooster
from validomics.data.outcomes.survival import log_rank_scores
from validomics.learners.trees.growing import bin_columns, grow_forest, kernel_seeds
from validomics.learners.trees.rule import TreeRule

pytestmark = pytest.mark.kernel

(SEED,) = kernel_seeds(0, 1)


def cohort(n, seed=0):
    """Continuous, tied, binary and constant columns; tied times, in rising order."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 5))
    X[:, 1], X[:, 2], X[:, 3] = X[:, 1].round(), X[:, 2] > 0, 7
    time = np.ceil(random.exponential(8 * np.exp(X[:, 0] + X[:, 2])))
    order = np.argsort(time)
    return X[order], time[order], random.random(n) < 0.7


def outcome(kind, time, event):
    """Targets, and the follow-up if leaves need it."""
    if kind == "survival":
        return log_rank_scores(time, event)[:, None], (time, event)
    if kind == "classes":
        return np.eye(3)[np.digitize(time, [4, 15])], None
    return np.c_[(time > 8) * 1.0 if kind == "binary" else np.log(time) + event / np.pi], None


@pytest.mark.parametrize(
    ("kind", "n"), [("survival", 90), ("binary", 90), ("classes", 90), ("continuous", 900)]
)
def test_a_forest_equals_its_twin(kind, n):
    X, time, event = cohort(n)
    targets, follow_up = outcome(kind, time, event)
    settings = {"trees": 3, "leaf_size": n // 15, "candidates": 2, "follow_up": follow_up}
    ours = grow_forest(np.asfortranarray(X), targets, **settings)
    each, draws = twin.forest(X, targets, seed=SEED, **settings)
    np.testing.assert_allclose(ours.rule.scores(X), each.mean(axis=0).squeeze(), atol=1e-9)
    voting = ((draws == 0) | draws.all(axis=0))[:, :, None]
    np.testing.assert_allclose(ours.out_of_bag, each.mean(0, where=voting).squeeze(), atol=1e-9)


def test_a_tree_equals_scikit_learns():
    X, time, event = cohort(250)
    draws = twin.bootstrap(twin.SplitMix(SEED), len(X))
    values, classes = np.log(time) + event / np.pi, np.digitize(time, [4, 15])
    new, seen = cohort(100, seed=1)[0], draws > 0
    for targets, peer, y, method in (
        (values, DecisionTreeRegressor, values, "predict"),
        (np.eye(3)[classes], DecisionTreeClassifier, classes, "predict_proba"),
    ):
        ours = grow_forest(X, targets, trees=1, leaf_size=12, candidates=5).rule
        theirs = peer(min_samples_leaf=12, random_state=0).fit(X[seen], y[seen], draws[seen])
        assert (ours.columns >= 0).sum() > 5
        np.testing.assert_allclose(ours.scores(new), getattr(theirs, method)(new), atol=1e-9)


@pytest.mark.parametrize("kind", ["survival", "binary", "classes", "continuous"])
@pytest.mark.parametrize("n", [60, 500])
def test_weights_equal_copies_on_any_number_of_threads(kind, n):
    X, time, event = cohort(n)
    weights = np.random.default_rng(1).poisson(1, n)
    rows = np.repeat(np.arange(n), weights)
    targets, follow_up = outcome(kind, time, event)
    targets[weights == 0] = np.nan
    settings = {"trees": 60, "leaf_size": 2}
    weighted = grow_forest(X, targets, weights, follow_up=follow_up, n_jobs=2, **settings)
    follow_up = follow_up and (time[rows], event[rows])
    copied = grow_forest(X[rows], targets[rows], None, rows, follow_up=follow_up, **settings)
    assert np.array_equal(weighted.rule.scores(X), copied.rule.scores(X))


@pytest.mark.parametrize("copies", [1, 3])
def test_out_of_bag_risks_do_not_fit_noise(copies):
    X, time, event = cohort(400)
    X = np.random.default_rng(1).permutation(X)
    rows = np.tile(np.arange(400), copies)
    X, time, event = X[rows], time[rows], event[rows]
    forest = vo.SurvivalForest(100).fit_matrix(X, time, event, groups=rows)
    assert vo.concordance(time, event, forest.predict_matrix(X)).estimate > 0.65
    assert abs(vo.concordance(time, event, forest.training_risk(X)).estimate - 0.5) < 0.06


@pytest.mark.parametrize("values", [(1.0, np.nextafter(1.0, 2)), (-1.7e308, 1.7e308), (0, 5e-324)])
def test_any_two_numbers_can_be_told_apart(values):
    X, y = np.tile(values, 20)[:, None], np.tile([0.0, 1.0], 20)
    assert grow_forest(X, y, trees=4, leaf_size=1).rule.scores(X).tolist() == y.tolist()


def test_damaged_trees_are_refused():
    X, time, _ = cohort(60)
    rule = grow_forest(X, time, trees=2, leaf_size=5, candidates=5).rule
    for damage in (
        {"children": rule.children * 0},
        {"children": rule.children + len(rule.children)},
        {"roots": rule.roots - 1},
        {"values": rule.values[1:]},
    ):
        with pytest.raises(ValueError, match="damaged"):
            replace(rule, **damage).scores(X)
    with pytest.raises(ValueError, match="got 0 inputs"):
        rule.scores(X[:, :0])


@pytest.mark.parametrize(("n", "depth", "subsample"), [(120, 2, 0.5), (60, 3, 1)])
def test_boosting_equals_its_twin(n, depth, subsample):
    X, time, event = cohort(n)
    time[0], event[0] = 0, False  # never at risk, so of no weight
    model = vo.BoostedCox(6, depth, 0.4, subsample).fit_matrix(X, time, event)
    expected = twin.boost(X, time, event, 6, depth, 0.4, subsample, SEED)
    assert np.ptp(expected) > 1
    np.testing.assert_allclose(model.predict_matrix(X), expected, atol=1e-10)


def test_the_held_out_loss_is_breslows():
    X, time, event = cohort(300)
    training, codes = np.arange(300) % 2 == 0, bin_columns(X, np.ones(300, np.int32), 32)
    nodes, losses = CoxBooster(X, codes, 32, time, event, training, 2, 0.2, 0.5, 0).add(10)
    risk, time, event = TreeRule(*nodes).scores(X[~training]), time[~training], event[~training]
    at_risk = (time >= time[:, None]) @ np.exp(risk)
    assert losses[-1] == pytest.approx(np.mean((np.log(at_risk) - risk)[event]))


def test_boosting_one_variable_ends_at_coxphs_coefficient(rscript, tmp_path):
    X, time, event = cohort(200)
    pd.DataFrame({"time": time, "event": event * 1, "x": X[:, 2]}).to_csv(tmp_path / "d.csv")
    code = """library(survival); d <- read.csv(commandArgs(TRUE)[1])
    cat(coef(coxph(Surv(time, event) ~ x, d, ties = "breslow")))"""
    model = vo.BoostedCox(200, 1, 0.3, 1).fit_matrix(X[:, [2]], time, event)
    effect = np.diff(model.predict_matrix(np.array([[0.0], [1.0]])))
    assert effect == pytest.approx([float(rscript(code, tmp_path / "d.csv"))], abs=1e-5)


@pytest.mark.parametrize("order", [1, -1])
def test_tied_times_give_no_effect_to_the_order_of_rows(order):
    random = np.random.default_rng(0)
    time, event = np.ceil(random.exponential(3, 300)), random.random(300) < 0.7
    half = np.repeat([0.0, 1.0], 300)[::order, None]
    model = vo.BoostedCox(300).fit_matrix(half, np.tile(time, 2), np.tile(event, 2))
    assert np.ptp(model.predict_matrix(half)) < 0.03


def test_boosting_stays_finite_where_a_column_orders_the_events():
    X = np.arange(600.0)[:, None]
    risk = vo.BoostedCox(1000, 6, 1, 1).fit_matrix(X, X[:, 0], np.ones(600, bool)).predict_matrix(X)
    assert vo.concordance(X[:, 0], np.ones(600, bool), risk).estimate > 0.97
