"""`validomics leaderboard`: run a challenge from files."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from validomics.cli.options import (
    add_id_option,
    add_layout_options,
    add_output_options,
    add_run_options,
    add_survival_options,
    names,
    stated_layout,
)

if TYPE_CHECKING:
    from validomics.challenge.files import Challenge
    from validomics.challenge.result import Leaderboard
    from validomics.challenge.submissions import Rejection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("outcomes", type=Path, metavar="OUTCOMES", help="table of patient ID, time and event")
    add(
        "predictions",
        type=Path,
        metavar="PREDICTIONS",
        help="risks (higher is earlier) by patient ID: a table with a column for each model, or "
        "a folder with a file for each",
    )
    add_id_option(parser)
    add_layout_options(parser)
    add_survival_options(parser)
    add = parser.add_argument_group("further scores").add_argument
    add("--second-event", metavar="COLUMN", help="event of a second endpoint")
    add("--second-time", metavar="COLUMN", help="its time (default: its own, or else the first's)")
    add("--second-event-value", metavar="LABEL", help="its label of an event")
    add(
        "--subgroup",
        action="append",
        default=[],
        metavar="COLUMN[:CUT,...]",
        help="score within each level, as in er or nodes:0,3,9; may be repeated",
    )
    add = parser.add_argument_group("challenge").add_argument
    add(
        "--test-sets",
        metavar="COLUMN",
        help="each patient's test set, or 'none' to pool all (default: a column called set, "
        "phase or split, if it has names such as train, live or hidden)",
    )
    add("--phases", type=names, metavar="A,B", help="sets to score in order; the last is ranked")
    add("--manifest", type=Path, metavar="FILE", help="table of model, team and date")
    add("--models-per-team", type=int, default=5, metavar="N", help="limit (default: 5)")
    add("--live", action="store_true", help="score the first set only, and write only live.html")
    add = parser.add_argument_group("statistics").add_argument
    add("--subsamples", type=int, default=100, metavar="N", help="of patients (default: 100)")
    add("--permutations", type=int, default=1000, metavar="N", help="of the null (default: 1000)")
    add("--communities", type=int, default=100, metavar="N", help="of each size (default: 100)")
    add("--wilcoxon", action="store_true", help="also compare subsample ranks by Wilcoxon's test")
    add_output_options(parser, "leaderboard")
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from validomics.challenge import report
    from validomics.challenge.files import Challenge
    from validomics.files.writing import write_results

    a = arguments
    if not a.second_event and (a.second_time or a.second_event_value):
        raise ValueError("a second endpoint needs --second-event")
    challenge = Challenge.read(
        a.outcomes,
        a.predictions,
        a.manifest,
        id_column=a.id_column,
        time=a.time,
        event=a.event,
        event_value=a.event_value,
        sets=a.test_sets,
        phases=a.phases,
        not_models=(a.second_time, a.second_event),
        stated=partial(stated_layout, a),
        output=a.output,
    )
    files = {} if a.live else _final_files(challenge, a)
    if a.live or challenge.has_live_phase:
        board, rejected, notes = challenge.live_board(a.method, a.horizon)
        files["live.html"] = report.live_page(board, rejected).html()
        if a.live:
            _show(board, rejected, notes)
    write_results(a.output, files, a.overwrite)
    if "live.html" in files:
        print(f"Page for the entrants: {a.output / 'live.html'}")
    if not a.live:
        print(f"Report: {a.output / 'report.html'}")


def _final_files(challenge: Challenge, a: argparse.Namespace) -> dict:
    from validomics.challenge import report

    board, rejected, notes = challenge.final_board(
        subgroups=dict(_subgroup(text, challenge) for text in a.subgroup),
        second=a.second_event and (a.second_time, a.second_event, a.second_event_value),
        method=a.method,
        horizon=a.horizon,
        models_per_team=a.models_per_team,
        subsamples=a.subsamples,
        permutations=a.permutations,
        communities=a.communities,
        wilcoxon=a.wilcoxon,
        seed=a.seed,
        n_jobs=a.jobs,
        progress=not a.quiet,
    )
    _show(board, rejected, notes)
    inputs = {"outcomes": a.outcomes, "predictions": a.predictions, "manifest": a.manifest}
    inputs |= {"time": challenge.endpoint.time, "event": challenge.endpoint.event}
    inputs |= {"last contact": challenge.endpoint.last_contact, "event value": a.event_value}
    inputs |= {"second time": a.second_time, "second event": a.second_event}
    settings = {name: value for name, value in inputs.items() if value is not None}
    return report.result_files(board, rejected, notes, settings)


def _show(board: Leaderboard, rejected: list[Rejection], notes: list[str]) -> None:
    print(board, *notes, *(f"Not scored: {rejection}" for rejection in rejected), sep="\n")


def _subgroup(text: str, challenge: Challenge) -> tuple[str, list[float]]:
    name, colon, cuts = text.rpartition(":")
    if not colon or text in challenge.patients:
        return text, []
    try:
        return name, [float(cut) for cut in cuts.split(",")]
    except ValueError:
        raise ValueError(f"cut points must be numbers, as in nodes:0,3,9; got {text!r}") from None
