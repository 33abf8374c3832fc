"""Fisher scores in exact arithmetic."""

import math
from fractions import Fraction
from statistics import mean, variance

import numpy as np


def fisher_scores(X, y):
    scores = []
    for column in np.asarray(X, dtype=float).T:
        high, low = ([Fraction(value) for value in column[y == label]] for label in (1, 0))
        gap, spread = mean(high) - mean(low), variance(high) + variance(low)
        scores.append(float(gap**2 / spread) if spread else math.inf if gap else 0.0)
    return np.array(scores)
