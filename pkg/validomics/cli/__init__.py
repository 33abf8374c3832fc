"""The `validomics` command: a thin front on the Python API.

Each command is a module here with `add_arguments(parser)` and `run(arguments)`.
Only the command that was asked for is imported, which keeps `--help` quick.
Its `output` has been checked, and is locked, by the time that it runs.
"""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from validomics import __version__

COMMANDS = {
    "demo": "show a classifier, a survival model and a prediction on an embedded cohort",
    "study": "find out how well expression predicts a class or a number",
    "predict": "apply a frozen model to new samples",
    "recalibrate": "fit a frozen model's probabilities to a new cohort",
    "leaderboard": "score, rank and combine survival predictions",
    "prognosis": "find out what the genes add to a clinical survival model",
    "challenge": "run entrants' code in a sandbox, and rank it",
    "enrich": "find the pathways that a gene list is rich in",
    "mas5": "turn CEL files into a quality-checked log2 matrix",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not be UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="validomics", description="Build genomic predictors and validate them honestly."
    )
    parser.add_argument("--version", action="version", version=f"validomics {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:
                module = import_module(f"validomics.cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        arguments = parser.parse_args(words)
        from validomics.cli.output import guarding_output

        with guarding_output(arguments):
            return arguments.run(arguments) or 0
    except (ValueError, OSError, ImportError) as error:
        print(f"validomics: error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("validomics: error: out of memory; run it where there is more", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nvalidomics: interrupted", file=sys.stderr)
        return 130
