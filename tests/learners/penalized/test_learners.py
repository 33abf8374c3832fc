import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import validomics as vo
from tests.cohorts import named_cohort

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
