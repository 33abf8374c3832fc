"""`validomics predict`: apply a frozen model to new samples."""

from __future__ import annotations

import argparse
from pathlib import Path

import validomics as vo
from validomics.cli.cohorts import load_cohort
from validomics.cli.options import add_file_output, add_reading_options, stated_layout, times


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model.vom that a study or prognosis wrote")
    parser.add_argument(
        "expression", type=Path, nargs="?", help="the new samples' matrix, if needed"
    )
    parser.add_argument("--samples", type=Path, metavar="FILE", help="their covariates, if needed")
    parser.add_argument(
        "--copy-number", type=Path, metavar="FILE", help="their log ratios, if needed"
    )
    parser.add_argument("--threshold", type=float, metavar="P", help="in place of the model's own")
    parser.add_argument("--horizons", type=times, metavar="A,B", help="times for survival risks")
    parser.add_argument("--batches", metavar="COLUMN", help="of --samples, for a harmonised model")
    parser.add_argument("--annotation", metavar="TABLE", help="maps features to the model's genes")
    add_reading_options(parser)
    add_file_output(parser, "predictions.csv")


def run(arguments: argparse.Namespace) -> None:
    from validomics.files import find_column
    from validomics.files.cohort import read_patients
    from validomics.files.writing import write_table

    model = vo.load_model(arguments.model)
    if model.preparation is not None and model.preparation.features is None:
        raise ValueError("this model was trained without feature names, so no file can match it")
    if model.covariates and not arguments.samples:
        needed = ", ".join(model.covariates)
        raise ValueError(
            f"this model needs the covariates {needed}: give their table with --samples"
        )
    if model.features and not arguments.expression:
        raise ValueError("this model needs the new samples' expression matrix")
    copies = None
    if arguments.copy_number:
        cohort = load_cohort(arguments, arguments.copy_number, arguments.samples)
        copies = cohort.expression
    if arguments.expression:
        probes = [] if model.gene_map is None else [name for _, name in model.gene_map.index]
        wanted = model.features + probes or None
        cohort = load_cohort(arguments, arguments.expression, arguments.samples, features=wanted)
    elif copies is None:
        if not arguments.samples:
            raise ValueError("give the new samples' copy numbers with --copy-number")
        stated = stated_layout(arguments, arguments.samples)
        cohort = read_patients(arguments.samples, arguments.id_column, model.covariates, stated)
    predictions = model.predict(
        cohort.expression,
        cohort.samples,
        copy_number=copies,
        threshold=arguments.threshold,
        horizons=arguments.horizons,
        batches=arguments.batches
        and cohort.samples[find_column(cohort.samples, arguments.batches)],
        annotation=arguments.annotation,
    )
    write_table(predictions, arguments.output, arguments.overwrite)
    print(repr(model), *cohort.notes, *predictions.attrs["notes"], sep="\n")
    print(f"Wrote {predictions['reason'].isna().sum():,} predictions to {arguments.output}")
