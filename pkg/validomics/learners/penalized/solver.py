"""The penalised paths of one resample: its own, and those of its inner folds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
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
INNER_REPEATS = 2  # of 5-fold CV: as many fits as glmnet's ten folds
_GENES_A_BLOCK = 1024
_STEPS_AT_ONCE = 5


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

    @property
    def best(self) -> int:
        """The step with the least held-out loss."""
        return int(self.held_out_loss.argmin())

    def coefficients(self, first: int, last: int) -> tuple[Floats, Floats]:
        """Intercepts (step × output) and coefficients (… × feature) on the features' own scale."""
        start, end = np.searchsorted(self.entries["step"], [first, last + 1])
        entries, width = self.entries[start:end], self.design.n_features
        step, output, feature = entries["step"] - first, entries["lane"], entries["feature"]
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


class Resample:
    """A training set and its inner folds, standardised for the solver.

    Args:
        values: Features × samples, C-contiguous. Only the columns that have weight are read.
        n_free: How many of the last rows are never penalised.
        response: The outcome of the first `len(weights)` samples.
        weights: One for each case; 0 leaves it out.
        folds: Inner folds × cases: each fold's training weights. It may have no rows.
        stop: One byte. Once it is set the solver returns soon, with unfinished results.

    Attributes:
        cases: The cases that have weight, in the order of every other attribute.
        weightings: The weights, each fold's, and the weights again.
        origin: What the loss takes off the outcome: the mean of a continuous one.
    """

    def __init__(
        self,
        values: Floats,
        n_free: int,
        response: Response,
        weights: NDArray,
        folds: NDArray,
        stop: Stop | None = None,
    ) -> None:
        self.values, self.n_free, self.response = values, n_free, response
        self.stop = np.zeros(1, np.uint8) if stop is None else stop
        self.cases = response.cases(weights)
        self.weights = weights[self.cases].astype(np.float64)
        self.weightings = np.vstack([self.weights, folds.take(self.cases, axis=1), self.weights])
        self.design = kernels.compiled.Design(values, self.cases, self.weights, n_free)
        self.wide = len(values) > len(self.cases)
        self.origin = 0.0
        if response.family == "gaussian":
            self.origin = float(np.average(response.target[0, self.cases], weights=self.weights))
        self.loss = response.loss(self.cases, self.weightings, self.origin)

    def start(self, l1_ratio: float, tolerance: float) -> kernels.compiled.Paths:
        """The fits of the training set and of each fold, as yet with no gene."""
        count = len(self.weightings) - 1
        return kernels.compiled.Paths(self.design, self.loss, count, l1_ratio, tolerance, self.stop)

    def solve(self, penalties: Penalties, tolerance: float = TUNING_TOLERANCE) -> Solution:
        """The training set's path, scored by those of the folds."""
        paths, design, rotation = self.start(penalties.l1_ratio, tolerance), self.design, None
        if design.n >= 2 * design.n_features:  # where a step's promise is nearer the truth
            paths.fold_tolerance *= 10
        lambdas = penalties.sequence(paths.largest_penalty, self.wide)
        if penalties.l1_ratio == 0 and design.n_genes > design.n:
            rotation = _Rotation(self.values, self.cases, design)
            components = enumerate(rotation.features(self.weightings[:-1], self.stop))
            fits = [self._ridge(*each, lambdas, tolerance) for each in components]
            design, entries = fits[0][:2]
            losses, converged = np.hstack([fit[2] for fit in fits]), all(fit[3] for fit in fits)
        else:
            tuned_and_long = len(self.weightings) > 2 and not self.wide
            entries, losses = (
                follow_until(paths, lambdas, self._spent)
                if tuned_and_long
                else paths.follow(lambdas)
            )
            lambdas, converged = lambdas[: len(losses)], paths.converged
        held_out, outputs = self.held_out_loss(losses), self.loss.n_outputs
        return Solution(
            lambdas, held_out, converged, design, entries, outputs, self.origin, rotation
        )

    def held_out_loss(self, losses: Floats) -> Floats:
        """What all cases lose beyond a fold's training cases, which suits Cox's model too."""
        kept = self.weightings[1:-1].sum(axis=1) / self.weights.sum()
        return (losses[:, 1:, 1] - kept * losses[:, 1:, 0]).sum(axis=1) / ((1 - kept).sum() or 1)

    def _spent(self, losses: Floats) -> bool:
        """Whether smaller penalties are pointless: the fit is flat, or far overfitted."""
        own, held_out = losses[:, 0, 0], self.held_out_loss(losses)
        flat = abs(own[-2] - own[-1]) < 1e-5 * min(own[-1], own[0] - own[-1])
        return bool(flat or held_out[-1] - held_out.min() > own[0] / 2)

    def _ridge(
        self, row: int, features: Floats, lambdas: Floats, tolerance: float
    ) -> tuple[kernels.compiled.Design, NDArray[np.void], Floats, bool]:
        everyone = np.arange(len(self.cases))
        design = kernels.compiled.Design(features, everyone, self.weights, self.n_free)
        loss = self.response.loss(self.cases, self.weightings[[row, -1]], self.origin)
        paths = kernels.compiled.Paths(design, loss, 1, 0, tolerance, self.stop, False)
        return design, *paths.follow(lambdas), paths.converged


def follow_until(
    paths: kernels.compiled.Paths,
    lambdas: Floats,
    enough: Callable[[Floats], bool],
    every_fit: bool = False,
) -> tuple[NDArray[np.void], Floats]:
    """`Paths.follow`, a few penalties at a time, until the losses so far are `enough`."""
    entries: list[NDArray[np.void]] = []
    losses: list[Floats] = []
    for first in range(0, len(lambdas), _STEPS_AT_ONCE):
        if first and enough(np.concatenate(losses)):
            break
        found, lost = paths.follow(lambdas[first : first + _STEPS_AT_ONCE], every_fit)
        found["step"] += first
        entries.append(found)
        losses.append(lost)
    return np.concatenate(entries), np.concatenate(losses)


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
