"""`validomics demo`: a classifier, a survival model and a prediction, on the embedded cohort."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import validomics as vo
from validomics.cli.analysis import write_analysis
from validomics.cli.options import add_output_options, add_run_options

if TYPE_CHECKING:
    import pandas as pd

_ENDPOINTS = {"er": "ER status", "high_grade": "high grade", "nodes": "node status"}
_CLINICAL = ["age", "size", "nodes", "grade", "er"]
_GENES_SHOWN = 5
_MONTHS = 36


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bootstraps", type=int, metavar="N", help="also run MAQC-II's grid, with N bootstraps"
    )
    add_run_options(parser)
    add_output_options(parser, "demo")


def run(arguments: argparse.Namespace) -> None:
    how = {"seed": arguments.seed, "n_jobs": arguments.jobs, "progress": not arguments.quiet}
    cohort = vo.load_gse1992()
    X, samples = cohort.expression[:-1], cohort.samples[:-1]
    print(
        f"GEO GSE1992: {len(cohort.samples)} breast tumours. The last stands for a new patient, "
        "and the classifiers are validated on a third of the others."
    )
    for column, name in _ENDPOINTS.items():
        print(f"\n== A classifier of {name}", flush=True)
        y = samples[column].rename(name)
        _classify(X, y, arguments.output / column, arguments.bootstraps, how)

    print("\n== A model of relapse-free survival", flush=True)
    time, event = samples["time"].rename("months"), samples["event"].rename("relapse")
    outlook = vo.prognosis(time, event, X, samples[_CLINICAL], horizons=_MONTHS, **how)
    write_analysis(outlook, arguments.output / "prognosis")
    print("The report draws its calibration and its decision curve.")
    _predict(cohort.expression[-1:], cohort.samples[_CLINICAL][-1:], arguments.output)


def _classify(
    X: pd.DataFrame, y: pd.Series, folder: Path, bootstraps: int | None, how: dict[str, Any]
) -> None:
    aside = y.index.isin(y.index[2::3])
    models = ["blend"] if bootstraps is None else ["blend", "grid"]
    validation = X[aside], y[aside]
    result = vo.study(X[~aside], y[~aside], validation, models=models, bootstraps=bootstraps, **how)
    write_analysis(result, folder)
    signature = result.coefficients().head(_GENES_SHOWN).rename_axis(None)
    print("The signature's first genes, in log odds, and the share of folds that chose each:")
    print(signature.round(2).to_string())


def _predict(X: pd.DataFrame, clinical: pd.DataFrame, folder: Path) -> None:
    print(f"\n== The new patient, {X.index[0]}, by the saved models")
    probability = vo.predict(folder / "er" / "model.vom", X)["probability"].item()
    risk = vo.predict(folder / "prognosis" / "model.vom", X, clinical)[f"risk_{_MONTHS}"].item()
    print(f"Probability of being ER-positive: {probability:.0%}")
    print(f"Risk of relapse by {_MONTHS} months: {risk:.0%}")
