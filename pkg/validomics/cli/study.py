"""`validomics study`: how well expression predicts an outcome."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import validomics as vo
from validomics.cli import analysis
from validomics.cli.cohorts import (
    add_cohort_options,
    check_cohort_options,
    choose_cohorts,
    cohorts_of,
    load_cohort,
    validation_files,
)
from validomics.cli.options import add_output_options, add_reading_options, names

if TYPE_CHECKING:
    from validomics.files import Cohort


def _sizes(text: str) -> list[int]:
    """`2,5,10`, or `2-15` for every size between."""
    sizes: list[int] = []
    for part in names(text):
        first, _, last = part.partition("-")
        sizes += range(int(first), int(last or first) + 1)
    return sizes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expression", type=Path, help="the expression matrix")
    parser.add_argument("samples", type=Path, help="a table with a row for each sample")
    parser.add_argument(
        "--outcome", required=True, metavar="COLUMN", help="what is to be predicted"
    )
    kinds = ("binary", "classes", "continuous")
    parser.add_argument("--kind", choices=kinds, default="binary", help="default: binary")
    parser.add_argument("--positive", metavar="LABEL", help="the outcome's positive class")
    analysis.add_scale_options(parser)
    add_reading_options(parser)

    files = {"nargs": 2, "metavar": ("[NAME=]EXPRESSION", "SAMPLES")}
    add = add_cohort_options(parser, **files).add_argument
    add("--covariates", type=names, metavar="A,B", help="columns that are in every model")

    add = parser.add_argument_group("models").add_argument
    add("--models", type=names, metavar="A,B", help="such as lasso,grid; the first is the headline")
    add("--selectors", type=names, metavar="A,B", help="such as welch,metagene (default: all five)")
    add(
        "--classifiers", type=names, metavar="A,B", help="such as dlda,knn:k=5 (default: all eight)"
    )
    add("--sizes", type=_sizes, metavar="2-15", help="signature sizes (default: 2,5,…,41)")
    add("--bootstraps", type=int, metavar="N", help="of MAQC-II's leave-pair-out bootstrap")
    analysis.add_report_options(parser)
    analysis.add_design_options(parser)
    add_output_options(parser, "study")


def run(arguments: argparse.Namespace) -> None:
    training, more, notes = _read(arguments)
    report = analysis.report_options(arguments, training["X"])
    passed_on = ("kind", "positive", "models", "selectors", "classifiers", "sizes")
    training |= {name: getattr(arguments, name) for name in passed_on}
    training["annotation"] = analysis.gene_annotation(arguments)
    recipe = partial(vo.study, **training, **more, bootstraps=arguments.bootstraps)
    result, curve = analysis.analyse(
        arguments, recipe, partial(vo.learning_curve, **training), notes
    )
    analysis.write_analysis(result, arguments.output, learning_curve=curve, **report)


def _read(arguments: argparse.Namespace) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
    """The arguments that a learning curve takes too, those of `study` alone, and notes."""
    check_cohort_options(arguments)
    how: dict[str, Any] = {"outcomes": [arguments.outcome]}
    first = load_cohort(arguments, arguments.expression, arguments.samples, **how)
    others = {
        name: load_cohort(arguments, *files, **how, training=first)
        for name, files in validation_files(arguments).items()
    }
    inferred: list[str] = []
    patients = analysis.patient_column(arguments, [first, *others.values()], inferred)
    first, others, notes = choose_cohorts(arguments, first, others)
    training = _inputs(arguments, first, patients)
    training["batches"] = analysis.batches_of(arguments, first.samples, inferred)
    training["cohorts"] = cohorts_of(arguments, first.samples)
    more: dict[str, Any] = {}
    if parts := {name: _inputs(arguments, cohort, patients) for name, cohort in others.items()}:
        more["validation"] = {name: (own["X"], own["y"]) for name, own in parts.items()}
        for part in ("groups", "covariates"):
            more[f"validation_{part}"] = {name: own[part] for name, own in parts.items()}
    return training, more, notes + inferred


def _inputs(arguments: argparse.Namespace, cohort: Cohort, patients: str | None) -> dict[str, Any]:
    from validomics.files import find_column

    table = cohort.samples
    y = table[find_column(table, arguments.outcome)]
    covariates = list(dict.fromkeys(find_column(table, c) for c in arguments.covariates or ()))
    if y.name in covariates:
        raise ValueError(f"the outcome {y.name!r} cannot also be a covariate")
    return {
        "X": cohort.expression,
        "y": y,
        "groups": analysis.groups_of(arguments, table, patients),
        "covariates": table[covariates] if covariates else None,
    }
