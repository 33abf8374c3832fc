"""The penalised paths of one resample: its own, and those of its inner folds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from validomics.base.inputs import Floats
from validomics.learners.penalized import kernels
from validomics.learners.penalized.response import Cases, Response

Stop = NDArray[np.uint8]

# Of the objective. What is really left to gain can be some hundred times what one step promises.
TUNING_TOLERANCE = 1e-7
_GENES_A_BLOCK = 1024


@dataclass(frozen=True)
class Penalties:
    """Falling `values`; or else `count` of them, from the least that admits no gene to `end` of it.

    As in glmnet, `end` is by default 0.01 where features outnumber cases, and otherwise 0.0001.
    """

    l1_ratio: float = 1.0
    values: Floats | None = None
    count: int = 100
    end: float | None = None

    def sequence(self, largest: float, wide: bool) -> Floats:
        if self.values is not None:
            return self.values
        end = self.end or (1e-2 if wide else 1e-4)
        return largest * end ** np.linspace(0, 1, self.count)


@dataclass(frozen=True)
class Solution:
    """One path. `held_out_loss` is the mean over the inner folds' held-out cases, or 0."""

    lambdas: Floats
    held_out_loss: Floats
    converged: bool
    design: kernels.compiled.Design
    entries: NDArray[np.void]
    n_outputs: int
    origin: float
    rotation: _Rotation | None = None

    def coefficients(self, first: int, last: int) -> tuple[Floats, Floats]:
        """Intercepts (step × output) and coefficients (… × feature) on the features' own scale."""
        start, end = np.searchsorted(self.entries["step"], [first, last + 1])
        entries, width = self.entries[start:end], self.design.n_features
        step, output, feature = entries["step"] - first, entries["output"], entries["feature"]
        values = entries["value"] * np.append(self.design.scale, 1)[feature]
        intercepts = np.full((last + 1 - first, self.n_outputs), self.origin)
        np.add.at(intercepts, (step, output), values * np.append(-self.design.centre, 1)[feature])
        coefficients, slopes = np.zeros((*intercepts.shape, width)), feature < width
        coefficients[step[slopes], output[slopes], feature[slopes]] = values[slopes]
        if self.rotation is not None:
            intercepts, coefficients = self.rotation.undo(intercepts, coefficients)
        if self.n_outputs > 1:  # what is added to every class's score changes no probability
            intercepts -= intercepts.mean(axis=1, keepdims=True)
        return intercepts, coefficients


def solve_paths(
    values: Floats,
    n_free: int,
    response: Response,
    weights: NDArray,
    folds: NDArray,
    penalties: Penalties,
    stop: Stop | None = None,
    tolerance: float = TUNING_TOLERANCE,
    design: kernels.compiled.Design | None = None,
) -> Solution:
    """Fit the path under `weights`, and score it by the paths of the inner folds.

    Args:
        values: Features × samples, C-contiguous. Only the columns that have weight are read.
        n_free: How many of the last rows are never penalised.
        response: The outcome of the first `len(weights)` samples.
        weights: One for each case; 0 leaves it out.
        folds: Inner folds × cases: each fold's training weights. It may have no rows.
        penalties: The mixture, and which penalties to solve at.
        stop: One byte. Once it is set the solver returns soon, with unfinished results.
        tolerance: When to stop descending, relative to the objective.
        design: What `standardise` gave for the same arguments, to save making it again.
    """
    stop = np.zeros(1, np.uint8) if stop is None else stop
    cases = response.cases(weights)
    own = weights[cases].astype(np.float64)
    weightings = np.vstack([own, folds.take(cases, axis=1), own])
    origin = float(response.target[0, cases] @ own / own.sum()) * (response.family == "gaussian")
    design = design or standardise(values, n_free, response, weights)
    dual = penalties.l1_ratio == 0 and design.n_genes > len(cases)
    loss = response.loss(cases, weightings, origin)
    paths = kernels.compiled.Paths(
        design, loss, 1 if dual else len(folds) + 1, penalties.l1_ratio, tolerance, stop
    )
    lambdas = penalties.sequence(paths.largest_penalty, design.n_features > len(cases))
    rotation = None
    if dual:
        rotation, fits = _Rotation(values, cases, design), []
        for row, features in enumerate(rotation.features(weightings[:-1], stop)):
            narrow = kernels.compiled.Design(features, np.arange(len(cases)), own, n_free)
            loss = response.loss(cases, weightings[[row, -1]], origin)
            paths = kernels.compiled.Paths(narrow, loss, 1, 0, tolerance, stop, False)
            entries, losses = paths.follow(lambdas)
            fits.append((narrow, entries if row == 0 else entries[:0], losses, paths.converged))
        design, entries = fits[0][:2]
        losses, converged = np.hstack([fit[2] for fit in fits]), all(fit[3] for fit in fits)
    else:
        (entries, losses), converged = paths.follow(lambdas), paths.converged
    # What all cases lose beyond the training cases is the held-out loss, in Cox's model too.
    kept = weightings[1 : losses.shape[1]].sum(axis=1) / own.sum()
    held_out = (losses[:, 1:, 1] - kept * losses[:, 1:, 0]).sum(axis=1) / ((1 - kept).sum() or 1)
    return Solution(lambdas, held_out, converged, design, entries, loss.n_outputs, origin, rotation)


