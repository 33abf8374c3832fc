"""Variance components from their moments, one product at a time."""

from collections import defaultdict
from itertools import product

import numpy as np

from tests.reference.auc import outcomes


def moments(y, scores):
    """M1 to M8: same or different model, then same or different negative and positive."""
    psi = outcomes(y, scores)
    products = defaultdict(list)
    for (b, i, j), (c, k, m) in product(np.ndindex(psi.shape), repeat=2):
        products[1 + 4 * (b != c) + 2 * (i != k) + (j != m)].append(psi[b, i, j] * psi[c, k, m])
    return {number: np.mean(values) for number, values in products.items()}


def variance_components(y, scores):
    """The training and the testing part."""
    m, n = (y == 1).sum(), (y == 0).sum()
    moment = moments(y, scores)
    weights = np.array([1, n - 1, m - 1, (m - 1) * (n - 1)]) / (m * n)
    return moment[4] - moment[8], weights @ [moment[k] for k in (1, 2, 3, 4)] - moment[4]
