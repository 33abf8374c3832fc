"""`validomics prognosis`: what the genes add to a clinical survival model."""

from __future__ import annotations

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import validomics as vo
from validomics.cli import analysis, causes
from validomics.cli.cohorts import (
    add_cohort_options,
    check_cohort_options,
    choose_cohorts,
    cohorts_of,
    load_cohort,
    validation_files,
)
from validomics.cli.options import (
    add_output_options,
    add_reading_options,
    add_survival_options,
    names,
    stated_layout,
)
from validomics.files import Cohort, find_column
from validomics.files.cohort import read_patients, without_outcomes
from validomics.learners.features.signature import read_profile
from validomics.learners.survival.ensembles import WinnerEnsemble
from validomics.survival.endpoints import EndpointColumns, find_endpoint

Parts = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expression", type=Path, nargs="?", metavar="EXPRESSION", help="the expression matrix")
    add("samples", type=Path, metavar="SAMPLES", help="the table of outcomes and clinical data")
    add("--clinical", type=names, default=[], metavar="A,B", help="the clinical columns")
    add("--categorical", type=names, default=[], metavar="A,B", help="those coded as numbers")
    analysis.add_scale_options(parser)
    add("--copy-number", type=Path, metavar="FILE", help="log ratios, for genomic instability")
    add_reading_options(parser)
    add_survival_options(parser)
    causes.add_risk_options(parser)

    add = add_cohort_options(parser, nargs="+", metavar=("[NAME=]FILE", "FILE")).add_argument
    add(
        "--validation-copy-number",
        type=Path,
        action="append",
        metavar="FILE",
        help="each one's log ratios",
    )

    add = parser.add_argument_group("models").add_argument
    add("--models", type=names, metavar="A,B", help="such as forest:clinical+top_genes,winner")
    add("--compare", type=names, metavar="A,B", help="the headline's two models")
    add("--top-genes", type=int, default=50, metavar="N", help="size of top_genes (default: 50)")
    add("--gene-lists", type=Path, metavar="FILE", help="metagenes, as a GMT file or a table")
    add("--profile", type=Path, metavar="FILE", help="a good-prognosis profile")
    add("--profile-genes", metavar="COLUMN", help="its identifiers (default: the first column)")
    add("--profile-values", metavar="COLUMN", help="its values")
    add("--instability-threshold", type=float, default=0.2, metavar="X", help="(default: 0.2)")
    for role, meaning in (("nodes", "positive nodes"), ("size", "tumour size"), ("er", "ER")):
        add(f"--{role}", default=role, metavar="COLUMN", help=f"{meaning}, for winner")
    add("--size-limit", type=float, default=30, metavar="X", help="for winner (default: 30 mm)")

    analysis.add_report_options(parser)
    analysis.add_design_options(parser)
    add_output_options(parser, "prognosis")


def run(arguments: argparse.Namespace) -> None:
    _check_options(arguments)
    training, validation, notes = _read(arguments)
    report = analysis.report_options(arguments, training["expression"])
    training["annotation"] = analysis.gene_annotation(arguments)
    columns = arguments.profile_genes, arguments.profile_values
    passed_on = [
        "compare",
        "top_genes",
        "instability_threshold",
        "method",
        "horizon",
        "horizons",
    ]
    models = _models(arguments)
    recipe = partial(
        vo.prognosis,
        **training,
        **{name: getattr(arguments, name) for name in passed_on},
        **causes.coding(arguments),
        validation=validation,
        models=models,
        profile=read_profile(arguments.profile, *columns) if arguments.profile else None,
        gene_lists=dict(vo.read_gene_sets(arguments.gene_lists)) if arguments.gene_lists else None,
    )
    # The curve is of C, for which a competing event ends follow-up as censoring does.
    event = causes.causes_of(training["event"], arguments) % 2 if arguments.learning_curve else None
    curve = partial(
        vo.learning_curve,
        training["expression"],
        pd.DataFrame({"time": training["time"], "event": event}),
        kind="survival",
        models=_headline(arguments, models),
        groups=training["groups"],
        covariates=training["clinical"],
        batches=training["batches"],
        cohorts=training["cohorts"],
        annotation=training["annotation"],
    )
    result, learning = analysis.analyse(arguments, recipe, curve, notes)
    outcome = {name: str(training[name].name) for name in ("time", "event")}
    result = replace(result, settings=outcome | result.settings)
    analysis.write_analysis(result, arguments.output, learning_curve=learning, **report)


def _headline(
    arguments: argparse.Namespace, models: dict[str, Any] | None
) -> dict[str, Any] | None:
    """The model that the answer will quote, where it is not the usual Cox model."""
    from validomics.learners.catalogue import LEARNERS

    first = [
        *(arguments.compare or []),
        *(name for name in list(models or ())[:1] if name in LEARNERS),
    ][:1]
    return {name: (models or {}).get(name, name) for name in first} or None


