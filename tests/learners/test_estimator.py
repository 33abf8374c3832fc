import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import validomics as vo
from tests.cohorts import cohort, named_cohort


@parametrize_with_checks(
    [
        vo.SignatureClassifier(),
        vo.SignatureClassifier("metagene", "svm05", [10]),
        vo.SignatureClassifier("mean_difference", "knn3", [1, 2]),
        vo.SignatureClassifier("bss_wss", "logistic", [3]),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_is_the_study_engine():
    X, y = named_cohort()
    result = vo.study(X[:60], y[:60], (X[60:], y[60:]), repeats=0, bootstraps=0, seed=4)
    model = vo.SignatureClassifier("decorrelated", "qda", random_state=4).fit(X[:60], y[:60][::-1])
    row = result.table.loc["decorrelated", "qda"]
    assert model.size_ == row["size"]
    assert vo.auc(y[60:], model.decision_function(X[60:])).estimate == row["validation_auc"]


def test_it_works_in_a_grid_search():
    X, y = cohort(effect=2)
    search = GridSearchCV(vo.SignatureClassifier(sizes=[5]), {"classifier": ["lda", vo.KNN(5)]})
    assert search.fit(X, y).best_score_ > 0.75


def test_three_classes_are_refused():
    with pytest.raises(ValueError, match="3 classes"):
        vo.SignatureClassifier().fit(cohort()[0], np.arange(60) % 3)
