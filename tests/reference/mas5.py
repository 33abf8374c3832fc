"""MAS5, one probe set at a time."""

import itertools

import numpy as np
from scipy import stats


def biweight(values):
    centre = np.median(values)
    u = (values - centre) / (5 * np.median(np.abs(values - centre)) + 1e-4)
    return np.average(values, weights=np.where(np.abs(u) <= 1, (1 - u**2) ** 2, 0))


def corrected(intensity, layout):
    columns, rows = layout.size
    y, x = np.divmod(np.arange(len(intensity)), columns)
    probes = np.concatenate([np.unique(layout.pm), np.unique(layout.mm)])
    total = background = noise = 0
    for i, j in itertools.product(range(4), repeat=2):
        inside = (i * columns // 4 <= x) & (x < (i + 1) * columns // 4)
        inside &= (j * rows // 4 <= y) & (y < (j + 1) * rows // 4)
        values = np.sort(intensity[probes[inside[probes]]])
        dimmest = values[: int(0.02 * len(values))]
        distance = np.hypot(x + 0.5 - (i + 0.5) * columns / 4, y + 0.5 - (j + 0.5) * rows / 4)
        weight = 1 / (distance**2 + 100)
        total += weight
        background += weight * dimmest.mean()
        noise += weight * dimmest.std(ddof=1)
    return np.maximum(intensity - background / total, 0.5 * noise / total)


def signal(pm, mm):
    contrast = biweight(np.log2(pm) - np.log2(mm))
    if contrast <= 0.03:
        contrast = 0.03 / (1 + (0.03 - contrast) / 10)
    ideal = np.where(mm < pm, mm, pm / 2**contrast)
    return 2 ** biweight(np.log2(np.maximum(pm - ideal, 2.0**-20)))


def pvalue(pm, mm):
    """With the exact normal tail, and for scores whose ties all share a sign."""
    scores = (pm - mm) / (pm + mm) - 0.015
    if (mm <= 46000).any():
        scores = scores[mm <= 46000]
    scores = scores[scores != 0]
    n = len(scores)
    if n == 0:
        return 0.5
    t = np.unique(scores, return_counts=True)[1]
    variance = n * (n + 1) * (2 * n + 1) / 24 - np.sum(t * (t - 1) * (t - 2)) / 48
    excess = stats.rankdata(np.abs(scores))[scores > 0].sum() - n * (n + 1) / 4
    return stats.norm.sf(excess / np.sqrt(variance))


def summarize(intensity, layout):
    adjusted = corrected(intensity, layout)
    ends = np.cumsum(layout.pairs)[:-1]
    sets = list(zip(np.split(layout.pm, ends), np.split(layout.mm, ends), strict=True))
    return (
        np.array([signal(adjusted[pm], adjusted[mm]) for pm, mm in sets]),
        np.array([pvalue(intensity[pm], intensity[mm]) for pm, mm in sets]),
    )
