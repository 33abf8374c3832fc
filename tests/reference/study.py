"""The classifier study, written plainly: copies are real rows, and every fit starts afresh."""

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC


def ranking(X, y, rule):
    varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
    a, b = X[y][:, varying], X[~y][:, varying]
    gap = np.abs(a.mean(0) - b.mean(0))
    with np.errstate(divide="ignore"):
        if rule == "mean_difference":
            score = gap
        elif rule == "bss_wss":
            centre = X[:, varying].mean(0)
            between = sum(len(c) * (c.mean(0) - centre) ** 2 for c in (a, b))
            score = between / sum(((c - c.mean(0)) ** 2).sum(0) for c in (a, b))
        else:
            score = gap / np.sqrt(a.var(0, ddof=1) / len(a) + b.var(0, ddof=1) / len(b))
    # Single precision, so that scores which differ only by rounding are equal.
    return varying[np.argsort(-score.astype(np.float32), kind="stable")]


def signature(X, y, rule, size):
    """For each slot, {column: coefficient}."""
    order = ranking(X, y, rule)
    if rule not in ("decorrelated", "metagene"):
        return [{column: 1.0} for column in order[:size]]
    with np.errstate(divide="ignore", invalid="ignore"):
        r = np.corrcoef(X.T)
    families = {}
    for place, column in enumerate(order):
        seed = next((s for s in families if abs(r[s, column]) > 0.75), None)
        if seed is None and len(families) < size:
            families[column] = {column: 1.0}
        elif seed is not None and rule == "metagene" and place < 500:
            families[seed][column] = np.sign(r[seed, column])
    return [{c: sign / len(f) for c, sign in f.items()} for f in families.values()]


def features(X, slots):
    return np.column_stack([sum(w * X[:, c] for c, w in slot.items()) for slot in slots])


def gaussian(train, y, test, covariances):
    log_density = [
        stats.multivariate_normal(train[y == label].mean(0), covariances[label]).logpdf(test)
        + np.log(np.mean(y == label))
        for label in (0, 1)
    ]
    return np.atleast_1d(log_density[1] - log_density[0])


def classify(classifier, train, y, test):
    """Scores of one of our classifiers, by scikit-learn, libsvm or the formula."""
    mean, sd = train.mean(0), train.std(0, ddof=1)
    train, test = (train - mean) / sd, (test - mean) / sd
    kind, eye = type(classifier).__name__, np.eye(train.shape[1])
    if kind == "KNN":
        distances = ((test[:, None] - train) ** 2).sum(2).round(9)
        return y[np.argsort(distances, axis=1, kind="stable")[:, : classifier.k]].mean(1) - 0.5
    if kind == "Logistic":
        model = LogisticRegression(C=classifier.C, solver="newton-cholesky", tol=1e-12)
        return model.fit(train, y).decision_function(test)
    if kind == "SVM":
        model = SVC(gamma=classifier.gamma, C=classifier.C, tol=1e-7)
        return model.fit(train, y).decision_function(test)
    own = [np.atleast_2d(np.cov(train[y == label].T)) for label in (0, 1)]
    pooled = (own[0] * ((~y).sum() - 1) + own[1] * (y.sum() - 1)) / (len(y) - 2)
    if kind == "DLDA":
        return gaussian(train, y, test, [pooled * eye] * 2)
    chosen = own if kind == "QDA" else [pooled] * 2
    return gaussian(train, y, test, [c + classifier.ridge * eye for c in chosen])


def grid_scores(X, y, weights, test, grid, covariates=None):
    """Test case × selector × classifier × size."""
    rows = np.repeat(np.arange(len(weights)), weights)
    covariates = np.empty((len(X), 0)) if covariates is None else covariates
    out = np.empty((len(test), *grid.shape))
    for s, rule in enumerate(grid.selectors.values()):
        slots = signature(X[rows], y[rows], rule, grid.sizes[-1])
        for z, size in enumerate(grid.sizes):
            F = np.hstack([covariates, features(X, slots[:size])])
            for c, classifier in enumerate(grid.classifiers.values()):
                out[:, s, c, z] = classify(classifier, F[rows], y[rows], F[test])
    return out


def aucs(y, scores, weights=None):
    """Of each model, by counting pairs; the first is checked against scikit-learn."""
    rows = np.repeat(np.arange(len(y)), 1 if weights is None else weights)
    y, scores = y[rows], scores[rows]
    result = (np.sign(scores[y][:, None] - scores[~y]).mean(axis=(0, 1)) + 1) / 2
    assert abs(result.flat[0] - roc_auc_score(y, scores.reshape(len(y), -1)[:, 0])) < 1e-12
    return result


def procedure(X, y, weights, inner_folds, test, grid):
    """Scores (test case × model) and sizes of each pair, and last of the best of the grid."""
    inner = []
    for fold in inner_folds:
        held = np.flatnonzero(weights - fold)
        inner.append(aucs(y[held], grid_scores(X, y, fold, held, grid), weights[held]))
    mean = np.mean(inner, axis=0).round(10)
    picks = [(s, c, int(mean[s, c].argmax())) for s, c in np.ndindex(mean.shape[:2])]
    picks.append(min(picks, key=lambda pick: (-mean[pick], pick[2])))
    scores = grid_scores(X, y, weights, test, grid)
    return np.column_stack([scores[:, *p] for p in picks]), [grid.sizes[p[2]] for p in picks]
