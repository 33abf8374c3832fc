"""The figures and the report that a study and a prognosis have alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from validomics.files.writing import FilePath, claim_folder, write_results
from validomics.studies.evaluation import Evaluation
from validomics.studies.report.findings import Findings

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot
    from validomics.reporting.page import Files
    from validomics.studies.learning import LearningCurve


class Reported(Evaluation):
    """An evaluation with an answer and tables of its own, which it hands to the one report."""

    @property
    def answer(self) -> str:
        """The result in words."""
        raise NotImplementedError

    def plot(self, which: str = "models") -> Plot:
        """Draw one of the report's figures. Its `savefig` writes SVG, PDF or PNG.

        Args:
            which: "models"; for a yes/no outcome "roc", "calibration", "decisions" or
                "information"; for survival "survival", "calibration" or "decisions"; for classes
                "confusion"; for a number "predicted"; and where they were run, "cohorts",
                "permutation", "sizes", "variance" or "stability".
        """
        from validomics.studies.report.figures import draw

        return draw(self._findings(), which)

    def write_report(
        self,
        folder: FilePath,
        overwrite: bool = False,
        *,
        gene_sets: Any = None,
        annotation: Any = None,
        learning_curve: LearningCurve | None = None,
        figures: str | None = None,
    ) -> None:
        """Write `report.html` and its tables, as CSV, into a folder.

        Args:
            folder: Made if it is absent.
            overwrite: Replace what an earlier run left there.
            gene_sets: Add the signatures' pathways, from any collection that `enrich` takes.
            annotation: The map from features to those sets' genes, as for `enrich`.
            learning_curve: Add this curve.
            figures: "svg" or "pdf", to write each figure to a file of its own as well.
        """
        claim_folder(folder, overwrite)
        files = self.report_files(gene_sets, annotation, learning_curve, figures)
        write_results(folder, files, overwrite)

    def report_files(
        self,
        gene_sets: Any = None,
        annotation: Any = None,
        learning_curve: LearningCurve | None = None,
        figures: str | None = None,
    ) -> Files:
        """What `write_report` writes, by file name."""
        from validomics.studies.report.document import report_files

        found = self._findings()
        return report_files(found, self.answer, gene_sets, annotation, learning_curve, figures)

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        """The tables that are not an `Evaluation`'s, by the names of their files."""
        raise NotImplementedError

    def _findings(self) -> Findings:
        tables = {k: v for k, v in self._tables().items() if v is not None and len(v)}
        return Findings(self, tables)
