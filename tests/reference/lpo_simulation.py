"""Coverage of the leave-pair-out interval, with a DLDA written in NumPy.

`python -m tests.reference.lpo_simulation` gives the figures in docs/methods/statistics.md.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

import validomics as vo
from tests.reference.leave_pair_out import draw_counts
from validomics.discrimination.leave_pair_out import compare_lpo_auc


def dlda_weights(X, y, counts, keep=None):
    """One linear model for each replicate, on all features or on its own `keep` best."""
    means, squares = [], 0
    for label in (0, 1):
        draws, cases = counts[:, y == label].astype(float), X[y == label]
        size = draws.sum(axis=1, keepdims=True)
        means.append(draws @ cases / size)
        squares += draws @ cases**2 - size * means[-1] ** 2
    weights = (means[1] - means[0]) / squares
    if keep:
        strength = weights**2 * squares
        weights *= strength >= np.sort(strength, axis=1)[:, [-keep]]
    return weights


def cohort(rng, shift, repeated):
    """33 positives and 97 negatives; or 65 patients with two samples, some of both classes."""
    y, groups = np.repeat([1, 0], [33, 97]), None
    noise = rng.normal(size=(130, len(shift)))
    if repeated:
        groups = np.arange(130) // 2
        y = np.concatenate([np.ones(24, int), np.tile([1, 0], 9), np.zeros(88, int)])
        noise = np.sqrt(0.3) * noise + np.sqrt(0.7) * rng.normal(size=noise.shape)[groups]
    return noise + y[:, None] * shift, y, groups


def simulate(runs, replicates, shift=0.3, features=10, keep=None, repeated=False, paired=False):
    """Ten features are shifted in the positives. The truth is the mean AUC on new cases."""
    rng = np.random.default_rng(0)
    shifts = shift * (np.arange(features) < 10)
    results, truths = [], []
    for _ in range(runs):
        X, y, groups = cohort(rng, shifts, repeated)
        counts = draw_counts(rng, y, replicates, groups)
        weights = dlda_weights(X, y, counts, keep)
        if paired:  # two halves of the features that are equally good
            a, b = (weights[:, half::2] @ X[:, half::2].T for half in (0, 1))
            results.append(compare_lpo_auc(y, a, b, counts, groups))
            truths.append(0)
        else:
            results.append(vo.lpo_auc(y, weights @ X.T, counts, groups))
            truths.append(ndtr(weights @ shifts / np.sqrt(2 * (weights**2).sum(axis=1))).mean())
    truth = np.mean(truths)
    estimates, errors = np.transpose([(r.estimate, r.se) for r in results])
    low, high = np.transpose([r.confidence_interval() for r in results])
    return {
        "truth": truth,
        "mean": estimates.mean(),
        "sd": estimates.std(ddof=1),
        "se": errors.mean(),
        "coverage": np.mean((low <= truth) & (truth <= high)),
    }


if __name__ == "__main__":
    settings = {
        "10 features, B = 1,000": {"replicates": 1000},
        "the same, B = 200": {"replicates": 200},
        "the same, B = 50": {"replicates": 50},
        "the same, B = 10": {"replicates": 10},
        "strong signal": {"replicates": 1000, "shift": 0.8},
        "best 10 of 100": {"replicates": 1000, "shift": 0.5, "features": 100, "keep": 10},
        "the same on noise": {"replicates": 1000, "shift": 0, "features": 100, "keep": 10},
        "two samples a patient": {"replicates": 1000, "repeated": True},
        "difference of equal models": {"replicates": 1000, "paired": True},
    }
    print(pd.DataFrame({k: simulate(1000, **v) for k, v in settings.items()}).T.round(3))
