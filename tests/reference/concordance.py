"""Concordance by looking at every pair."""

import numpy as np


def uncensored_before(t, time, event, weights):
    """Kaplan and Meier's chance of no censoring before t; events at a time leave first."""
    chance = 1.0
    for c in np.unique(time[~event & (time < t)]):
        censored = weights[~event & (time == c)].sum()
        if censored:
            chance *= 1 - censored / (censored + weights[time > c].sum())
    return chance


def concordance(time, event, risk, method="harrell", strata=None, weights=None, horizon=None):
    """Return C, the five counts and the influence values."""
    time, event, risk = np.asarray(time), np.asarray(event, bool), np.asarray(risk)
    n = len(time)
    strata = np.zeros(n) if strata is None else np.asarray(strata)
    weights = np.ones(n) if weights is None else np.asarray(weights)
    counts, earned, offered = np.zeros(5), np.zeros(n), np.zeros(n)
    for i in np.flatnonzero(event & (time <= (np.inf if horizon is None else horizon))):
        peers = strata == strata[i]
        event_weight = weights[i]
        if method == "uno" and event[peers].sum() > 1 and event_weight:
            chance = uncensored_before(time[i], time[peers], event[peers], weights[peers])
            event_weight = event_weight / chance**2
        for j in np.flatnonzero(peers):
            weight = event_weight * weights[j]
            if time[j] > time[i] or (time[j] == time[i] and not event[j] and method != "dream"):
                kind = 0 if risk[i] > risk[j] else 1 if risk[i] < risk[j] else 2
            elif time[j] == time[i] and event[j] and j > i:
                kind = 4 if risk[i] == risk[j] else 3
            else:
                continue
            counts[kind] += weight
            if kind < 3 or method == "dream":
                earned[[i, j]] += weight * (1, 0, 0.5, 0, 1)[kind]
                offered[[i, j]] += weight
    if not offered.any():
        return np.nan, counts, np.full(n, np.nan)
    c = earned.sum() / offered.sum()
    return c, counts, (earned - c * offered) / (offered.sum() / 2)
