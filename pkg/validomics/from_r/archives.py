"""The results that R keeps as the bytes of their own file format."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from validomics.base.inputs import as_matrix, listing
from validomics.learners.grid.learner import SignaturePredictor
from validomics.learners.learner import Inputs
from validomics.models import archive, frozen
from validomics.studies.result import load_study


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

    @classmethod
    def fit(cls, X: pd.DataFrame, y: Any, groups: Any = None, **settings: Any) -> FittedClassifier:
        from validomics.learners.grid.estimator import SignatureClassifier

        if X.columns.has_duplicates:
            raise ValueError(f"X repeats the features {listing(X.columns[X.columns.duplicated()])}")
        fitted = SignatureClassifier(**settings).fit(X, y, groups)
        return cls(
            fitted.selector,
            fitted.classifier,
            fitted.classes_.tolist(),
            fitted.size_,
            X.columns[fitted.selected_].tolist(),
            fitted.inner_auc_,
            fitted.predictor_,
        )

    def predict(self, X: pd.DataFrame) -> pd.DataFrame:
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


LOADERS: dict[str, Callable[[bytes], Any]] = {
    "Study": load_study,
    "Prognosis": load_study,
    "FrozenModel": frozen.load_model,
    "FittedClassifier": lambda data: archive.load(data, FittedClassifier),
}
