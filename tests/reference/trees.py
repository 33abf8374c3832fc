"""Forests and Cox boosting, slowly: every split is tried on the values themselves."""

import numpy as np

MASK = 2**64 - 1


class SplitMix:
    def __init__(self, seed):
        self.state = seed

    def below(self, bound):
        self.state = z = (self.state + 0x9E3779B97F4A7C15) & MASK
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
        z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
        return ((z ^ z >> 31) >> 32) * bound >> 32


class Grower:
    def __init__(self, X, bins, seed, candidates, least, ridge=0, depth=np.inf):
        self.X, self.random, self.shuffled = X, SplitMix(seed), list(range(X.shape[1]))
        self.candidates, self.least, self.ridge, self.depth = candidates, least, ridge, depth
        self.codes = X.copy()
        for column in self.codes.T:
            if len(set(column)) > bins:
                column[:] = np.floor((column < column[:, None]).sum(axis=1) * (bins / len(X)))

    def leaves(self, drawn, size, weight, sums):
        """For each leaf, which rows of X fall in it."""

        def gain(rows):
            return np.sum(sums[rows].sum(axis=0) ** 2) / (weight[rows].sum() + self.ridge)

        nodes = [(np.ones(len(self.X), bool), 0)]
        for inside, depth in nodes:
            rows, best = inside & drawn, None
            mean = sums[rows].sum(axis=0) / weight[rows].sum()
            mixed = not np.allclose(sums[rows], weight[rows, None] * mean)
            if size[rows].sum() >= 2 * self.least and depth < self.depth and mixed:
                bar = gain(rows)
                for j in self.draw_columns():
                    for code in np.unique(self.codes[rows, j]):
                        first = rows & (self.codes[:, j] <= code)
                        second = rows & ~first
                        if min(size[first].sum(), size[second].sum()) < self.least:
                            continue
                        if (found := gain(first) + gain(second)) > bar * (1 + 1e-12):
                            x = self.X[:, j]
                            bar, best = found, x > (x[first].max() + x[second].min()) / 2
            if best is None:
                yield inside
            else:
                nodes += [(inside & ~best, depth + 1), (inside & best, depth + 1)]

    def draw_columns(self):
        order = self.shuffled
        for i in range(self.candidates):
            k = i + self.random.below(len(order) - i)
            order[i], order[k] = order[k], order[i]
        return order[: self.candidates]


def bootstrap(random, n):
    return np.bincount([random.below(n) for _ in range(n)], minlength=n)


def mortality(time, event, weight, grid):
    steps = [weight[event & (time == t)].sum() / max(weight[time >= t].sum(), 1) for t in grid]
    return np.cumsum(steps).sum()


def forest(X, targets, trees, leaf_size, candidates, seed, follow_up=None):
    """Tree × row × output predictions, and tree × row counts of draws."""
    grower = Grower(X, 256, seed, candidates, leaf_size)
    predictions, draws = np.empty((trees, *targets.shape)), np.empty((trees, len(X)))
    for prediction, weight in zip(predictions, draws, strict=True):
        weight[:] = bootstrap(grower.random, len(X))
        for leaf in grower.leaves(weight > 0, weight > 0, weight, weight[:, None] * targets):
            if follow_up is None:
                prediction[leaf] = np.average(targets, axis=0, weights=weight * leaf)
            else:
                time, event = follow_up
                prediction[leaf] = mortality(time, event, weight * leaf, np.unique(time[event]))
    return predictions, draws


def boost(X, time, event, trees, depth, rate, subsample, seed):
    """The training patients' log hazards. They come in rising order of time."""
    grower, risk = Grower(X, 32, seed, X.shape[1], 3, 1, depth), np.zeros(len(X))
    for _ in range(trees):
        shares = (time >= time[event, None]) * np.exp(risk)
        shares /= shares.sum(axis=1, keepdims=True)
        drawn = np.array([grower.random.below(2**32) < subsample * 2**32 for _ in time])
        slope = drawn * (event - shares.sum(axis=0))
        curvature = drawn * (shares * (1 - shares)).sum(axis=0)
        for leaf in grower.leaves(drawn, curvature, curvature, slope[:, None]):
            risk[leaf] += rate * slope[leaf].sum() / (curvature[leaf].sum() + 1)
    return risk
