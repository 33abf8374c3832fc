"""The association that attractors are built on: signed, normalised B-spline mutual information."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validomics._core import mutual_information as kernel
from validomics.base.inputs import Floats, align, as_matrix, as_vector, require_finite
from validomics.base.parallel import map_in_order

_LANES = kernel.GENES_PER_BLOCK
_SPANS = 4
# Tasks depend on the data's size alone, so that sums do not depend on the thread count.
_VALUES_PER_TASK = 4_000_000


class PackedGenes:
    """An expression matrix laid out for the kernel, to be compared with many targets."""

    def __init__(self, expression: Any, n_jobs: int | None = 1) -> None:
        self.values = as_matrix(expression, "expression", check=False)
        samples, genes = self.values.shape
        labelled = isinstance(expression, pd.DataFrame)
        self.samples = expression.index if labelled else pd.RangeIndex(samples)
        self.genes = expression.columns if labelled else pd.RangeIndex(genes)
        lowest = self.values.min(axis=0)
        self.width = (self.values.max(axis=0) - lowest) / _SPANS
        if not np.isfinite(self.width).all():
            require_finite(self.values, expression, "expression")

        blocks = -(-genes // _LANES)
        step = max(_VALUES_PER_TASK // (samples * _LANES), 1)
        self._tasks = [slice(first, first + step) for first in range(0, blocks, step)]
        self._n_jobs = n_jobs if len(self._tasks) > 1 else 1
        self._packed = _aligned_zeros(blocks, samples, _LANES)
        self._own = np.empty((blocks, _LANES))
        self._scale = np.zeros((blocks, _LANES))
        self._scale.flat[:genes] = self.width
        divisor = np.where(self.width > 0, self.width, 1)

        def pack(task: slice) -> None:
            part = slice(task.start * _LANES, task.stop * _LANES)
            columns = self.values[:, part]
            kernel.pack(columns, lowest[part], divisor[part], self._packed[task], self._own[task])

        list(map_in_order(pack, self._tasks, self._n_jobs))

    def associate(self, target: Floats, exponent: float = 1.0) -> tuple[Floats, Floats]:
        """Each gene's association with `target`, and the metagene that these weights give.

        The metagene is right up to shift and scale, which the association does not see.
        """
        if target.min() == target.max():
            return np.zeros(len(self.genes)), target
        packed_target = PackedGenes(target[:, None])
        scaled, information = packed_target._packed[0, :, 0], packed_target._own[0, 0]
        span = np.minimum(scaled.astype(np.int8), _SPANS - 1)
        order = np.argsort(span, kind="stable")
        offset = (scaled - span)[order]
        starts = np.searchsorted(span[order], np.arange(_SPANS + 1))
        association = np.empty_like(self._own)

        def run(task: slice) -> Floats:
            genes = self._packed[task], self._own[task], self._scale[task]
            part = _aligned_zeros(len(target), _LANES)
            kernel.associate(
                *genes, order, offset, starts, information, exponent, association[task], part
            )
            return part.sum(axis=1)

        metagene = np.sum(list(map_in_order(run, self._tasks, self._n_jobs)), axis=0)
        return association.ravel()[: len(self.genes)], metagene


def _aligned_zeros(*shape: int) -> Floats:
    """Zeros whose rows of eight each fill one cache line."""
    buffer = np.zeros(int(np.prod(shape)) + _LANES)
    first = -buffer.ctypes.data // buffer.itemsize % _LANES
    return buffer[first : first - _LANES].reshape(shape)


def association(expression: Any, target: Any, *, n_jobs: int | None = -1) -> pd.Series:
    """How closely each gene follows a target, from −1 to 1.

    Each vector is scaled to [0, 1] and spread over 6 bins by B-splines of order 3. The
    association is the mutual information of the two, over the larger of their informations about
    themselves, and is negated where their covariance is negative. A constant vector gives 0.

    Args:
        expression: Samples × genes, with no missing value.
        target: One value for each sample, such as a gene or a metagene.
        n_jobs: Threads; −1 is every core.
    """
    (expression, target), _ = align(expression=expression, target=target)
    vector = as_vector(target, "target")
    genes = PackedGenes(expression, n_jobs)
    return pd.Series(genes.associate(vector)[0], index=genes.genes, name="association")