def standardise(
    values: Floats, n_free: int, response: Response, weights: NDArray
) -> kernels.compiled.Design:
    """The cases that have weight, in the order of `response.cases`."""
    cases = response.cases(weights)
    return kernels.compiled.Design(values, cases, weights[cases].astype(np.float64), n_free)


class _Rotation:
    """A ridge fit depends on the genes only through their Gram matrix.

    So where genes outnumber cases, their principal components stand in for them.
    """

    def __init__(self, values: Floats, cases: Cases, design: kernels.compiled.Design) -> None:
        self.design, self.genes = design, design.standard[: design.n_genes]
        self.covariates = values[design.n_genes :].take(cases, axis=1)

    def features(self, weightings: Floats, stop: Stop) -> Iterator[Floats]:
        """For each weighting, the components of the genes as it standardises them."""
        grams = np.zeros((len(weightings), self.design.n, self.design.n))
        shares = (weightings[1:] / weightings[1:].sum(axis=1, keepdims=True)).astype(np.float32)
        for first in range(0, len(self.genes), _GENES_A_BLOCK):
            if stop[0]:
                break
            block = np.ascontiguousarray(self.genes[first : first + _GENES_A_BLOCK])
            exact = block.astype(np.float64)  # the inner folds only tune, and can do with less
            grams[0] += exact.T @ exact
            squares = shares @ np.square(block).T
            variances = squares - np.square(shares @ block.T)
            variances[variances <= 1e-4 * squares] = np.inf
            for gram, scale in zip(grams[1:], 1 / np.sqrt(variances), strict=True):
                scaled = block * scale[:, None]
                gram += scaled.T @ scaled
        for row, gram in enumerate(grams):
            spread, axes = linalg.eigh(gram, driver="evd", check_finite=False)
            seen = spread > spread[-1] * (1e-7 if row else 1e-12)
            if row == 0:
                self.to_cases = (axes[:, seen] / np.sqrt(spread[seen])).T
            components = (axes[:, seen] * np.sqrt(spread[seen])).T
            yield np.ascontiguousarray(np.vstack([components, self.covariates]))

    def undo(self, intercepts: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
        """From coefficients of the first weighting's components to those of the genes."""
        rank, count = len(self.to_cases), len(self.genes)
        dual = coefficients[..., :rank].reshape(intercepts.size, rank) @ self.to_cases
        genes = (dual @ self.genes.T * self.design.scale[:count]).reshape(*intercepts.shape, count)
        merged = np.concatenate([genes, coefficients[..., rank:]], axis=-1)
        return intercepts - genes @ self.design.centre[:count], merged
