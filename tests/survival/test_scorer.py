from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import validomics as vo
from validomics.survival.follow_up import survival_outcome
from validomics.survival.scorer import concordance_scorer

TIME, EVENT = [5.0, 2.0, 7.0], [True, False, True]


class OneColumn(BaseEstimator):
    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.column]


@pytest.mark.parametrize(
    "y",
    [
        np.array(list(zip(EVENT, TIME, strict=True)), dtype=[("cens", "?"), ("t", "f8")]),
        pd.DataFrame({"Event": [1, 0, 1], "age": 50, "Time": TIME}),
        pd.DataFrame({"OS_MONTHS": TIME, "OS_STATUS": ["1:DECEASED", "0:LIVING", "1:DECEASED"]}),
        np.column_stack([TIME, EVENT]),
        np.column_stack([EVENT, TIME]),
    ],
)
def test_targets(y):
    time, event = survival_outcome(y)
    assert (time.tolist(), event.tolist()) == (TIME, EVENT)


@pytest.mark.parametrize("y", [TIME, np.eye(2), np.ones((3, 3)), np.column_stack([TIME, TIME])])
def test_unclear_targets_are_refused(y):
    with pytest.raises(ValueError, match=r"time .* event"):
        survival_outcome(y)


def test_scikit_learn_takes_the_scorer():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    y = pd.DataFrame({"time": rng.exponential(np.exp(-X[:, 1])), "event": rng.random(120) < 0.7})
    search = GridSearchCV(OneColumn(), {"column": [0, 1, 2]}, scoring=concordance_scorer).fit(X, y)
    assert search.best_params_ == {"column": 1}
    scores = cross_val_score(OneColumn(), X, y, scoring=partial(concordance_scorer, method="uno"))
    folds = [(y.time[k], y.event[k], X[k, 0], "uno") for _, k in KFold().split(X)]
    assert_array_equal(scores, [vo.concordance(*fold).estimate for fold in folds])
