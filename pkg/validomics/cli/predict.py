"""`validomics predict`: apply a frozen model to new samples."""

from __future__ import annotations

import argparse
from pathlib import Path

import validomics as vo
from validomics.cli.cohorts import load_cohort
from validomics.cli.options import add_reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model.vom that `validomics study` wrote")
    parser.add_argument("expression", type=Path, help="the new samples' expression matrix")
    parser.add_argument("--samples", type=Path, metavar="FILE", help="their covariates, if needed")
    parser.add_argument("--threshold", type=float, metavar="P", help="in place of the model's own")
    add_reading_options(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("predictions.csv"),
        metavar="FILE",
        help="default: %(default)s",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace that file")


def run(arguments: argparse.Namespace) -> None:
    from validomics.files.writing import write_table

    model = vo.load_model(arguments.model)
    if model.preparation is not None and model.preparation.features is None:
        raise ValueError("this model was trained without feature names, so no file can match it")
    if model.covariates and not arguments.samples:
        needed = ", ".join(model.covariates)
        raise ValueError(
            f"this model needs the covariates {needed}: give their table with --samples"
        )
    cohort = load_cohort(
        arguments, arguments.expression, arguments.samples, features=model.features
    )
    predictions = model.predict(cohort.expression, cohort.samples, threshold=arguments.threshold)
    write_table(predictions, arguments.output, arguments.overwrite)
    print(repr(model), *cohort.notes, *predictions.attrs["notes"], sep="\n")
    print(f"Wrote {len(predictions):,} predictions to {arguments.output}")
