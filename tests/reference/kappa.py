"""Kappa and its standard error, as Fleiss, Cohen and Everitt write them."""

import math


def kappa(a, b, weights=None):
    labels, n = sorted({*a, *b}), len(a)
    k = len(labels)
    if k == 1:
        return math.nan, math.nan
    cells = [(i, j) for i in range(k) for j in range(k)]
    p = dict.fromkeys(cells, 0.0)
    for x, y in zip(a, b, strict=True):
        p[labels.index(x), labels.index(y)] += 1 / n
    power = {"linear": 1, "quadratic": 2}.get(weights)
    w = {(i, j): 1 - (abs(i - j) / (k - 1)) ** power if power else i == j for i, j in cells}
    rows = [sum(p[i, j] for j in range(k)) for i in range(k)]
    columns = [sum(p[i, j] for i in range(k)) for j in range(k)]
    chance = sum(w[i, j] * rows[i] * columns[j] for i, j in cells)
    estimate = (sum(w[cell] * p[cell] for cell in cells) - chance) / (1 - chance)
    by_row = [sum(w[i, j] * columns[j] for j in range(k)) for i in range(k)]
    by_column = [sum(w[i, j] * rows[i] for i in range(k)) for j in range(k)]
    squares = sum(
        p[i, j] * (w[i, j] - (by_row[i] + by_column[j]) * (1 - estimate)) ** 2 for i, j in cells
    )
    variance = (squares - (estimate - chance * (1 - estimate)) ** 2) / (n * (1 - chance) ** 2)
    return estimate, math.sqrt(max(variance, 0))


def list_kappa(first, second, universe):
    return kappa([gene in first for gene in universe], [gene in second for gene in universe])
