"""The metrics of each kind of outcome. A new one is a file here and an entry in `METRICS`."""

from __future__ import annotations

from collections.abc import Callable

from validomics.metrics import auc, classes, concordance, continuous, risks
from validomics.metrics.metric import Metric, Scoring

# The first metric of each kind is the headline's.
METRICS: dict[str, list[Callable[[Scoring], list[Metric]]]] = {
    "binary": [auc.metrics, risks.binary_metrics],
    "classes": [classes.metrics],
    "continuous": [continuous.metrics],
    "survival": [concordance.metrics, risks.horizon_metrics],
}


def metrics_for(kind: str, scoring: Scoring) -> dict[str, Metric]:
    return {metric.name: metric for make in METRICS[kind] for metric in make(scoring)}
