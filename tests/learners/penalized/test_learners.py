import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import validomics as vo
from tests.cohorts import named_cohort, regression_cohort

NAMES = ["blend", "lasso", "elastic_net", "ridge", "centroids"]


def test_each_learner_runs_in_a_study_and_prints_its_signature():
    X, y = named_cohort(100, 120, effect=2)
    ages = pd.DataFrame({"age": np.random.default_rng(0).normal(60, 9, 100)}, X.index)
    more = {"covariates": ages[:60], "validation_covariates": ages[60:]}
    result = vo.study(X[:60], y[:60], (X[60:], y[60:]), models=NAMES, repeats=1, **more)
    assert result.headline == "blend"
    assert (result.comparison.loc[NAMES, ["cv_auc", "validation_auc"]] > 0.8).all(axis=None)
    assert result.comparison.loc["lasso", "size"] < result.comparison.loc["ridge", "size"] == 120
    for name in NAMES:
        printed = result.coefficients(name)["coefficient"]
        by_hand = pd.concat([ages, X], axis=1)[printed.index] @ printed
        assert (
            np.ptp(logit(vo.predict(result.models[name], X, ages)["probability"]) - by_hand) < 1e-4
        )
        per_sd = (printed[1:] * X[:60].std()[printed.index[1:]]).abs()
        assert per_sd.is_monotonic_decreasing


def test_each_learner_but_centroids_runs_in_a_prognosis(simulate):
    data = simulate()
    cohort = data.time, data.event, data.expression, data.clinical
    result = vo.prognosis(*cohort, models=NAMES[:4], repeats=1)
    assert all(result.compare(name, "cox:clinical").estimate > 0.05 for name in NAMES[:4])
    with pytest.raises(ValueError, match="binary or classes"):
        vo.prognosis(*cohort, models=["centroids"], repeats=1)


def test_the_lasso_is_the_estimators():
    X, y = named_cohort(effect=1.5)
    scores = vo.study(X, y, models=["lasso"], repeats=1).predict(X)["score"]
    np.testing.assert_allclose(scores, vo.PenalizedClassifier().fit(X, y).decision_function(X))


def test_each_learner_tells_classes_apart():
    X, y = regression_cohort("multinomial", 120, 30)
    result = vo.study(X, y.astype(int), kind="classes", models=NAMES, repeats=1)
    assert (result.comparison["cv_auc"] > 0.7).all()


def test_a_continuous_outcomes_unit_changes_no_fit():
    X, y = regression_cohort("gaussian", 100, 30)
    options = {"kind": "continuous", "models": NAMES[:4], "repeats": 1}
    plain, other = (vo.study(X, outcome, **options) for outcome in (y, 1e4 * y + 1e9))
    assert (plain.comparison["cv_r2"] > 0.5).all()
    np.testing.assert_allclose(plain.comparison["cv_r2"], other.comparison["cv_r2"], atol=1e-3)


def test_the_default_is_the_blend_with_the_grid_beside_it_while_that_is_quick():
    X, y = named_cohort(541, 10)
    small = vo.study(X[:40], y[:40], repeats=1)
    assert small.comparison.index.tolist() == ["blend", "best"]
    assert (small.headline, len(small.table), small.settings["bootstraps"]) == ("blend", 40, 200)
    large = vo.study(X[40:], y[40:], repeats=1)
    assert (large.names, large.settings["bootstraps"]) == (("blend",), 0)
    assert "grid" in " ".join(large.notes)
    assert "grid" not in " ".join(small.notes)


@pytest.mark.parametrize("model", ["blend", "grid"])
def test_genes_that_are_constant_in_a_fold_give_chance(model):
    X, y = np.ones((60, 5)), np.arange(60) % 2
    X[0, 0] = 2
    result = vo.study(X, y, models=model, repeats=1, bootstraps=0)
    assert result.estimate().estimate == 0.5


def test_a_signature_is_listed_without_resampling_and_with_every_gene_in_it():
    X, y = named_cohort(60, 10)
    result = vo.study(X[:40], y[:40], (X[40:], y[40:]), models=["blend", "ridge"], repeats=0)
    assert result.signatures["blend"] == result.rankings["blend"] == result.model.genes
    assert sorted(result.signatures["ridge"]) == sorted(X.columns)
