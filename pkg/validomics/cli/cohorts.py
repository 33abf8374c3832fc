"""The options that part samples into training and validation cohorts, and what they do."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validomics.cli.options import stated_layout

if TYPE_CHECKING:
    from validomics.files import Cohort


def add_cohort_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """The command adds its own `--validation` to the group."""
    group = parser.add_argument_group("cohorts")
    add = group.add_argument
    add("--subset", action="append", default=[], metavar="COLUMN=VALUE", help="keep these samples")
    add("--split", metavar="COLUMN", help="a column that marks training and validation samples")
    add("--training", metavar="LABEL", help="that column's label for training, if not obvious")
    return group


def check_cohort_options(arguments: argparse.Namespace) -> None:
    if arguments.split and arguments.validation:
        raise ValueError("give --split or --validation, not both")
    if arguments.training and not arguments.split:
        raise ValueError("--training names a label of the --split column, so it needs --split")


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
    arguments: argparse.Namespace, first: Cohort, second: Cohort | None
) -> tuple[Cohort, Cohort | None, list[str]]:
    """The training and validation cohorts after `--split` and `--subset`, and all their notes."""
    from validomics.files.subsets import training_label

    if arguments.split:
        label = training_label(first.samples, arguments.split, arguments.training)
        second, first = first.split(arguments.split, label)
    first = _subset(first, arguments.subset, "training")
    second = second and _subset(second, arguments.subset, "validation")
    return first, second, list(dict.fromkeys(first.notes + (second.notes if second else ())))


def _subset(cohort: Cohort, conditions: list[str], role: str) -> Cohort:
    from validomics.files import Cohort
    from validomics.files.subsets import in_subset

    if not conditions:
        return cohort
    keep = in_subset(cohort.samples, conditions, f"the {role} cohort")
    subset = " and ".join(conditions)
    note = f"Samples of the {role} cohort with {subset}: {keep.sum()} of {len(keep)}."
    return Cohort(cohort.expression[keep], cohort.samples[keep], (*cohort.notes, note))
