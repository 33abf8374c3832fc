"""The study's statistics beside scikit-learn and, where no package has them, vectorised NumPy.

They have no command of their own: the command line reaches them through `validomics study`.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn import metrics

import validomics as vo
from benchmarks.timing import Row, best_time
from tests.reference.leave_pair_out import draw_counts, least_variance


def numpy_fisher(X, y):
    X = np.asarray(X)
    high, low = X[y == 1], X[y == 0]
    return (high.mean(0) - low.mean(0)) ** 2 / (high.var(0, ddof=1) + low.var(0, ddof=1))


def numpy_information(X, y):
    return np.sort(numpy_fisher(X, y))[::-1][: len(y)].cumsum()


def midrank_delong(y, a, b):
    """The SE of a difference by Sun and Xu's midrank method."""
    scores = np.array([a, b])
    ranks, variance = rankdata(scores, axis=1), 0
    for cases in (y == 1, y == 0):
        placements = (ranks[:, cases] - rankdata(scores[:, cases], axis=1)) / (~cases).sum()
        variance += (placements[0] - placements[1]).var(ddof=1) / cases.sum()
    return np.sqrt(variance)


def outcome_rows(y, scores):
    """For each positive, twice its outcomes against the negatives under every model."""
    low = np.ascontiguousarray(scores[:, y == 0])
    for high in scores[:, y == 1].T[:, :, None]:
        yield (high > low).view(np.int8) + (high >= low).view(np.int8)


def numpy_lpo_residuals(y, scores, counts):
    """The pair means, and the residuals summed by replicate and case."""
    N, M = counts[:, y == 1], counts[:, y == 0]
    low, unseen = np.ascontiguousarray(scores[:, y == 0]), np.ascontiguousarray(M == 0)
    means, by_high, by_low = [], np.zeros(N.shape), np.zeros(M.shape)
    for i, high in enumerate(scores[:, y == 1].T):
        out = np.flatnonzero(N[:, i] == 0)
        own, others, met = high[out, None], low[out], unseen[out]
        wins = ((own > others).view(np.int8) + (own >= others).view(np.int8)) * met
        meetings = 2 * met.sum(0)
        means.append(wins.sum(0) / meetings)
        residuals = (wins - met * (2 * means[-1])) / meetings
        by_high[out, i] = residuals.sum(1)
        by_low[out] += residuals
    return np.array(means), by_high, by_low


def numpy_lpo_se(y, counts, means, by_high, by_low):
    shift = by_high.sum(1) / means.size
    variance = testing = 0.0
    for draws, sums, axis in ((counts[:, y == 1], by_high, 1), (counts[:, y == 0], by_low, 0)):
        n = draws.shape[1]
        influence = means.mean(axis) - means.mean() + n * shift @ draws
        noise = sums / means.shape[axis] + (n * (draws - 1) - 1) * shift[:, None]
        variance += (influence @ influence - np.vdot(noise, noise)) / n**2
        testing += means.mean(axis).var() / n
    least = least_variance(means, sum(1 / n for n in means.shape))
    return np.sqrt(max(variance, testing, least) + shift @ shift)


def numpy_lpo(y, scores, counts):
    return numpy_lpo_se(y, counts, *numpy_lpo_residuals(y, scores, counts))


def numpy_lpo_difference(y, a, b, counts):
    first, second = (numpy_lpo_residuals(y, scores, counts) for scores in (a, b))
    return numpy_lpo_se(y, counts, *map(np.subtract, first, second))


def numpy_training_variance(y, scores):
    models, n1, n0 = len(scores), (y == 1).sum(), (y == 0).sum()
    by_high, by_pair, by_low, single = [], [], np.zeros((models, n0), np.int32), 0
    for outcomes in outcome_rows(y, scores):
        by_high.append(outcomes.sum(1, dtype=np.int32))
        by_pair.append(outcomes.sum(0, dtype=np.int32))
        by_low += outcomes
        single += by_high[-1].sum() + 2 * np.count_nonzero(outcomes == 2)
    high, pair, low = (np.array(sums, dtype=float) for sums in (by_high, by_pair, by_low))
    within = (high.sum(0) ** 2).sum() - (high**2).sum() - (low**2).sum() + single
    pooled = pair.sum() ** 2 - (pair.sum(0) ** 2).sum() - (pair.sum(1) ** 2).sum() + (pair**2).sum()
    return (within - (pooled - within) / (models - 1)) / (
        4 * models * n1 * (n1 - 1) * n0 * (n0 - 1)
    )


def race(feature, size, ours, peer_name, peer, *arguments, target=2.0, agree_on=None) -> Row:
    if agree_on:
        np.testing.assert_allclose(getattr(ours(*arguments), agree_on), peer(*arguments), 1e-6)
    seconds, peer_seconds = (best_time(partial(call, *arguments), 0.3) for call in (ours, peer))
    return Row(feature, "Python", size, seconds, peer_name, peer_seconds, target)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def cohort(n, *models):
        y = rng.permutation(np.arange(n) % 4 == 0).astype(int)
        return y, *(rng.normal(size=(*models, n)) + rng.normal(size=n) + y for _ in range(2))

    for n, features, target in ((60, 2000, 2), (230, 22283, 5)):
        y, X, size = cohort(n)[0], rng.normal(size=(n, features)), f"{n} × {features:,}"
        for kind, matrix in {"": X, ", DataFrame": pd.DataFrame(X)}.items():
            contest = ("Fisher scores", size + kind, vo.fisher_scores, "NumPy", numpy_fisher)
            yield race(*contest, matrix, y, target=target)
        contest = ("cumulative information", size, vo.cumulative_information, "NumPy")
        yield race(*contest, numpy_information, X, y)

    for n, target in ((100, 2), (1_000_000, 4)):
        (y, a, b), size = cohort(n), f"n = {n:,}"
        contest = (vo.auc, "scikit-learn, AUC alone", metrics.roc_auc_score, y)
        yield race("AUC with SE", size, *contest, a, target=target, agree_on="estimate")
        yield race("AUC with SE", size + ", tied", *contest, a.round(1), target=target)
        contest = (vo.compare_auc, "SciPy midranks", midrank_delong)
        yield race("paired AUC test", size, *contest, y, a, b, agree_on="se")
        yield race("ROC curve", size, vo.roc_curve, "scikit-learn", metrics.roc_curve, y, a)

    for replicates, n in ((200, 60), (5000, 130), (1000, 1000)):
        (y, a, b), size = cohort(n, replicates), f"B = {replicates:,}, n = {n:,}"
        counts = np.ascontiguousarray(draw_counts(rng, y, replicates))
        contest = ("leave-pair-out AUC", size, vo.lpo_auc, "our NumPy, a baseline", numpy_lpo)
        yield race(*contest, y, a, counts, agree_on="se")
        contest = ("paired leave-pair-out test", size, vo.compare_lpo_auc, "our NumPy, a baseline")
        yield race(*contest, numpy_lpo_difference, y, a, b, counts, agree_on="se")
        contest = ("variance components", size, vo.variance_components, "our NumPy, a baseline")
        yield race(*contest, numpy_training_variance, y, a, agree_on="training")
