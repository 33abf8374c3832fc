"""What each scheme showed of each model, from which every estimate and contrast follows."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import Codes, Floats
from validomics.data.labels import Flags
from validomics.data.outcomes import Outcome
from validomics.discrimination.leave_pair_out import compare_lpo_auc, lpo_auc
from validomics.metrics import interval
from validomics.metrics.metric import Metric, Predictions


class Evidence:
    """Held-out results, by the number of the model. Subclasses are dataclasses of plain data."""

    def estimate(self, metric: Metric, model: int) -> Estimate:
        raise NotImplementedError

    def compare(self, metric: Metric, a: int, b: int | None, baseline: int = 0) -> Comparison:
        """`a` less `b`, or less chance. `baseline` is as in `interval.difference`."""
        raise NotImplementedError

    def measures(self, metric: Metric, model: int) -> bool:
        """Whether it holds what that metric needs of that model."""
        return not metric.needs_calibration


@dataclass(frozen=True, eq=False)
class HeldOut(Evidence):
    """Every model's prediction for every sample, in each repeat of a cross-validation.

    Attributes:
        folds: Repeat × sample: the fold that held it out, from 0.
        scores: Repeat × sample × model.
        calibrated: The same × the figures of `Link.calibrated`.
    """

    ids: pd.Index
    outcome: Outcome
    groups: Codes
    folds: NDArray[Any]
    scores: Floats
    calibrated: Floats

    def estimate(self, metric: Metric, model: int) -> Estimate:
        return interval.estimate(metric, self.spread(metric), model)

    def compare(self, metric: Metric, a: int, b: int | None, baseline: int = 0) -> Comparison:
        return interval.difference(metric, self.spread(metric), a, b, baseline)

    def measures(self, metric: Metric, model: int) -> bool:
        return not metric.needs_calibration or _is_linked(self.calibrated[0, :, model])

    def spread(self, metric: Metric) -> interval.Spread:
        if metric not in self._spreads:
            self._spreads[metric] = self._measure(metric)
        return self._spreads[metric]

    @cached_property
    def _spreads(self) -> dict[Metric, interval.Spread]:
        return {}

    def _measure(self, metric: Metric) -> interval.Spread:
        repeats, n, n_models = self.scores.shape[:3]
        models = [model for model in range(n_models) if self.measures(metric, model)]
        parts = int(self.folds.max()) + 1 if metric.within_folds else 1
        values, influence = np.full((n_models, repeats, parts), np.nan), np.zeros((n_models, n))
        for repeat, folds in enumerate(self.folds):
            whole = Predictions(self.scores[repeat], self.calibrated[repeat]).of_models(models)
            own = np.zeros((len(models), n))
            for part in range(parts):
                rows = np.flatnonzero(folds == part) if metric.within_folds else np.arange(n)
                found = metric.measure(self.outcome.take(rows), whole.of_samples(rows))
                values[models, repeat, part], own[:, rows] = found
            influence[models] += np.nan_to_num(own)
        influence /= np.maximum(np.count_nonzero(values == values, axis=(1, 2)), 1)[:, None]
        return interval.Spread.of(values, influence, self.groups, metric.pairs(self.outcome), True)


@dataclass(frozen=True, eq=False)
class External(Evidence):
    """The final models' predictions for an independent cohort: sample × model."""

    ids: pd.Index
    outcome: Outcome
    groups: Codes
    scores: Floats
    calibrated: Floats

    def estimate(self, metric: Metric, model: int) -> Estimate:
        return metric.fixed(self.outcome, self._predictions([model]), self.groups)

    def compare(self, metric: Metric, a: int, b: int | None, baseline: int = 0) -> Comparison:
        pair = self._predictions([a, a if b is None else b])
        if b is None:
            pair.scores[:, 1] = pair.calibrated[:, 1] = 0
        return metric.fixed_difference(self.outcome, pair, self.groups)

    def measures(self, metric: Metric, model: int) -> bool:
        return not metric.needs_calibration or _is_linked(self.calibrated[:, model])

    def _predictions(self, models: list[int]) -> Predictions:
        return Predictions(self.scores, self.calibrated).of_models(models)


@dataclass(frozen=True, eq=False)
class OutOfBag(Evidence):
    """The leave-pair-out bootstrap, whose models each see about 63% of the patients.

    Attributes:
        counts: Bootstrap × case: how often each training case was drawn.
        ranks: Bootstrap × model × case: the order of the scores of the undrawn cases.
    """

    positive: Flags
    groups: Codes | None
    counts: NDArray[Any]
    ranks: NDArray[Any]

    def estimate(self, metric: Metric, model: int) -> Estimate:
        # The best of a small grid often ranks exactly as one of its members, and pairs are dear.
        ranks = np.ascontiguousarray(self.ranks[:, model])
        if (key := hashlib.blake2b(ranks.data).digest()) not in self._estimates:
            self._estimates[key] = lpo_auc(self.positive, ranks, self.counts, self.groups)
        return self._estimates[key]

    @cached_property
    def _estimates(self) -> dict[bytes, Estimate]:
        return {}

    def compare(self, metric: Metric, a: int, b: int | None, baseline: int = 0) -> Comparison:
        second = np.zeros_like(self.ranks[:, a]) if b is None else self.ranks[:, b]
        return compare_lpo_auc(self.positive, self.ranks[:, a], second, self.counts, self.groups)

    def measures(self, metric: Metric, model: int) -> bool:
        return metric.name == "auc"


def _is_linked(calibrated: Floats) -> bool:
    return bool(calibrated.size) and not np.isnan(calibrated).all()
