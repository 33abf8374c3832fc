"""What a prognosis found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from validomics.base.estimates import Comparison
from validomics.files.writing import FilePath, write_results
from validomics.learners.survival.catalogue import CHANCE

if TYPE_CHECKING:
    from validomics.challenge.leaderboard import Leaderboard
    from validomics.reporting.figures import Plot

_SUBJECTS = {
    ("cox:clinical+genes", "cox:clinical"): "Adding the genes to the clinical Cox model changes C",
    ("cox:clinical+instability", "cox:clinical"): (
        "Adding genomic instability to the clinical Cox model changes C"
    ),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Prognosis:
    """Prognostic models, compared.

    Attributes:
        table: By model, best first under CV: `rank`, `concordance` (the mean over folds), `se`,
            `ci_low` and `ci_high`. An independent cohort adds `validation_rank`,
            `validation_concordance` and `validation_se`.
        added_value: C of the first `compared` model minus C of the second, under CV.
        validation_added_value: The same on the independent cohort, if there is one.
        compared: The two models of the headline.
        fold_concordance: C of each model in each fold.
        predictions: Patients × models: each patient's percentile of risk within the folds that
            held them out, averaged over the repeats.
        validation_predictions: The independent cohort's risks, from fits to all training patients.
        leaderboard: The leaderboard of those risks, or else of `predictions`.
        survival_curves: Kaplan-Meier curves by third of risk, on the leaderboard's patients.
        gene_ranking: `rank_genes` on all training patients. No model is given it.
        notes: What was filled in or left out.
        settings: Sizes and options, enough to repeat the run.
    """

    table: pd.DataFrame
    added_value: Comparison
    validation_added_value: Comparison | None
    compared: tuple[str, str]
    fold_concordance: pd.DataFrame
    predictions: pd.DataFrame
    validation_predictions: pd.DataFrame | None
    leaderboard: Leaderboard
    survival_curves: pd.DataFrame
    gene_ranking: pd.DataFrame | None
    notes: tuple[str, ...]
    settings: dict[str, Any]

    @property
    def answer(self) -> str:
        """The headline, in words."""
        first, second = self.compared
        subject = _SUBJECTS.get((first, second), f"Against {second}, the model {first} changes C")
        text = f"{subject} by {self._change(self.added_value, 'concordance')} in cross-validation"
        text += f": {_verdict(self.added_value)}."
        if self.validation_added_value is not None:
            change = self._change(self.validation_added_value, "validation_concordance")
            text += f" On the independent cohort, C changes by {change}"
            text += f": {_verdict(self.validation_added_value)}."
        return text

    def _change(self, difference: Comparison, column: str) -> str:
        low, high = difference.confidence_interval()
        after, before = (0.5 if m == CHANCE else self.table.loc[m, column] for m in self.compared)
        return (
            f"{difference.estimate:+.3f} (from {before:.3f} to {after:.3f}; "
            f"95% CI {low:+.3f} to {high:+.3f})"
        )

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self) -> Plot:
        """Each model's C with its 95% interval."""
        from validomics.reporting.prognosis_plots import plot_models

        return plot_models(self)

    def plot_survival(self) -> Plot:
        """Kaplan-Meier curves of the two compared models' risk groups."""
        from validomics.reporting.prognosis_plots import plot_survival

        return plot_survival(self.survival_curves)

    def write_report(self, folder: FilePath, overwrite: bool = False) -> None:
        """Write `report.html`, and the tables as CSV."""
        from validomics.reporting.prognosis_report import report

        cohorts = {"cross-validation": self.predictions, "validation": self.validation_predictions}
        predictions = {name: frame for name, frame in cohorts.items() if frame is not None}
        files = {
            "report.html": report(self),
            "models.csv": self.table,
            "added_value.csv": self.comparisons(),
            "leaderboard.csv": self.leaderboard.table,
            "folds.csv": self.fold_concordance,
            "predictions.csv": pd.concat(predictions, names=["cohort", "patient"]),
            "survival_curves.csv": self.survival_curves,
        }
        if self.gene_ranking is not None:
            files["genes.csv"] = self.gene_ranking
        write_results(folder, files, overwrite)

    def comparisons(self) -> pd.DataFrame:
        """The added value under CV and on the independent cohort, a row each."""
        found = {"cross-validation": self.added_value, "validation": self.validation_added_value}
        rows = {name: value.to_frame().iloc[0] for name, value in found.items() if value}
        return pd.DataFrame(rows).T.rename_axis("judged_by")

    def __repr__(self) -> str:
        return f"{self.answer}\n\n{self.table.round(3).to_string()}"


def _verdict(difference: Comparison) -> str:
    low, high = difference.confidence_interval()
    return "a gain" if low > 0 else "a loss" if high < 0 else "no clear difference"
