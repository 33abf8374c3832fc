"""What the resamples showed of each model, from which estimates and paired contrasts follow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from validomics.base.estimates import Comparison, Estimate, overlap_corrected_se
from validomics.base.inputs import Floats, listing
from validomics.data.labels import Flags
from validomics.data.splits import FOLDS, Codes
from validomics.discrimination.auc import auc, compare_auc
from validomics.discrimination.leave_pair_out import compare_lpo_auc, lpo_auc


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CrossValidatedAuc(Estimate):
    """The mean AUC of the outer folds, with Nadeau and Bengio's standard error."""

    label: ClassVar[str] = "Cross-validated AUC"
    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out results by model number. A kind that was not run has no rows.

    Attributes:
        fold_aucs: Outer fold × model.
        counts: Bootstrap × case: how often each training case was drawn.
        bootstrap_ranks: Bootstrap × model × case: the order of the scores of undrawn cases.
        validation_scores: Validation case × model.
    """

    positive: Flags
    groups: Codes | None
    fold_aucs: Floats
    counts: NDArray[Any]
    bootstrap_ranks: NDArray[Any]
    validation_positive: Flags
    validation_groups: Codes | None
    validation_scores: Floats

    @property
    def methods(self) -> list[str]:
        rows = {
            "cv": self.fold_aucs,
            "bootstrap": self.counts,
            "validation": self.validation_scores,
        }
        return [method for method, results in rows.items() if len(results)]

    @property
    def default_method(self) -> str:
        return "bootstrap" if "bootstrap" in self.methods else self.methods[0]

    def estimate(self, model: int, method: str) -> Estimate:
        self._require(method)
        if method == "cv":
            return CrossValidatedAuc(**_over_folds(self.fold_aucs[:, model]))
        if method == "bootstrap":
            return lpo_auc(self.positive, self.bootstrap_ranks[:, model], self.counts, self.groups)
        scores = self.validation_scores[:, model]
        return auc(self.validation_positive, scores, cluster=self.validation_groups)

    def compare(self, a: int, b: int, method: str) -> Comparison:
        self._require(method)
        if method == "cv":
            differences = self.fold_aucs[:, a] - self.fold_aucs[:, b]
            return Comparison.from_difference(**_over_folds(differences))
        if method == "bootstrap":
            first, second = self.bootstrap_ranks[:, a], self.bootstrap_ranks[:, b]
            return compare_lpo_auc(self.positive, first, second, self.counts, self.groups)
        first, second = self.validation_scores[:, a], self.validation_scores[:, b]
        return compare_auc(self.validation_positive, first, second, cluster=self.validation_groups)

    def _require(self, method: str) -> None:
        if method not in self.methods:
            raise ValueError(f"this study has results by {listing(self.methods)}, not {method!r}")


def _over_folds(values: Floats) -> dict[str, Any]:
    se = overlap_corrected_se(values, 1 / (FOLDS - 1))
    return {"estimate": float(np.mean(values)), "se": float(se), "df": len(values) - 1}
