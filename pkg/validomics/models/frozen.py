"""A final model with nothing left to fit, ready for new samples and for storage."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats, align, listing
from validomics.data.clinical import ClinicalEncoding
from validomics.data.cohort import as_clinical, name_samples
from validomics.files.source import FilePath
from validomics.learners.features.rules import InstabilityRule
from validomics.learners.learner import Inputs, Predictor
from validomics.learners.links import Calibration, Link, Request
from validomics.models import archive
from validomics.preparation.matrix import Preparation
from validomics.preparation.steps import FittedStep, Origins


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FrozenModel:
    """A model that was trained on a whole training cohort.

    Attributes:
        name: Its name in the result that it came from.
        kind: The kind of outcome.
        outcome: The outcome's name.
        selector: For a model of the grid, the name of its selector.
        classifier: For a model of the grid, the name of its classifier.
        labels: The classes, with the positive one last.
        threshold: A probability above this calls the positive class. It is the share of positives
            in training, at which calibrated probabilities maximise sensitivity plus specificity.
        unit: The unit of a survival model's times, where the input told it.
        horizons: The times by which a survival model's risks were judged.
        preparation: Finds, scales and fills the features that new samples must have.
        steps: Applied to those in turn.
        used: Which of them the predictor then takes; None for all.
        encoding: Turns the clinical variables into numbers.
        instability: Turns copy numbers into an index.
        predictor: Gives the score.
        calibration: Turns the score into a probability, or what else the outcome calls for.
    """

    name: str
    kind: str
    outcome: str
    selector: str | None = None
    classifier: str | None = None
    labels: tuple[Any, ...] = ()
    threshold: float = np.nan
    unit: str | None = None
    horizons: tuple[float, ...] = ()
    preparation: Preparation | None
    steps: tuple[FittedStep, ...] = ()
    used: Codes | None = None
    encoding: ClinicalEncoding | None
    instability: InstabilityRule | None = None
    predictor: Predictor
    calibration: Link | None

    @property
    def features(self) -> list[Any]:
        """The features that new samples must have: names, or column numbers if there were none."""
        return [] if self.preparation is None else self.preparation.names.tolist()

    @property
    def genes(self) -> list[Any]:
        """Those of them that are in the signature. Any others serve to normalise a sample."""
        features = self.features
        return features if self.used is None else [features[at] for at in self.used]

    @property
    def covariates(self) -> list[str]:
        """The clinical variables that new samples must have."""
        return [variable.name for variable in self.encoding.variables] if self.encoding else []

    def predict(
        self,
        X: Any = None,
        covariates: Any = None,
        *,
        clinical: Any = None,
        copy_number: Any = None,
        threshold: float | None = None,
        horizons: Any = None,
        id: str | None = None,
    ) -> pd.DataFrame:
        """Each sample's `score` and, for a yes/no outcome, `probability` and `predicted` class.

        Args:
            X: Samples in rows, or None for a model without genes. Features match by name, and
                others are ignored. Gaps take the training cohort's median, and `attrs["notes"]`
                of the result counts them.
            covariates: The clinical variables, if the model has any.
            clinical: Another name for `covariates`, as in `prognosis`.
            copy_number: Log ratios, for a model with the instability index.
            threshold: A probability to use in place of the model's own threshold.
            horizons: For a survival model, the times by which to give the chance of the event, in
                columns such as `risk_60`; by default the model's own `horizons`.
            id: The column that holds the sample names, in any table that has it.
        """
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be a probability; got {threshold}")
        if clinical is not None and covariates is not None:
            raise ValueError("`clinical` and `covariates` are one argument; give only one")
        given = {"X": X, "covariates": covariates if clinical is None else clinical}
        given["copy_number"] = copy_number
        self._require(given)
        (X, table, copy_number), index = align(**(name_samples(given, id) if id else given))
        notes: list[str] = []
        scores = self.predictor.scores(inputs := self._inputs(X, table, copy_number, notes))
        request = Request(labels=self.labels, threshold=self.threshold, horizons=self.horizons)
        request = request if threshold is None else replace(request, threshold=threshold)
        link = self.calibration
        request = request if horizons is None else (link or Link()).asked(request, horizons)
        columns = (
            {"score": scores}
            if link is None
            else link.columns_with(scores, inputs.covariates, request)
        )
        result = pd.DataFrame(columns, index).rename_axis("sample")
        result.attrs["notes"] = notes
        return result

    def _require(self, given: dict[str, Any]) -> None:
        if self.preparation is not None and given["X"] is None:
            raise ValueError(f"this model needs the expression of {listing(self.genes)}")
        if self.encoding is not None and given["covariates"] is None:
            raise ValueError(f"this model needs the covariates {listing(self.covariates, 20)}")
        if self.instability is not None and given["copy_number"] is None:
            raise ValueError("this model needs `copy_number`")
        if all(value is None for value in given.values()):
            raise ValueError("there are no samples to predict")

    def _inputs(self, X: Any, table: Any, copy_number: Any, notes: list[str]) -> Inputs:
        count = len(next(part for part in (X, table, copy_number) if part is not None))
        genes = self._genes(X, notes) if self.preparation else np.empty((count, 0))
        index = None if self.instability is None else self.instability.values(copy_number)
        if self.encoding is None:
            return Inputs(genes, np.empty((count, 0)), None, index)
        table = as_clinical(table)
        covariates = self.encoding.transform(table)
        notes += self.encoding.notes(table)
        return Inputs(genes, covariates, self.encoding.stack([table]), index)

    def _genes(self, X: Any, notes: list[str]) -> Floats:
        assert self.preparation is not None
        prepared = self.preparation.apply(X, "the new matrix")
        notes += prepared.notes
        values, origins = prepared.values.T, Origins(np.ones(len(prepared.values), np.intp))
        for step in self.steps:
            values = step.apply(values, origins)
        return (values if self.used is None else values[self.used]).T

    def to_frame(self) -> pd.DataFrame:
        """Each input of the model, with its `coefficient` where the model is linear.

        That is the change for one unit of the input: in calibrated log odds for a yes/no outcome,
        and in log hazard for a Cox model, which also has hazard ratios.
        """
        table = self.predictor.to_frame(self.encoding.names if self.encoding else [], self.genes)
        if isinstance(self.calibration, Calibration):
            table["coefficient"] *= self.calibration.slope
        return table.rename(columns={k: f"coefficient_{v}" for k, v in enumerate(self.labels)})

    @property
    def is_storable(self) -> bool:
        return self.predictor.is_storable

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        if not self.is_storable:
            raise ValueError(
                f"the model {self.classifier or self.name!r} holds an estimator of your own, such "
                "as scikit-learn's, and cannot be stored without pickle; only built-in models can "
                "be saved"
            )
        return archive.to_bytes(self)

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Write the model to one file, whole or not at all."""
        archive.save(self.to_bytes(), path, overwrite)

    @property
    def method(self) -> str:
        """What was fitted, in a few words."""
        return f"{self.selector} + {self.classifier}" if self.selector else self.name

    def __repr__(self) -> str:
        counts = {"features": len(self.genes), "covariates": len(self.covariates)}
        inputs = [f"{count:,} {what}" for what, count in counts.items() if count]
        inputs += ["copy numbers"] * (self.instability is not None)
        text = f"Frozen model: {self.method} on {' and '.join(inputs) or 'no input'}"
        if self.kind == "binary":
            return (
                f"{text}; predicts {self.labels[1]!r} above a probability of {self.threshold:.3f}"
            )
        return f"{text}; predicts {self.outcome}"


def load_model(source: FilePath | bytes) -> FrozenModel:
    """Open a model from the file that `FrozenModel.save` wrote, or from its bytes."""
    return archive.load(source, FrozenModel)


def predict(
    model: FrozenModel | FilePath, X: Any = None, covariates: Any = None, **options: Any
) -> pd.DataFrame:
    """Apply a frozen model, or a saved one, to new samples. See `FrozenModel.predict`."""
    frozen = model if isinstance(model, FrozenModel) else load_model(model)
    return frozen.predict(X, covariates, **options)
