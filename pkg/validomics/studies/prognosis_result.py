"""What a prognosis found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from validomics.base.estimates import Comparison
from validomics.studies.answer import prognosis_answer
from validomics.studies.reported import Reported

if TYPE_CHECKING:
    from validomics.challenge.leaderboard import Leaderboard
    from validomics.reporting.figures import Plot


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Prognosis(Reported):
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

    def plot_survival(self) -> Plot:
        """Kaplan-Meier curves of the two compared models' risk groups."""
        return self.plot("survival")

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        cohorts = {"cross-validation": self.predictions, "validation": self.validation_predictions}
        predictions = {name: frame for name, frame in cohorts.items() if frame is not None}
        return {
            "models": self.table,
            "added_value": self.comparisons(),
            "leaderboard": self.leaderboard.table,
            "folds": self.fold_concordance,
            "predictions": pd.concat(predictions, names=["cohort", "patient"]),
            "survival_curves": self.survival_curves,
            "genes": self.gene_ranking,
        }

    def comparisons(self) -> pd.DataFrame:
        """The added value under CV and on each independent cohort, a row each."""
        sources = {"cross-validation": "cv"} | {name: name for name in self.cohorts}
        found = {name: self.compare(*self.compared, by) for name, by in sources.items()}
        rows = {name: value.to_frame().iloc[0] for name, value in found.items()}
        return pd.DataFrame(rows).T.rename_axis("judged_by")

    def __repr__(self) -> str:
        return "\n".join([self.answer, "", self.table.round(3).to_string(), *self.notes])
