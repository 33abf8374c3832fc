"""Options that mean the same in every command."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from validomics.files.layout import Stated

_TABLES = ["expression", "samples", "validation", "copy_number", "validation_copy_number"]
_TABLES += ["outcomes", "predictions", "manifest"]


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


def add_file_output(parser: argparse.ArgumentParser, default: str) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--output",
        type=Path,
        default=Path(default),
        metavar="FILE",
        help=f"default: {default}",
    )
    add("--overwrite", action="store_true", help="replace that file")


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


def add_layout_options(parser: argparse.ArgumentParser) -> None:
    for option, value, meaning in (
        ("--header-line", "N", "the line with that table's column names"),
        ("--separator", "CHAR", "what stands between its cells, such as ';' or tab"),
    ):
        parser.add_argument(
            option,
            action="append",
            default=[],
            metavar=f"FILE={value}",
            help=f"{meaning}, if unclear",
        )


def stated_layout(arguments: argparse.Namespace, path: Path | None) -> Stated:
    """What `--header-line` and `--separator` say of one of the command's tables."""
    from validomics.files.layout import Stated

    given = [vars(arguments).get(name) for name in _TABLES]
    tables = [p for one in given if one for p in (one if isinstance(one, list) else [one])]
    said = {}
    for option in ("header_line", "separator"):
        for text in getattr(arguments, option):
            file, _, value = text.rpartition("=")
            meant = {p for p in tables if file and p.resolve() == Path(file).resolve()}
            meant = meant or {p for p in tables if p.name == file}
            if len({p.resolve() for p in meant}) != 1 or (
                option == "header_line" and not value.isdecimal()
            ):
                example = (
                    f"{tables[0] if tables else 'FILE'}={'2' if option == 'header_line' else 'tab'}"
                )
                raise ValueError(
                    f"--{option.replace('_', '-')} names one of the command's tables and its "
                    f"value, as in {example}; got {text!r}"
                )
            if path in meant:
                said[option] = value
    line = said.get("header_line")
    return Stated(None if line is None else int(line), said.get("separator"))


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add_id_option(parser)
    add_layout_options(parser)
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


def times(text: str) -> list[float]:
    """A comma-separated list of numbers."""
    return [float(time) for time in names(text)]