def _check_options(arguments: argparse.Namespace) -> None:
    check_cohort_options(arguments)
    expected = ["EXPRESSION", "SAMPLES"] if arguments.expression else ["SAMPLES"]
    count = len(arguments.validation_names)
    if len(arguments.validation or ()) != count * len(expected):
        raise ValueError(f"--validation takes {' and '.join(expected)}, like the training cohort")
    if len(arguments.validation_copy_number or ()) != count * bool(arguments.copy_number):
        raise ValueError("--validation-copy-number goes with both --validation and --copy-number")
    if not (
        arguments.expression or arguments.copy_number or arguments.clinical or arguments.categorical
    ):
        raise ValueError("give an expression file, --copy-number or --clinical")


def _read(arguments: argparse.Namespace) -> tuple[Parts, dict[str, Parts], list[str]]:
    """The arguments of `prognosis` for each cohort, and notes on reading them."""
    first, copies = _cohort(
        arguments.expression, arguments.samples, arguments.copy_number, arguments
    )
    others, their_copies = {}, {}
    for at, (name, files) in enumerate(validation_files(arguments).items()):
        expression = files[0] if arguments.expression else None
        copy_number = arguments.copy_number and arguments.validation_copy_number[at]
        others[name], their_copies[name] = _cohort(
            expression, files[-1], copy_number, arguments, first
        )
    # A second cohort must have the same columns, or it could be judged on another endpoint.
    endpoint = find_endpoint(first.samples, arguments.time, arguments.event)
    inferred: list[str] = []
    patients = analysis.patient_column(arguments, [first, *others.values()], inferred)
    first, others, notes = choose_cohorts(arguments, first, others)
    notes += inferred
    training = _parts(first, copies, endpoint, patients, arguments, notes)
    training["batches"] = analysis.batches_of(arguments, first.samples, notes)
    training["cohorts"] = cohorts_of(arguments, first.samples)
    validation = {
        name: _parts(cohort, their_copies.get(name, copies), endpoint, patients, arguments, notes)
        for name, cohort in others.items()
    }
    if endpoint.last_contact:  # the result names only one column of times
        notes.append(f"For patients with no event, follow-up is {endpoint.last_contact!r}.")
    if arguments.competing:
        notes.append(f"Other patients flagged by {arguments.competing!r} had a competing event.")
    return training, validation, list(dict.fromkeys(notes))


def _cohort(
    expression: Path | None,
    samples: Path,
    copy_number: Path | None,
    arguments: argparse.Namespace,
    training: Cohort | None = None,
) -> tuple[Cohort, pd.DataFrame | None]:
    """The patients who are in every file, with an outcome or not, and the copy numbers."""
    named = [arguments.time, arguments.event, *arguments.clinical, *arguments.categorical]
    columns = [name for name in (*named, arguments.competing) if name]
    copies = load_cohort(arguments, copy_number, samples, columns=columns) if copy_number else None
    if expression:
        cohort = load_cohort(arguments, expression, samples, columns=columns, training=training)
    elif copies:
        cohort = replace(copies, expression=copies.samples[[]])
    else:
        stated = stated_layout(arguments, samples)
        cohort = read_patients(samples, arguments.id_column, columns, stated)
    if copies and expression:
        both = cohort.samples.index.isin(copies.samples.index)
        cohort = Cohort(cohort.expression[both], cohort.samples[both], cohort.notes + copies.notes)
    return cohort, copies.expression if copies else None


def _parts(
    cohort: Cohort,
    copies: pd.DataFrame | None,
    endpoint: EndpointColumns,
    patients: str | None,
    arguments: argparse.Namespace,
    notes: list[str],
) -> Parts:
    table = cohort.samples
    time, event = causes.read_outcome(table, endpoint, arguments)
    named = filter(None, [*endpoint.columns, arguments.competing])
    outcomes = table[list(dict.fromkeys(find_column(table, name) for name in named))]
    wanted = [*arguments.clinical, *arguments.categorical]
    clinical = list(dict.fromkeys(find_column(table, name) for name in wanted))
    if endpoint.last_contact and (leaks := [name for name in clinical if name in outcomes]):
        raise ValueError(f"{leaks[0]!r} is part of the outcome, so it cannot be a predictor")
    categories = {find_column(table, name): "category" for name in arguments.categorical}

    def features(matrix: pd.DataFrame) -> pd.DataFrame:
        rows = matrix if matrix.index.equals(table.index) else matrix.loc[table.index]
        return without_outcomes(rows, outcomes, notes)

    return {
        "time": time,
        "event": event,
        "expression": features(cohort.expression) if arguments.expression else None,
        "clinical": table[clinical].astype(categories) if clinical else None,
        "copy_number": None if copies is None else features(copies),
        "groups": analysis.groups_of(arguments, table, patients),
    }


def _models(arguments: argparse.Namespace) -> dict[str, Any] | None:
    if arguments.models is None:
        return None
    roles = {role: getattr(arguments, role) or None for role in ("nodes", "size", "er")}
    winner = WinnerEnsemble(**roles, size_limit=arguments.size_limit, seed=arguments.seed)
    wanted = [*(arguments.compare or []), *arguments.models]
    return {name: winner if name == "winner" else name for name in wanted if name != "chance"}
