import numpy as np
import pandas as pd

from validomics.learners.penalized.response import Response

QUICK = {"selectors": ["welch"], "classifiers": ["dlda"], "sizes": [2, 5]}


def cohort(n=60, p=80, effect=1.0, seed=0):
    """Features in five correlated blocks, some of them against their block; 40% positives."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) < 0.4 * n
    blocks = rng.normal(size=(n, 5)) + np.outer(y, [effect, effect / 2, 0, 0, 0])
    X = blocks[:, np.arange(p) % 5] * rng.uniform(-2, 3, p) + rng.normal(size=(n, p))
    return X * rng.uniform(0.5, 2, p) + 8, y


def named_cohort(n=90, p=80, **options):
    X, y = cohort(n, p, **options)
    ids = pd.Index([f"S{i}" for i in range(n)], name="id")
    outcome = pd.Series(np.where(y, "yes", "no"), ids, name="response")
    return pd.DataFrame(X, ids, [f"G{j}" for j in range(p)]), outcome


FAMILIES = ("binomial", "gaussian", "multinomial", "cox")


def regression_cohort(family, n=60, p=150, seed=0):
    """Correlated features on unlike scales, and an outcome; Cox's has tied times."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 5))[:, np.arange(p) % 5]
    signal = X[:, 0] - X[:, 1] + X[:, -1] / 2 + rng.normal(size=n)
    rank = signal.argsort().argsort()
    if family == "cox":
        time = np.ceil(8 * rng.exponential(np.exp(-signal / 2)))
        y = np.column_stack([time + 1, rng.random(n) < 0.7])
    else:
        classes = {"binomial": rank >= 0.6 * n, "multinomial": rank * 3 // n}
        y = classes.get(family, signal).astype(float)
    return X * rng.lognormal(size=p) + rng.normal(8, 2, p), y


def response_of(family, y, efron=True):
    if family == "cox":
        return Response.of_vector(family, y[:, 1], y[:, 0], efron)
    if family == "multinomial":
        return Response.of_classes(y.astype(int), 3)
    return Response.of_vector(family, y)
