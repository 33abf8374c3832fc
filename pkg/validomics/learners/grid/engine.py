"""The whole procedure on one training set: select, tune by inner CV, refit and score."""

from __future__ import annotations

from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validomics._core.auc import auc_and_influence
from validomics.base.inputs import Codes, Floats, Ints
from validomics.data.labels import Flags
from validomics.learners.grid import kernels
from validomics.learners.grid.grid import KNN, Classifier, Grid
from validomics.learners.grid.rules import fit_rule, standardisation
from validomics.learners.grid.selection import Signatures, select

# Mean AUCs that differ by less than this are equal but for rounding.
_TIE = 1e-12
_SORT_COST = 250  # for each case, in units of a quarter of a pair


@dataclass(frozen=True, eq=False)
class GridFit:
    """What one training set gave. Scores above 0 call the positive class.

    Attributes:
        signatures: By selector, on the whole training set.
        inner_auc: Mean inner-CV AUC, selector × classifier × size; NaN if no fold could be scored.
        models: The (selector, classifier, size) positions of each pair's chosen size, then of
            the best of the grid: 3 × model.
        scores: Test case × selector × classifier × size.
        inner_scores: Out-of-fold scores, inner fold × case × selector × classifier × size.
        inner_copies: Those cases' weights, negated for negatives and 0 for padding.
    """

    signatures: Signatures
    inner_auc: Floats
    models: Codes
    scores: Floats
    inner_scores: Floats
    inner_copies: Ints

    @property
    def model_scores(self) -> Floats:
        """Test case × model."""
        selectors, classifiers, sizes = self.models
        return self.scores[:, selectors, classifiers, sizes]

    @property
    def selector_sizes(self) -> Codes:
        """The position of the size of each selector's best model."""
        pairs = self.models[:, :-1].reshape(3, *self.inner_auc.shape[:2])
        best = _leader(self.inner_auc[tuple(pairs)], pairs[2])
        return pairs[2, np.arange(len(best)), best]


