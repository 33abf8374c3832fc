"""From a model's scores to what is expected of a patient."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from validomics.base.inputs import Floats


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a prediction is wanted for.

    Attributes:
        labels: The classes, the positive one last.
        threshold: A probability above this calls the positive class.
        horizons: The times by which risks are wanted.
    """

    labels: tuple[Any, ...] = ()
    threshold: float = np.nan
    horizons: Sequence[float] = ()


class Link:
    """A frozen dataclass of plain data, fitted on the training set with its model."""

    def calibrated(self, scores: Floats, request: Request) -> Floats:
        """Samples × the figures that metrics read, on a scale that all resamples share."""
        raise NotImplementedError

    def columns(self, scores: Floats, request: Request) -> dict[str, NDArray[Any] | list[Any]]:
        """The columns of a table of predictions."""
        raise NotImplementedError

    def calibrated_with(self, scores: Floats, covariates: Floats, request: Request) -> Floats:
        """`calibrated`, where a link may also read the encoded clinical variables."""
        return self.calibrated(scores, request)

    def columns_with(
        self, scores: Floats, covariates: Floats, request: Request
    ) -> dict[str, NDArray[Any] | list[Any]]:
        return self.columns(scores, request)

    def asked(self, request: Request, horizons: Any) -> Request:
        """The request with a user's horizons, once they are checked."""
        raise ValueError("`horizons` are for a survival model")


@dataclass(frozen=True)
class Calibration(Link):
    """Log odds = intercept + slope × score."""

    intercept: float = 0.0
    slope: float = 1.0

    def log_odds(self, scores: Floats) -> Floats:
        return self.intercept + self.slope * scores

    def probabilities(self, scores: Floats) -> Floats:
        return expit(self.log_odds(scores))

    def calibrated(self, scores: Floats, request: Request) -> Floats:
        """One column: the log odds."""
        return self.log_odds(scores)[:, None]

    def columns(self, scores: Floats, request: Request) -> dict[str, NDArray[Any] | list[Any]]:
        probability = self.probabilities(scores)
        predicted = [request.labels[int(call)] for call in probability > request.threshold]
        return {"score": scores, "probability": probability, "predicted": predicted}

    def after(self, first: Calibration) -> Calibration:
        intercept = self.intercept + self.slope * first.intercept
        return replace(first, intercept=intercept, slope=self.slope * first.slope)


@dataclass(frozen=True)
class Softmax(Link):
    """Each class's probability, from scores that are their logarithms up to a constant."""

    def calibrated(self, scores: Floats, request: Request) -> Floats:
        return softmax(scores, axis=1)

    def columns(self, scores: Floats, request: Request) -> dict[str, NDArray[Any] | list[Any]]:
        shares = zip(request.labels, self.calibrated(scores, request).T, strict=True)
        predicted = [request.labels[code] for code in scores.argmax(axis=1)]
        return {"predicted": predicted, **{f"probability_{label}": p for label, p in shares}}


@dataclass(frozen=True)
class TrainingMean(Link):
    """A continuous score is the prediction itself. Metrics judge it against this mean."""

    mean: float

    def calibrated(self, scores: Floats, request: Request) -> Floats:
        return np.full((len(scores), 1), self.mean)

    def columns(self, scores: Floats, request: Request) -> dict[str, NDArray[Any] | list[Any]]:
        return {"score": scores, "predicted": scores}
