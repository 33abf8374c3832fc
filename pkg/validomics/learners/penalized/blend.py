"""The default predictor: the sum of linear scores that fail in different ways.

The lasso and the elastic net find a few genes that act together, and are unsteady when the signal
is faint. A strong ridge on the genes that do best alone is steady, and blunt. Nothing is picked:
each path is averaged over its penalties, and the ridge's gene list fades out gradually.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from validomics.base.inputs import Floats
from validomics.learners.penalized import kernels
from validomics.learners.penalized.calibration import calibrate
from validomics.learners.penalized.solver import Penalties, Resample, follow_until

MOST_GENES = 200
# These were chosen on the endpoints that benchmarks/panel.py does not mark as fresh.
_L1_RATIOS = (1.0, 0.5)
_PRIOR_VARIANCE = 3.0  # of the ridge's genes together
_TEMPERATURE = 2.0  # of the held-out likelihood, as it weighs a path's penalties

_TOLERANCE = 1e-6
_NEGLIGIBLE = 1e-3  # of the best penalty's weight
_WIDE, _TALL = Penalties(count=22, end=0.02), Penalties(count=38, end=1e-3)


def fit_blend(resample: Resample) -> tuple[Floats, Floats]:
    """Intercepts, and output × feature coefficients on the features' own scale.

    The folds should hold out each case once, and a continuous outcome must have an SD of about 1.
    """
    design, outputs = resample.design, resample.loss.n_outputs
    paths = [resample.start(ratio, _TOLERANCE) for ratio in _L1_RATIOS]
    total = _screened_ridge(resample, paths[0].first_residuals)
    for path in paths:
        total += _averaged_path(resample, path) / len(paths)
    signatures = [_shortened(fit) for fit in np.split(total, len(total) // outputs)]

    # Only scores of held-out cases show how far the signature can be trusted beside the covariates.
    scores = np.zeros((outputs, design.n))
    for (genes, values), weights in zip(signatures[1:], resample.weightings[1:-1], strict=True):
        np.copyto(scores, values @ design.standard[genes], where=weights == 0)
    covariates = design.standard[design.n_genes :].astype(np.float64)
    slope, intercepts, free = calibrate(resample.loss, resample.weights.sum(), scores, covariates)

    coefficients, (genes, values) = np.zeros((outputs, design.n_features)), signatures[0]
    coefficients[:, genes], coefficients[:, design.n_genes :] = slope * values, free
    coefficients *= design.scale
    return intercepts + resample.origin - coefficients @ design.centre, coefficients


def _averaged_path(resample: Resample, paths: kernels.compiled.Paths) -> Floats:
    """Lanes × genes: each path's mean, with more weight where the held-out loss is low."""
    lambdas = (_WIDE if resample.wide else _TALL).sequence(paths.largest_penalty, resample.wide)

    def shares_of(losses: Floats) -> Floats:
        loss = resample.held_out_loss(losses)
        if resample.response.family == "gaussian":  # the likelihood, with the variance estimated
            loss = np.log(np.maximum(loss, 1e-12)) / 2
        shares = np.exp((loss.min() - loss) * resample.weights.sum() / _TEMPERATURE)
        return np.where(shares < _NEGLIGIBLE, 0, shares)

    # What follows a penalty of no weight is overfitted, and the slowest part of the path.
    entries, losses = follow_until(paths, lambdas, lambda lost: shares_of(lost)[-1] == 0, True)
    shares = shares_of(losses)
    shape = paths.first_residuals.shape[1], resample.design.n_genes
    entries = entries[entries["feature"] < shape[1]]
    values = entries["value"] * (shares / shares.sum())[entries["step"]]
    places = entries["lane"] * np.intp(shape[1]) + entries["feature"]
    return np.bincount(places, values, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)


def _screened_ridge(resample: Resample, weighted_residuals: NDArray[np.float32]) -> Floats:
    """Lanes × genes: one Newton step from the fit with no gene, on the genes with the highest t.

    A gene's prior variance grows with its lead over the best gene that is left out.
    """
    design, outputs = resample.design, resample.loss.n_outputs
    genes, covariates = design.standard[: design.n_genes], design.standard[design.n_genes :]
    shares = np.repeat(resample.weightings[:-1], outputs, axis=0)
    shares /= shares.sum(axis=1, keepdims=True)
    roots = np.sqrt(shares)
    residuals = weighted_residuals.T / np.where(roots > 0, roots, np.inf)
    spreads = np.maximum(np.linalg.norm(residuals, axis=1), 1e-4)
    correlations = (weighted_residuals.T / spreads[:, None]).astype(np.float32) @ genes.T
    if len(covariates):
        explained = (_basis(covariates * roots[0]) * roots[0]).astype(np.float32) @ genes.T
        correlations /= np.sqrt(np.maximum(1 - np.square(explained).sum(axis=0), 1e-2))

    coefficients, count = np.zeros(correlations.shape), max(MOST_GENES // outputs, 1)
    for lane, (sizes, root) in enumerate(zip(np.abs(correlations), roots, strict=True)):
        bar = np.partition(sizes, -count - 1)[-count - 1] if len(sizes) > count else np.float32(0)
        chosen = np.flatnonzero(sizes > bar)
        if not len(chosen):
            continue
        r = np.minimum(np.append(sizes[chosen], bar), 0.999)
        t = r / np.sqrt(1 - r * r)
        lead = t[:-1] - t[-1] + 1e-9
        prior_sd = np.sqrt(lead * (_PRIOR_VARIANCE / lead.sum()))
        free = _basis(np.vstack([root, covariates * root])) if len(covariates) else root[None]
        columns = genes[chosen] * root
        columns = (columns - columns @ free.T @ free) * prior_sd[:, None]
        # The loss's curvature is 1, or else about the variance of the residuals.
        curvature = 1 if resample.response.family == "gaussian" else spreads[lane] ** 2
        coefficients[lane, chosen] = prior_sd * _ridge(columns, residuals[lane] / curvature)
    return coefficients


def _basis(rows: Floats) -> Floats:
    """Orthonormal rows with the same span."""
    _, lengths, axes = np.linalg.svd(rows, full_matrices=False)
    return axes[lengths > 1e-5]


def _ridge(columns: Floats, target: Floats) -> Floats:
    """Least squares on features × cases with a penalty of 1, by the smaller system."""
    dual = len(columns) > len(target)
    gram = columns.T @ columns if dual else columns @ columns.T
    gram.flat[:: len(gram) + 1] += 1
    solution = lapack.dposv(gram.T, target if dual else columns @ target, overwrite_a=True)[1]
    return columns @ solution if dual else solution


def _shortened(coefficients: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The genes with the largest coefficients, and those coefficients."""
    genes = np.flatnonzero(coefficients.any(axis=0))
    sizes = np.square(coefficients[:, genes]).sum(axis=0)
    genes = genes[np.argsort(-sizes, kind="stable")[:MOST_GENES]]
    return genes, coefficients[:, genes]
