"""The concordance index."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from validomics._core.concordance import Timeline
from validomics._core.concordance_order import sort_columns
from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import Codes, Floats
from validomics.data.outcomes import Outcome, SurvivalOutcome
from validomics.metrics.metric import Metric, Predictions, Scoring, clusters
from validomics.survival.concordance import compare_concordance, concordance
from validomics.survival.follow_up import make_timeline


@dataclass(frozen=True)
class _Concordance(Metric):
    method: str = "harrell"
    horizon: float | None = None

    def measure(self, outcome: Outcome, predictions: Predictions) -> tuple[Floats, Floats]:
        timeline, (entries, _) = self._timeline(outcome), sort_columns(predictions.scores)
        fits = [timeline.fit(entries, model) for model in range(len(entries))]
        return np.array([fit[0] for fit in fits]), np.array([fit[1] for fit in fits])

    def values(self, outcome: Outcome, predictions: Predictions) -> Floats:
        return self._timeline(outcome).scores(sort_columns(predictions.scores)[0])

    def pairs(self, outcome: Outcome) -> float:
        return self._timeline(outcome, "harrell").pairs

    def fixed(self, outcome: Outcome, predictions: Predictions, groups: Codes) -> Estimate:
        return concordance(risk=predictions.scores[:, 0], **self._arguments(outcome, groups))

    def fixed_difference(
        self, outcome: Outcome, predictions: Predictions, groups: Codes
    ) -> Comparison:
        a, b = predictions.scores.T
        return compare_concordance(a=a, b=b, **self._arguments(outcome, groups))

    def _timeline(self, outcome: Outcome, method: str | None = None) -> Timeline:
        own = cast(SurvivalOutcome, outcome)
        return make_timeline(own.time, own.event, method or self.method, horizon=self.horizon)

    def _arguments(self, outcome: Outcome, groups: Codes) -> dict[str, Any]:
        own = cast(SurvivalOutcome, outcome)
        settings = {"method": self.method, "horizon": self.horizon, "cluster": clusters(groups)}
        return {"time": own.time, "event": own.event, **settings}


def metrics(scoring: Scoring) -> list[Metric]:
    own: dict[str, Any] = {"method": scoring.method, "horizon": scoring.horizon}
    return [_Concordance("concordance", "C", (0.0, 1.0), chance=0.5, within_folds=True, **own)]
