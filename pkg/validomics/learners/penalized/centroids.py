"""Nearest shrunken centroids: PAM, of Tibshirani, Hastie, Narasimhan and Chu (2002)."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from validomics.base.inputs import Floats
from validomics.learners.penalized.solver import Resample

_THRESHOLDS = 30
_LEAST_SPREAD = 1e-2  # in SDs, for a feature that is constant within each class


class _Centroids:
    """The class means under one weighting, in the units of the resample's design."""

    def __init__(self, resample: Resample, weights: Floats) -> None:
        design, members = resample.design, resample.response.indicators[:, resample.cases] * weights
        counts, total = members.sum(axis=1), weights.sum()
        shares = (members / np.maximum(counts, 1e-300)[:, None]).astype(np.float32)
        means = (shares @ design.standard.T).astype(np.float64)
        self.mean = counts @ means / total
        squares = np.einsum("ji,ji,i->j", *[design.standard] * 2, weights.astype(np.float32))
        spread = np.sqrt(np.maximum(squares - counts @ means**2, 0) / max(total - len(counts), 1))
        self.n_genes = design.n_genes
        if design.n_genes:  # PAM adds the median gene's SD, on the given scale
            scale = design.scale[: design.n_genes]
            given = spread[: design.n_genes] / np.where(scale > 0, scale, 1)
            spread[: design.n_genes] += np.median(given) * scale
        self.spread = np.maximum(spread, _LEAST_SPREAD)
        self.error = np.sqrt(1 / counts - 1 / total)[:, None]
        self.distances = (means - self.mean) / (self.error * self.spread)
        self.log_priors = np.log(counts / total)

    def discriminants(self, thresholds: Floats, dtype: type = np.float64) -> tuple[Floats, Floats]:
        """Threshold × class intercepts, and coefficients. Covariates are not shrunk."""
        limits = np.multiply.outer(
            thresholds.astype(dtype), np.arange(len(self.mean)) < self.n_genes
        )[:, None]
        distances = self.distances.astype(dtype)
        shrunk = distances - np.clip(distances, -limits, limits)
        lengths = np.vecdot(shrunk, shrunk) * self.error[:, 0] ** 2
        shrunk *= (self.error / self.spread).astype(dtype)
        return self.log_priors - lengths / 2 - shrunk @ self.mean.astype(dtype), shrunk


def fit_centroids(resample: Resample, threshold: float | None) -> tuple[Floats, Floats, float]:
    """The intercepts and coefficients of the log odds, or of each class's log posterior; and Δ.

    With no `threshold`, Δ is the one of 30 with the least Brier score in the resample's folds.
    """
    design, whole = resample.design, _Centroids(resample, resample.weights)
    if threshold is None:
        largest = np.abs(whole.distances[:, : design.n_genes]).max(initial=0)
        thresholds, loss = np.linspace(largest, 0, _THRESHOLDS), np.zeros(_THRESHOLDS)
        for weights in resample.weightings[1:-1]:
            if resample.stop[0]:
                break
            held = np.flatnonzero(weights == 0)
            intercepts, slopes = _Centroids(resample, weights).discriminants(thresholds, np.float32)
            scores = slopes.reshape(intercepts.size, -1) @ design.standard[:, held]
            scores = scores.reshape(*intercepts.shape, -1) + intercepts[..., None]
            errors = softmax(scores, axis=1) - resample.response.indicators[:, resample.cases[held]]
            loss += np.square(errors).sum(axis=1) @ resample.weights[held]
        threshold = float(thresholds[loss.argmin()])
    intercepts, slopes = whole.discriminants(np.array([threshold]))
    intercepts, coefficients = intercepts[0], slopes[0] * design.scale
    if resample.response.family == "binomial":
        intercepts, coefficients = np.diff(intercepts), np.diff(coefficients, axis=0)
    return intercepts - coefficients @ design.centre, coefficients, threshold
