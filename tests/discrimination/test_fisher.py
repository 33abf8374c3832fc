import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import validomics as vo
from tests.reference import fisher as twin

pytestmark = pytest.mark.kernel

LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "reversed": lambda X: np.asfortranarray(X[::-1])[::-1],
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def cohort(n, features):
    rng = np.random.default_rng(n)
    y = rng.permutation(np.arange(n) % 2)
    return rng.normal(size=(n, features)) + y[:, None], y


@every_layout
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
@pytest.mark.parametrize("n", [4, 7, 8, 19, 64])
def test_equals_exact_arithmetic(layout, dtype, n):
    X, y = cohort(n, 11)
    X = layout((10 * X).astype(dtype))
    X.flags.writeable = False
    assert_allclose(vo.fisher_scores(X, y), twin.fisher_scores(X, y), rtol=1e-11, atol=1e-25)


@every_layout
def test_is_squared_welch_t_over_class_size_for_equal_classes(layout):
    X, y = cohort(20, 9001)
    t = stats.ttest_ind(X[y == 1], X[y == 0], equal_var=False).statistic
    assert_allclose(vo.fisher_scores(layout(X), y), t**2 / 10, rtol=1e-9)


@every_layout
def test_values_near_a_billion(layout):
    X, y = cohort(230, 8)
    X += 1e9
    X[:, 0] -= 1e9 * y
    assert_allclose(vo.fisher_scores(layout(X), y), twin.fisher_scores(X, y), rtol=1e-12)


@every_layout
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_features_without_spread(layout, dtype):
    _, y = cohort(21, 1)
    X = np.column_stack([np.full(21, 0.1), np.full(21, 1e9 / 3), np.where(y, 0.1, 0.7)])
    assert_array_equal(vo.fisher_scores(layout(X.astype(dtype)), y), [0, 0, np.inf])


def test_labelled_input_is_matched_by_name():
    X, y = cohort(12, 30)
    frame = pd.DataFrame(X).add_prefix("gene").add_prefix("sample", axis=0)
    outcome = pd.Series(np.where(y, "pCR", "RD"), frame.index).iloc[::-1]
    scores = vo.fisher_scores(frame, outcome, positive="pCR")
    assert scores.index.equals(frame.columns)
    assert_allclose(scores, twin.fisher_scores(X, y))
    curve = vo.cumulative_information(frame, outcome, positive="RD")
    assert list(curve.index) == list(range(1, 13))
    assert_allclose(curve, scores.nlargest(12).cumsum())


def test_curve_ends_at_the_last_feature():
    X, y = cohort(12, 3)
    curve = vo.cumulative_information(X, y)
    assert isinstance(curve, np.ndarray)
    assert_allclose(curve, np.cumsum(sorted(twin.fisher_scores(X, y), reverse=True)))


@every_layout
@pytest.mark.parametrize("row", [0, 5, 10])
@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, r"missing.*column 2"), (-np.inf, r"infinite.*column 2"), (1e200, "too large")],
)
def test_bad_value_is_named(layout, row, value, message):
    X, y = cohort(11, 4)
    X[row, 2] = value
    with pytest.raises(ValueError, match=message):
        vo.fisher_scores(layout(X), y)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.eye(4), [1, 1, 1, 1], "one class"),
        (np.eye(4), [0, 1, 2, 2], "two classes"),
        (np.eye(4), [0, 1, 1, 1], "two in each class"),
        (np.eye(4), [0, 1, 1], "one row for each sample"),
        (np.empty((4, 0)), [0, 0, 1, 1], "rows and columns"),
        (pd.DataFrame({"gene": list("abcd")}), [0, 0, 1, 1], "only numbers"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(ValueError, match=message):
        vo.fisher_scores(X, y)
