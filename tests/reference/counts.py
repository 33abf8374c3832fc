"""TMM and group moments, written from their definitions."""

import numpy as np
from scipy import stats


def library_size(sample, reference):
    total, depth = np.nansum(sample), np.nansum(reference)
    both = (sample > 0) & (reference > 0)
    x, r = sample[both], reference[both]
    ratios, levels = np.log2(x / total / (r / depth)), np.log2(x / total * r / depth) / 2
    kept = np.ones(len(x), bool)
    for values, trim in ((ratios, 0.3), (levels, 0.05)):
        ranks, cut = stats.rankdata(values), int(len(x) * trim)
        kept &= (ranks > cut) & (ranks <= len(x) - cut)
    weights = 1 / (1 / x - 1 / total + 1 / r - 1 / depth)
    return total * 2 ** np.average(ratios[kept], weights=weights[kept])


def standardized(values, weights, groups):
    """Each group, measured on its training samples if it has any, at the pooled mean and SD."""
    copies, of = values.repeat(weights, axis=1), groups.repeat(weights)
    centred = copies.copy()
    for group in set(of):
        centred[:, of == group] -= np.nanmean(copies[:, of == group], axis=1, keepdims=True)
    result = np.empty_like(values)
    for group in set(groups):
        own = copies[:, of == group] if group in of else values[:, groups == group]
        mean, sd = np.nanmean(own, axis=1, keepdims=True), np.nanstd(own, axis=1, keepdims=True)
        result[:, groups == group] = (values[:, groups == group] - mean) / sd
    return result * np.nanstd(centred, axis=1)[:, None] + np.nanmean(copies, axis=1)[:, None]
