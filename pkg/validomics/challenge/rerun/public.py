"""The entrants' site: static files that hold the live scores and each entry's source."""

from __future__ import annotations

from pathlib import Path

from validomics.challenge.report import live_page
from validomics.challenge.rerun.contest import Contest
from validomics.challenge.rerun.entries import Entry
from validomics.files.writing import write_results
from validomics.reporting.page import Page


def publish(folder: Path, contest: Contest, live_set: str) -> None:
    """Call this before any other set is played, so that nothing here can depend on one."""
    if contest.entries:
        board = contest.unlimited_board([live_set], subsamples=0, permutations=0, communities=0)
        page = live_page(board, contest.rejected)
    else:
        page = Page("Live leaderboard", "No entry has been scored yet.")
        page.notes(f"{rejection.model}: {rejection.cause}" for rejection in contest.rejected)
    if contest.entries:
        page.section("Source")
        page.links({entry.name: _file_name(entry) for entry in contest.entries})
    files = {_file_name(entry): entry.source() for entry in contest.entries}
    files["index.html"] = page.html()
    write_results(folder, files, overwrite=True)
    for withdrawn in folder.glob("source-*.txt"):
        if withdrawn.name not in files:
            withdrawn.unlink()


def _file_name(entry: Entry) -> str:
    """Never the entrant's own choice: a server may run `x.php.txt`."""
    return f"source-{entry.digest[:16]}.txt"
