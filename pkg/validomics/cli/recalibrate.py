"""`validomics recalibrate`: fit a frozen model's probabilities to a new cohort."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import validomics as vo
from validomics.cli.cohorts import load_cohort
from validomics.cli.options import add_file_output, add_reading_options, stated_layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="the model.vom that a study or prognosis wrote")
    add("expression", type=Path, nargs="?", help="the new cohort's matrix, if needed")
    add("samples", type=Path, help="its outcomes, and any covariates")
    add("--outcome", metavar="COLUMN", help="default: the model's own")
    add("--time", metavar="COLUMN", help="for survival (default: the only one so named)")
    add("--event", metavar="COLUMN", help="for survival (default: the only one so named)")
    add("--event-value", metavar="LABEL", help="the label of an event, if it is not plain")
    add("--cause", metavar="LABEL", help="the event of interest, where others compete")
    add("--censored", metavar="LABEL", help="with --cause, the label of no event")
    add("--copy-number", type=Path, metavar="FILE", help="its log ratios, if needed")
    add("--batches", metavar="COLUMN", help="for a harmonised model")
    add("--annotation", metavar="TABLE", help="maps features to the model's genes")
    add_reading_options(parser)
    add_file_output(parser, "recalibrated.vom")


def run(arguments: argparse.Namespace) -> None:
    from validomics.base.messages import listing
    from validomics.files import find_column
    from validomics.files.cohort import read_patients
    from validomics.survival.endpoints import find_endpoint

    model, X, copies = vo.load_model(arguments.model), None, None
    if arguments.copy_number:
        copies = load_cohort(arguments, arguments.copy_number, arguments.samples).expression
    if arguments.expression:
        cohort = load_cohort(arguments, arguments.expression, arguments.samples)
        X = cohort.expression
    else:
        stated = stated_layout(arguments, arguments.samples)
        cohort = read_patients(arguments.samples, arguments.id_column, model.covariates, stated)
    table, notes = cohort.samples, list(cohort.notes)
    options = {k: vars(arguments)[k] for k in ("event_value", "cause", "censored", "annotation")}
    if arguments.batches:
        options["batches"] = table[find_column(table, arguments.batches)]
    y: Any
    if model.kind == "survival":
        endpoint = find_endpoint(table, arguments.time, arguments.event)
        y = endpoint.read(table, arguments.event_value)
        notes.append(f"The outcome was read from {listing(endpoint.columns)}.")
    else:
        y = table[find_column(table, arguments.outcome or model.outcome)]
    model = model.recalibrate(
        X, y, table if model.covariates else None, copy_number=copies, **options
    )
    model.save(arguments.output, arguments.overwrite)
    print(repr(model), *notes, f"Wrote {arguments.output}", sep="\n")
