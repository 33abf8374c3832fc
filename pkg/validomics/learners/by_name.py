"""For scikit-learn's estimators, which would pair named inputs by position."""

from __future__ import annotations

from typing import Any

from validomics.base.inputs import align_to_table
from validomics.data.patients import shared_patients
from validomics.data.protection import refuse_protected_outcome


def training_inputs(X: Any, y: Any, groups: Any) -> tuple[Any, Any, Any]:
    """The arguments of `fit` in one order, with the groups that the IDs show if none are given."""
    refuse_protected_outcome(X, y)
    (X, y, groups), ids = align_to_table(X, y=y, groups=groups)
    return X, y, shared_patients(ids) if groups is None else groups


class ScoresByName:
    """Goes before scikit-learn's mixin."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, or R², with named inputs matched by name."""
        (X, y, sample_weight), _ = align_to_table(X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))  # type: ignore[misc]
