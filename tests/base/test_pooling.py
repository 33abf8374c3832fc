import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from validomics.base.pooling import pool


def test_pooling_follows_its_definition():
    aucs, errors = np.array([0.62, 0.75, 0.9, 0.81]), np.array([0.04, 0.05, 0.02, 0.06])
    logits, variances = special.logit(aucs), (errors / aucs / (1 - aucs)) ** 2

    def excess(tau2):
        weights = 1 / (variances + tau2)
        return weights @ (logits - np.average(logits, weights=weights)) ** 2 - 3

    tau2 = optimize.brentq(excess, 0, 10)
    weights = 1 / (variances + tau2)
    mean, sides = np.average(logits, weights=weights), np.array([-1, 1])
    pooled = pool(aucs, errors, (0, 1))
    assert pooled.tau == pytest.approx(tau2**0.5, abs=1e-5)
    own = special.expit(mean + sides * stats.t.isf(0.025, 3) / weights.sum() ** 0.5)
    new = special.expit(mean + sides * stats.t.isf(0.025, 2) * (1 / weights.sum() + tau2) ** 0.5)
    assert pooled.confidence_interval() == pytest.approx(own, abs=1e-5)
    assert pooled.new_cohort() == pytest.approx(new, abs=1e-5)


def test_the_interval_for_a_new_cohort_covers():
    random, errors, hits = np.random.default_rng(0), np.linspace(0.1, 0.3, 5), 0
    for _ in range(300):
        truths = random.normal(0, 0.4, 6)
        pooled = pool(random.normal(truths[:5], errors), errors, (-math.inf, math.inf))
        hits += pooled.new_cohort().low < truths[5] < pooled.new_cohort().high
    assert hits > 0.9 * 300


def test_too_few_cohorts_leave_figures_undefined():
    two = pool(np.array([0.7, 0.7, np.nan]), np.array([0.1, 0.1, 0.1]), (0, 1))
    assert (two.estimate, two.cohorts) == (pytest.approx(0.7), 2)
    assert two.confidence_interval().low < 0.6 and math.isnan(two.new_cohort().low)
    assert math.isnan(pool(np.array([0.7]), np.array([0.1]), (0, 1)).estimate)
