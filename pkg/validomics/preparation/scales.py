"""Which scale a matrix is on, told from its values, and the step that each scale needs."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.preparation.linear import MIN_COUNT, MIN_SHARE, Intensities, Sequencing, Tpm
from validomics.preparation.steps import Step

SCALES = ("log", "counts", "tpm", "fpkm", "intensities")
_LENGTHS = {"tpm", "fpkm"}
NOUNS = {
    "log": "logs",
    "counts": "read counts",
    "tpm": "TPM",
    "fpkm": "FPKM",
    "intensities": "unlogged intensities",
}
TREATMENTS = {
    "counts": "filtered for low counts, normalised by TMM and taken to log2 counts per million",
    "tpm": "filtered for low expression and taken to log2(x + 1)",
    "fpkm": "filtered for low expression, normalised by TMM and taken to log2(per million + 1)",
    "intensities": "floored at 1 and taken to log2",
}

# Fewer features are a panel, whose total says little about depth and whose units may be anything.
MIN_FEATURES = 100
LARGEST_LOG = 25  # 2**25 reads of one gene
_LOOKED_AT = 200_000
_EVEN = 0.3  # an SD of log2 totals: libraries differ in depth by more than arrays do in brightness


def step_for(scale: str) -> Step | None:
    """None for values that are used as they are."""
    if scale in ("counts", "fpkm"):
        return Sequencing(reads=scale == "counts")
    return None if scale == "log" else Tpm() if scale == "tpm" else Intensities()


def recognise(values: Floats) -> str:
    """The scale of one cohort's features × samples: `log` for whatever is not plainly linear."""
    if len(values) < MIN_FEATURES:
        return "log"
    part = _spread_rows(values)
    seen = part[~np.isnan(part)]
    if not len(seen):
        return "log"
    lowest, low, middle, high, highest = np.quantile(seen, [0, 0.01, 0.5, 0.99, 1])
    whole = bool((seen == np.rint(seen)).all())
    if whole and lowest == middle == 0 and _is_shallow(values):
        return "counts"
    percentages = lowest >= 0 and (highest == 100 or 90 < high <= highest <= 100)
    if highest <= LARGEST_LOG or high < 10 or percentages:
        return "log"
    skewed = high - middle > 3 * (middle - low)
    if not skewed and not (whole and lowest >= 0):
        return "log"
    if lowest < 0:
        return "intensities" if high > 100 and middle > 0 else "log"
    if not whole and (high <= LARGEST_LOG or highest <= 100):
        return "log"
    totals = np.nansum(values, axis=0)
    if 80 < highest <= 100:
        # Percentages that stop short of 100 vary more than reads do, and have no depth in common.
        spread = np.nansum(pd.DataFrame(values).var(axis=1))
        if spread > max(2 * totals.mean(), np.var(totals) / 3):
            return "log"
    if not skewed:  # such as ranks, if every sample has the same total
        return "counts" if np.ptp(totals) > 0 else "log"
    return "counts" if whole else _fractional(part, seen, totals)


def _is_shallow(values: Floats) -> bool:
    """Whether mostly zeros are reads, as of single cells, and not genotypes or mutations."""
    often = values[(values >= MIN_COUNT).mean(axis=1) >= MIN_SHARE]
    return len(often) >= 10 and len(np.unique(often)) > LARGEST_LOG and np.nanmax(often) != 100


def _fractional(part: Floats, seen: Floats, totals: Floats) -> str:
    """Tell estimated counts, whose depth must go, from values that are normalised already."""
    if np.abs(totals / 1e6 - 1).max() < 0.01:
        return "tpm"
    positive = seen[seen > 0]
    counted = (positive == np.rint(positive)).mean() > 0.2  # reads that only one gene explains
    if (positive < 0.5).mean() > 0.02 and not counted:
        return "fpkm"
    if counted or (seen == 0).mean() > 0.001:
        # Without its faint genes, FPKM or TPM is known by even totals, of a million at most.
        even = len(totals) > 2 and totals.max() < 1.05e6 and np.std(np.log2(totals + 1)) < _EVEN
        return "fpkm" if even and not counted else "counts"
    with np.errstate(divide="ignore"):
        logs = np.log2(part[(part > 0).all(axis=1)])
    levels = np.median(logs - logs.mean(axis=1, keepdims=True), axis=0) if len(logs) else 0.0
    return "counts" if min(np.std(levels), np.std(np.log2(totals + 1))) > _EVEN else "intensities"


def incompatible(first: str, second: str) -> bool:
    """Whether no normalisation makes one the other. Counts lack TPM's and FPKM's gene lengths."""
    scales = {first, second}
    return len(scales) > 1 and ("log" in scales or ("counts" in scales and bool(scales & _LENGTHS)))


def in_other_units(values: Floats, scale: str) -> NDArray[np.bool_]:
    """Which samples hold TPM or FPKM where the scale is counts, or the reverse."""
    found = np.zeros(values.shape[1], bool)
    whole = ~(_spread_rows(values) % 1 > 0).any(axis=0)
    for at in np.flatnonzero(whole != (scale == "counts")):
        own = recognise(values[:, at : at + 1])
        found[at] = own != "log" and incompatible(own, scale)
    return found


def _spread_rows(values: Floats) -> Floats:
    return values[:: max(min(values.size // _LOOKED_AT, len(values) // 500), 1)]


def is_unlogged(values: Floats) -> NDArray[np.bool_]:
    """Which samples hold many values that no log reaches."""
    return (values > 4 * LARGEST_LOG).mean(axis=0) > 0.05


def unlogged_among_logs(values: Floats) -> NDArray[np.bool_]:
    """Which samples are linear, if others are logs; none where all are on one scale."""
    part = _spread_rows(values)
    none = np.zeros(values.shape[1], bool)
    if len(values) < MIN_FEATURES or not (part > 4 * LARGEST_LOG).any():
        return none
    # A shallow library is small too, but its values are whole.
    fractions = (np.abs(part - np.rint(part)) > 0).mean(axis=0)
    logged = ~(part > LARGEST_LOG).any(axis=0) & (fractions > 0.25)
    return is_unlogged(part) if logged.any() else none


def on_rarer_scale(values: Floats) -> NDArray[np.bool_]:
    """In a cohort that mixes logged and unlogged samples, whichever are fewer."""
    unlogged = unlogged_among_logs(values)
    return ~unlogged if unlogged.mean() > 0.5 else unlogged


def unlike_scale(values: Floats, scale: str) -> NDArray[np.bool_]:
    """Which samples' values cannot be on that linear scale."""
    largest = np.fmax.reduce(values, axis=0)
    unlike = largest <= 0
    if scale != "intensities":
        unlike |= (values < 0).any(axis=0)
    if len(values) >= MIN_FEATURES and scale != "fpkm":
        small = largest <= LARGEST_LOG
        unlike[small] |= (values[:, small] % 1 > 0).any(axis=0)
    return unlike
