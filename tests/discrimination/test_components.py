import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score

import validomics as vo
from tests.reference import components as twin

pytestmark = pytest.mark.kernel


def cohort(models, n1, n0):
    rng = np.random.default_rng(models)
    y = rng.permutation(np.repeat([1, 0], [n1, n0]))
    return y, np.round(rng.normal(size=(models, n1 + n0)) + rng.normal(size=n1 + n0) + y)


@pytest.mark.parametrize("shape", [(2, 2, 2), (5, 4, 7), (4, 9, 3), (64, 2, 2), (67, 2, 3)])
def test_equals_brute_force_moments(shape):
    y, scores = cohort(*shape)
    strided = np.dstack([scores, -scores])[:, :, 0]
    strided.flags.writeable = False
    result = vo.variance_components(y, strided)
    training, testing = twin.variance_components(y, scores)
    assert_allclose(
        result.to_frame()["variance"], [training, testing, training + testing], atol=1e-14
    )
    assert_allclose(result.aucs[-5:], [roc_auc_score(y, row) for row in scores[-5:]])
    assert result.mean == result.aucs.mean()


def test_parts_are_unbiased_where_the_truth_is_known():
    """Each model shifts the positives by its own amount, so its true AUC is known."""
    rng = np.random.default_rng(0)
    y = np.repeat([1, 0], [15, 25])
    estimates, errors = [], []
    for _ in range(1000):
        shifts = rng.uniform(0.5, 1.5, size=20)
        noise = (rng.normal(size=40) + rng.normal(size=(20, 40))) / np.sqrt(2)
        result = vo.variance_components(y, noise + shifts[:, None] * y)
        truth = ndtr(shifts / np.sqrt(2))
        estimates.append([result.training, result.testing, result.aucs.var(ddof=1)])
        errors.append([truth.var(ddof=1), np.mean((result.aucs - truth) ** 2)])
    training, testing, plain_variance = np.mean(estimates, axis=0)
    assert_allclose([training, testing], np.mean(errors, axis=0), rtol=0.08)
    assert plain_variance > 1.4 * training


def test_negative_training_part_has_sd_zero():
    result = vo.variance_components([1, 1, 0, 0], [[3, 0, 1, 2], [0, 3, 1, 2]])
    assert (result.training, result.training_sd) == (-0.5, 0)
    assert "from training 0.0000, from testing 0.5000" in repr(result)


def test_undefined_parts_give_a_reason():
    single = vo.variance_components(*cohort(1, 5, 5))
    assert np.isnan(single.training_sd) and single.testing > 0 and "two models" in single.reason
    lone = vo.variance_components([1, 0, 0], [[2, 1, 3], [4, 1, 3]])
    assert lone.mean == 0.75 and np.isnan(lone.testing) and "one case" in lone.reason


def test_labelled_input_is_matched_by_name():
    y, scores = cohort(6, 4, 5)
    frame = pd.DataFrame(scores, index=list("uvwxyz")).add_prefix("s")
    result = vo.variance_components(pd.Series(y, frame.columns), frame.iloc[:, ::-1])
    assert result.aucs.to_dict() == dict(
        zip("uvwxyz", vo.variance_components(y, scores).aucs, strict=True)
    )


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([[1, 2, 3], [1, 2, np.nan]], "missing.*row 1 at position 2"),
        ([1, 2, 3], "shape"),
        (np.ones((3, 2)), "a column for each of the 3 cases"),
        (np.ones((0, 3)), "a row for each model"),
    ],
)
def test_bad_input(scores, message):
    with pytest.raises(ValueError, match=message):
        vo.variance_components([0, 1, 1], scores)
