"""`validomics study`: how well expression predicts a yes/no outcome."""

from __future__ import annotations

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import validomics as vo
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

    add = parser.add_argument_group("cohorts").add_argument
    add("--subset", action="append", default=[], metavar="COLUMN=VALUE", help="keep these samples")
    add("--split", metavar="COLUMN", help="a column that marks training and validation samples")
    add("--training", metavar="LABEL", help="that column's label for training, if not obvious")
    add(
        "--validation",
        nargs=2,
        type=Path,
        metavar=("EXPRESSION", "SAMPLES"),
        help="a second cohort",
    )
    add("--groups", metavar="COLUMN", help="the patient, where one gave several samples")
    add("--batches", metavar="COLUMN", help="the batch: check confounding and leave each one out")
    add("--covariates", type=names, metavar="A,B", help="columns that are in every model")

    add = parser.add_argument_group("design").add_argument
    add("--selectors", type=names, metavar="A,B", help="such as welch,metagene (default: all five)")
    add(
        "--classifiers", type=names, metavar="A,B", help="such as dlda,knn:k=5 (default: all eight)"
    )
    add("--sizes", type=_sizes, metavar="2-15", help="signature sizes (default: 2,5,…,41)")
    add("--repeats", type=int, default=10, metavar="N", help="of the outer 5-fold CV (default: 10)")
    add("--bootstraps", type=int, default=1000, metavar="N", help="default: 1000")
    add("--permutations", type=int, default=0, metavar="N", help="for a permutation test")
    add("--learning-curve", action="store_true", help="find out whether more patients would help")
    add_pathway_options(parser)

    add_run_options(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_output_options(parser, "study")


def run(arguments: argparse.Namespace) -> None:
    from validomics.files.writing import claim_folder

    folder = arguments.output
    claim_folder(folder, arguments.overwrite)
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
        curve = vo.learning_curve(**training, **shared) if arguments.learning_curve else None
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
    given = {f"--{name}": value for name in sources if (value := getattr(arguments, name))}
    given = {k: list(map(str, v)) if isinstance(v, list) else str(v) for k, v in given.items()}
    result = replace(result, notes=(*notes, *result.notes), settings=result.settings | given)
    write_study(
        result, folder, gene_sets=gene_sets, annotation=arguments.annotation, learning_curve=curve
    )
    (folder / _CHECKPOINT).unlink()


def write_study(result: vo.Study, folder: Path, **extras: Any) -> None:
    """Write everything into a folder that has been claimed, and say what was found."""
    result.write_report(folder, overwrite=True, **extras)
    result.save(folder / "study.vos", overwrite=True)
    if result.model is not None:
        result.model.save(folder / "model.vom", overwrite=True)
    print(f"{result!r}\nReport: {folder / 'report.html'}")


def _read(arguments: argparse.Namespace) -> tuple[dict[str, Any], dict[str, Any] | None, list[str]]:
    from validomics.files.subsets import training_label

    if arguments.split and arguments.validation:
        raise ValueError("give --split or --validation, not both")
    if arguments.training and not arguments.split:
        raise ValueError("--training names a label of the --split column, so it needs --split")
    how = {"id_column": arguments.id_column, "genes_in": arguments.genes_in}
    how["outcomes"] = [arguments.outcome]
    first, second = vo.read_cohort(arguments.expression, arguments.samples, **how), None
    if arguments.validation:
        second = vo.read_cohort(*arguments.validation, **how, training=first)
    elif arguments.split:
        label = training_label(first.samples, arguments.split, arguments.training)
        second, first = first.split(arguments.split, label)
    notes = [*first.notes, *(second.notes if second else ())]
    training = _inputs(arguments, first, "training", notes)
    return training, _inputs(arguments, second, "validation", notes) if second else None, notes


def _inputs(
    arguments: argparse.Namespace, cohort: Any, role: str, notes: list[str]
) -> dict[str, Any]:
    from validomics.files import find_column
    from validomics.files.subsets import in_subset

    keep = in_subset(cohort.samples, arguments.subset, f"the {role} cohort")
    if arguments.subset:
        subset = " and ".join(arguments.subset)
        notes.append(f"Samples of the {role} cohort with {subset}: {keep.sum()} of {len(keep)}.")
    table = cohort.samples[keep]

    def column(name: str | None) -> Any:
        return None if name is None else table[find_column(table, name)]

    y = column(arguments.outcome)
    covariates = [find_column(table, name) for name in arguments.covariates or ()]
    if y.name in covariates:
        raise ValueError(f"the outcome {y.name!r} cannot also be a covariate")
    return {
        "X": cohort.expression if keep.all() else cohort.expression[keep],
        "y": y,
        "groups": column(arguments.groups),
        "covariates": table[covariates] if covariates else None,
        "batches": column(arguments.batches) if role == "training" else None,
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
        raise ImportError("--scheduler needs Dask: pip install '.[dask]' in the checkout") from None
    return Client(address, set_as_default=False)
