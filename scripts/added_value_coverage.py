"""How often the interval of the added value covers the truth, as docs/prognosis.md quotes.

The truth is the mean gain in C, on fresh patients, of models fitted to four fifths of a cohort.
"""

import numpy as np

import validomics as vo
from validomics.learners.survival.cox import CoxRegression

PATIENTS, GENES, COHORTS = 150, 50, 150


def simulate(random: np.random.Generator, count: int, effect: float) -> tuple[np.ndarray, ...]:
    """Two clinical columns and then the genes, of which ten share a factor; and time and event."""
    X, factor = random.normal(size=(count, 2 + GENES)), random.normal(size=count)
    X[:, 2:12] += factor[:, None]
    death = random.exponential(np.exp(-0.5 * X[:, 0] - 0.4 * X[:, 1] - effect * factor))
    end = random.exponential(1.5, count)
    return X, np.column_stack([np.minimum(death, end), death < end])


def main() -> None:
    random = np.random.default_rng(0)
    for effect in (0.0, 0.4, 0.8):
        intervals, gains = [], []
        for _ in range(COHORTS):
            X, y = simulate(random, PATIENTS, effect)
            result = vo.prognosis(*y.T, X[:, 2:], X[:, :2], models=[], n_jobs=1)
            intervals.append(result.added_value.confidence_interval())
            (X, y), (X_new, y_new) = (simulate(random, n, effect) for n in (120, 3000))
            both = CoxRegression("auto", [0, 1]).fit(X, y).score(X_new, y_new)
            gains.append(both - CoxRegression().fit(X[:, :2], y).score(X_new[:, :2], y_new))
        (low, high), truth = np.transpose(intervals), np.mean(gains)
        print(
            f"effect {effect}: true gain {truth:+.3f}, covered "
            f"{np.mean((low <= truth) & (truth <= high)):.0%}, gain declared {np.mean(low > 0):.0%}"
        )


if __name__ == "__main__":
    main()
