"""Attractors in vectorised NumPy, with the B-splines taken from SciPy."""

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import entr

KNOTS = np.array([0, 0, 0, 1, 2, 3, 4, 4, 4]) / 4


def spline_weights(X):
    """Genes × bins × samples."""
    weights = np.empty((X.shape[1], 6, len(X)))
    splines = BSpline(KNOTS, np.eye(6), 2)
    for first in range(0, X.shape[1], 100):
        part = X[:, first : first + 100].T
        width = np.ptp(part, axis=1, keepdims=True)
        scaled = (part - part.min(axis=1, keepdims=True)) / np.where(width > 0, width, 1)
        weights[first : first + 100] = splines(scaled).transpose(0, 2, 1)
    return weights


def information(joint):
    margins = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
    return margins - entr(joint).sum(axis=(1, 2))


def own_information(weights):
    return information(weights @ weights.transpose(0, 2, 1) / weights.shape[2])


def associator(X):
    """A function of the target; the genes' weights are computed once."""
    weights = spline_weights(X)
    own, centred = own_information(weights), X - X.mean(axis=0)

    def associate(target):
        other = spline_weights(target[:, None])
        joint = (weights.reshape(-1, len(X)) @ other[0].T).reshape(-1, 6, 6) / len(X)
        sign = np.where((target - target.mean()) @ centred < 0, -1, 1)
        return sign * information(joint) / np.maximum(own, own_information(other))

    return associate


def find_attractor(X, seed, exponent=5, max_rounds=100):
    """The associations and the number of rounds."""
    associate = associator(X)
    association = associate(X[:, seed])
    for rounds in range(1, max_rounds + 1):
        weights = np.maximum(association, 0) ** exponent
        previous, association = association, associate(X @ weights / weights.sum())
        if np.sum((association - previous) ** 2) < 1e-14:
            return association, rounds
    return association, max_rounds
