"""The AUC and its variance from the full table of pairs."""

import numpy as np


def outcomes(y, score):
    """1, ½ or 0 for each positive (rows) against each negative; leading axes are kept."""
    high, low = score[..., y == 1, None], score[..., None, y == 0]
    return (high > low) + 0.5 * (high == low)


def auc(y, score):
    """The estimate and each case's influence."""
    table = outcomes(y, score)
    placements = np.empty(len(y))
    placements[y == 1], placements[y == 0] = table.mean(axis=1), table.mean(axis=0)
    return table.mean(), placements - table.mean()


def delong_variance(y, influence):
    return sum(influence[y == label].var(ddof=1) / (y == label).sum() for label in (0, 1))


def obuchowski_variance(y, influence, cluster):
    names = np.unique(cluster)
    n1, n0 = (y == 1).sum(), (y == 0).sum()
    v10 = np.array([influence[(cluster == name) & (y == 1)].sum() for name in names])
    v01 = np.array([influence[(cluster == name) & (y == 0)].sum() for name in names])
    i10, i01 = len(set(cluster[y == 1])), len(set(cluster[y == 0]))
    s10 = i10 / ((i10 - 1) * n1) * (v10**2).sum()
    s01 = i01 / ((i01 - 1) * n0) * (v01**2).sum()
    s11 = len(names) / (len(names) - 1) * (v10 * v01).sum()
    return s10 / n1 + s01 / n0 + 2 * s11 / (n1 * n0)
