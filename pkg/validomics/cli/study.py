"""`validomics study`: how well expression predicts a yes/no outcome."""

from __future__ import annotations

import argparse
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import validomics as vo
from validomics.base.extras import install_advice
from validomics.cli.cohorts import (
    add_cohort_options,
    check_cohort_options,
    choose_cohorts,
    load_cohort,
)
from validomics.cli.enrich import add_pathway_options
from validomics.cli.options import add_output_options, add_reading_options, add_run_options, names

_CHECKPOINT = ".checkpoint"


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
    parser.add_argument("--outcome", required=True, metavar="COLUMN", help="the yes/no outcome")
    parser.add_argument("--positive", metavar="LABEL", help="the outcome's positive class")
    parser.add_argument("--log2", action="store_true", help="take log2 of the expression first")
    add_reading_options(parser)

    add = add_cohort_options(parser).add_argument
    add(
        "--validation",
        nargs=2,
        type=Path,
        metavar=("EXPRESSION", "SAMPLES"),
        help="a second cohort",
    )
    add("--groups", metavar="COLUMN", help="the patient (default: a column such as patient_id)")
    add("--batches", metavar="COLUMN", help="the batch: check confounding and leave each one out")
    add("--covariates", type=names, metavar="A,B", help="columns that are in every model")

    add = parser.add_argument_group("design").add_argument
    add("--selectors", type=names, metavar="A,B", help="such as welch,metagene (default: all five)")
    add(
        "--classifiers", type=names, metavar="A,B", help="such as dlda,knn:k=5 (default: all eight)"
    )
    add("--sizes", type=_sizes, metavar="2-15", help="signature sizes (default: 2,5,…,41)")
    add("--repeats", type=int, metavar="N", help="of the outer 5-fold CV (default: 40)")
    add("--bootstraps", type=int, metavar="N", help="default: 1000 with the grid")
    add("--permutations", type=int, default=0, metavar="N", help="for a permutation test")
    add("--learning-curve", action="store_true", help="find out whether more patients would help")
    add_pathway_options(parser)

    add_run_options(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_output_options(parser, "study")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.output
    training, validation, notes = _read(arguments)
    gene_sets = _gene_sets(arguments, training["X"].columns)
    shared = {
        name: getattr(arguments, name)
        for name in ("positive", "selectors", "classifiers", "sizes", "log2", "seed")
    }
    shared |= {"n_jobs": arguments.jobs, "progress": not arguments.quiet}
    batches = training.pop("batches")
    second: dict[str, Any] = {}
    if validation is not None:
        second["validation"] = validation["X"], validation["y"]
        second |= {f"validation_{name}": validation[name] for name in ("groups", "covariates")}

    with ExitStack() as cleanup:
        if arguments.scheduler:
            shared["executor"] = cleanup.enter_context(_connect(arguments.scheduler))
        # The curve goes first, as it asks more of a small cohort and may refuse it.
        kept = folder / f"{_CHECKPOINT}-curve"
        curve = (
            vo.learning_curve(**training, **shared, checkpoint=kept)
            if arguments.learning_curve
            else None
        )
        result = vo.study(
            **training,
            **second,
            **shared,
            batches=batches,
            repeats=arguments.repeats,
            bootstraps=arguments.bootstraps,
            permutations=arguments.permutations,
            checkpoint=folder / _CHECKPOINT,
        )

    sources = ("expression", "samples", "validation", "split", "subset", "groups", "batches")
    given = {name: value for name in sources if (value := getattr(arguments, name))}
    given = {k: list(map(str, v)) if isinstance(v, list) else str(v) for k, v in given.items()}
    result = replace(result, notes=(*notes, *result.notes), settings=result.settings | given)
    write_study(result, folder, gene_sets, arguments.annotation, curve)
    (folder / _CHECKPOINT).unlink(missing_ok=True)
    kept.unlink(missing_ok=True)


def write_study(
    result: vo.Study,
    folder: Path,
    gene_sets: Any = None,
    annotation: Any = None,
    curve: vo.LearningCurve | None = None,
) -> None:
    """Write everything into a folder that has been claimed, and say what was found."""
    from validomics.files.writing import write_results
    from validomics.reporting.study_report import study_files

    stored = {"study.vos": result.to_bytes()}
    if result.model is not None:
        stored["model.vom"] = result.model.to_bytes()
    files = study_files(result, gene_sets, annotation, curve)
    write_results(folder, {**files, **stored}, overwrite=True)
    print(f"{result!r}\nReport: {folder / 'report.html'}")


def _read(arguments: argparse.Namespace) -> tuple[dict[str, Any], dict[str, Any] | None, list[str]]:
    from validomics.files import find_column
    from validomics.files.subsets import repeated_patients

    check_cohort_options(arguments)
    how: dict[str, Any] = {"outcomes": [arguments.outcome]}
    first, second = load_cohort(arguments, arguments.expression, arguments.samples, **how), None
    if arguments.validation:
        second = load_cohort(arguments, *arguments.validation, **how, training=first)
    named = (repeated_patients(cohort.samples) for cohort in (first, second) if cohort)
    patients = None if arguments.groups else next(filter(None, named), None)
    first, second, notes = choose_cohorts(arguments, first, second)
    if patients:
        notes.append(f"Samples with the same {patients!r} stay together in every split.")
    training = _inputs(arguments, first, patients)
    batches = arguments.batches and find_column(first.samples, arguments.batches)
    training["batches"] = first.samples[batches] if batches else None
    return training, _inputs(arguments, second, patients) if second else None, notes


def _inputs(arguments: argparse.Namespace, cohort: Any, patients: str | None) -> dict[str, Any]:
    from validomics.files import find_column
    from validomics.files.subsets import patients_of

    table = cohort.samples

    def column(name: str | None) -> Any:
        return None if name is None else table[find_column(table, name)]

    y = column(arguments.outcome)
    covariates = list(dict.fromkeys(find_column(table, c) for c in arguments.covariates or ()))
    if y.name in covariates:
        raise ValueError(f"the outcome {y.name!r} cannot also be a covariate")
    return {
        "X": cohort.expression,
        "y": y,
        "groups": patients_of(table, patients) if patients else column(arguments.groups),
        "covariates": table[covariates] if covariates else None,
    }


def _gene_sets(arguments: argparse.Namespace, features: Any) -> Any:
    """Load the pathways now, so that identifiers that don't match stop the run before it starts."""
    if arguments.sets is None:
        if arguments.annotation:
            raise ValueError(
                "--annotation maps features to the genes of --sets, so it needs --sets"
            )
        return None
    from validomics.pathways.enrichment import make_background

    return make_background(arguments.sets, features, arguments.annotation).sets


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError(f"--scheduler needs Dask: {install_advice('dask')}") from None
    client = Client(address, set_as_default=False)
    if not client.nthreads():
        print(f"Waiting for a worker to join {address}.", file=sys.stderr)
    return client
