"""A final model with nothing left to fit, ready for new samples and for storage."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Floats, align, listing
from validomics.data.clinical import ClinicalEncoding
from validomics.files.writing import FilePath
from validomics.learners.grid import rules
from validomics.learners.grid.engine import Engine, Fit
from validomics.learners.grid.selection import Signatures
from validomics.models import archive
from validomics.preparation.matrix import Preparation, as_labelled
from validomics.studies.calibration import Calibration


@dataclass(frozen=True, eq=False)
class Predictor:
    """From a signature's genes to a score: combine, standardise, and apply the rule.

    Attributes:
        columns: The genes' columns in the training matrix, in the order that `scores` takes them.
        signature: Its terms, one for each of those genes.
    """

    columns: NDArray[np.int32]
    signature: Signatures
    centre: Floats
    scale: Floats
    rule: rules.Rule

    @property
    def size(self) -> int:
        return int(self.signature.slots.max(initial=-1)) + 1

    def scores(self, genes: Floats, covariates: Floats | None = None) -> Floats:
        features = self.signature.features(genes.T)
        if covariates is not None:
            features = np.hstack([covariates, features])
        return self.rule.scores((features - self.centre) * self.scale)


def fit_predictor(engine: Engine, fit: Fit) -> Predictor:
    """The best of the grid, fitted to every training case."""
    selector, classifier, size = fit.models[:, -1]
    signature = fit.signatures.pick(selector).up_to(engine.grid.sizes[size])
    features = engine.features(signature)[: len(engine.positive)]
    centre, scale = rules.standardisation(features)
    chosen = list(engine.grid.classifiers.values())[classifier]
    rule = rules.fit_rule(chosen, (features - centre) * scale, engine.positive, engine.seed)
    renumbered = signature._replace(columns=np.arange(len(signature.columns), dtype=np.int32))
    return Predictor(signature.columns, renumbered, centre, scale, rule)


@dataclass(frozen=True, eq=False, repr=False)
class FrozenModel:
    """A study's best model, trained on its whole training cohort.

    Attributes:
        selector: The name of its selector.
        classifier: The name of its classifier.
        labels: The negative and the positive class.
        threshold: A probability above this calls the positive class. It is the share of positives
            in training, at which calibrated probabilities maximise sensitivity plus specificity.
    """

    selector: str
    classifier: str
    labels: tuple[Any, Any]
    threshold: float
    preparation: Preparation
    encoding: ClinicalEncoding | None
    predictor: Predictor
    calibration: Calibration

    @property
    def features(self) -> list[Any]:
        """The features that new samples must have: names, or column numbers if there were none."""
        names = self.preparation.features
        return (self.preparation.positions if names is None else names).tolist()

    @property
    def covariates(self) -> list[str]:
        return [variable.name for variable in self.encoding.variables] if self.encoding else []

    def predict(
        self, X: Any, covariates: Any = None, *, threshold: float | None = None
    ) -> pd.DataFrame:
        """Each sample's `score`, calibrated `probability` and `predicted` class.

        Args:
            X: Samples in rows. Features match by name, and others are ignored. Gaps take the
                training cohort's median, and `attrs["notes"]` of the result counts them.
            covariates: The clinical variables, if the model has any.
            threshold: A probability to use in place of the model's own threshold.
        """
        threshold = self.threshold if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be a probability; got {threshold}")
        (X, covariates), index = align(X=as_labelled(X), covariates=as_labelled(covariates))
        prepared = self.preparation.apply(X, "the new matrix")
        clinical, notes = None, list(prepared.notes)
        if self.encoding is not None:
            if covariates is None:
                raise ValueError(f"this model needs the covariates {listing(self.covariates, 20)}")
            table = pd.DataFrame(covariates)
            clinical, notes = self.encoding.transform(table), notes + self.encoding.notes(table)
        scores = self.predictor.scores(prepared.values, clinical)
        probability = self.calibration.probabilities(scores)
        predicted = [self.labels[int(call)] for call in probability > threshold]
        columns = {"score": scores, "probability": probability, "predicted": predicted}
        result = pd.DataFrame(columns, index).rename_axis("sample")
        result.attrs["notes"] = notes
        return result

    def to_frame(self) -> pd.DataFrame:
        """Each input with its place in the signature (0 for a covariate).

        For a linear classifier, `coefficient` is the change in calibrated log odds for one unit.
        """
        signature, rule = self.predictor.signature, self.predictor.rule
        clinical = self.encoding.names if self.encoding else []
        places = np.concatenate([np.zeros(len(clinical), int), signature.slots + 1])
        table = pd.DataFrame({"place": places}, pd.Index(clinical + self.features, name="feature"))
        table["weight"] = np.concatenate([np.ones(len(clinical)), signature.coefficients])
        table["coefficient"] = np.nan
        if isinstance(rule, rules.LinearRule):
            slopes = self.calibration.slope * rule.slopes * self.predictor.scale
            slots = np.concatenate([np.arange(len(clinical)), signature.slots + len(clinical)])
            table["coefficient"] = slopes[slots] * table["weight"]
        return table

    @property
    def is_storable(self) -> bool:
        return not isinstance(self.predictor.rule, rules.EstimatorRule)

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        if not self.is_storable:
            raise ValueError(
                f"the classifier {self.classifier!r} is scikit-learn's, and cannot be stored "
                "without pickle; only models with built-in classifiers can be saved"
            )
        return archive.to_bytes(self)

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Write the model to one file, whole or not at all."""
        archive.save(self.to_bytes(), path, overwrite)

    def __repr__(self) -> str:
        clinical = f" and {len(self.covariates)} covariates" if self.covariates else ""
        return (
            f"Frozen model: {self.selector} + {self.classifier} on {len(self.features)} features"
            f"{clinical}; predicts {self.labels[1]!r} above a probability of {self.threshold:.3f}"
        )


def load_model(source: FilePath | bytes) -> FrozenModel:
    """Open a model from the file that `FrozenModel.save` wrote, or from its bytes."""
    return archive.load(source, FrozenModel)


def predict(
    model: FrozenModel | FilePath, X: Any, covariates: Any = None, *, threshold: float | None = None
) -> pd.DataFrame:
    """Apply a frozen model, or a saved one, to new samples. See `FrozenModel.predict`."""
    frozen = model if isinstance(model, FrozenModel) else load_model(model)
    return frozen.predict(X, covariates, threshold=threshold)
