"""What a metric is."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import Codes, Floats
from validomics.data.labels import Flags
from validomics.data.outcomes import Outcome
from validomics.learners.links import Request
from validomics.metrics import interval


class Predictions(NamedTuple):
    """What some models said of some samples.

    Attributes:
        scores: Sample × model, and × class where the outcome has several.
        calibrated: Sample × model × the figures of `Link.calibrated`. NaN without a link.
    """

    scores: Floats
    calibrated: Floats

    def of_samples(self, rows: Codes | Flags | int) -> Predictions:
        return Predictions(self.scores[rows], self.calibrated[rows])

    def of_models(self, models: Codes | list[int]) -> Predictions:
        return Predictions(self.scores[:, models], self.calibrated[:, models])


@dataclass(frozen=True, kw_only=True)
class Scoring(Request):
    """The settings from which a run's metrics are made.

    Attributes:
        method: The kind of C.
        horizon: The time up to which C is judged.
        thresholds: For each of `horizons`, the risk at which net benefit is measured.
    """

    method: str = "harrell"
    horizon: float | None = None
    thresholds: tuple[float, ...] = ()


@dataclass(frozen=True)
class Metric:
    """A figure of merit, with each sample's influence on it.

    Attributes:
        name: Its key, and its column in tables.
        label: What sentences and plots call it.
        bounds: Its range.
        higher_is_better: None where neither direction is, as for a calibration slope.
        chance: Its value for a model that knows nothing, where that is fixed.
        within_folds: Whether it is measured in each fold, as ranks must be, since each fold's
            model has a scale of its own. Otherwise a repeat's folds are pooled.
        needs_calibration: Whether it reads `Predictions.calibrated`.
        skewed: Whether it is a ratio whose error is lopsided, and so needs a wider interval.
        reciprocal: Whether it goes as one over a fitted factor, as a calibrated model's slope does.
    """

    name: str
    label: str
    bounds: tuple[float, float] = (-math.inf, math.inf)
    higher_is_better: bool | None = True
    chance: float | None = None
    within_folds: bool = False
    needs_calibration: bool = False
    skewed: bool = False
    reciprocal: bool = False

    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        """Each model's value, NaN where it is undefined; and model × sample influences.

        A model's influences sum to 0, and their squares to the variance of its value.
        """
        raise NotImplementedError

    def values(self, outcome: Outcome, predictions: Predictions) -> Floats:
        return self.measure(outcome, predictions)[0]

    def pairs(self, outcome: Outcome) -> float | None:
        """For a share of rightly ordered pairs, how many pairs these samples have."""
        return None

    def fixed(self, outcome: Outcome, predictions: Predictions, groups: Codes) -> Estimate:
        """The figure of one model that was not trained on these samples."""
        return interval.estimate(self, self._spread(outcome, predictions, groups), 0)

    def fixed_difference(
        self, outcome: Outcome, predictions: Predictions, groups: Codes
    ) -> Comparison:
        """The same for the first of two models less the second."""
        return interval.difference(self, self._spread(outcome, predictions, groups), 0, 1)

    def _spread(self, outcome: Outcome, predictions: Predictions, groups: Codes) -> interval.Spread:
        values, influence = self.measure(outcome, predictions)
        return interval.Spread.of(
            values[:, None, None], influence, groups, self.pairs(outcome), False
        )


def clusters(groups: Codes) -> Codes | None:
    """None where every sample is a patient of its own."""
    return groups if groups.max() + 1 < len(groups) else None
