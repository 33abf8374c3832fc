import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix, roc_auc_score

import validomics as vo


def subtypes(n=90, seed=0):
    rng = np.random.default_rng(seed)
    codes = np.arange(n) % 3
    X = rng.normal(size=(n, 12))
    X[:, :3] += 1.5 * np.eye(3)[codes]
    return X, np.array(["Basal", "her2", "LumA"], object)[codes]


def response(n=80, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 8))
    return X, 50 + 2 * X[:, 0] + rng.normal(size=n)


CLASSES = {"kind": "classes", "models": {"own": LogisticRegression()}, "repeats": 2}
NUMBERS = {"kind": "continuous", "models": {"own": Ridge()}, "repeats": 2}


def test_classes_in_another_cohort_and_spelling():
    (X, y), (new, labels) = subtypes(), subtypes(seed=1)
    result = vo.study(X, y, (new, [f" {label.upper()}" for label in labels]), **CLASSES)
    codes = np.arange(90) % 3
    model = LogisticRegression().fit(X, codes)
    expected = roc_auc_score(codes, model.predict_proba(new), multi_class="ovo")
    assert result.estimate(by="validation").estimate == pytest.approx(expected)
    table = result.predict(new)
    assert table.columns[:2].tolist() == ["predicted", "probability_Basal"]
    np.testing.assert_allclose(table.filter(like="probability"), model.predict_proba(new))
    counts = confusion_matrix(codes, model.predict(new))
    np.testing.assert_allclose(result.confusion.loc["validation"], counts)
    recalls = np.diag(result.confusion.loc["held out"]) / 30
    assert result.estimate(metric="balanced_accuracy").estimate == pytest.approx(recalls.mean())
    assert "a pairwise AUC of" in result.answer

    two = labels != "her2"
    assert vo.study(X, y, (new[two], labels[two]), **CLASSES).best["validation_auc"] > 0.8
    with pytest.raises(ValueError, match="has the classes 'LumB'"):
        vo.study(X, y, (new, np.where(two, labels, "LumB")), **CLASSES)


def test_a_small_class_is_refused_by_name():
    X, y = subtypes()
    y[:4] = "Normal"
    with pytest.raises(ValueError, match="classes 'Normal' are too small"):
        vo.study(X, y, **CLASSES)
    with pytest.raises(ValueError, match="set `kind` to 'classes'"):
        vo.study(X, y)


def test_r2_is_against_each_training_mean():
    X, y = response()
    result = vo.study(X, y, permutations=4, batches=np.arange(80) % 2, **NUMBERS)
    by_repeat = []
    for _, table in result.held_out.groupby("repeat"):
        folds = table.index.get_level_values("fold")
        means = [y[folds != fold].mean() for fold in folds]
        by_repeat.append(1 - np.square(y - table["own"]).sum() / np.square(y - means).sum())
    assert result.estimate().estimate == pytest.approx(np.mean(by_repeat))
    assert result.permutation.null.max() < 0.2 < result.batches.estimate
    assert result.predictions.loc["held out", "observed"].tolist() == y.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: {"y": (y > 50) * 1.0}, "not continuous"),
        (lambda y: {"y": pd.Series(["high"] * 80)}, "only numbers"),
        (lambda y: {"covariates": pd.DataFrame({"dose": np.exp(y / 10)})}, "is the outcome"),
        (lambda y: {"validation": (response(seed=1)[0], y * 1000)}, "same units"),
        (lambda y: {"bootstraps": 10}, "for yes/no outcomes"),
    ],
)
def test_bad_numbers_are_refused(change, message):
    X, y = response()
    with pytest.raises(ValueError, match=message):
        vo.study(**{"X": X, "y": y, **NUMBERS} | change(y))


@pytest.mark.parametrize(("data", "options"), [(subtypes(), CLASSES), (response(), NUMBERS)])
def test_a_learning_curve(data, options):
    options = {name: options[name] for name in ("kind", "models")}
    curve = vo.learning_curve(*data, [30, 80], subsamples=3, **options)
    assert curve.table[curve.metric].is_monotonic_increasing
    assert curve.label in repr(curve)
