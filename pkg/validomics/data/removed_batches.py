"""The batches that were removed from a matrix, found from its values where nobody named them.

Removing k batches leaves k − 1 contrasts of the samples in which hardly any feature varies. Each is
constant within a batch, apart from a multiple of whatever outcome the adjustment protected.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from validomics.base.inputs import Codes, Floats

_FEWEST_SAMPLES, _MOST_SAMPLES = 24, 3000  # the work grows with the cube
_MOST_BATCHES = 60
# Set so that hardly any honest subset of the public cohorts was refused.
_GAP, _UNEXPLAINED = 0.7, 0.25
_SLIGHT_GAP, _HARDLY_UNEXPLAINED, _SIZABLE = 0.9, 0.17, 6
_WIDE_GAP, _SPARE_FEATURES, _ENOUGH_SAMPLES = 0.35, 120, 36
_FEW_SAMPLES = 0.2  # a sample's share of a contrast that rests on five or fewer


def features_wanted(samples: int) -> int:
    """Enough to show a gap above the quiet contrasts."""
    return 3 * samples if samples <= _MOST_SAMPLES else 0


def removed_batches(values: Floats, terms: Floats) -> Iterator[Codes]:
    """Each way of dividing the samples into batches that explains their quietest contrasts.

    Args:
        values: Features × samples, without gaps. With fewer features than samples, every matrix
            has such contrasts, and nothing is found.
        terms: Samples × the outcome's columns.
    """
    from scipy.linalg import cholesky, eigh, lapack

    features, n = values.shape
    if not _FEWEST_SAMPLES <= n <= _MOST_SAMPLES or features < 1.2 * n:
        return
    values = values - values.mean(axis=1, keepdims=True)
    values = (values / np.linalg.norm(values, axis=1, keepdims=True)).astype(np.float32)
    products = values.T @ values
    usual = np.median(np.diag(products))
    products += 10 * usual / n  # which lifts the contrast that centring removed
    # In units of each sample's own noise, or the quietest contrasts would be of the best arrays.
    root = cholesky(products + usual / 10 * np.eye(n, dtype=np.float32))
    scale = np.linalg.norm(lapack.strtri(root)[0], axis=1)
    sizes, vectors = eigh(
        products * scale * scale[:, None], subset_by_index=(0, min(n // 4, _MOST_BATCHES))
    )
    sizes = np.maximum(sizes, 1e-3)  # below it is rounding
    gaps, centred = sizes[:-1] / sizes[1:], terms - terms.mean(axis=0)
    # The fewer the samples, and the features beyond their number, the wider a gap chance leaves.
    limit = _SLIGHT_GAP if n >= _ENOUGH_SAMPLES else _GAP
    limit = limit if features >= n + _SPARE_FEATURES else _WIDE_GAP
    for count in np.flatnonzero(gaps < limit) + 1:
        contrasts = np.linalg.qr(vectors[:, :count].astype(float) * scale[:, None])[0]
        if (batches := _clusters(contrasts, centred, gaps[count - 1] < _GAP)) is not None:
            yield batches


def _clusters(contrasts: Floats, terms: Floats, apart: bool) -> Codes | None:
    """One batch more than there are contrasts, or None if they do not follow any.

    Contrasts that do not stand well `apart` from the next need sizable batches that fit closely.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    (n, count), width = contrasts.shape, terms.shape[1]
    leverages = np.square(contrasts).sum(axis=1)
    if leverages[leverages < _FEW_SAMPLES].sum() < 0.5:  # only pairs of similar patients
        return None
    # If v + βy is constant within batches, so is its square: v² regresses on vy with slope −2β.
    span = np.column_stack([np.ones(n), contrasts, terms, terms**2])
    slopes = np.column_stack(
        [_fit(np.column_stack([terms * v[:, None], span]), v**2)[:width] / -2 for v in contrasts.T]
    )
    for _ in range(3):
        batches = fcluster(ward(contrasts + terms @ slopes), count + 1, "maxclust")
        design = np.column_stack([terms, batches[:, None] == np.unique(batches)])
        fit = _fit(design, contrasts)
        slopes = -fit[:width]
    left = np.square(contrasts - design @ fit).sum() / count
    smallest = np.bincount(batches)[1:].min()
    # Such a pair, beside other contrasts, would pass for batches of one.
    most = _UNEXPLAINED if smallest > 2 else _UNEXPLAINED / 4
    if not apart:
        most = _HARDLY_UNEXPLAINED if smallest >= _SIZABLE else 0
    return batches.astype(np.intp) if left < most else None


def _fit(design: Floats, response: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(design, response)[0], float)
