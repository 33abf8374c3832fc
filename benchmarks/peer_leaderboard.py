"""The leaderboard as one would script it around the fastest peers.

`survival` gives the standard errors, and coxdev, which is quicker without them, the bare scores.
As a command: `python -m benchmarks.peer_leaderboard OUTCOMES PREDICTIONS OUTPUT`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from coxdev import CoxDeviance
from scipy import special
from survival import _survival


def rust_fit(time, event, risk, **options):
    data = _survival.SurvivalData(time, event)
    risks = _survival.CovariateMatrix(risk, len(risk), 1)
    return _survival.concordancefit(data, risks, reverse=True, **options)


def evaluate(time, event, risks: pd.DataFrame):
    rng, matrix = np.random.default_rng(0), risks.to_numpy()
    n, models = matrix.shape
    fits = [rust_fit(time, event, risk, influence=1) for risk in matrix.T.copy()]
    scores = np.array([fit.concordance[0] for fit in fits])
    influence = np.array([np.ravel(fit.dfbeta) for fit in fits])
    order = np.argsort(-scores)
    gap_se = np.linalg.norm(influence - influence[order[0]], axis=1)
    pvalues = 2 * special.ndtr((scores - scores.max()) / np.maximum(gap_se, 1e-300))
    columns = {"concordance": scores, "se": np.linalg.norm(influence, axis=1), "pvalue": pvalues}

    subsamples = (rng.permutation(n)[: round(0.8 * n)] for _ in range(100))
    resampled = [CoxDeviance(time[k], event[k]).c_index(matrix[k]) for k in subsamples]
    score, ranks = CoxDeviance(time, event).c_index, risks.rank().to_numpy()
    random = {
        size: [score(ranks[:, rng.permutation(models)[:size]].sum(axis=1)) for _ in range(100)]
        for size in (5, 10, 20, 50)
        if size <= models
    }
    return {
        "table": pd.DataFrame(columns, risks.columns).iloc[order],
        "ranks": pd.DataFrame(resampled).rank(axis=1, ascending=False)[order],
        "null": pd.DataFrame(score(rng.random((n, 1000)))),
        "top": pd.DataFrame(score(ranks[:, order].cumsum(axis=1))),
        "random": pd.DataFrame(random),
    }


def main(outcomes: Path, predictions: Path, output: Path) -> None:
    from matplotlib.figure import Figure

    patients = pd.read_csv(outcomes, index_col=0)
    files = sorted(predictions.iterdir()) if predictions.is_dir() else [predictions]
    risks = pd.concat([pd.read_csv(f, index_col=0).loc[patients.index] for f in files], axis=1)
    results = evaluate(patients["time"].to_numpy(), patients["event"].to_numpy(np.int32), risks)
    output.mkdir(exist_ok=True)
    for name, table in results.items():
        table.to_csv(output / f"{name}.csv")
    best = results["table"].head(20)
    figures = [Figure(layout="constrained") for _ in range(4)]
    figures[0].subplots().errorbar(best["concordance"], best.index, xerr=1.96 * best["se"])
    figures[1].subplots().boxplot(results["ranks"].iloc[:, :20])
    figures[2].subplots().hist([results["null"][0], results["table"]["concordance"]], density=True)
    left, right = figures[3].subplots(1, 2)
    left.plot(results["top"])
    right.boxplot(results["random"])
    for number, figure in enumerate(figures):
        figure.savefig(output / f"{number}.svg")
    results["table"].to_html(output / "report.html")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
