"""Library sizes by the trimmed mean of M values (Robinson and Oshlack 2010), as in edgeR."""

from __future__ import annotations

import math

import numpy as np

from validomics._core import counts as kernel
from validomics.base.inputs import Floats

_RATIO_TRIM, _LEVEL_TRIM = 0.3, 0.05
_FEWEST = 100
_BLOCK = 16  # samples that are transposed together


def library_sizes(counts: Floats, reference: Floats, least: float = 0.0) -> Floats:
    """Each sample's total times its TMM factor against `reference`. `counts` is genes × samples.

    A sample's size depends on no other sample. Genes that it lacks are left out of the comparison,
    so they do not shrink it. A sample without a read gets NaN.

    Only genes that reach `least` in the reference are compared, or failing that its hundred
    highest. Zeros among faint genes would make the factor depend on depth.
    """
    depth = np.nansum(reference)
    least = min(least, np.sort(np.nan_to_num(reference))[-_FEWEST:][0])
    shares = np.where(reference >= least, reference / depth, 0.0)
    # NumPy's log2 can differ from the C library's in the last bit, which would break other ties.
    log_shares = np.array([math.log2(share) if share > 0 else 0.0 for share in shares.tolist()])
    with np.errstate(divide="ignore"):
        variances = (depth - reference) / depth / reference
    sizes, compared = np.empty(counts.shape[1]), np.empty((3, len(counts)))
    for start in range(0, counts.shape[1], _BLOCK):
        block = np.ascontiguousarray(counts[:, start : start + _BLOCK].T)
        for at, sample in enumerate(block, start):
            total = np.nansum(sample)
            sizes[at] = total or np.nan
            if n := kernel.compare(sample, total, shares, log_shares, variances, compared):
                ratios = _central(compared[0, :n], _RATIO_TRIM)
                levels = _central(compared[1, :n], _LEVEL_TRIM)
                sizes[at] *= 2 ** kernel.mean_within(compared, n, ratios, levels)
    return sizes


def _central(values: Floats, trim: float) -> tuple[float, float]:
    """The range left by trimming a share from each end. Ties go or stay by their mean rank."""
    ordered, cut = np.sort(values), math.floor(len(values) * trim)
    low, high = ordered[cut], ordered[-1 - cut]
    below, through = ordered.searchsorted([low, high]), ordered.searchsorted([low, high], "right")
    ranks = (below + through + 1) / 2
    if ranks[0] < cut + 1:
        low = np.nextafter(low, np.inf)
    if ranks[1] > len(values) - cut:
        high = np.nextafter(high, -np.inf)
    return low, high
