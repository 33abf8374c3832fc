"""Risks and their measures, one patient and one pair at a time. `counts` are case weights."""

import numpy as np


def censoring_weights(time, causes, horizon, counts):
    def uncensored(moments):
        chance = 1.0
        for moment in moments:
            leaving = counts[(time == moment) & (causes == 0)].sum()
            chance *= 1 - leaving / (leaving + counts[time > moment].sum())
        return chance

    moments = np.unique(time[(causes == 0) & (time <= horizon)])
    return np.array(
        [
            0.0 if t <= horizon and cause == 0 else count / uncensored(moments[moments < t])
            for t, cause, count in zip(time, causes, counts, strict=True)
        ]
    )


def auc(case, weights, scores):
    a, b = scores[case, None], scores[None, ~case]
    pairs = np.outer(weights[case], weights[~case])
    return (pairs * ((a > b) + (a == b) / 2)).sum() / pairs.sum()


def average_precision(case, weights, scores):
    precisions = [np.average(case[scores >= s], weights=weights[scores >= s]) for s in scores[case]]
    return np.average(precisions, weights=weights[case])


def net_benefit(case, weights, risks, threshold):
    total = 0.0
    for is_case, weight, risk in zip(case, weights, risks, strict=True):
        if risk >= threshold:
            total += weight if is_case else -weight * threshold / (1 - threshold)
    return total / weights.sum()


def cumulative_incidence(hazards, relative, stop):
    risks = []
    for own in relative.T:
        free, risk = 1.0, 0.0
        for at_time in hazards.T[:stop]:
            chances = at_time * own / max(at_time @ own, 1)
            risk, free = risk + free * chances[0], free * (1 - chances.sum())
        risks.append(risk)
    return np.array(risks)
