"""`validomics challenge`: run entries' code in a sandbox, and rank them."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import validomics as vo
from validomics.cli.cohorts import load_cohort
from validomics.cli.options import add_reading_options, add_run_options, add_survival_options, names

_PASSED_ON = (
    "training phases final manifest models_per_team live watch cross_validate timeout memory "
    "trusted output method horizon event_value seed"
)


class _WriteStarterKit(argparse.Action):
    """Like --help, it needs no other argument."""

    def __call__(self, parser: argparse.ArgumentParser, _: object, folder: Any, *__: Any) -> None:
        vo.write_starter_kit(folder)
        print(f"Entries to start from: {folder}")
        parser.exit()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expression", type=Path, metavar="EXPRESSION", help="the expression matrix")
    add("samples", type=Path, metavar="SAMPLES", help="the table of outcomes and clinical data")
    add("entries", type=Path, metavar="ENTRIES", help="a folder of entries, or one .py or .R file")
    add("--clinical", type=names, default=[], metavar="A,B", help="the columns that entries see")
    add("--categorical", type=names, default=[], metavar="A,B", help="those coded as numbers")
    add("--copy-number", type=Path, metavar="FILE", help="a matrix of log ratios")
    add_reading_options(parser)
    add_survival_options(parser)

    add = parser.add_argument_group("phases").add_argument
    add("--split", metavar="COLUMN", help="each patient's set, such as train, live, hidden or new")
    add("--training", metavar="LABEL", help="the training set, if not called train")
    add("--phases", type=names, metavar="A,B", help="sets to score in order; the last is ranked")
    add("--final", metavar="LABEL", help="retrain on all earlier patients for this (default: new)")
    add("--manifest", type=Path, metavar="FILE", help="table of model, team and date")
    add("--models-per-team", type=int, default=5, metavar="N", help="limit (default: 5)")
    add("--live", action="store_true", help="run the first phase only")
    add("--watch", action="store_true", help="the same whenever entries arrive, until Ctrl-C")

    add = parser.add_argument_group("entries").add_argument
    add("--timeout", type=float, default=600, metavar="SECONDS", help="for each (default: 600)")
    add("--memory", type=float, default=4, metavar="GB", help="for each (default: 4)")
    add("--trusted", action="store_true", help="if the sandbox cannot start, run them without it")
    add("--cross-validate", action="store_true", help="try them on the training patients alone")
    add("--starter-kit", action=_WriteStarterKit, metavar="FOLDER", help="write some, and stop")

    add = parser.add_argument
    folder = Path("validomics-challenge")
    add("-o", "--output", type=Path, default=folder, metavar="FOLDER", help=f"(default: {folder})")
    add("--overwrite", dest="replace", action="store_true", help="though it holds other files")
    parser.set_defaults(overwrite=True)  # a challenge resumes, and knows its own folder
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> None:
    a = arguments
    result = vo.run_challenge(
        **_read(a),
        **{name: getattr(a, name) for name in _PASSED_ON.split()},
        entries=a.entries,
        private=[path for path in (a.expression, a.samples, a.copy_number) if path],
        overwrite=a.replace,
        n_jobs=a.jobs,
        progress=not a.quiet,
    )
    if result is not None:
        print(result, f"Report: {a.output / 'report.html'}", sep="\n")
    if not a.cross_validate and (page := a.output / "public/index.html").exists():
        print(f"Page for the entrants: {page}")


def _read(a: argparse.Namespace) -> dict[str, Any]:
    """Patients with no outcome are kept, lest a set whose outcomes are not in yet go unnoticed."""
    from validomics.challenge.outcomes import set_column
    from validomics.data.patients import refuse_repeated_patients
    from validomics.files import find_column
    from validomics.survival.endpoints import find_endpoint

    columns = [name for name in (a.time, a.event, a.split, *a.clinical, *a.categorical) if name]
    cohort = load_cohort(a, a.expression, a.samples, columns=columns)
    table, notes, copies = cohort.samples, cohort.notes, None
    if a.copy_number:
        second = load_cohort(a, a.copy_number, a.samples, columns=columns)
        table, notes = table[table.index.isin(second.samples.index)], notes + second.notes
        copies = second.expression.loc[table.index]
    for note in dict.fromkeys(notes):
        print(note)
    refuse_repeated_patients(table, "so an entry could train on those it is scored on")
    endpoint = find_endpoint(table, a.time, a.event)
    time, event = endpoint.read(table, a.event_value)
    split = find_column(table, a.split) if a.split else set_column(table)
    clinical = list(dict.fromkeys(find_column(table, n) for n in (*a.clinical, *a.categorical)))
    if leaks := [name for name in endpoint.columns if find_column(table, name) in clinical]:
        raise ValueError(f"{leaks[0]!r} is part of the outcome, so entries must not see it")
    categories = {find_column(table, name): "category" for name in a.categorical}
    return {
        "time": time,
        "event": event,
        "expression": cohort.expression.loc[table.index],
        "clinical": table[clinical].astype(categories) if clinical else None,
        "copy_number": copies,
        "split": table[split] if split else None,
    }
