"""The options that part samples into training and validation cohorts, and what they do."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validomics.cli.options import stated_layout

if TYPE_CHECKING:
    import pandas as pd

    from validomics.files import Cohort


class _Validation(argparse.Action):
    """Gathers every cohort's files in `validation`, and its name in `validation_names`."""

    def __call__(self, parser: Any, arguments: Any, words: Any, option: str | None = None) -> None:
        name, equals, file = words[0].partition("=")
        if not (name and equals) or Path(words[0]).exists():
            name, file = "", words[0]
        arguments.validation = [*(arguments.validation or ()), *map(Path, [file, *words[1:]])]
        arguments.validation_names = [*arguments.validation_names, name]


def add_cohort_options(parser: argparse.ArgumentParser, **files: Any) -> argparse._ArgumentGroup:
    """`files` is the `nargs` and `metavar` of the command's `--validation`."""
    group = parser.add_argument_group("cohorts")
    add = group.add_argument
    add("--validation", action=_Validation, help="another cohort; repeat it for several", **files)
    parser.set_defaults(validation_names=[])
    add("--cohorts", metavar="COLUMN", help="each sample's cohort, to leave out in turn")
    add("--harmonize", choices=("standardize", "combat", "ranks"), help="cohorts and batches")
    add("--subset", action="append", default=[], metavar="COLUMN=VALUE", help="keep these samples")
    add("--split", metavar="COLUMN", help="a column that marks training and validation samples")
    add("--training", metavar="LABEL", help="that column's label for training; others validate")
    return group


def check_cohort_options(arguments: argparse.Namespace) -> None:
    if arguments.split and arguments.validation:
        raise ValueError("give --split or --validation, not both")
    if arguments.training and not arguments.split:
        raise ValueError("--training names a label of the --split column, so it needs --split")


def validation_files(arguments: argparse.Namespace) -> dict[str, list[Path]]:
    """Each `--validation` cohort's files, by its name."""
    names, files = arguments.validation_names, arguments.validation or []
    if len(names) > 1 and (not all(names) or len(set(names)) < len(names)):
        raise ValueError("give each of several cohorts its own name, as in --validation oslo=FILE")
    each = len(files) // max(len(names), 1)
    return {name or "validation": files[at * each :][:each] for at, name in enumerate(names)}


def cohorts_of(arguments: argparse.Namespace, table: pd.DataFrame) -> pd.Series | None:
    from validomics.files import find_column

    return table[find_column(table, arguments.cohorts)] if arguments.cohorts else None


def load_cohort(
    arguments: argparse.Namespace, expression: Path, samples: Path | None, **options: Any
) -> Cohort:
    """`read_cohort`, with all that `add_reading_options` lets the user say of the two files."""
    from validomics.files import read_cohort

    of_matrix, of_samples = (stated_layout(arguments, path) for path in (expression, samples))
    return read_cohort(
        expression,
        samples,
        id_column=arguments.id_column,
        genes_in=arguments.genes_in,
        header_line=of_matrix.header_line,
        separator=of_matrix.separator,
        samples_header_line=of_samples.header_line,
        samples_separator=of_samples.separator,
        **options,
    )


def choose_cohorts(
    arguments: argparse.Namespace, first: Cohort, others: dict[str, Cohort]
) -> tuple[Cohort, dict[str, Cohort], list[str]]:
    """The training and validation cohorts after `--split` and `--subset`, and all their notes."""
    from validomics.data.labels import label_key
    from validomics.files import find_column
    from validomics.files.subsets import training_label

    first = _subset(first, arguments.subset, "whole" if arguments.split else "training")
    others = {name: _subset(cohort, arguments.subset, name) for name, cohort in others.items()}
    if arguments.split:
        label = training_label(first.samples, arguments.split, arguments.training)
        rest, first = first.split(arguments.split, label)
        labels = rest.samples[find_column(rest.samples, arguments.split)].astype(str)
        others = {"validation": rest}
        if labels.map(label_key).nunique() > 1:
            parts = {name: rest.split(arguments.split, name)[1] for name in labels.unique()}
            others = {name: replace(part, notes=rest.notes) for name, part in parts.items()}
    notes = [note for cohort in (first, *others.values()) for note in cohort.notes]
    return first, others, list(dict.fromkeys(notes))


def _subset(cohort: Cohort, conditions: list[str], role: str) -> Cohort:
    from validomics.files import Cohort
    from validomics.files.subsets import in_subset

    if not conditions:
        return cohort
    keep = in_subset(cohort.samples, conditions, f"the {role} cohort")
    subset = " and ".join(conditions)
    note = f"Samples of the {role} cohort with {subset}: {keep.sum()} of {len(keep)}."
    return Cohort(cohort.expression[keep], cohort.samples[keep], (*cohort.notes, note))
