"""What `run_challenge` returns."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from validomics.challenge.result import Leaderboard
from validomics.challenge.submissions import Rejection
from validomics.files.writing import FilePath, write_results


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ChallengeResult(Leaderboard):
    """The leaderboard of the last phase that was run, and what became of every entry.

    Attributes:
        entry_scores: Entries × test sets: C, missing where an entry was not run or failed.
        predictions: Patients × entries, missing likewise. Under cross-validation they are ranks
            within each fold.
        rejected: By entry that was not scored: its `cause`, which may be published, and a
            `detail` that ends with what it printed, which may not.
    """

    entry_scores: pd.DataFrame | None
    predictions: pd.DataFrame
    rejected: pd.DataFrame

    def write_report(
        self, folder: FilePath, overwrite: bool = False, *, figures: str | None = None
    ) -> None:
        """Write the CSV tables and `report.html`, all for the organiser alone, into a folder."""
        from validomics.challenge.report import result_files

        files = result_files(self, self._rejections(), figures=figures)
        files["predictions.csv"] = self.predictions
        if self.entry_scores is not None:
            files["entry_scores.csv"] = self.entry_scores
        write_results(folder, files, overwrite)

    def _rejections(self) -> list[Rejection]:
        return [Rejection(*row) for row in self.rejected.itertuples()]

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"Not scored: {r}" for r in self._rejections())])
