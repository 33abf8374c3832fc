import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import validomics as vo

QUICK = {"models": ["forest"], "repeats": 1, "bootstraps": 0}


def crossed(n, seed):
    """The class is whether genes g7 and g3 agree in sign, which no linear rule can tell."""
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 8))).add_prefix("g")
    return X, X["g7"] * X["g3"] > 0


def test_a_forest_finds_an_interaction_as_well_as_scikit_learns(tmp_path):
    (X, y), (new, truth) = crossed(200, 0), crossed(400, 1)
    new.index = truth.index = new.index + 1000
    result = vo.study(X, y, (new, truth), **QUICK)
    peer = RandomForestClassifier(100, min_samples_leaf=3, random_state=0).fit(X, y)
    theirs = peer.predict_proba(new)[:, 1]
    result.model.save(tmp_path / "forest.vom")
    called = vo.predict(tmp_path / "forest.vom", new.iloc[:, ::-1])
    assert vo.auc(truth, called["score"]).estimate > vo.auc(truth, theirs).estimate - 0.01
    assert np.mean((called["probability"] - truth) ** 2) < np.mean((theirs - truth) ** 2)
    assert set(result.model.to_frame().index[:2]) == {"g3", "g7"}


def test_a_patients_other_samples_do_not_make_the_forest_confident():
    random = np.random.default_rng(0)
    patients = np.arange(60).repeat(3)
    X = random.normal(size=(60, 40))[patients] + random.normal(0, 0.5, (180, 40))
    result = vo.study(X, patients % 2, groups=patients, **QUICK)
    assert result.estimate().estimate == pytest.approx(0.5, abs=0.2)
    assert np.abs(vo.predict(result.model, X)["probability"] - 0.5).mean() < 0.2


def test_clinical_variables_reach_the_forest_and_its_baseline():
    X, y = crossed(150, 0)
    result = vo.study(X.drop(columns="g3"), y, covariates=X[["g3"]], **QUICK)
    assert result.added_value.confidence_interval().low > 0
    called = vo.predict(result.model, X.drop(columns="g3"), X[["g3"]])
    assert vo.auc(y, called["score"]).estimate > 0.95


def test_classes_and_numbers_as_well_as_scikit_learn():
    (X, _), (new, _) = crossed(200, 0), crossed(400, 1)
    number, truth = (np.abs(table["g2"]) + table["g5"] / 2 for table in (X, new))
    settings = {"min_samples_leaf": 3, "max_features": 3, "random_state": 0}

    ours = vo.predict(vo.study(X, number, kind="continuous", **QUICK).model, new)["score"]
    theirs = RandomForestRegressor(**settings).fit(X, number).predict(new)
    assert np.mean((ours - truth) ** 2) < 1.1 * np.mean((theirs - truth) ** 2)

    labels, truth = (np.digitize(values, [0.4, 1.1]) for values in (number, truth))
    ours = vo.predict(vo.study(X, labels, kind="classes", **QUICK).model, new)["predicted"]
    theirs = RandomForestClassifier(**settings).fit(X, labels).predict(new)
    assert np.mean(ours == truth) > np.mean(theirs == truth) - 0.03
