"""Who is at risk at each event, with Efron's rule for ties and R's `coxph`'s for case weights."""

from __future__ import annotations

import numpy as np

from validomics.base.inputs import Floats
from validomics.data.labels import Flags
from validomics.data.times import merge_near_times

_LOWEST_LOG_HAZARD = -300


class RiskSets:
    """One outcome, sorted once for any number of models.

    Of d tied events, the k-th faces a risk set from which k/d of each of the d has left.

    Attributes:
        order: The patients of positive weight, by time. Methods take values in this order.
        weights: Their case weights.
        times: The distinct times of events.
        follow_up: The last time at which anyone was seen.
        tie: For each event, its place in `times`.
    """

    def __init__(self, time: Floats, event: Flags, weights: Floats | None = None) -> None:
        order = np.argsort(time, kind="stable")
        self.order = order if weights is None else order[weights[order] > 0]
        self.weights = np.ones(len(time)) if weights is None else weights[self.order].astype(float)
        rising = merge_near_times(time[self.order])
        self.follow_up = float(rising[-1])
        new = np.append(True, rising[1:] > rising[:-1])
        self._events = np.flatnonzero(event[self.order])
        first_at_risk = np.flatnonzero(new)[np.cumsum(new)[self._events] - 1]
        self._first, self._starts, self.tie, counts = np.unique(
            first_at_risk, return_index=True, return_inverse=True, return_counts=True
        )
        self.times = rising[self._first]
        self._gone = (np.arange(len(self.tie)) - self._starts[self.tie]) / counts[self.tie]
        self._event_weights = (self._by_time(self.weights[self._events]) / counts)[self.tie]
        self._times_seen = np.cumsum(np.bincount(self._first, minlength=len(rising)))

    def hazard(self, relative: Floats) -> Floats:
        """The baseline hazard at each of `times`, given each patient's relative hazard."""
        return self._by_time(self._event_weights / self._at_risk(relative * self.weights))

    def survival_before(self) -> Floats:
        """The Kaplan-Meier curve just before each of `times`."""
        dying = self._by_time(self._event_weights) / _tail_sums(self.weights)[self._first]
        return np.append(1, np.cumprod(1 - dying))[:-1]

    def derivatives(
        self, design: Floats, coefficients: Floats, emphases: tuple[Floats | float, ...] = (1.0,)
    ) -> tuple[float, list[Floats], list[Floats]]:
        """The log partial likelihood, its scores and its information matrices.

        There is a score and a matrix for each of `emphases`, which multiply the events' terms.
        """
        linear = coefficients @ design
        linear = np.maximum(linear - linear.max(), _LOWEST_LOG_HAZARD)
        relative = np.exp(linear) * self.weights
        totals = self._at_risk(relative)
        means = self._at_risk(design * relative) / totals
        own = self.weights[self._events]
        scores, matrices = [], []
        for emphasis in emphases:
            counted = self._event_weights * emphasis
            expected = relative * self._accumulated(counted / totals)
            scores.append(design[:, self._events] @ (own * emphasis) - means @ counted)
            matrices.append((design * expected) @ design.T - (means * counted) @ means.T)
        value = own @ linear[self._events] - self._event_weights @ np.log(totals)
        return float(value), scores, matrices

    def _by_time(self, of_events: Floats) -> Floats:
        return np.add.reduceat(of_events, self._starts, axis=-1)

    def _at_risk(self, values: Floats) -> Floats:
        """For each event, the sum of `values` over its risk set."""
        tied = self._by_time(values[..., self._events])[..., self.tie]
        return _tail_sums(values)[..., self._first[self.tie]] - self._gone * tied

    def _accumulated(self, of_events: Floats) -> Floats:
        """For each patient, the sum over the events for which they were at risk."""
        sums = np.append(0, np.cumsum(self._by_time(of_events)))[self._times_seen]
        sums[self._events] -= self._by_time(of_events * self._gone)[self.tie]
        return sums


def _tail_sums(values: Floats) -> Floats:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]
