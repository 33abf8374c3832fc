from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from coxdev import CoxDeviance
from hypothesis import given
from hypothesis import strategies as st

from tests.cohorts import FAMILIES, regression_cohort, response_of
from tests.reference import penalized as twin
from validomics.learners.penalized.solver import Penalties, Resample
from validomics.learners.survival.partial_likelihood import Likelihood

pytestmark = pytest.mark.kernel


def solve(X, y, family, weights, folds=None, n_free=0, stop=None, **penalties):
    folds = np.empty((0, len(y)), np.int32) if folds is None else folds
    arguments = np.ascontiguousarray(X.T), n_free, response_of(family, y), weights, folds, stop
    return Resample(*arguments).solve(Penalties(**penalties), tolerance=1e-12)


def resample(n, n_folds=4, seed=0):
    weights = np.random.default_rng(seed).poisson(1.2, n).astype(np.int32)
    return weights, (np.arange(n) % n_folds != np.arange(n_folds)[:, None]) * weights


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("efron", [True, False])
def test_losses_and_gradients_follow_their_definitions(family, efron, build):
    rng = np.random.default_rng(0)
    y, weights = regression_cohort(family, 37, 5)[1], rng.uniform(0.5, 2, 37)
    response = response_of(family, y, efron)
    cases = response.cases(weights)
    loss = response.loss(cases, weights[None, cases])

    def ours(eta):
        return loss.at(np.ascontiguousarray(eta[cases].T))

    def theirs(eta):
        return twin.mean_loss(family, eta, y, weights, efron)

    eta, way = rng.normal(size=(2, 37, loss.n_outputs))
    for far in (0 * eta, 60 * way):
        assert ours(far)[0] - ours(eta)[0] == pytest.approx(theirs(far) - theirs(eta), rel=1e-11)
    slope = (theirs(eta + 1e-5 * way) - theirs(eta - 1e-5 * way)) / 2e-5
    assert -(ours(eta)[1] * way[cases].T).sum() == pytest.approx(slope, rel=1e-6)


@given(
    family=st.sampled_from(FAMILIES),
    n=st.integers(30, 90),
    p=st.integers(2, 700),
    l1_ratio=st.sampled_from([1, 0.5, 0.05, 0]),
    n_free=st.integers(0, 1),
    seed=st.integers(0, 99),
)
def test_no_gene_breaks_the_conditions_of_a_minimum(family, n, p, l1_ratio, n_free, seed):
    X, y = regression_cohort(family, n, p, seed)
    weights, folds = resample(n, seed=seed)
    solution = solve(X, y, family, weights, folds, n_free, l1_ratio=l1_ratio, count=40)
    response, sd = response_of(family, y), twin.weighted_sd(X, weights)
    cases, shrunk = response.cases(weights), np.arange(p) < p - n_free
    loss, standard = response.loss(cases, weights[None, cases] * 1.0), (X - X.mean(axis=0)) / sd
    assert solution.converged
    path = solution.coefficients(0, len(solution.lambdas) - 1)
    for penalty, origin, coef in zip(solution.lambdas, *path, strict=True):
        residuals, beta = loss.at(coef @ X[cases].T + origin[:, None])[1], coef * sd
        pull = residuals @ standard[cases] - penalty * (1 - l1_ratio) * beta * shrunk
        limit = penalty * l1_ratio * shrunk
        excess = np.where(beta, pull - limit * np.sign(beta), pull - pull.clip(-limit, limit))
        assert max(np.abs(excess).max(), np.abs(residuals.sum(axis=1)).max()) < 2e-5


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("l1_ratio", [1, 0])
def test_held_out_loss_is_that_of_separate_fits(family, l1_ratio, build):
    X, y = regression_cohort(family)
    weights, folds = resample(60, n_folds=6)
    X[:, 5] = np.arange(60) == np.flatnonzero(weights)[0]  # constant in one inner fold
    together = solve(X, y, family, weights, folds, 1, l1_ratio=l1_ratio, count=5, end=0.1)
    lost = np.zeros(5)
    for fold in folds:
        alone = solve(X, y, family, fold, None, 1, l1_ratio=l1_ratio, values=together.lambdas)
        for step, (origin, coef) in enumerate(zip(*alone.coefficients(0, 4), strict=True)):
            for sign, part in ((1, weights), (-1, fold)):
                loss = twin.mean_loss(family, X @ coef.T + origin, y, part, efron=True)
                lost[step] += sign * part.sum() * loss / weights.sum()
    # Cox's loss is known only up to a constant.
    np.testing.assert_allclose(np.diff(together.held_out_loss), np.diff(lost), atol=2e-4)


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_a_weight_is_so_many_copies(family):
    X, y = regression_cohort(family)
    weights = resample(60)[0]
    rows = np.repeat(np.arange(60), weights)
    weighted = solve(X, y, family, weights, l1_ratio=0.5)
    copied = solve(X[rows], y[rows], family, np.ones(len(rows)), l1_ratio=0.5)
    for ours, theirs in zip(
        weighted.coefficients(50, 50), copied.coefficients(50, 50), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("l1_ratio", [1, 0])
def test_neither_threads_nor_held_out_cases_change_a_bit(family, l1_ratio):
    X, y = regression_cohort(family)
    weights, folds = resample(60)
    spoiled, other = np.where(weights[:, None], X, np.nan), y.copy()
    other[weights == 0] = y[0]

    def bits(data):
        solution = solve(*data, family, weights, folds, l1_ratio=l1_ratio, count=10)
        return [part.tobytes() for part in (solution.held_out_loss, *solution.coefficients(0, 9))]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(bits, [(X, y), (spoiled, other)] * 2)) == [bits((X, y))] * 4


@pytest.mark.parametrize("l1_ratio", [1, 0])
def test_a_set_flag_stops_it(l1_ratio):
    X, y = regression_cohort("binomial")
    solution = solve(X, y, "binomial", *resample(60), stop=np.ones(1, np.uint8), l1_ratio=l1_ratio)
    assert not len(solution.entries)


def test_cox_derivatives_equal_coxdevs(build):
    X, y = regression_cohort("cox", 50, 3)
    X, time, event = X - X.mean(axis=0), y[:, 0], y[:, 1] > 0
    beta, ours, peer = 0.5 / X.std(axis=0), Likelihood(time, event), CoxDeviance(time, event)
    np.testing.assert_allclose(ours.evaluate(X @ beta)[1], -peer(X @ beta).gradient / 2, atol=1e-11)
    information = X.T @ (peer.information(X @ beta) @ X)
    np.testing.assert_allclose(ours.information(X, beta), information, rtol=1e-10)


@pytest.mark.parametrize(("p", "overfits"), [(5, False), (70, True)])
def test_a_tall_path_ends_once_it_is_flat_or_far_overfitted(p, overfits):
    X, y = regression_cohort("gaussian", 100, p)
    ones = np.ones(100, np.int32)
    folds = (np.arange(100) % 5 != np.arange(5)[:, None]) * ones
    ended = solve(X, y, "gaussian", ones, folds)
    rest = solve(X, y, "gaussian", ones, folds, values=ended.lambdas[:1] * [1e-3, 1e-4])
    assert len(ended.lambdas) < 90
    least = ended.held_out_loss.min()
    assert rest.held_out_loss.min() > (2 if overfits else 0.999) * least
