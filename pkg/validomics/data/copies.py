"""Find the same sample twice from its values: copies, rounded copies and technical replicates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats

Pairs = list[tuple[int, int]]
_Singles = NDArray[np.float32]

_PROBES = 64  # the values that stand for a row until two rows agree in them
_CANDIDATES = 4096  # features among which the most variable are looked for
_FEATURES = 512
_FEATURES_AT_SCALE, _SCALE = 128, 2000  # for more samples than that, as all pairs are compared
_FEWEST = 8  # samples, without which nothing shows how alike distinct ones are
# A larger set must be twice as tight, and too small a part of its cohort to be a class.
_USUAL_REPLICATES, _MOST_REPLICATES = 6, 24
_WIDEST_GAP = 0.5  # replicates are at most this fraction as far apart as from anyone else
_FALSE_ALARMS = 1e-3  # expected in a cohort of distinct samples
_STRICTER = 10  # samples in different classes must be so much closer: they leak no outcome
_BIASES = 5
_MOST_GAPS = 0.4
_FEWEST_VALUES = 200
_BLOCK = 512


def same_samples(
    cohorts: Sequence[Floats], classes: Codes | None = None, *, replicates: bool = True
) -> Pairs:
    """(Earlier, later) positions of samples that are one, counting through all the cohorts.

    Args:
        cohorts: Each is samples × the same features, with NaN for gaps.
        classes: Each sample's class, where the outcome has classes.
        replicates: Also look for samples that are nearly equal.
    """
    rows = [row for cohort in cohorts for row in cohort]
    equal = _equal_rows(rows)
    distinct = np.setdiff1d(np.arange(len(rows)), [later for _, later in equal])
    pairs = equal if equal and _beyond_chance([rows[i] for i in distinct], len(rows)) else []
    if not replicates or len(distinct) <= _FEWEST:
        return pairs
    step = -(-len(rows[0]) // _CANDIDATES)
    values = np.vstack([_unskewed(cohort[:, ::step]) for cohort in cohorts])[distinct]
    origin = np.repeat(np.arange(len(cohorts)), [len(cohort) for cohort in cohorts])[distinct]
    whole = np.isnan(values).mean(axis=1) <= _MOST_GAPS
    # Samples that are nearly all zeros resemble each other for that alone.
    whole &= np.count_nonzero(values, axis=1) >= min(values.shape[1] / 4, _FEWEST_VALUES)
    values, origin, distinct = values[whole], origin[whole], distinct[whole]
    if len(distinct) <= _FEWEST:
        return pairs
    # A copy in another cohort may have been normalised with that cohort, or not.
    views = [_profiles(values, np.zeros_like(origin))]
    if len(cohorts) > 1 and np.bincount(origin, minlength=len(cohorts)).min() > 2 * _FEWEST:
        views.append(_profiles(values, origin))
    if (rest := _without_biases(views[0])) is not None:
        views.append(rest)
    classes = np.zeros_like(distinct) if classes is None else classes[distinct]
    near = {pair for view in views for pair in _near_rows(view, classes)}
    return pairs + [(int(distinct[a]), int(distinct[b])) for a, b in sorted(near)]


def _equal_rows(rows: list[Floats]) -> Pairs:
    step = max(len(rows[0]) // _PROBES, 1)
    alike: dict[bytes, dict[bytes, int] | int] = {}
    pairs = []

    def key(row: Floats) -> bytes:
        return np.nan_to_num(row + 0.0, nan=np.inf).tobytes()  # adding 0 makes −0 equal to 0

    probes = np.nan_to_num(np.array([row[::step] for row in rows]) + 0.0, nan=np.inf)
    for position, probe in enumerate(probes):
        earlier = alike.setdefault(probe.tobytes(), position)
        if earlier == position:
            continue
        if isinstance(earlier, int):
            earlier = alike[probe.tobytes()] = {key(rows[earlier]): earlier}
        if (twin := earlier.setdefault(key(rows[position]), position)) != position:
            pairs.append((twin, position))
    return pairs


def _beyond_chance(distinct: list[Floats], count: int) -> bool:
    """Whether equal rows are unlikely among distinct patients; in coarse data they are not."""
    expected, n = count**2 / 2, len(distinct)
    if n <= _FEWEST:
        return False
    for column in np.array(distinct).T:
        counts = np.unique(column, return_counts=True)[1]
        expected *= (counts * (counts - 1)).sum() / (n * (n - 1))
        if expected < 0.01:
            return True
    return False


def _unskewed(values: Floats) -> Floats:
    """Counts and intensities on a log scale, free of depth, with the noisy low ones damped."""
    sizes = np.abs(np.nan_to_num(values[:_PROBES]))
    if sizes.max() <= 100 or sizes.max() <= 10 * np.median(sizes[sizes > 0]):
        return values
    depths = np.sqrt(np.abs(np.nan_to_num(values))).mean(axis=1, keepdims=True) ** 2
    return np.arcsinh(values / np.maximum(depths, 1e-9))


def _profiles(values: Floats, cohorts: Codes) -> Floats:
    """The most variable features, free of each sample's level and spread, and standardised."""
    if values.shape[1] >= _PROBES:
        values = _standardised(values.T)[0].T
    profiles, spread = np.empty(values.shape), np.zeros(values.shape[1])
    for cohort in np.unique(cohorts):
        profiles[cohorts == cohort], squares = _standardised(values[cohorts == cohort])
        spread += squares
    most = _FEATURES if len(values) <= _SCALE else _FEATURES_AT_SCALE
    return profiles[:, np.argsort(-spread, kind="stable")[:most]]