@dataclass(frozen=True, eq=False)
class Engine:
    """A grid and the data that it runs on.

    Attributes:
        values: Features × samples: genes, then covariates; training cases, then any others.
        n_covariates: How many of the last features are in every model.
        positive: The class of each training case.
        stop: Set to 1 from another thread to end the work in hand.
    """

    values: Floats
    n_covariates: int
    positive: Flags
    grid: Grid
    seed: int
    stop: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(1, np.uint8))

    @property
    def n_genes(self) -> int:
        return len(self.values) - self.n_covariates

    def fit(self, weights: Ints, inner_folds: Ints, test_rows: Codes) -> GridFit:
        """Run the procedure on the weighted cases, and score `test_rows`."""
        every_fold = np.vstack([inner_folds, weights])
        genes = self.values[: self.n_genes]
        signatures = select(genes, self.positive, weights, every_fold, self.grid)

        held_out = np.where(self.positive, weights, -weights) * (inner_folds == 0)
        width = np.count_nonzero(held_out, axis=1).max(initial=0)
        rows = np.argsort(held_out == 0, axis=1, kind="stable")[:, :width]
        copies = np.take_along_axis(held_out, rows, axis=1)
        inner_scores = self._scores(inner_folds, np.where(copies, rows, -1), signatures)
        inner_auc = np.full(self.grid.shape, np.nan)
        if len(inner_folds):
            inner_auc = aucs(inner_scores, copies).mean(axis=0)
        models = _choose(inner_auc)

        whole = signatures.pick(slice(None), slice(-1, None))
        return GridFit(
            signatures=whole.pick(slice(None), 0),
            inner_auc=inner_auc,
            models=models,
            scores=self._scores(weights[None], test_rows[None], whole)[0],
            inner_scores=inner_scores,
            inner_copies=copies,
        )

    def features(self, signature: Signatures) -> Floats:
        """Samples × (covariates, then the slots of one signature cut by `up_to`)."""
        return np.hstack([self.values[self.n_genes :].T, signature.features(self.values)])

    def _scores(self, fold_weights: Ints, test_rows: Codes, signatures: Signatures) -> Floats:
        """Fold × test case × selector × classifier × size."""
        out = np.empty((*test_rows.shape, *self.grid.shape))
        if not out.size:
            return out
        classifiers = dict(enumerate(self.grid.classifiers.values()))
        ours = {
            c: rule.for_kernel() for c, rule in classifiers.items() if isinstance(rule, Classifier)
        }
        if ours:
            kernels.compiled.score_folds(
                self.values,
                self.n_covariates,
                self.positive,
                fold_weights,
                test_rows.astype(np.int32),
                signatures,
                np.array(self.grid.sizes, np.intp) + self.n_covariates,
                ours,
                out,
                self.stop,
            )
        for c, classifier in classifiers.items():
            if isinstance(classifier, KNN):
                out[:, :, :, c] -= 0.5
            elif c not in ours:
                self._score_estimator(
                    list(self.grid.classifiers)[c],
                    fold_weights,
                    test_rows,
                    signatures,
                    out[:, :, :, c],
                )
        self._end_if_stopped()
        return out

    def _score_estimator(
        self, name: str, fold_weights: Ints, test_rows: Codes, found: Signatures, out: Floats
    ) -> None:
        estimator = self.grid.classifiers[name]
        for fold, selector in product(range(len(out)), range(len(self.grid.selectors))):
            rows = np.repeat(np.arange(len(self.positive)), fold_weights[fold])
            features = self.features(found.pick(selector, fold).up_to(self.grid.sizes[-1]))
            centre, scale = standardisation(features[rows])
            for position, size in enumerate(self.grid.sizes):
                self._end_if_stopped()
                Z = ((features - centre) * scale)[:, : self.n_covariates + size]
                rule = fit_rule(estimator, Z[rows], self.positive[rows], self.seed)
                out[fold, :, selector, position] = rule.scores(Z[np.maximum(test_rows[fold], 0)])
        if not np.isfinite(out).all():
            raise ValueError(f"the classifier {name!r} gave a missing or infinite score")

    def _end_if_stopped(self) -> None:
        if self.stop[0]:
            raise CancelledError


def aucs(scores: Floats, signed_copies: Ints) -> Floats:
    """AUCs by fold and model (any shape), from fold × case × model. NaN where a class is absent."""
    flat = np.ascontiguousarray(scores).reshape(*scores.shape[:2], -1)
    cases, models = flat.shape[1:]
    # Counting pairs serves eight models at a stroke, but grows with the square of the cases.
    counted = cases * (1 + models / 8) < _SORT_COST * models
    found = (kernels.compiled.fold_aucs if counted else _sorted_aucs)(flat, signed_copies)
    return found.reshape(len(scores), *scores.shape[2:])


def _sorted_aucs(scores: Floats, signed_copies: Ints) -> Floats:
    found = np.full((len(scores), scores.shape[2]), np.nan)
    for fold, copies in enumerate(signed_copies):
        rows = np.repeat(np.arange(len(copies)), np.abs(copies))
        if (positive := copies[rows] > 0).any() and not positive.all():
            by_model = np.ascontiguousarray(scores[fold, rows].T)
            found[fold] = [auc_and_influence(positive, own)[0] for own in by_model]
    return found


def _choose(inner_auc: Floats) -> Codes:
    """The best size for each pair, then the best of all."""
    sizes = _leader(inner_auc, np.arange(inner_auc.shape[2]))
    pairs = np.vstack([np.indices(sizes.shape).reshape(2, -1), sizes.ravel()])
    return np.column_stack([pairs, pairs[:, _leader(inner_auc[tuple(pairs)], pairs[2])]])


def _leader(auc: Floats, sizes: Codes) -> Any:
    """The highest AUC on the last axis. Among equals, the smallest size, and then the first."""
    behind = auc < auc.max(axis=-1, keepdims=True) - _TIE
    return np.where(behind, np.inf, sizes).argmin(axis=-1)
