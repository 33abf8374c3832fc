"""The study's peer: one inner fold as a careful user of scikit-learn would write it.

Class moments are computed once for all selectors, features are standardised once for all sizes,
one neighbour search serves both k, input checks are off, and all AUCs come from one NumPy call.
"""

import numpy as np
import sklearn
from scipy.stats import rankdata
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from validomics.learners.grid.grid import SIZES


def top(scores, count):
    best = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
    return best[np.argsort(-scores[best])]


def signatures(X, y, test):
    """Each selector's training and test features, at the largest size."""
    size, a, b = SIZES[-1], X[y], X[~y]
    gap = (a.mean(0) - b.mean(0)) ** 2
    var_a, var_b = a.var(0, ddof=1), b.var(0, ddof=1)
    pool = top(gap / (var_a / len(a) + var_b / len(b)), 500)
    bss_wss = top(gap / (var_a * (len(a) - 1) + var_b * (len(b) - 1)), size)
    r = np.corrcoef(X[:, pool].T)
    free, seeds, means = np.ones(len(pool), bool), [], []
    while len(seeds) < size and free.any():
        seeds.append(free.argmax())
        family = free & (np.abs(r[seeds[-1]]) > 0.75)
        means.append(family * np.sign(r[seeds[-1]]) / family.sum())
        free &= ~family
    for columns in (pool[:size], pool[seeds], bss_wss, top(gap, size)):
        yield X[:, columns], test[:, columns]
    yield X[:, pool] @ np.transpose(means), test[:, pool] @ np.transpose(means)


def classifier_scores(train, y, test):
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1)
    qda = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1)
    for model in (lda, qda, LogisticRegression(solver="liblinear"), SVC(gamma=0.5), SVC(gamma=2)):
        yield model.fit(train, y).decision_function(test)
    a, b = train[y], train[~y]  # scikit-learn has no DLDA
    yield test @ ((a.mean(0) - b.mean(0)) / (a.var(0) * len(a) + b.var(0) * len(b)))
    votes = y[NearestNeighbors(n_neighbors=11).fit(train).kneighbors(test, return_distance=False)]
    yield votes[:, :3].mean(1)
    yield votes.mean(1)


def inner_fold(X, y, rows, test_rows):
    """The AUCs of 5 selectors × 14 sizes × 8 classifiers."""
    scores = []
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for train, test in signatures(X[rows], y[rows], X[test_rows]):
            mean, sd = train.mean(0), train.std(0, ddof=1)
            train, test = (train - mean) / sd, (test - mean) / sd
            for size in SIZES:
                scores += classifier_scores(train[:, :size], y[rows], test[:, :size])
    positive = y[test_rows]
    mean_rank = rankdata(scores, axis=1)[:, positive].mean(axis=1)
    return (mean_rank - (positive.sum() + 1) / 2) / (~positive).sum()