def _without_biases(profiles: Floats) -> Floats | None:
    """Less the leading components, where a second run's bias in each gene lies, if much is left."""
    filled = np.nan_to_num(profiles)
    variances, axes = np.linalg.eigh(filled.T @ filled)
    count = min(_BIASES, min(filled.shape) // _FEWEST)
    if not count or variances[:-count].sum() < variances.sum() / 10:
        return None
    rest = profiles - filled @ axes[:, -count:] @ axes[:, -count:].T
    return _standardised(rest.T)[0].T  # a bias also changed its samples' spread


def _standardised(values: Floats) -> tuple[Floats, Floats]:
    """Each column with mean 0 and SD 1, its gaps kept; and its sum of squared deviations."""
    gaps = np.isnan(values)
    seen = np.maximum(len(values) - gaps.sum(axis=0), 1)
    centred = values - np.sum(values, axis=0, where=~gaps) / seen
    squares = np.sum(np.square(centred), axis=0, where=~gaps)
    return centred / np.sqrt(np.where(squares > 0, squares, 1) / seen), squares


def _near_rows(profiles: Floats, classes: Codes) -> Pairs:
    """Small sets of samples that are far closer to each other than any is to anyone else.

    Among distinct samples in d dimensions, the nearest is t times as far as the next with chance
    t^d. So the gap that counts as a sign narrows where the data have few dimensions.
    """
    n = len(profiles)
    k = max(min(_USUAL_REPLICATES, n // 4), min(_MOST_REPLICATES, n // 10))
    single = np.nan_to_num(profiles.astype(np.float32))
    lengths = np.einsum("ij,ij->i", single, single)
    surveyed = np.arange(0, n, -(-n // _BLOCK))
    gap = min(_WIDEST_GAP, (_FALSE_ALARMS / n) ** (1 / _dimensions(single[surveyed])))
    suspects = np.arange(n) if n <= _BLOCK else _suspects(single, lengths, surveyed, gap)
    clusters: dict[frozenset[int], int] = defaultdict(int)
    for start in range(0, len(suspects), _BLOCK):
        rows = suspects[start : start + _BLOCK]
        nearest, distances = _neighbours(profiles, single, lengths, rows, k)
        mixed = np.logical_or.accumulate(classes[nearest[:, :-1]] != classes[rows, None], axis=1)
        gaps = np.where(mixed, gap / _STRICTER, gap) / (1 + (np.arange(1, k) >= _USUAL_REPLICATES))
        jumps = distances[:, :-1] < gaps * distances[:, 1:]
        for row, size in zip(*np.nonzero(jumps), strict=True):
            clusters[frozenset([rows[row], *nearest[row, : size + 1]])] += 1
    found = [sorted(members) for members, votes in clusters.items() if votes == len(members)]
    _, kinds, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    found = [own for own in found if len(own) <= max(_USUAL_REPLICATES, sizes[kinds[own[0]]] / 3)]
    return [(first, later) for first, *others in found for later in others]


def _dimensions(profiles: _Singles) -> float:
    """Two thirds of the components that hold 95% of the variance, since the last hold little."""
    gram = profiles @ profiles.T if len(profiles) < profiles.shape[1] else profiles.T @ profiles
    variances = np.linalg.eigvalsh(gram)[::-1]
    return (1 + np.count_nonzero(np.cumsum(variances) < 0.95 * variances.sum())) * 2 / 3


def _closeness(single: _Singles, lengths: _Singles, rows: Codes) -> _Singles:
    """Rows × samples: higher for a nearer sample, and lowest for the row's own."""
    closeness: _Singles = single[rows] @ single.T
    closeness -= lengths / 2
    closeness[np.arange(len(rows)), rows] = -np.inf
    return closeness


def _neighbours(
    profiles: Floats, single: _Singles, lengths: _Singles, rows: Codes, k: int
) -> tuple[Codes, Floats]:
    """Each row's k nearest samples in order, and their distances in double precision."""
    nearest = np.argpartition(_closeness(single, lengths, rows), -k)[:, -k:]
    own = profiles[rows]
    distances = np.empty(nearest.shape)
    for place, others in enumerate(nearest.T):
        squares = np.square(profiles[others] - own)
        shared = np.count_nonzero(squares == squares, axis=1)
        distances[:, place] = np.sqrt(np.nansum(squares, axis=1) / np.maximum(shared, 1))
    order = distances.argsort(axis=1)
    return np.take_along_axis(nearest, order, 1), np.take_along_axis(distances, order, 1)


def _suspects(single: _Singles, lengths: _Singles, surveyed: Codes, gap: float) -> Codes:
    """The samples that may have a replicate: a maximum costs far less than k neighbours."""
    found = []
    for start in range(0, len(single), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(single)))
        closeness = _closeness(single, lengths, rows)
        # So many others are no nearer than the first sample beyond any set of replicates.
        beyond = np.partition(closeness[:, surveyed], -_MOST_REPLICATES)[:, -_MOST_REPLICATES]
        nearest, further = (lengths[rows] - 2 * c for c in (closeness.max(axis=1), beyond))
        found.append(rows[nearest <= gap**2 * further + 1e-5 * lengths[rows]])
    return np.concatenate(found)
