"""MAQC-II's three endpoints at the paper's settings, as in docs/methods/results.md.

Usage: python scripts/maqc_study.py DATA_FOLDER FIGURE_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import validomics as vo
from validomics.reporting.figures import COLOURS, GREY, Plot, styled

# Outcome, ER-negative patients only, signature sizes, the learning curve's sample sizes, its goal
ENDPOINTS = {
    "ER status": ("er", False, range(2, 16), range(60, 221, 20), 0.95),
    "pCR": ("pcr", False, range(2, 42, 3), range(50, 211, 20), 0.8),
    "pCR in ER-negative": ("pcr", True, range(2, 42, 3), range(25, 86, 15), 0.7),
}
ESTIMATES = {"cv": "cv_auc", "bootstrap": "lpo_auc", "validation": "validation_auc"}


def with_interval(auc: vo.Estimate) -> str:
    return "{:.3f} ({:.2f} to {:.2f})".format(auc.estimate, *auc.confidence_interval())


def describe(study: vo.Study, default: vo.Study) -> dict[str, str]:
    table = study.table
    cohorts = study.outcome.positive, study.evidence["validation"].outcome.positive
    row = {"training; validation (positives)": "; ".join(f"{len(y)} ({y.sum()})" for y in cohorts)}
    row["information in the best 40 genes"] = f"{study.information[40]:.1f}"
    for by in ESTIMATES:
        row[f"best of the grid, {by}"] = with_interval(study.estimate(by=by))
    for by in default.evidence:
        row[f"blend, {by}"] = with_interval(default.estimate(by=by))
    row["top row of the table, cv"] = f"{table['cv_auc'].max():.3f}"
    for column in ("cv_auc", "lpo_auc", "validation_auc", "validation_mean"):
        row[f"40 models, `{column}`"] = "{:.3f} ({:.2f} to {:.2f})".format(
            *table[column].agg(["mean", "min", "max"])
        )
    for by in ("cv", "bootstrap"):
        against_final = np.sqrt(((table[ESTIMATES[by]] - table["validation_auc"]) ** 2).mean())
        row[f"RMSE of {by}: mean; final model"] = f"{study.rmse[by]:.3f}; {against_final:.3f}"
    row["mean SD from training; testing"] = "{:.3f}; {:.3f}".format(
        *table[["training_sd", "testing_sd"]].mean()
    )
    return row


@styled
def plot_endpoints(studies: dict[str, vo.Study], curves: dict[str, vo.LearningCurve]) -> Plot:
    figure = Plot(9, 3.7)
    left, right = figure.subplots(1, 2)
    left.plot([0.45, 1], [0.45, 1], color=GREY, linewidth=0.8, linestyle=":")
    for (name, study), colour in zip(studies.items(), COLOURS, strict=False):
        left.scatter(study.table["lpo_auc"], study.table["validation_mean"], 10, colour, label=name)
        seen = curves[name].table
        fit = curves[name].predict(np.linspace(*seen["training_size"].agg(["min", "max"]), 50))
        right.fill_between(fit.index, fit["low"], fit["high"], color=colour, alpha=0.15, lw=0)
        right.plot(fit["auc"], color=colour)
        right.scatter(seen["training_size"], seen["auc"], 12, colour)
    left.set(title="40 models an endpoint", xlabel="Bootstrap AUC", ylabel="Mean validation AUC")
    right.set(title="Would more patients help?", xlabel="Training patients", ylabel="AUC")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def main(data: Path, figures: Path) -> None:
    cohort = vo.read_cohort(data / "maqc/expression.csv.gz", data / "maqc/samples.csv")
    studies, curves, columns = {}, {}, {}
    for name, (outcome, er_negative, sizes, sample_sizes, goal) in ENDPOINTS.items():
        samples = cohort.samples[cohort.samples["er"] == 0] if er_negative else cohort.samples
        X, y = cohort.expression.loc[samples.index], samples[outcome]
        trains = samples["split"] == "training"
        cohorts = X[trains], y[trains], (X[~trains], y[~trains])
        studies[name] = vo.study(*cohorts, models="grid", sizes=sizes, repeats=10, bootstraps=5000)
        columns[name] = describe(studies[name], vo.study(*cohorts, models="blend"))
        curves[name] = curve = vo.learning_curve(X, y, sample_sizes, models="grid", sizes=sizes)
        print(name, curve, curve.patients_needed(goal), curve.table.round(3), sep="\n")
    print(pd.DataFrame(columns).to_csv(sep="|"))

    aucs = pd.DataFrame({name: study.table["validation_mean"] for name, study in studies.items()})
    total = aucs.to_numpy().var()
    print(
        f"Share of the variance of validation_mean: endpoint {aucs.mean().var(ddof=0) / total:.1%}"
    )
    for level in aucs.index.names:
        means = aucs.mean(axis=1).groupby(level).mean()
        print(f"{level} {means.var(ddof=0) / total:.1%}", means.round(3).to_dict())
    plot_endpoints(studies, curves).savefig(figures / "maqc.png", dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
