"""A final model with nothing left to fit, ready for new samples and for storage."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.containers import as_labelled, in_layer
from validomics.base.inputs import Codes, Floats, align, group_codes, listing
from validomics.data.clinical import ClinicalEncoding
from validomics.data.cohort import as_clinical, name_samples
from validomics.files.source import FilePath
from validomics.learners.features.rules import InstabilityRule
from validomics.learners.learner import Inputs, Predictor
from validomics.learners.links import Calibration, Link, Request
from validomics.models import archive
from validomics.models.screening import NEW, Screen, Sentinels, withhold
from validomics.preparation.level import UNKNOWN, Level
from validomics.preparation.likeness import Reasons, no_reasons
from validomics.preparation.matrix import Preparation
from validomics.preparation.steps import FittedStep
from validomics.preparation.treatment import Treatment

_AS_GIVEN = Treatment("log")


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
        treatment: The scale that new samples must be on, and how they are harmonised.
        ranges: The signature's genes in training, where the steps changed them.
        sentinels: More features, by which a sample on another scale is known.
        level: How the signature's genes vary together, by which a shifted sample is known.
        gene_map: The gene of each cohort's probe sets, where an annotation gave them.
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
    treatment: Treatment = _AS_GIVEN
    ranges: Preparation | None = None
    sentinels: Sentinels | None = None
    level: Level = UNKNOWN
    gene_map: pd.Series | None = None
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
        """The signature's genes. Any other `features` serve only to normalise a sample."""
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
        batches: Any = None,
        annotation: Any = None,
        layer: str | None = None,
    ) -> pd.DataFrame:
        """Predict new samples: a row for each, with its probability, class, value or risks.

        A sample that is unlike the training samples in scale or level, or lacks most of the
        signature, gets no prediction, and its `reason` says why. A shifted cohort is refused.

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
            batches: The new samples' batches, for a model that harmonises each on its own.
            annotation: Maps the features of another platform to the model's genes.
            layer: The layer of an AnnData to read.
        """
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be a probability; got {threshold}")
        if clinical is not None and covariates is not None:
            raise ValueError("`clinical` and `covariates` are one argument; give only one")
        given = {
            "X": in_layer(X, layer),
            "covariates": covariates if clinical is None else clinical,
        }
        given["copy_number"] = copy_number
        self._require(given)
        given["batches"] = batches
        (X, table, copy_number, batches), index = align(
            **(name_samples(given, id) if id else given)
        )
        notes: list[str] = []
        X = self.as_genes(X, annotation, notes)
        inputs, reasons = self.inputs(X, table, copy_number, batches, notes)
        scores = self.predictor.scores(inputs)
        request = Request(labels=self.labels, threshold=self.threshold, horizons=self.horizons)
        request = request if threshold is None else replace(request, threshold=threshold)
        link = self.calibration
        request = request if horizons is None else (link or Link()).asked(request, horizons)
        columns = (
            {"score": scores}
            if link is None
            else link.columns_with(scores, inputs.covariates, request)
        )
        result = withhold(pd.DataFrame(columns, index).rename_axis("sample"), reasons)
        result.attrs["notes"] = notes
        return result

    def recalibrate(
        self,
        X: Any,
        y: Any,
        covariates: Any = None,
        *,
        copy_number: Any = None,
        event_value: Any = None,
        cause: Any = None,
        censored: Any = None,
        id: str | None = None,
        batches: Any = None,
        annotation: Any = None,
        layer: str | None = None,
    ) -> FrozenModel:
        """Return a copy whose risks are fitted to a new cohort with known outcomes.

        The signature stays, and a cohort on another scale, such as counts, gets its own
        normalisation. The intercept and slope, and the threshold or baseline hazard, are fitted
        again, and `predict` then compares new samples with this cohort. Judge the copy's
        calibration on other patients. A warning lists any samples that are left out.

        Args:
            X: As in `predict`, as are the other arguments that it has.
            y: The outcome, coded as in training. For survival, a frame or a pair of time and event,
                to which `event_value`, `cause` and `censored` apply as in `prognosis`.
        """
        from validomics.data.causes import stated_event
        from validomics.models.recalibration import recalibrate

        given = {"X": in_layer(X, layer), "covariates": covariates, "copy_number": copy_number}
        self._require(given)
        given["batches"] = batches
        return recalibrate(
            self, y, given, stated_event(event_value, cause, censored), id, annotation
        )

    def _require(self, given: dict[str, Any]) -> None:
        if self.preparation is not None and given["X"] is None:
            raise ValueError(f"this model needs the expression of {listing(self.genes)}")
        if self.encoding is not None and given["covariates"] is None:
            raise ValueError(f"this model needs the covariates {listing(self.covariates, 20)}")
        if self.instability is not None and given["copy_number"] is None:
            raise ValueError("this model needs `copy_number`")
        if all(value is None for value in given.values()):
            raise ValueError("there are no samples to predict")

    @property
    def screen(self) -> Screen | None:
        """What prepares and judges new samples' expression; None for a model without genes."""
        if self.preparation is None:
            return None
        how = self.treatment, self.steps, self.used, self.ranges or self.preparation, self.sentinels
        return Screen(self.preparation, *how, self.level, self._gene_coefficients())

    def _gene_coefficients(self) -> Floats:
        """Genes × scores; NaN for a gene that has no coefficient of its own."""
        covariates = len(self.encoding.names) if self.encoding else 0
        inputs = [str(at) for at in range(covariates + len(self.genes))]  # real names may repeat
        table = self.predictor.to_frame(inputs[:covariates], inputs[covariates:])
        table = table[["coefficient"]] if "coefficient" in table else table
        return table[~table.index.duplicated()].reindex(inputs[covariates:]).to_numpy(float)

    def as_genes(self, X: Any, annotation: Any, notes: list[str]) -> Any:
        """`X` with its features named as the model's are, by an annotation or by training's."""
        if self.preparation is None or (annotation is None and self.gene_map is None):
            return X
        from validomics.pathways.gene_map import like_training, to_genes

        if annotation is None:
            return like_training(as_labelled(X), self.gene_map, self.treatment.scale)
        (table,), _, said = to_genes({NEW: X}, annotation, "auto", self.features)
        notes += said
        return table

    def inputs(
        self, X: Any, table: Any, copy_number: Any, batches: Any, notes: list[str]
    ) -> tuple[Inputs, Reasons]:
        """What the predictor reads of aligned samples, and why any must get no prediction."""
        count = len(next(part for part in (X, table, copy_number) if part is not None))
        genes, reasons = np.empty((count, 0)), no_reasons(count)
        if screen := self.screen:
            codes = None if batches is None else group_codes(batches, "batches")[0]
            genes, reasons = screen.inputs(X, codes, notes)
        index = None if self.instability is None else self.instability.values(copy_number)
        if self.encoding is None:
            return Inputs(genes, np.empty((count, 0)), None, index), reasons
        table = as_clinical(table)
        covariates = self.encoding.transform(table)
        notes += self.encoding.notes(table)
        reasons = np.where(reasons == "", self.encoding.implausible(table), reasons)
        return Inputs(genes, covariates, self.encoding.stack([table]), index), reasons

    def to_frame(self) -> pd.DataFrame:
        """Each input of the model, with its `coefficient` where the model is linear.

        It is the change for one unit of the input: in calibrated log odds for a yes/no outcome,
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
