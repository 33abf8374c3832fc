"""Penalised objectives and nearest shrunken centroids, straight from their definitions."""

import numpy as np
from scipy import special


def cox_loss(eta, time, event, weights, efron):
    total = 0.0
    for moment in np.unique(time[event & (weights > 0)]):
        tied, at_risk = event & (time == moment) & (weights > 0), (time >= moment) & (weights > 0)
        top = eta[at_risk].max()
        risk = weights[at_risk] @ np.exp(eta[at_risk] - top)
        leaving = weights[tied] @ np.exp(eta[tied] - top)
        shares = np.arange(tied.sum()) / tied.sum() * efron
        total += weights[tied].mean() * np.log(risk - shares * leaving).sum()
        total -= weights[tied] @ (eta[tied] - top)
    return total


def mean_loss(family, eta, y, weights, efron=False):
    """`eta` is samples × outputs. For Cox's model `y` is a time and an event in two columns."""
    if family == "cox":
        return cox_loss(eta[:, 0], y[:, 0], y[:, 1] > 0, weights, efron) / weights.sum()
    if family == "gaussian":
        losses = (y - eta[:, 0]) ** 2 / 2
    elif family == "binomial":
        losses = np.logaddexp(0, eta[:, 0]) - y * eta[:, 0]
    else:
        losses = special.logsumexp(eta, axis=1) - eta[np.arange(len(y)), y.astype(int)]
    return np.average(losses, weights=weights)


def weighted_sd(X, weights):
    gaps = X - np.average(X, axis=0, weights=weights)
    return np.sqrt(np.average(gaps**2, axis=0, weights=weights))


def objectives(X, y, family, l1_ratio, weights, n_free, lambdas, intercept, coef, efron=False):
    """The objective at each penalty. The last `n_free` columns are not penalised."""
    sd, values = weighted_sd(X, weights), []
    for penalty, origin, beta in zip(lambdas, intercept, coef, strict=True):
        beta = beta.reshape(-1, X.shape[1])
        shrunk = (beta * sd)[:, : X.shape[1] - n_free]
        size = l1_ratio * np.abs(shrunk).sum() + (1 - l1_ratio) * (shrunk**2).sum() / 2
        values.append(mean_loss(family, X @ beta.T + origin, y, weights, efron) + penalty * size)
    return np.array(values)


def centroid_probabilities(X, classes, centroids):
    """PAM's class probabilities, given the shrunken centroids."""
    means = np.array([X[classes == k].mean(axis=0) for k in range(len(centroids))])
    sd = np.sqrt(((X - means[classes]) ** 2).sum(axis=0) / (len(X) - len(centroids)))
    distances = (((X[:, None] - centroids) / (sd + np.median(sd))) ** 2).sum(axis=2)
    return special.softmax(np.log(np.bincount(classes) / len(X)) - distances / 2, axis=1)
