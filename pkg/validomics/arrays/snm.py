"""Supervised normalisation of microarrays (Mecham, Nelson and Storey, Bioinformatics 2010)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from validomics.arrays import design
from validomics.arrays.array_effects import NaturalSpline, bin_weights, random_coefficients
from validomics.base.containers import SampleMatrix
from validomics.base.inputs import Floats, align, as_matrix, listing
from validomics.data.protection import mark_protected

_ROUNDS = 10
_FEWEST_NULLS = 50


@dataclass(frozen=True, repr=False)
class SnmResult:
    """Normalised expression, and what was learnt on the way.

    Attributes:
        normalized: Samples in rows, without array effects and adjustment terms.
        pi0: The estimated share of probes that the biological variables do not affect.
        pvalues: Each probe's F test of the biological terms, given the adjustment terms. NaN
            without biological variables, and for a constant probe.
        biological: How each protected variable was read: as continuous, or as so many classes.
        adjustment: The same for each variable that was removed.
    """

    normalized: SampleMatrix
    pi0: float
    pvalues: pd.Series
    biological: dict[str, str]
    adjustment: dict[str, str]

    def to_frame(self) -> pd.DataFrame:
        """The normalised matrix."""
        return self.normalized.copy()

    def __repr__(self) -> str:
        def described(variables: dict[str, str]) -> str:
            return ", ".join(f"{name} ({how})" for name, how in variables.items()) or "nothing"

        lines = [
            "Supervised normalisation of {:,} samples × {:,} probes".format(*self.normalized.shape),
            f"  adjusted for: {described(self.adjustment)}",
            f"  protected: {described(self.biological)}",
        ]
        if self.biological:
            lines.append(f"  π0: {self.pi0:.3f}")
            lines.append("Do not predict a protected variable from this matrix: it has leaked in.")
        return "\n".join(lines)


def snm(
    X: Any,
    biological: Any = None,
    adjustment: Any = None,
    *,
    array_effects: bool = True,
    continuous: str | Sequence[str] = (),
) -> SnmResult:
    """Remove batch and intensity-dependent array effects, keeping the biology that is named.

    Each of ten rounds tests every probe for the biological terms given the adjustment terms,
    takes the share π0 with the largest p-values as null, and fits each array's bias on those as
    a random natural spline of intensity. Last, the fitted adjustment terms are subtracted.

    Warning:
        Never put the outcome that you will predict in `biological`. Every sample would be adjusted
        with its own label, so cross-validation would look better than it is. `study`, `prognosis`
        and `SignatureClassifier` refuse such a matrix while it is still the DataFrame made here;
        once it is an array or a file, or is joined to another table, only `study` and
        `prognosis` can tell, and only if they are given the `batches`.

    Args:
        X: Log expression, samples in rows, with no missing values.
        biological: Variables whose effects are kept: a vector, a table or a dict of vectors. Text,
            dates and categories are classes; so are whole numbers, such as batch 1, 2 and 3, that
            average three samples or more a value. Other numbers are continuous.
        adjustment: Variables whose effects are removed, in the same form. All samples are brought
            to the first class in sorted order, or to 0 of a continuous variable.
        array_effects: False removes only the adjustment terms.
        continuous: Names of whole-number variables, such as age, that are not classes.
    """
    given = {"biological": biological, "adjustment": adjustment}
    variables = {role: design.as_variables(value, role) for role, value in given.items()}
    (X, biological, adjustment), index = align(X=X, **variables)
    raw = as_matrix(X, "X")
    _require_logs(raw)
    index = pd.RangeIndex(len(raw)) if index is None else index
    protected = design.as_table(biological, index, "biological")
    removed = design.as_table(adjustment, index, "adjustment")
    continuous = [continuous] if isinstance(continuous, str) else list(continuous)
    if strays := set(continuous).difference(protected, removed):
        raise ValueError(f"continuous names {listing(strays)}, which is not among the variables")
    kept_terms, kept_as = design.encode(protected, continuous)
    removed_terms, removed_as = design.encode(removed, continuous)
    model = _Model(kept_terms, removed_terms)

    levels = raw.mean(axis=0)
    centred = np.subtract(raw, levels, order="C")
    varying = np.ptp(raw, axis=0) > 0
    data = _remove_array_effects(centred, levels, varying, model) if array_effects else centred
    scores = model.basis.T @ data
    pvalues = model.pvalues(data, scores, varying)
    data -= model.adjustment(scores)
    data += levels

    probes = X.columns if isinstance(X, pd.DataFrame) else None
    normalized = pd.DataFrame(data, index, probes, copy=False)
    mark_protected(normalized, protected, X)
    tests = pd.Series(pvalues, probes, name="pvalue")
    return SnmResult(normalized, _null_share(pvalues), tests, kept_as, removed_as)


def _require_logs(raw: Floats) -> None:
    if raw.max() > 1000 and raw.min() >= 0 and raw.mean() > 1.5 * np.median(raw):
        raise ValueError(f"X reaches {raw.max():,.0f} and looks unlogged; snm needs log2 values")


class _Model:
    """An orthonormal basis of the intercept, the adjustment terms, then the biological terms."""

    def __init__(self, biological: Floats, adjustment: Floats) -> None:
        samples = len(biological)
        self._adjustment = adjustment[:, _independent(adjustment)]
        biological = biological[:, _independent(biological)]
        terms = np.hstack([self._adjustment, biological])
        self.null_rank = 1 + self._adjustment.shape[1]
        if terms.shape[1] + 1 >= samples:
            raise ValueError(
                f"the variables make {terms.shape[1] + 1} model terms, too many for {samples} "
                "samples; is one of them an identifier, or a date with its time of day?"
            )
        if len(_independent(terms)) < terms.shape[1]:
            raise ValueError(
                "the biological variables are confounded with the adjustment variables, so no "
                "method can keep the one and remove the other"
            )
        centred = np.column_stack([np.ones(samples), terms - terms.mean(axis=0)])
        self.basis, self._triangle = np.linalg.qr(centred)

    def pvalues(self, data: Floats, scores: Floats, varying: np.ndarray) -> Floats:
        samples, rank = self.basis.shape
        if rank == self.null_rank:
            return np.full(data.shape[1], np.nan)
        total = np.einsum("ij,ij->j", data, data)
        residual = np.maximum(total - np.sum(scores**2, axis=0), 1e-14 * total)
        explained = np.sum(scores[self.null_rank :] ** 2, axis=0)
        between, within = rank - self.null_rank, samples - rank
        with np.errstate(invalid="ignore"):
            statistic = (explained / between) / (residual / within)
        return np.where(varying, special.fdtrc(between, within, statistic), np.nan)

    def adjustment(self, scores: Floats) -> Floats:
        coefficients = linalg.solve_triangular(self._triangle, scores)
        return self._adjustment @ coefficients[1 : self.null_rank]


def _independent(terms: Floats) -> np.ndarray:
    """Columns that span the same space beside an intercept, as when days nest within sites."""
    varying = np.flatnonzero(np.ptp(terms, axis=0) > 0)
    centred = terms[:, varying] - terms[:, varying].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0)
    directions: list[Floats] = []
    kept = []
    for position, column in zip(varying, centred.T, strict=True):
        for direction in directions:
            column = column - (direction @ column) * direction
        if (size := np.linalg.norm(column)) > 1e-7:
            directions.append(column / size)
            kept.append(position)
    return np.array(kept, dtype=np.intp)


def _null_share(pvalues: Floats) -> float:
    tested = pvalues[~np.isnan(pvalues)]
    if not tested.size:
        return 1.0
    cuts = np.arange(19) / 20
    return float(np.min((1 - np.searchsorted(np.sort(tested), cuts) / tested.size) / (1 - cuts)))


def _null_probes(pvalues: Floats, varying: np.ndarray) -> np.ndarray:
    null = varying.copy()
    affected = round((1 - _null_share(pvalues)) * varying.sum())
    null[np.argsort(pvalues, kind="stable")[:affected]] = False
    if null.sum() < _FEWEST_NULLS:
        raise ValueError(
            "array effects are learnt from probes that the biological variables do not affect, "
            f"and only {null.sum()} seem so. Give snm the whole array, or turn array_effects off"
        )
    return null


def _remove_array_effects(
    centred: Floats, levels: Floats, varying: np.ndarray, model: _Model
) -> Floats:
    if np.ptp(levels) <= 1e-3 * centred.std():
        raise ValueError(
            "the probes all have the same mean, so X holds no intensities to fit array effects to. "
            "Give snm values that are not centred, or turn array_effects off"
        )
    data, spline = centred.copy(), NaturalSpline(levels)
    null_basis = model.basis[:, : model.null_rank]
    for _ in range(_ROUNDS):
        scores = model.basis.T @ data
        null = _null_probes(model.pvalues(data, scores, varying), varying)
        scores[model.null_rank :, null] = 0
        weights, counts = bin_weights(levels, null)
        # Whatever arrays share with their batch is left to the adjustment terms.
        bias = centred @ weights
        bias -= null_basis @ (null_basis.T @ bias)
        intensities = levels @ weights + model.basis @ (scores @ weights)
        coefficients = random_coefficients(spline.basis(intensities), bias, counts)
        for array, loadings in enumerate(model.basis):
            curve = spline.curve(levels + loadings @ scores, coefficients[array])
            np.subtract(centred[array], curve, out=data[array])
    return data
