"""`SignatureClassifier` for R, which can keep plain data and no estimator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from validomics.base.inputs import as_matrix, listing
from validomics.data.labels import binary_outcome, plain_label
from validomics.learners.grid.learner import SignaturePredictor
from validomics.learners.learner import Inputs
from validomics.models import archive


@dataclass(frozen=True, eq=False, repr=False)
class FittedClassifier:
    """A fitted `SignatureClassifier`, as plain data."""

    selector: str
    classifier: str
    classes: list[Any]
    size: int
    selected: list[str]
    inner_auc: Any
    predictor: SignaturePredictor
    unnamed_genes: int | None = None  # how many it was given, if they had no names

    @classmethod
    def fit(
        cls, X: pd.DataFrame, y: Any, groups: Any = None, positive: Any = None, **settings: Any
    ) -> FittedClassifier:
        from validomics.learners.grid.estimator import SignatureClassifier

        if X.columns.has_duplicates:
            raise ValueError(f"X repeats the features {listing(X.columns[X.columns.duplicated()])}")
        classes = None
        if positive is not None:
            flags = binary_outcome(y, positive)
            classes = [plain_label(y[flags == side].iloc[0]) for side in (False, True)]
            y = pd.Series(flags, y.index)
        fitted = SignatureClassifier(**settings).fit(X, y, groups)
        return cls(
            fitted.selector if isinstance(fitted.selector, str) else "an R function",
            fitted.classifier,
            classes or fitted.classes_.tolist(),
            fitted.size_,
            X.columns[fitted.selected_].tolist(),
            fitted.inner_auc_,
            fitted.predictor_,
            _unnamed_genes(X),
        )

    def predict(self, X: pd.DataFrame) -> pd.DataFrame:
        if self.unnamed_genes and _unnamed_genes(X) not in (None, self.unnamed_genes):
            raise ValueError(
                f"newdata has {X.shape[1]:,} genes and training had {self.unnamed_genes:,}; "
                "without names they can only be matched by position"
            )
        found = X.columns.value_counts().reindex(self.selected)
        if (found != 1).any():
            raise ValueError(f"newdata lacks or repeats {listing(found.index[found != 1])}")
        genes = as_matrix(X[self.selected], "newdata")
        scores = self.predictor.scores(Inputs(genes, genes[:, :0]))
        predicted = [self.classes[int(score > 0)] for score in scores]
        return pd.DataFrame({"score": scores, "predicted": predicted}, X.index)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"feature": self.selected, "place": self.predictor.signature.slots + 1})

    def to_bytes(self) -> bytes:
        return archive.to_bytes(self)

    def __repr__(self) -> str:
        return (
            f"Signature classifier: {self.selector} + {self.classifier}, size {self.size}; "
            f"a higher score means {self.classes[1]!r}"
        )


def _unnamed_genes(X: pd.DataFrame) -> int | None:
    """R numbers the genes that have no names."""
    numbers = [str(number + 1) for number in range(X.shape[1])]
    return len(numbers) if X.columns.tolist() == numbers else None
