"""Recognising, from its values alone, a matrix whose batch adjustment protected the outcome.

Take a feature's slope on the outcome between batches, and its slope within them. Their errors are
independent, so they differ by at least what chance allows, and a batch effect only adds to that.
snm and ComBat, when told the outcome, make the first follow the second. Told nothing, they take
the first to zero.
"""

from __future__ import annotations

import numpy as np

from validomics.base.inputs import Floats
from validomics.data.outcomes import Outcome
from validomics.data.splits import Codes

_FEATURES = 2000
_MIN_FEATURES = 20
_SHUFFLES = 999


def refuse_adjusted_for_outcome(values: Floats, outcome: Outcome, batches: Codes) -> None:
    """Raise ValueError if batches were removed from features × samples with the outcome kept.

    Args:
        values: One cohort, on a log scale.
        outcome: Its outcome. Of survival, the event is what can be protected.
        batches: Each sample's batch.
    """
    terms = outcome.response
    if outcome.kind != "continuous":
        terms = (outcome.strata[:, None] == np.unique(outcome.strata)[1:]).astype(float)
    if any(_protected(values, terms, column, batches) for column in range(terms.shape[1])):
        raise ValueError(
            "this matrix was adjusted for batch with the outcome protected, as snm and ComBat do "
            "when it is among their variables: within a class, its batches differ by less than "
            "chance allows. Held-out samples carry their own labels, so every estimate would be "
            "too good. Give the unadjusted values with the batches, and set harmonize to 'combat' "
            "to adjust them inside the folds"
        )


def _protected(values: Floats, outcome: Floats, column: int, batches: Codes) -> bool:
    batches = np.unique(batches, return_inverse=True)[1]
    y = outcome[:, column] - outcome[:, column].mean()
    between = (np.bincount(batches, y) / np.bincount(batches))[batches]
    within = y - between
    # With batches balanced for the outcome, protecting it changes nothing.
    if not 0.005 * (y @ y) < between @ between < 0.999 * (y @ y):
        return False
    part = values[:: max(len(values) // _FEATURES, 1)]
    part = part[np.ptp(part, axis=1) > 0]  # which also leaves out features with gaps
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
