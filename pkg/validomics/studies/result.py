"""What `study` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import pandas as pd

from validomics.files.source import FilePath
from validomics.models import archive
from validomics.studies.answer import study_answer
from validomics.studies.prognosis_result import Prognosis
from validomics.studies.reported import Reported


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(Reported):
    """How well an outcome can be predicted, and how sure that figure is.

    It has the attributes and methods of `Evaluation` too. A part that does not apply is None.

    Attributes:
        comparison: By model, with the grid's best standing for the grid: `cv_auc` with `cv_se`,
            `cv_low` and `cv_high`; `cv_sem` (MAQC-II's); `lpo_auc` and `lpo_se`; `size` (the
            genes of the final model); `validation_auc` and `validation_se` on the first
            validation cohort, with `validation_mean`, `training_sd` and `testing_sd`; on request
            `batch_auc` and `permutation_p`. What was not run is NaN. Other outcomes have their
            own metric in place of `auc`.
        table: The same by (selector, classifier) where the grid was run, and else `comparison`.
        best: The same for the best of the grid: the procedure that picks selector, classifier and
            size together in the inner loop. Unlike the table's top row, it is not optimistic.
            Without the grid it is the headline's row.
        rmse: How far `cv` and `bootstrap` estimates fall from `validation_mean`, over the grid.
        clinical: With covariates, the grid's classifiers without genes, and their best.
        by_size: By (selector, classifier, size): `inner_auc`, and `cv_auc` at that fixed size.
        information: Cumulative Fisher information of the training cohort.
        resampled_predictions: The headline's probability for a training sample, from each repeat.
        predictions: For each sample, the mean of those, and the share that `called` it positive.
            For classes or a number: what was `observed` and `predicted`.
        roc: The ROC curves of those probabilities, by source (`held out`, or a cohort's name).
        performance: Their Brier score, sensitivity and specificity, by source.
        calibration: Their predicted and observed shares, by source and fifth.
        confusion: For classes, samples by source, observed class and predicted class.
        features: Every feature that a model could choose from.
        signatures: By selector or model, its features on the whole training cohort.
        rankings: The same, best first; a selector's run up to the largest size.
        stability: Feature × selector or model: the share of outer resamples that had it.
    """

    comparison: pd.DataFrame
    table: pd.DataFrame
    best: pd.Series
    rmse: pd.Series | None = None
    clinical: pd.DataFrame | None = None
    by_size: pd.DataFrame | None = None
    information: pd.Series | None = None
    resampled_predictions: pd.DataFrame | None = None
    predictions: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None
    performance: pd.DataFrame | None = None
    calibration: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    features: pd.Index
    signatures: dict[str, list[Any]]
    rankings: dict[str, list[Any]]
    stability: pd.DataFrame

    @property
    def answer(self) -> str:
        """The result in words."""
        return study_answer(self)

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        stability = self.stability[self.stability.max(axis=1) > 0]
        order = (-stability.mean(axis=1)).argsort(kind="stable")
        rmse = None if self.rmse is None else self.rmse.dropna().rename_axis("by").to_frame()
        same = ("clinical", "roc", "performance", "calibration", "predictions", "confusion")
        return {name: getattr(self, name) for name in (*same, "comparison")} | {
            "models": self.table,
            "best": self.best.to_frame().T,
            "rmse": rmse,
            "sizes": self.by_size,
            "information": None if self.information is None else self.information.to_frame(),
            "stability": stability.iloc[order],
        }

    def __repr__(self) -> str:
        size = int(self.comparison.loc[self.headline, "size"])
        method = f"{self.best['selector']} + {self.best['classifier']}"
        final = f"Final model: {method if self.headline == 'best' else self.headline}, size {size}."
        return "\n".join([self.answer, final, *self.notes])


def load_study(source: FilePath | bytes) -> Study | Prognosis:
    """Open a study or a prognosis from the file that its `save` wrote, or from its bytes."""
    return cast(Study | Prognosis, archive.load(source, Study, Prognosis))
