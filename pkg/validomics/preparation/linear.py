"""Steps that take counts, TPM, FPKM and unlogged intensities to a log scale."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from validomics._core import counts as kernel
from validomics.base.inputs import Codes, Floats, Ints
from validomics.preparation.memo import Memo
from validomics.preparation.steps import FittedStep, Origins, Step
from validomics.preparation.tmm import library_sizes

MIN_COUNT = 10
# The smallest class is unknown here, and a gene that only it expresses must survive the filter.
MIN_SHARE = 0.1
PRIOR_COUNT = 2.0
_TMM_COUNT, _TMM_SHARE = 50.0, 5e-6  # what the reference must have of a gene that TMM compares

_READS_OF_ANY_LENGTH = 4 * MIN_COUNT  # a short gene has fewer reads for the same value
_GAUGES = 1000
_BLOCK_CELLS = 1 << 15


def _expressed(values: Floats, weights: Ints, cutoffs: Floats) -> NDArray[np.bool_]:
    enough = max(math.ceil(MIN_SHARE * weights.sum()), 2)
    kept = kernel.reached(np.ascontiguousarray(values), cutoffs, weights.astype(np.int32), enough)
    if not kept.any():
        raise ValueError(
            f"no feature passes the filter for low expression in {MIN_SHARE:.0%} of the training "
            "samples; to use the values as they are, set scale to 'log'"
        )
    return kept


def well_counted(counts: Floats, weights: Ints, totals: Floats) -> NDArray[np.bool_]:
    """The genes that reach 10 reads, at the lower quartile of depth, in a tenth of training.

    edgeR takes the median depth, which keeps genes whose noise tells the shallow libraries apart.
    """
    depth = np.quantile(totals.repeat(weights), 0.25)
    return _expressed(counts, weights, MIN_COUNT / depth * totals)


def well_measured(values: Floats, weights: Ints, units: Floats) -> NDArray[np.bool_]:
    """The genes that reach 1 of their sample's `units`, and about 40 reads, in a tenth of training.

    TPM and FPKM hide their depth, but a gene that is mostly 0 has about one read where it is not.
    """
    part = values[:: max(len(values) // _GAUGES, 1), weights > 0] / units[weights > 0]
    zeros, cutoff = (part == 0).mean(axis=1), 1.0
    faint, steady = (own[own > 0] for own in (part[zeros > 0.5], part[zeros == 0]))
    # Otherwise those genes are switched on and off, and not faint.
    if len(faint) and len(steady) and 10 * np.median(faint) < (usual := np.median(steady)):
        cutoff = max(min(_READS_OF_ANY_LENGTH * np.median(faint), usual), cutoff)
    return _expressed(values, weights, cutoff * units)


def sample_totals(values: Floats, memo: Memo) -> Floats:
    return memo.get(values, "totals", lambda: _column_sums(values, np.positive))


def _column_sums(values: Floats, function: np.ufunc) -> Floats:
    step, sums = max(_BLOCK_CELLS // values.shape[1], 1), np.zeros(values.shape[1])
    for start in range(0, len(values), step):
        sums += function(np.fmax(values[start : start + step], 0)).sum(axis=0)
    return sums


@dataclass(frozen=True, eq=False)
class LogCpm(FittedStep):
    """log2 of each value per million of its sample's TMM library size.

    Attributes:
        reference: The training sample that every sample is compared with.
        least: The genes that reach this in it are compared.
        kept: Which genes passed the filter. The others become 0.
        centre: What sizes are divided by, so that the training factors multiply to 1.
        prior: The share of a library that is added to each gene before the log.
    """

    reference: Floats
    least: float
    kept: NDArray[np.bool_]
    centre: float
    prior: float

    needs_all_features: ClassVar[bool] = True

    def apply(self, values: Floats, origins: Origins) -> Floats:
        return self.at_sizes(values, library_sizes(values, self.reference, self.least))

    def at_sizes(self, values: Floats, sizes: Floats) -> Floats:
        unit = 1e6 / (1 + 2 * self.prior)
        slopes = unit * self.centre / sizes
        return kernel.scaled_logs(
            np.ascontiguousarray(values), slopes, unit * self.prior, self.kept
        )


class Sequencing(Step):
    """A filter for low expression, TMM against a training sample, and log-CPM.

    Args:
        reads: Whether values count reads. FPKM does not, so its filter and its prior are both
            one per million.
    """

    def __init__(self, reads: bool = True) -> None:
        self.reads, self._memo = reads, Memo()

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> LogCpm:
        return self._fit(values, weights)[0]

    def fit_apply(self, values: Floats, weights: Ints, origins: Origins) -> tuple[LogCpm, Floats]:
        fitted, sizes = self._fit(values, weights)
        return fitted, fitted.at_sizes(values, sizes)

    def _fit(self, values: Floats, weights: Ints) -> tuple[LogCpm, Floats]:
        totals = sample_totals(values, self._memo)
        # edgeR's choice for sparse data: deep, and spread over many genes. Few samples ever win.
        breadth = self._memo.get(values, "breadth", lambda: _column_sums(values, np.sqrt))
        chosen = int(np.where(weights > 0, breadth, -1).argmax())
        reference = values[:, chosen].copy()
        least = _TMM_COUNT if self.reads else _TMM_SHARE * float(totals[chosen])
        sizes = self._memo.get(values, chosen, lambda: library_sizes(values, reference, least))
        training = np.flatnonzero(np.isfinite(sizes)).repeat(weights[np.isfinite(sizes)])
        centre = float(np.exp(np.log(sizes[training] / totals[training]).mean()))
        if self.reads:
            prior = PRIOR_COUNT * centre / float(sizes[training].mean())
            kept = well_counted(values, weights, totals)
        else:
            prior, kept = 1e-6, well_measured(values, weights, totals / 1e6)
        return LogCpm(reference, least, kept, centre, prior), sizes


@dataclass(frozen=True, eq=False)
class FlooredLog(FittedStep):
    """log2(max(x, `floor`) + `offset`). Features that are not `kept` become 0."""

    floor: float
    offset: float
    kept: NDArray[np.bool_]

    def apply(self, values: Floats, origins: Origins) -> Floats:
        return keep(self.logs(values), self.kept)

    def logs(self, values: Floats) -> Floats:
        result = np.maximum(values, self.floor)
        result += self.offset
        return np.log2(result, out=result)

    def subset(self, features: Codes) -> Self:
        return replace(self, kept=self.kept[features])


def keep(values: Floats, kept: NDArray[np.bool_]) -> Floats:
    """`values`, with 0 for the features that are not kept."""
    return values if kept.all() else np.where(kept[:, None], values, 0.0)


class _Logarithm(Step):
    def __init__(self) -> None:
        self._memo = Memo()

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> FlooredLog:
        raise NotImplementedError

    def fit_apply(
        self, values: Floats, weights: Ints, origins: Origins
    ) -> tuple[FlooredLog, Floats]:
        fitted = self.fit(values, weights, origins)
        logs = self._memo.get(values, "logs", lambda: fitted.logs(values))
        return fitted, keep(logs, fitted.kept)


class Tpm(_Logarithm):
    """log2(x + 1) of the genes that are well measured."""

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> FlooredLog:
        return FlooredLog(0.0, 1.0, well_measured(values, weights, np.ones(values.shape[1])))


class Intensities(_Logarithm):
    """log2, with a floor of 1 for what background correction left near or below zero."""

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> FlooredLog:
        return FlooredLog(1.0, 0.0, np.ones(len(values), bool))
