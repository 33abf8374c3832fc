"""Recognising, from its values alone, a matrix whose batch adjustment protected the outcome.

Take a feature's slope on the outcome between batches, and its slope within them. Their errors are
independent, so they differ by at least what chance allows, and a batch effect only adds to that.
snm and ComBat, when told the outcome, make the first follow the second. Told nothing, they take
the first to zero.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

import numpy as np

from validomics.base.inputs import Codes, Floats
from validomics.data.outcomes import Outcome
from validomics.data.removed_batches import features_wanted, removed_batches

_FEATURES = 2000
_MIN_FEATURES = 20
_SHUFFLES = 999


def refuse_adjusted_for_outcome(
    values: Floats, outcome: Outcome, known: Iterable[Codes] = (), linear: bool = False
) -> None:
    """Raise ValueError if batches were removed from features × samples with the outcome kept.

    Args:
        values: One cohort.
        outcome: Its outcome. Of survival, the event is what can be protected.
        known: Each sample's batch, by every variable that may have been removed. Others are
            looked for in the values.
        linear: Whether the values are counts or the like, and not logs.
    """
    terms = outcome.response
    if outcome.kind != "continuous":
        terms = (outcome.strata[:, None] == np.unique(outcome.strata)[1:]).astype(float)
    part = _complete_logs(values, linear)
    for batches in chain(known, removed_batches(part, terms)):
        if any(_protected(part, terms, column, batches) for column in range(terms.shape[1])):
            raise ValueError(
                "this matrix was adjusted for batch with the outcome protected, as snm and ComBat "
                f"do when it is among their variables: within a class, {len(np.unique(batches)):,} "
                "batches of samples differ by less than chance allows. Held-out samples carry "
                "their own labels, so every estimate would be too good. Give the unadjusted values "
                "with the batches, and set harmonize to 'combat' to adjust them inside the folds"
            )


def _complete_logs(values: Floats, linear: bool) -> Floats:
    """Enough features that vary and have no gap, from all over the matrix."""
    wanted = max(_FEATURES, features_wanted(values.shape[1])) * (1 + linear)
    part = values[:: max(len(values) // wanted, 1)]
    part = part[np.ptp(part, axis=1) > 0]
    if not linear or not len(part):
        return part
    # Rounding and zeros hide the adjustment in faint genes, and depth is no part of it.
    logs = np.log2(np.maximum(part, 0) + 0.5)
    levels = logs.mean(axis=1)
    logs = logs[levels >= np.median(levels)]
    return logs - logs.mean(axis=0)


def _protected(part: Floats, outcome: Floats, column: int, batches: Codes) -> bool:
    batches = np.unique(batches, return_inverse=True)[1]
    y = outcome[:, column] - outcome[:, column].mean()
    between = (np.bincount(batches, y) / np.bincount(batches))[batches]
    within = y - between
    # With batches balanced for the outcome, protecting it changes nothing.
    if not 0.005 * (y @ y) < between @ between < 0.999 * (y @ y):
        return False
    basis = np.linalg.qr(np.column_stack([np.ones(len(y)), outcome]))[0]
    residuals = part - part @ basis @ basis.T
    spreads = np.linalg.norm(residuals, axis=1)
    if (varied := spreads > 0).sum() < _MIN_FEATURES:
        return False
    part, residuals = (matrix[varied] / spreads[varied, None] for matrix in (part, residuals))
    across, inside = part @ between / (between @ between), part @ within / (within @ within)
    if across @ inside < 0.4 * (inside @ inside):
        return False
    contrast = between - basis @ (basis.T @ between)
    gap = np.median((residuals @ contrast) ** 2)
    if gap > 0.6 * 0.455 * (contrast @ contrast) / (len(y) - basis.shape[1]):  # χ²'s median
        return False
    # Features move together, so only shuffling the samples shows how small chance can make it.
    shuffled = np.random.default_rng(0).permuted(np.tile(contrast, (_SHUFFLES, 1)), axis=1).T
    shuffled -= basis @ (basis.T @ shuffled)
    shuffled *= np.linalg.norm(contrast) / np.linalg.norm(shuffled, axis=0)
    return bool(gap < np.median((residuals @ shuffled) ** 2, axis=0).min())
