"""How often the default interval holds the final model's true value on new patients.

`python -m benchmarks.coverage [--cohorts N] [--seed S] [CELL ...]` prints the manual's table.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

import validomics as vo
from benchmarks.simulated import World

NEW_PATIENTS = 6000
DLDA = {"selectors": "welch", "classifiers": "dlda", "sizes": [2, 5, 10, 20], "bootstraps": 0}
HORIZON = 1
RISKS = ("brier", "calibration_slope", "observed_over_expected", "net_benefit")


@dataclass(frozen=True)
class Cell:
    about: str
    patients: int
    world: World
    options: dict = field(default_factory=lambda: DLDA)
    figures: tuple[str, ...] = ("auc",)
    share: float = 1.0  # of the cohorts that are asked for


SURVIVAL = World("survival", genes=30, effect=0.35, clinical_effect=0.5)
COX = {"models": [], "compare": ("cox:clinical+top_genes", "cox:clinical"), "top_genes": 5}
SMALL = World(genes=60)
CELLS = {
    "noise": Cell("noise", 80, World(effect=0)),
    "small": Cell("few strong genes", 40, World(effect=1.1)),
    "easy": Cell("few strong genes", 100, World(effect=1.3)),
    "weak": Cell("many weak genes", 150, World(informative=50, effect=0.3)),
    "large": Cell("few genes", 500, World(genes=100, effect=0.4)),
    "skewed": Cell("correlated and skewed", 100, World(effect=0.8, correlation=0.6, skewed=True)),
    "rare": Cell("10% positive", 150, World(effect=0.9, prevalence=0.1)),
    "repeated": Cell("three samples a patient", 50, World(effect=1.0, samples_a_patient=3)),
    "two": Cell("2 repeats", 80, World(effect=0.8), DLDA | {"repeats": 2}),
    "one": Cell("1 repeat", 80, World(effect=0.8), DLDA | {"repeats": 1}),
    "one-gene": Cell("one gene", 60, World(informative=1, effect=1.0), DLDA | {"sizes": [1]}),
    "added": Cell("genes beside age", 120, World(clinical_effect=0.8), figures=("added",)),
    "added-noise": Cell(
        "noise beside age", 100, World(effect=0, clinical_effect=0.8), figures=("added",)
    ),
    "survival": Cell("Cox on top genes", 120, SURVIVAL, COX, ("concordance", "added")),
    "survival-noise": Cell(
        "Cox, noise beside age", 100, replace(SURVIVAL, effect=0), COX, ("concordance", "added")
    ),
    "grid": Cell(
        "the whole grid",
        60,
        replace(SMALL, effect=0.9),
        {"models": "grid", "bootstraps": 0},
        share=1 / 3,
    ),
    "default": Cell("the default", 80, SMALL, {"models": "blend"}, ("auc", *RISKS, "ppv", "npv")),
    "lasso": Cell("lasso", 80, SMALL, {"models": "lasso"}),
    "horizon": Cell(
        "Cox, risks by a horizon",
        150,
        SURVIVAL,
        COX | {"horizons": [HORIZON]},
        tuple(f"{name}_{HORIZON}" for name in ("auc", *RISKS)),
    ),
    "classes": Cell(
        "three classes, the default",
        75,
        World("classes", genes=30, informative=6, effect=1.0),
        {"kind": "classes"},
        ("auc", "balanced_accuracy", "kappa"),
    ),
    "continuous": Cell(
        "a number, the default",
        80,
        World("continuous", genes=40, effect=0.45),
        {"kind": "continuous"},
        ("r2", "rmse", "correlation"),
    ),
}


def analyse(cell: Cell, cohort, seed: int):
    how = cell.options | {"seed": seed, "executor": "inline"}
    if cell.world.kind == "survival":
        return vo.prognosis(cohort.time, cohort.event, cohort.X, cohort.clinical, **how)
    return vo.study(cohort.X, cohort.y, groups=cohort.groups, covariates=cohort.clinical, **how)


def true_value(figure: str, result, new, model: str | None = None) -> float:
    """From `predict` on new patients."""
    if figure == "added":
        with_genes, without = (
            true_value(result.metric().name, result, new, m) for m in result.compared
        )
        return with_genes - without
    table = result.predict(new.X, new.clinical, model=model)
    kept = table["reason"].isna().to_numpy()
    table, new = (
        table[kept],
        SimpleNamespace(**{k: v[kept] for k, v in vars(new).items() if v is not None}),
    )
    if figure.removesuffix(f"_{HORIZON}") in (*RISKS, "ppv", "npv") or figure == f"auc_{HORIZON}":
        return true_of_risks(figure.removesuffix(f"_{HORIZON}"), result, new, table)
    if figure == "concordance":
        return vo.concordance(new.time, new.event, table["score"].to_numpy()).estimate
    if figure == "auc" and result.kind == "binary":
        return vo.auc(new.y, table["score"].to_numpy()).estimate
    if figure == "auc":
        return metrics.roc_auc_score(new.y, table.filter(like="probability"), multi_class="ovo")
    if figure == "r2":
        baseline = np.square(new.y - result.outcome.values.mean()).sum()
        return 1 - np.square(new.y - table["predicted"]).sum() / baseline
    return {
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "kappa": metrics.cohen_kappa_score,
        "rmse": metrics.root_mean_squared_error,
        "correlation": lambda y, p: stats.pearsonr(y, p).statistic if p.nunique() > 1 else 0.0,
    }[figure](new.y, table["predicted"])


def true_of_risks(figure: str, result, new, table: pd.DataFrame) -> float:
    if result.kind == "survival":
        suffix, threshold = "_at", result.scoring.thresholds[0]
        given, how = (new.time, new.event, table[f"risk_{HORIZON}"]), {"horizon": HORIZON}
    else:
        suffix, threshold = "", result.model.threshold
        given, how = (new.y, table["probability"]), {}
    if figure in ("ppv", "npv"):
        called = table["probability"].to_numpy() > threshold
        return new.y[called].mean() if figure == "ppv" else 1 - new.y[~called].mean()
    if figure == "net_benefit":
        curve = getattr(vo, figure + suffix)(*given, thresholds=[threshold], **how)
        return curve.table["net_benefit"].iloc[0]
    if figure in ("auc", "brier"):
        return getattr(vo, figure + suffix)(*given, **how).estimate
    check = getattr(vo, "calibration" + suffix)(*given, **how)
    return (check.slope if figure == "calibration_slope" else check.observed_over_expected).estimate


def released_width(figure: str, result) -> float:
    """Of version 0.1.0's interval, Nadeau and Bengio's, from its default number of repeats."""
    metric = result.metric()
    if figure not in ("added", metric.name) or result.kind not in ("binary", "survival"):
        return np.nan
    values = result.evidence["cv"].spread(metric).values[:, : 10 if result.kind == "binary" else 5]
    first, *second = (
        values[result.names.index(name)].ravel()
        for name in (result.compared if figure == "added" else [result.headline])
    )
    folds = first - second[0] if second else first
    margin = stats.t.ppf(0.975, len(folds) - 1) * np.sqrt(
        (1 / len(folds) + 1 / 4) * folds.var(ddof=1)
    )
    return np.ptp(np.clip(folds.mean() + np.array([-margin, margin]), -len(second), 1))


def trials(cell: Cell, cohorts: int, seed: int) -> Iterator[dict]:
    rng = np.random.default_rng([seed, cell.patients, *cell.about.encode()])
    new = cell.world.draw(NEW_PATIENTS // cell.world.samples_a_patient, rng)
    for number in range(cohorts):
        result = analyse(cell, cell.world.draw(cell.patients, rng), number)
        for figure in cell.figures:
            found = result.added_value if figure == "added" else result.estimate(metric=figure)
            low, high = found.confidence_interval()
            yield {
                "figure": figure,
                "truth": true_value(figure, result, new),
                "low": low,
                "high": high,
                "chance": 0.0 if figure == "added" else result.metric(figure).chance,
                "released": released_width(figure, result),
                **vars(found),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", nargs="*", default=list(CELLS))
    parser.add_argument("--cohorts", type=int, default=600)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--keep", metavar="FOLDER", help="write every cohort's figures there")
    arguments = parser.parse_args()
    print(
        "| cell | patients | figure | true value | covers | width | against 0.1.0 | above chance |"
    )
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for name in arguments.cells:
        cell = CELLS[name]
        table = pd.DataFrame(trials(cell, round(arguments.cohorts * cell.share), arguments.seed))
        if arguments.keep:
            table.to_csv(f"{arguments.keep}/{name}.csv")
        for figure, rows in table.groupby("figure", sort=False):
            width = (rows["high"] - rows["low"]).mean()
            covers = rows["truth"].between(rows["low"], rows["high"]).mean()
            chance = rows["chance"].astype(float)
            ratio, above = width / rows["released"].mean(), (rows["low"] > chance).mean()
            cells = f"{rows['truth'].mean():.2f} | {covers:.1%} | {width:.2f} | {ratio:.2f}"
            cells += f" | {above:.1%}"
            print(f"| {cell.about} | {cell.patients} | {figure} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
