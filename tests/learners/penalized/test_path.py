import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet

import validomics as vo
from tests.cohorts import FAMILIES, named_cohort, regression_cohort


def test_gaussian_coefficients_equal_scikit_learns():
    X, y = regression_cohort("gaussian")
    path = vo.penalized_path(X, 1e6 + 7 * y, "gaussian", 0.4, lambdas=[0.3, 2.0])
    assert path.lambdas.tolist() == [0.3, 2.0]
    for penalty, intercept, coef in zip(path.lambdas, path.intercept, path.coef, strict=True):
        peer = ElasticNet(penalty, l1_ratio=0.4, tol=1e-12, max_iter=10**5)
        peer.fit(X / X.std(axis=0), 7 * y)
        np.testing.assert_allclose(coef * X.std(axis=0), peer.coef_, atol=1e-3)
        np.testing.assert_allclose(
            X @ coef + intercept - 1e6, peer.predict(X / X.std(0)), atol=1e-3
        )


def test_with_no_penalty_it_is_coxph(rscript, tmp_path):
    X, y = regression_cohort("cox", 80, 4)
    weights, sd = np.random.default_rng(0).uniform(0.5, 2, 80), X.std(axis=0)
    np.savetxt(tmp_path / "cases", np.column_stack([y, weights, X]))
    code = """library(survival); d <- as.matrix(read.table(commandArgs(TRUE)))
    for (ties in c("efron", "breslow"))
      cat(coef(coxph(Surv(d[, 1], d[, 2]) ~ d[, 4:7], weights = d[, 3], ties = ties)), "")"""
    fits = np.array(rscript(code, tmp_path / "cases").split(), float).reshape(2, 4)
    for ties, expected in zip(["efron", "breslow"], fits, strict=True):
        path = vo.penalized_path(X, y, "cox", lambdas=0, weights=weights, ties=ties)
        np.testing.assert_allclose(path.coef[0] * sd, expected * sd, atol=1e-4)
        assert path.intercept.tolist() == [0]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_first_penalty_is_the_least_that_admits_no_gene(family):
    X, y = regression_cohort(family)
    path = vo.penalized_path(X, y, family, 0.5, unpenalized=[3])
    assert set(np.nonzero(path.coef[0])[-1]) == {3}
    lower = vo.penalized_path(X, y, family, 0.5, path.lambdas[0] * 0.999, unpenalized=[3])
    assert set(np.nonzero(lower.coef[0])[-1]) > {3}
    assert path.lambdas[-1] == pytest.approx(path.lambdas[0] / 100)


def test_names_are_kept_and_samples_matched_by_them():
    X, y = named_cohort()
    before = X.copy()
    path = vo.penalized_path(X, y[::-1], unpenalized="G7")
    by_position = vo.penalized_path(np.ascontiguousarray(X), y.to_numpy() == "yes", unpenalized=7)
    np.testing.assert_array_equal(path.coef, by_position.coef)
    pd.testing.assert_frame_equal(X, before)
    first = path.to_frame().iloc[0]
    assert first.tolist() == [path.lambdas[0], "G7", path.coef[0, 7]]
    assert "uses 1 to " in path.answer


def test_classes_are_sorted_and_drawn():
    X, y = regression_cohort("multinomial")
    path = vo.penalized_path(X, np.array(["c", "a", "b"])[y.astype(int)], "multinomial")
    assert path.classes.tolist() == ["a", "b", "c"]
    assert (((X @ path.coef[-1].T + path.intercept[-1]).argmax(axis=1) + 1) % 3 == y).all()
    assert len(path.plot().axes[0].lines) == path.coef.any(axis=0).sum()


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_with_only_constant_genes_it_gives_the_intercept(l1_ratio):
    path = vo.penalized_path(np.ones((8, 20)), [1, 1, 0, 0, 0, 0, 0, 0], l1_ratio=l1_ratio)
    assert not path.coef.any()
    np.testing.assert_allclose(path.intercept, np.log(1 / 3), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poisson"}, "family must be"),
        ({"l1_ratio": 2}, "l1_ratio"),
        ({"lambdas": [1, -1]}, "negative"),
        ({"weights": -np.ones(90)}, "negative"),
        ({"weights": np.eye(90)[0]}, "one class"),
        ({"unpenalized": ["age"]}, "'age', which X does not have"),
        ({"unpenalized": [True]}, "1 flags for 80"),
        ({"ties": "exact"}, "ties must be"),
        ({"family": "gaussian"}, "only numbers"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        vo.penalized_path(*named_cohort(), **options)
