"""Options that mean the same in every command."""

from __future__ import annotations

import argparse
from pathlib import Path


def add_output_options(parser: argparse.ArgumentParser, command: str) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(f"validomics-{command}"),
        metavar="FOLDER",
        help="where the results go (default: %(default)s)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results there")


def add_run_options(parser: argparse.ArgumentParser, *, seeded: bool = True) -> None:
    if seeded:
        parser.add_argument(
            "--seed", type=int, default=0, help="seed of all resampling (default: 0)"
        )
    parser.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: every core)"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def add_id_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--id-column", metavar="COLUMN", help="the sample table's IDs, if unclear")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add_id_option(parser)
    parser.add_argument(
        "--genes-in", choices=("rows", "columns"), help="where the matrix has its genes, if unclear"
    )


def add_survival_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("survival").add_argument
    add("--time", metavar="COLUMN", help="follow-up time (default: the only one so named)")
    add("--event", metavar="COLUMN", help="event or censoring (default: the only one so named)")
    add("--event-value", metavar="LABEL", help="the label of an event, if it is not plain")
    add("--method", choices=("harrell", "uno", "dream"), default="harrell", help="the kind of C")
    add("--horizon", type=float, metavar="TIME", help="count no event after this time")


def names(text: str) -> list[str]:
    """A comma-separated list."""
    return [name.strip() for name in text.split(",") if name.strip()]
