"""What a prognosis found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from validomics.base.estimates import Comparison
from validomics.base.inputs import listing
from validomics.files.writing import FilePath, write_results
from validomics.studies.answer import prognosis_answer
from validomics.studies.evaluation import Evaluation

if TYPE_CHECKING:
    from validomics.challenge.leaderboard import Leaderboard
    from validomics.reporting.figures import Plot
    from validomics.studies.learning import LearningCurve


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Prognosis(Evaluation):
    """Prognostic models, compared. It has the attributes and methods of `Evaluation` too.

    Attributes:
        table: By model, best first under CV: `rank`, `concordance` (the mean over folds), `se`,
            `ci_low` and `ci_high`. The first independent cohort adds `validation_rank`,
            `validation_concordance` and `validation_se`.
        fold_concordance: C of each model in each fold.
        predictions: Patients × models: each patient's percentile of risk within the folds that
            held them out, averaged over the repeats.
        validation_predictions: The first independent cohort's risks, from the final models.
        leaderboard: The leaderboard of those risks, or else of the cross-validation.
        risk_groups: For the leaderboard's patients, their third of risk by each compared model.
        survival_curves: The Kaplan-Meier curves of those groups.
        gene_ranking: `rank_genes` on all training patients. No model is given it.
    """

    compared: tuple[str, str]
    table: pd.DataFrame
    fold_concordance: pd.DataFrame
    predictions: pd.DataFrame
    validation_predictions: pd.DataFrame | None
    leaderboard: Leaderboard
    risk_groups: pd.DataFrame | None
    survival_curves: pd.DataFrame
    gene_ranking: pd.DataFrame | None

    @property
    def validation_added_value(self) -> Comparison | None:
        """`added_value` on the first independent cohort, if there is one."""
        return self.compare(*self.compared, self.cohorts[0]) if self.cohorts else None

    @property
    def answer(self) -> str:
        """The headline, in words."""
        return prognosis_answer(self)

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self, which: str = "models") -> Plot:
        """Draw one of: models, survival."""
        from validomics.reporting.prognosis_plots import plot_models

        if which not in (known := ("models", "survival")):
            raise ValueError(f"which must be one of {listing(known)}; got {which!r}")
        return plot_models(self) if which == "models" else self.plot_survival()

    def plot_survival(self) -> Plot:
        """Kaplan-Meier curves of the two compared models' risk groups."""
        from validomics.reporting.prognosis_plots import plot_survival

        return plot_survival(self.survival_curves)

    def write_report(self, folder: FilePath, overwrite: bool = False) -> None:
        """Write `report.html`, and the tables as CSV."""
        write_results(folder, self.report_files(), overwrite)

    def report_files(self, curve: LearningCurve | None = None) -> dict[str, pd.DataFrame | str]:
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
        return files | ({} if curve is None else {"learning_curve.csv": curve.table})

    def comparisons(self) -> pd.DataFrame:
        """The added value under CV and on each independent cohort, a row each."""
        sources = {"cross-validation": "cv"} | {name: name for name in self.cohorts}
        found = {name: self.compare(*self.compared, by) for name, by in sources.items()}
        rows = {name: value.to_frame().iloc[0] for name, value in found.items()}
        return pd.DataFrame(rows).T.rename_axis("judged_by")

    def __repr__(self) -> str:
        return "\n".join([self.answer, "", self.table.round(3).to_string(), *self.notes])
