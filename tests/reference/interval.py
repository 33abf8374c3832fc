"""The default interval for an AUC, from every pair of held-out samples."""

import numpy as np


def sample_shares(positive, folds, scores):
    """One repeat's mean AUC over its folds, and each sample's influence on it."""
    aucs, influence = [], np.zeros(len(positive))
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        ours, theirs = positive[rows, None], positive[None, rows]
        gaps = scores[rows, None] - scores[None, rows]
        comparable = ours != theirs
        credit = (np.where(ours, gaps > 0, gaps < 0) + (gaps == 0) / 2) * comparable
        aucs.append(credit.sum() / comparable.sum())
        influence[rows] = 2 * (credit - aucs[-1] * comparable).sum(axis=1) / comparable.sum()
    return np.mean(aucs), influence / len(aucs)


def variances(estimates, influences, groups):
    """V and S, with the allowance for few repeats."""
    sums, repeats = np.bincount(groups, np.mean(influences, axis=0)), len(estimates)
    V = len(sums) / (len(sums) - 1) * np.square(sums).sum()
    S = np.var(estimates, ddof=1)
    S += max(V - S, 0) / repeats
    return V + S / repeats, S


def limits(estimate, V, S, positive, groups, z):
    trials = 8 * positive.sum() * (~positive).sum() * (groups.max() + 1) / len(groups) ** 2
    steps = z / 2 * np.sqrt(np.array([V + 1.5 * S, V + 4 * S]) / (estimate * (1 - estimate)))
    angles = np.arcsin(np.sqrt(estimate)) + steps * [-1, 1]
    low, high = np.sin(angles.clip(0, np.pi / 2)) ** 2
    least = np.sort(np.roots([1 + z**2 / trials, -2 * estimate - z**2 / trials, estimate**2]))
    return min(low, least[0]), max(high, least[1])
