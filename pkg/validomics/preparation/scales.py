"""Which scale a matrix is on, told from its values, and the step that each scale needs."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.preparation.linear import Intensities, Sequencing, Tpm
from validomics.preparation.steps import Step

SCALES = ("log", "counts", "tpm", "fpkm", "intensities")
LENGTH_SCALED = {"tpm", "fpkm"}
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
    percentages = lowest >= 0 and (highest == 100 or 90 < high <= highest <= 100)
    if highest <= LARGEST_LOG or high < 10 or percentages:
        return "log"
    skewed = high - middle > 3 * (middle - low)
    whole = bool((seen == np.rint(seen)).all())
    if not skewed and not (whole and lowest >= 0):
        return "log"
    if lowest < 0:
        return "intensities" if high > 100 and middle > 0 else "log"
    if not whole and (high <= LARGEST_LOG or highest <= 100):
        return "log"
    totals = np.nansum(values, axis=0)
    if not skewed:  # such as ranks, if every sample has the same total
        return "counts" if np.ptp(totals) > 0 else "log"
    return "counts" if whole else _fractional(part, seen, totals)


def _fractional(part: Floats, seen: Floats, totals: Floats) -> str:
    """Tell estimated counts, whose depth must go, from values that are normalised already."""
    if np.abs(totals / 1e6 - 1).max() < 0.01:
        return "tpm"
    positive = seen[seen > 0]
    counted = (positive == np.rint(positive)).mean() > 0.2  # reads that only one gene explains
    if (positive < 0.5).mean() > 0.02 and not counted:
        return "fpkm"
    if counted or (seen == 0).mean() > 0.001:
        return "counts"
    with np.errstate(divide="ignore"):
        logs = np.log2(part[(part > 0).all(axis=1)])
    levels = np.median(logs - logs.mean(axis=1, keepdims=True), axis=0) if len(logs) else 0.0
    # Libraries differ in depth by more than arrays do in brightness.
    return "counts" if min(np.std(levels), np.std(np.log2(totals + 1))) > 0.3 else "intensities"


def refuse_length_scaled(scale: str, name: str) -> None:
    """Raise ValueError if values that should be read counts may be divided by gene length."""
    if scale in LENGTH_SCALED:
        raise ValueError(
            f"{name} looks like {NOUNS[scale]}, where the training cohort had read counts, and "
            "gene length makes those differ. Give its counts, or train with harmonize set to "
            "'standardize' or 'combat'"
        )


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
