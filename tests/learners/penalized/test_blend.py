import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import log_loss

import validomics as vo
from tests.cohorts import FAMILIES, regression_cohort, response_of
from tests.reference import penalized as twin
from validomics.learners.penalized.blend import MOST_GENES, fit_blend
from validomics.learners.penalized.calibration import calibrate
from validomics.learners.penalized.solver import Resample

pytestmark = pytest.mark.kernel


def five_folds(weights):
    return (np.arange(len(weights)) % 5 != np.arange(5)[:, None]) * weights


def blend(X, y, family="binomial", n_free=0, weights=None):
    weights = np.ones(len(y), np.int32) if weights is None else weights
    arguments = n_free, response_of(family, y), weights, five_folds(weights)
    return fit_blend(Resample(np.ascontiguousarray(X.T), *arguments))


def test_it_is_the_sum_that_the_manual_describes():
    X, y = regression_cohort("binomial", 80, 400)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    r = Z.T @ (y - y.mean()) / (80 * y.std())
    t = np.abs(r) / np.sqrt(1 - r**2)
    top = np.argsort(-t)[:201]
    lead, top = t[top[:200]] - t[top[200]], top[:200]
    expected = np.zeros(400)
    system = Z[:, top].T @ Z[:, top] / 80 + np.diag(lead.sum() / (3 * lead))
    expected[top] = np.linalg.solve(system, r[top]) / y.std()
    for l1_ratio in (1, 0.5):
        largest = vo.penalized_path(Z, y, l1_ratio=l1_ratio).lambdas[0]
        lambdas, lost = np.geomspace(largest, 0.02 * largest, 22), np.zeros(22)
        for train in five_folds(np.ones(80)) > 0:
            path = vo.penalized_path(Z[train], y[train], l1_ratio=l1_ratio, lambdas=lambdas)
            chances = expit(path.coef @ Z[~train].T + path.intercept[:, None])
            lost += [log_loss(y[~train], row, normalize=False) for row in chances]
        shares = np.exp(-lost / 2) / np.exp(-lost / 2).sum()
        expected += shares @ vo.penalized_path(Z, y, l1_ratio=l1_ratio, lambdas=lambdas).coef / 2
    (found,) = blend(Z, y)[1]
    assert np.count_nonzero(found) == MOST_GENES
    np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=5e-3)


def test_calibration_balances_the_logistic_score_against_its_priors():
    rng = np.random.default_rng(0)
    score, covariate = rng.normal(size=(2, 1, 200))
    y = 1.0 * (rng.random(200) < expit(1.7 * score - covariate + 0.4)[0])
    loss = response_of("binomial", y).loss(np.arange(200), np.ones((1, 200)))
    found = np.hstack([np.ravel(part) for part in calibrate(loss, 200, score, covariate)])
    pull = sm.Logit(y, np.vstack([score, np.ones(200), covariate]).T).score(found)
    np.testing.assert_allclose(pull, [2 - 2 / found[0], *found[1:] / 100], atol=5e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_it_beats_no_model_on_new_cases_and_reads_none_of_them(family):
    X, y = regression_cohort(family, 500, 300)
    y = y / y.std() if family == "gaussian" else y
    weights = (np.arange(500) < 100).astype(np.int32)
    intercept, coef = blend(np.where(weights[:, None], X, np.nan), y, family, 1, weights)
    scores = X @ coef.T + intercept
    losses = [
        twin.mean_loss(family, s, y, 1.0 - weights) for s in (scores, scores * 0 + scores.mean(0))
    ]
    assert losses[0] < losses[1] - 0.1
    assert coef[:, :-1].any(axis=0).sum() <= MOST_GENES
    assert coef[:, -1].all()


def test_on_noise_its_probabilities_stay_near_the_prevalence():
    rng, excess = np.random.default_rng(0), []
    for _ in range(10):
        X, y = rng.normal(size=(260, 500)), 1.0 * (np.arange(260) % 3 == 0)
        intercept, coef = blend(X[:60], y[:60])
        excess.append(np.mean((expit(X[60:] @ coef[0] + intercept) - 1 / 3) ** 2))
    assert 0 < np.mean(excess) < 0.01


def test_genes_that_only_echo_a_covariate_take_little_from_it():
    rng = np.random.default_rng(0)
    age = rng.normal(size=(200, 1))
    X, y = np.hstack([age + rng.normal(size=(200, 100)), age]), age[:, 0] + rng.normal(size=200) / 2
    coef = blend(X, y, "gaussian", n_free=1)[1][0]
    assert coef[-1] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("n_free", [0, 1])
def test_separation_and_constant_genes_give_finite_ordered_scores(n_free):
    y = 1.0 * (np.arange(40) % 2)
    X = np.column_stack([np.ones((40, 3)), y])
    intercept, coef = blend(X, y, n_free=n_free)
    chances = expit(X @ coef[0] + intercept)
    assert not coef[0, :3].any()
    assert 0 < chances[0] < 0.05
    assert 0.95 < chances[1] < 1
