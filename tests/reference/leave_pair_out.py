"""The leave-pair-out bootstrap from the full replicates × positives × negatives table."""

from types import SimpleNamespace

import numpy as np

from tests.reference.auc import outcomes


def held_out(y, counts):
    return (counts[:, y == 1, None] == 0) & (counts[:, None, y == 0] == 0)


def least_variance(A, squared_shares):
    return abs(A.mean()) * (1 - abs(A.mean())) * squared_shares / 6


def lpo_auc(y, psi, counts):
    """The ungrouped formulas, for a table of outcomes in which every pair was held out."""
    N, M = counts[:, y == 1], counts[:, y == 0]
    n1, n0 = N.shape[1], M.shape[1]
    out = held_out(y, counts)
    A = (out * psi).sum(axis=0) / out.sum(axis=0)
    e = out * (psi - A) / out.sum(axis=0)
    d = e.mean(axis=(1, 2))
    U = A.mean(axis=1) - A.mean() + n1 * d @ N
    V = A.mean(axis=0) - A.mean() + n0 * d @ M
    G = e.mean(axis=2) - d[:, None] + n1 * (N - 1) * d[:, None]
    H = e.mean(axis=1) - d[:, None] + n0 * (M - 1) * d[:, None]
    uncorrected = (U**2).sum() / n1**2 + (V**2).sum() / n0**2
    noise = (G**2).sum() / n1**2 + (H**2).sum() / n0**2
    testing = A.mean(axis=1).var() / n1 + A.mean(axis=0).var() / n0
    influence = np.empty(len(y))
    influence[y == 1], influence[y == 0] = U, V
    return SimpleNamespace(
        estimate=A.mean(),
        se=np.sqrt(max(uncorrected - noise, testing, least_variance(A, 1 / n1 + 1 / n0)) + d @ d),
        se_uncorrected=np.sqrt(uncorrected),
        monte_carlo_se=np.sqrt(d @ d),
        influence=influence,
    )


def strata(y, groups):
    """Groups 0, 1, … by kind: all negative, all positive, mixed."""
    kinds = [tuple(np.unique(y[groups == g])) for g in range(groups.max() + 1)]
    return [np.flatnonzero([k == kind for k in kinds]) for kind in sorted(set(kinds))]


def draw_counts(rng, y, replicates, groups=None):
    groups = np.arange(len(y)) if groups is None else groups
    draws = np.empty((replicates, groups.max() + 1), dtype=int)
    for members in strata(y, groups):
        size = len(members)
        draws[:, members] = rng.multinomial(size, np.full(size, 1 / size), replicates)
    return draws[:, groups]


def weighted_estimate(y, scores, counts, groups, weights):
    """The estimate when each group has a relative weight, and each replicate its probability."""
    draws = counts[:, np.unique(groups, return_index=True)[1]]
    chance = held_out(y, counts) * np.prod(weights**draws, axis=1)[:, None, None]
    met = chance.any(axis=0)
    means = (chance * outcomes(y, scores)).sum(axis=0)[met] / chance.sum(axis=0)[met]
    pair_weights = np.outer(weights[groups[y == 1]], weights[groups[y == 0]])
    return np.average(means, weights=pair_weights[met])


def central_differences(y, scores, counts, groups, step=1e-6):
    """Each group's influence, from tilting the weights of its stratum towards it."""
    influence = np.empty(groups.max() + 1)
    for members in strata(y, groups):
        for group in members:
            tilt = np.zeros(len(influence))
            tilt[members] = -1
            tilt[group] += len(members)
            up, down = (
                weighted_estimate(y, scores, counts, groups, 1 + sign * step * tilt)
                for sign in (1, -1)
            )
            influence[group] = (up - down) / (2 * step)
    return influence


def grouped_variance(y, psi, counts, groups, influence):
    """The corrected variance, given the groups' influence values."""
    out = held_out(y, counts)
    e = out * (psi - (out * psi).sum(axis=0) / out.sum(axis=0)) / out.sum(axis=0) / out[0].size
    d = e.sum(axis=(1, 2))
    A = (out * psi).sum(axis=0) / out.sum(axis=0)
    about_mean = (A - A.mean()) / A.size
    by_group = np.array(
        [
            about_mean[groups[y == 1] == g].sum() + about_mean[:, groups[y == 0] == g].sum()
            for g in range(groups.max() + 1)
        ]
    )
    variance = testing = 0
    for members in strata(y, groups):
        testing += len(members) * by_group[members].var()
        own = [
            e[:, groups[y == 1] == g].sum(axis=(1, 2))
            + e[..., groups[y == 0] == g].sum(axis=(1, 2))
            for g in members
        ]
        for g, term in zip(members, own - np.mean(own, axis=0), strict=True):
            drawn = counts[:, np.argmax(groups == g)]
            variance += (influence[g] / len(members)) ** 2 - ((term + (drawn - 1) * d) ** 2).sum()
    shares = np.bincount(groups, 1 / np.bincount(y)[y])
    return max(variance, testing, least_variance(A, shares @ shares)) + d @ d
