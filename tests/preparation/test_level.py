import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_t

from validomics.preparation import level as module
from validomics.preparation.level import Level


def patients(count, genes=12, seed=0):
    """Two kinds, which differ by more in some genes than in others."""
    gaps = np.linspace(0.5, 4, genes)[:, None]
    return np.random.default_rng(seed).normal(8, 0.6, (genes, count)) + gaps * (
        np.arange(count) % 2
    )


def test_densities_equal_scipys():
    level, new = Level.learn(patients(100)), patients(7, seed=1)
    seen, shifts = np.arange(12) % 5 > 0, np.array([0, -1.5, 3])
    noise = (module._NOISE * level.unit) ** 2
    kinds = [
        multivariate_t(centre[seen], covariance[seen][:, seen] + noise, df=module._TAILS)
        for centre, covariance in zip(level.centres, level.covariances, strict=True)
    ]
    fits = [[kind.logpdf(new[seen].T - shift) for shift in shifts] for kind in kinds]
    expected = logsumexp(fits, 0, level.shares[:, None, None])
    assert np.ptp(level._log_densities(new[seen], seen, shifts) - expected) < 1e-9


@pytest.mark.parametrize("shift", [-2.3, 2.3])
def test_a_shift_is_found_and_measured_whatever_the_gaps(shift):
    level, new = Level.learn(patients(100)), patients(400, seed=1)
    new[np.random.default_rng(2).random(new.shape) < 0.05] = np.nan
    each, shared = level.shifts(new)
    assert (each != 0).mean() <= 0.01 and shared == 0
    each, shared = level.shifts(new + shift)
    assert (each != 0).mean() > 0.95 and shared == pytest.approx(shift, rel=0.2)
    assert np.array_equal(level.shifts(new[:, :2] + shift)[0], each[:2])


def test_a_shifted_fifth_is_not_its_cohorts_shift():
    new = patients(100, seed=1) - 3 * (np.arange(100) < 20)
    each, shared = Level.learn(patients(100)).shifts(new)
    assert each[:20].all() and not each[20:].any() and shared == 0


def test_constant_genes_and_empty_samples_say_nothing():
    assert not Level.learn(np.ones((3, 30))).shifts(np.zeros((3, 5)))[0].any()
    assert not Level.learn(patients(50)).shifts(np.full((12, 5), np.nan))[0].any()


def test_genes_that_vary_only_by_rounding_are_not_watched():
    values = patients(60)
    values[:3] = 5 + np.arange(60) % 2 * 1e-15
    assert Level.learn(values).positions.tolist() == list(range(3, 12))
