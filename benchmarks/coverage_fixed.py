"""How often the intervals of fixed scores cover, and how often a leaderboard finds a false gap.

python benchmarks/coverage_fixed.py [auc] [concordance] [leaderboard] [--runs 1000] [--seed 0]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import ndtri

import validomics as vo

# Positives, negatives, true AUC, the shape of the scores, and samples a patient.
AUC_CELLS = [
    (15, 15, 0.95, "normal", 1),
    (15, 100, 0.95, "normal", 1),
    (15, 100, 0.95, "wide", 1),
    (15, 300, 0.95, "missed", 1),
    (15, 60, 0.85, "wide", 1),
    (4, 40, 0.7, "normal", 1),
    (8, 200, 0.5, "normal", 1),
    (25, 12, 0.995, "skewed", 1),
    (30, 70, 0.1, "skewed", 1),
    (300, 300, 0.8, "normal", 1),
    (15, 40, 0.95, "normal", 3),
    (6, 20, 0.75, "wide", 4),
]
# Patients, the share with an event, the log hazard ratio, the method, and samples a patient.
CONCORDANCE_CELLS = [
    (100, 0.04, 1.0, "harrell", 1),
    (150, 0.1, 0.0, "harrell", 1),
    (150, 0.1, 1.5, "harrell", 1),
    (150, 0.1, 4.5, "harrell", 1),
    (20, 0.9, 8.0, "harrell", 1),
    (30, 0.5, 0.7, "harrell", 1),
    (300, 0.6, 0.7, "harrell", 1),
    (100, 0.3, 1.5, "uno", 1),
    (50, 0.3, 3.0, "harrell", 3),
]
# Entrants, patients, events, the risks' correlation with the hazard, and within families of five.
BOARD_CELLS = [
    *((count, 200, 120, *kind) for count in (5, 20, 100) for kind in ((0, 0), (0.7, 0), (0, 0.9))),
    (2, 200, 120, 0, 0),
    (20, 40, 25, 0, 0),
    (20, 200, 10, 0, 0),
    (20, 200, 15, 0.9, 0),
    (100, 200, 30, 0, 0),
    (5, 100, 3, 0, 0),
    (5, 100, 1, 0, 0),
]


def auc_of_a_cohort(rng, positives, negatives, truth, shape, samples):
    y = np.repeat([1, 0], [positives, negatives])
    noise = np.sqrt(0.7) * rng.normal(size=len(y)) + np.sqrt(0.3) * rng.normal(
        size=(samples, len(y))
    )
    if shape == "missed":  # a few positives look just like negatives
        scores = noise + 50 * y * (rng.random(len(y)) < 2 * truth - 1)
    elif shape == "skewed":
        scores = rng.exponential(size=noise.shape) * np.where(y, truth / (1 - truth), 1)
    else:
        spread = 2 if shape == "wide" else 1
        scores = np.where(y, spread * noise + np.hypot(spread, 1) * ndtri(truth), noise)
    patients = np.tile(np.arange(len(y)), samples) if samples > 1 else None
    return vo.auc(np.tile(y, samples), scores.ravel(), cluster=patients)


def concordance_of_a_cohort(rng, patients, effect, method, samples, follow_up):
    risk = rng.normal(size=patients)
    death = rng.exponential(np.exp(-effect * risk))
    censoring = follow_up * rng.uniform(0.5, 1.5, patients)
    ranks = pd.Series(np.minimum(death, censoring)).rank().to_numpy()  # times span many decades
    horizon = np.sum(np.minimum(death, censoring) < follow_up) + 0.5 if method == "uno" else None
    measured = risk + (0.2 * rng.normal(size=(samples, patients)) if samples > 1 else 0)
    time, event, cluster = (np.tile(v, samples) for v in (ranks, death < censoring, ranks))
    return vo.concordance(
        time, event, measured.ravel(), method, None, None, cluster if samples > 1 else None, horizon
    )


def coverage(results, truth):
    results = [result for result in results if not np.isnan(result.se)]
    low, high = np.transpose([result.confidence_interval() for result in results])
    estimates, errors = np.transpose([(result.estimate, result.se) for result in results])
    return {
        "truth": truth,
        "covers": np.mean((low <= truth) & (truth <= high)),
        "width": np.mean(high - low),
        "Wald covers": np.mean(abs(estimates - truth) <= 1.96 * errors),
    }


def auc_row(rng, runs, *cell):
    return coverage([auc_of_a_cohort(rng, *cell) for _ in range(runs)], cell[2])


def concordance_row(rng, runs, patients, events, effect, method, samples):
    follow_up = np.quantile(rng.exponential(np.exp(-effect * rng.normal(size=50_000))), events)
    design = effect, method, samples, follow_up
    truth = concordance_of_a_cohort(rng, 300_000, *design).estimate
    return coverage([concordance_of_a_cohort(rng, patients, *design) for _ in range(runs)], truth)


def board_of_equals(rng, entrants, patients, events, signal, kinship):
    hazard = rng.normal(size=(patients, 1))
    death = rng.exponential(np.exp(-2 * hazard[:, 0]))
    seen = death <= np.sort(death)[events - 1]
    own, shared = rng.normal(size=(2, patients, entrants))
    noise = np.sqrt(1 - kinship) * own + np.sqrt(kinship) * shared[:, np.arange(entrants) // 5]
    risks = signal * hazard + np.sqrt(1 - signal**2) * noise
    return vo.leaderboard(death, seen, risks, subsamples=0, permutations=0, communities=0).table


def board_row(rng, runs, *cell):
    tables = (board_of_equals(rng, *cell) for _ in range(runs))
    return {"declares a gap": np.mean([not table["may_be_best"].all() for table in tables])}


PARTS = {
    "auc": (auc_row, AUC_CELLS),
    "concordance": (concordance_row, CONCORDANCE_CELLS),
    "leaderboard": (board_row, BOARD_CELLS),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generator = np.random.default_rng(arguments.seed)
    for part in arguments.parts:
        row, cells = PARTS[part]
        rows = {str(cell): row(generator, arguments.runs, *cell) for cell in cells}
        print(part, pd.DataFrame(rows).T.round(3).to_string(), sep="\n", flush=True)
