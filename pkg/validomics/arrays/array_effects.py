"""Each array's intensity-dependent bias, as a random natural spline fitted to null probes."""

from __future__ import annotations

import numpy as np

from validomics.base.inputs import Floats

_BINS = 20
_SPLINE_DF = 4
_EM_STEPS = 50


class NaturalSpline:
    """Cubics joined at quantiles of the intensities, and straight beyond the outer knots."""

    def __init__(self, intensities: Floats) -> None:
        self._origin, self._width = intensities.min(), np.ptp(intensities)
        scaled = (np.unique(intensities) - self._origin) / self._width
        self._knots = np.quantile(scaled, np.linspace(0, 1, _SPLINE_DF + 1))
        # The basis in terms of 1, x and each knot's (x − knot)³₊.
        slopes = np.vstack([np.eye(_SPLINE_DF), -np.ones(_SPLINE_DF)]) / (1 - self._knots[:-1])
        self._terms = np.zeros((_SPLINE_DF + 3, _SPLINE_DF + 1))
        self._terms[:2, :2] = np.eye(2)
        self._terms[2:, 2:] = slopes[:, :-1] - slopes[:, -1:]

    def _powers(self, intensities: Floats) -> Floats:
        x = (intensities.ravel() - self._origin) / self._width
        powers = np.empty((len(self._terms), len(x)))
        powers[0], powers[1] = 1, x
        beyond = np.maximum(x - self._knots[:, None], 0, out=powers[2:])
        beyond *= beyond * beyond
        return powers

    def basis(self, intensities: Floats) -> Floats:
        """The basis functions, an intercept first, along a new last axis."""
        return (self._powers(intensities).T @ self._terms).reshape(*intensities.shape, -1)

    def curve(self, intensities: Floats, coefficients: Floats) -> Floats:
        return (self._terms @ coefficients) @ self._powers(intensities)


def bin_weights(levels: Floats, null: np.ndarray) -> tuple[Floats, Floats]:
    """Weights (probes × bins) that average null probes in equal steps of intensity; and counts."""
    edges = np.linspace(levels[null].min(), levels[null].max(), _BINS + 1)
    members = (np.digitize(levels, edges[1:-1])[:, None] == np.arange(_BINS)) & null[:, None]
    counts = members.sum(axis=0)
    return members[:, counts > 0] / counts[counts > 0], counts[counts > 0].astype(float)


def random_coefficients(basis: Floats, response: Floats, weights: Floats) -> Floats:
    """Best linear unbiased predictions of u in `response[a] = basis[a] @ u[a] + error`.

    Each array's u is normal with mean 0 and a common covariance, and an error's variance is
    σ² / weight. The covariance and σ² are fitted by maximum likelihood, with the EM algorithm.

    Args:
        basis: Arrays × bins × functions.
        response: Arrays × bins.
        weights: The probes in each bin.
    """
    root = np.sqrt(weights / weights.sum())
    basis, response = basis * root[:, None], response * root
    # An orthonormal basis makes the starting values, and so the result, free of the spline's scale.
    _, sizes, axes = np.linalg.svd(basis.reshape(-1, basis.shape[2]), full_matrices=False)
    kept = sizes > 1e-8 * sizes[0]
    rotation = axes[kept].T / sizes[kept] * np.sqrt(len(basis))
    basis = basis @ rotation
    gram = basis.mT @ basis
    moments = basis.mT @ response[..., None]

    identity = np.eye(kept.sum())
    variance = np.mean(response**2)
    if variance == 0:
        return np.zeros((len(basis), len(rotation)))
    least_variance = 1e-12 * variance
    covariance = identity * variance * response.shape[1]
    for _ in range(_EM_STEPS):
        shrinkage = np.linalg.solve(covariance @ gram + variance * identity, covariance[None])
        effects, uncertainty = shrinkage @ moments, variance * shrinkage
        residuals = response - (basis @ effects)[..., 0]
        covariance = np.mean(effects @ effects.mT + uncertainty, axis=0)
        variance = (np.sum(residuals**2) + np.sum(gram * uncertainty)) / response.size
        variance = max(variance, least_variance)
    return effects[..., 0] @ rotation.T
