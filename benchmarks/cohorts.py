"""Simulated expression data with the correlation structure of a tumour cohort."""

import numpy as np


def correlated_cohort(
    n: int, p: int, seed: int = 0, share_positive: float = 0.25
) -> tuple[np.ndarray, np.ndarray]:
    """Log-scale values in 60 co-expressed modules, of which five differ between the classes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) < share_positive * n
    modules = rng.normal(size=(n, 60))
    modules[:, :5] += np.outer(y, [1.2, -1.0, 0.8, -0.6, 0.5])
    loading = rng.beta(1.2, 2.5, p) * rng.choice([-1, 1], p, p=[0.3, 0.7])
    X = rng.normal(size=(n, p))
    X *= np.sqrt(1 - loading**2)
    X += modules[:, rng.integers(60, size=p)] * loading
    X *= rng.lognormal(-0.4, 0.4, p)
    X += rng.normal(8, 2, p)
    return X, y
