import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestCentroid
from sklearn.utils.estimator_checks import parametrize_with_checks

import validomics as vo
from tests.cohorts import regression_cohort
from tests.reference import penalized as twin


@parametrize_with_checks(
    [vo.PenalizedClassifier(), vo.PenalizedRegressor(), vo.ShrunkenCentroids()]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "family"),
    [
        (vo.PenalizedClassifier, "binomial"),
        (vo.PenalizedClassifier, "multinomial"),
        (vo.PenalizedRegressor, "gaussian"),
        (vo.PenalizedCox, "cox"),
    ],
)
def test_the_tuned_model_lies_on_the_path(estimator, family):
    X, y = regression_cohort(family, 100)
    model = estimator(0.5, unpenalized=[4]).fit(X, y)
    path = vo.penalized_path(X, y, family, 0.5, unpenalized=[4])
    step = np.abs(path.lambdas - model.penalty_).argmin()
    assert 5 < step < 90
    sd = X.std(axis=0)
    np.testing.assert_allclose(model.coef_.squeeze() * sd, path.coef[step] * sd, atol=5e-3)


def test_a_category_can_be_left_unpenalised(simulate):
    data = simulate()
    X = pd.concat([data.clinical, data.expression], axis=1)
    model = vo.PenalizedCox(penalty=10, unpenalized=["stage"]).fit(X, data.y)
    expected = vo.CoxRegression().fit(X[["stage"]], data.y).predict(X[["stage"]])
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-3)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
@pytest.mark.parametrize("threshold", [0.01, 1.2])
def test_centroids_shrink_as_scikit_learns_and_score_as_pam(family, threshold):
    X, y = regression_cohort(family)
    centroids = NearestCentroid(shrink_threshold=threshold).fit(X, y).centroids_
    model = vo.ShrunkenCentroids(threshold).fit(X, y)
    expected = twin.centroid_probabilities(X, y.astype(int), centroids)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-5)
    assert (model.coef_.any(axis=0) == (np.ptp(centroids, axis=0) > 1e-12)).all()


def test_centroids_tune_to_the_genes_that_matter():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 1000)), np.arange(90) % 3
    X[:, :3] += 2.5 * np.eye(3)[y]
    used = np.flatnonzero(vo.ShrunkenCentroids().fit(X, y).coef_.any(axis=0))
    assert used[:3].tolist() == [0, 1, 2]
    assert len(used) < 100


def test_copies_in_one_group_do_not_pass_for_signal():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 3)
    X, y = rng.normal(size=(30, 300))[groups], rng.normal(size=30)[groups]
    apart, together = (vo.PenalizedRegressor().fit(X, y, given) for given in (None, groups))
    assert together.penalty_ > 5 * apart.penalty_
