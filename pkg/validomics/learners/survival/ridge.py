"""Cox regression with a ridge penalty on some columns, and the choice of that penalty."""

from __future__ import annotations

import numpy as np
from scipy import special
from scipy.linalg import lapack

from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.learners.survival.base import standardise
from validomics.learners.survival.partial_likelihood import DAMPING, Fit, Likelihood, maximise

_MOST_RELEASED = 10
# Of the log hazard. Past it, the quadratic stand-in for the likelihood misleads.
_MOST_PRIOR_VARIANCE = 2
_COLUMNS_A_BLOCK = 2048


class ShrunkColumns:
    """Standardised columns, replaced by as few as give the same fit where they outnumber the rows.

    This is most of the work with many genes. It reads no outcome, so several fits can share it.

    Args:
        matrix: Samples × columns.
        cases: The rows to learn from.

    Attributes:
        centre: Each column's mean.
        scale: Its SD; infinite for a constant one.
        factor: Case × the columns that stand in for them.
    """

    def __init__(self, matrix: Floats, cases: np.ndarray) -> None:
        self._matrix, self._cases = matrix, cases
        n, width = len(cases), matrix.shape[1]
        if width <= n:
            self.factor, self.centre, self.scale = standardise(self._take(slice(None)))
            return
        self.centre, self.scale = np.empty((2, width))
        gram, step = np.eye(n) * (DAMPING * width), max(_COLUMNS_A_BLOCK, 2 * n)
        for first in range(0, width, step):
            part = slice(first, first + step)
            standard, self.centre[part], self.scale[part] = standardise(self._take(part))
            gram += standard @ standard.T
        self.factor = np.linalg.cholesky(gram)

    def standardised(self, columns: np.ndarray) -> Floats:
        return (self._take(columns) - self.centre[columns]) / self.scale[columns]

    def coefficients(self, of_factor: Floats, residuals: Floats, penalty: float) -> Floats:
        """Those of the standardised columns, from a fit to `factor`."""
        if len(of_factor) == len(self.centre):
            return of_factor
        # At the maximum, the score of each column balances its penalty.
        products = np.bincount(self._cases, residuals, len(self._matrix)) @ self._matrix
        return (products - residuals.sum() * self.centre) / (self.scale * penalty)

    def _take(self, columns: slice | np.ndarray) -> Floats:
        block = self._matrix[:, columns]
        by_column = block.strides[0] < block.strides[1]
        return block.T.take(self._cases, axis=1).T if by_column else block[self._cases]


def fit_ridge(
    likelihood: Likelihood, free: Floats, shrunk: ShrunkColumns, penalty: float | None
) -> tuple[Fit, float]:
    """Fit standardised columns, `free` then `shrunk`. A penalty of None is the likeliest one."""
    first, width = free.shape[1], shrunk.factor.shape[1]
    design, start = np.hstack([free, shrunk.factor]), np.zeros(first + width)
    if penalty is None:
        without = maximise(likelihood, free, np.zeros(first))
        start[:first] = without.coefficients
        curvature = likelihood.information(design, start)
        least = len(shrunk.centre) / _MOST_PRIOR_VARIANCE
        penalty = _likeliest_penalty(curvature, without.residuals @ shrunk.factor, first, least)
    fit = maximise(likelihood, design, np.repeat([0, penalty], [first, width]), start)
    rest = shrunk.coefficients(fit.coefficients[first:], fit.residuals, penalty)
    return Fit(np.append(fit.coefficients[:first], rest), fit.residuals, fit.finite), penalty


def fit_adaptive_ridge(
    likelihood: Likelihood, free: Floats, shrunk: ShrunkColumns, event: Flags
) -> tuple[Fit, float, list[int]]:
    """Fit with the likeliest penalty, from which the columns that stand out are released.

    A ridge suits many small effects, and would bury a few large ones among thousands of genes.
    Returns the fit, the penalty and the released columns of `shrunk`.
    """
    first = free.shape[1]
    fit, penalty = fit_ridge(likelihood, free, shrunk, None)
    size = np.abs(fit.coefficients[first:])
    bound = -special.ndtri(0.025 / len(size)) * np.sqrt(np.mean(size**2))
    large = np.flatnonzero(size > bound)
    released = large[np.argsort(-size[large], kind="stable")]
    released = released[: min(_MOST_RELEASED, event.sum() // 10)]
    if len(released):
        more = np.hstack([free, shrunk.standardised(released)])
        fit, penalty = fit_ridge(likelihood, more, shrunk, None)
        last = first + len(released)
        merged = np.delete(fit.coefficients, np.s_[first:last])
        merged[first + released] += fit.coefficients[first:last]
        fit = Fit(merged, fit.residuals, fit.finite)
    return fit, penalty, released.tolist()


def _likeliest_penalty(curvature: Floats, score: Floats, first: int, least: float) -> float:
    """Empirical Bayes: the penalty is the precision of a normal prior on the coefficients.

    The likelihood is taken as quadratic about the fit without the penalised columns. With u their
    score and A their information, the evidence for λ is uᵀ(A + λ)⁻¹u − log det(1 + A / λ).
    """
    cross = curvature[:first, first:]
    bordered = np.zeros((len(score) + 1, len(score) + 1))
    bordered[0, 1:] = score
    bordered[1:, 1:] = curvature[first:, first:]
    bordered[1:, 1:] -= cross.T @ np.linalg.solve(
        curvature[:first, :first] + DAMPING * np.eye(first), cross
    )
    # Rotate so that A is tridiagonal and u lies along the first axis: a third of the work of
    # finding eigenvectors. Elimination from the last row up then gives both terms.
    _, diagonal, beside, _, _ = lapack.dsytrd(
        bordered.T, lower=True, lwork=32 * len(bordered), overwrite_a=True
    )
    # The largest leaves a hundredth of a degree of freedom to all the columns together.
    penalties = np.geomspace(least, max(100 * diagonal.sum(), least), 200)
    pivots, squares = diagonal[1:, None] + penalties, beside**2
    for row in range(len(pivots) - 1, 0, -1):
        pivots[row - 1] -= squares[row] / pivots[row]
    evidence = squares[0] / pivots[0] - np.log(pivots / penalties).sum(axis=0)
    return float(penalties[evidence.argmax()])
