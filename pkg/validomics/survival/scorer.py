"""Concordance as a scikit-learn scorer."""

from __future__ import annotations

from typing import Any

from validomics.base.inputs import align, align_to_table
from validomics.survival.concordance import sorted_risk
from validomics.survival.follow_up import make_timeline, survival_outcome


def concordance_scorer(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    method: str = "harrell",
    horizon: float | None = None,
) -> float:
    """C of `estimator.predict(X)`, read as risks: pass it as `scoring=` to scikit-learn.

    For another method or a horizon, bind them with `functools.partial`.

    Args:
        estimator: A fitted model whose prediction is higher for an earlier event.
        X: Its input.
        y: scikit-survival's structured array, or a frame with `time` and `event` columns.
        sample_weight: Case weights.
        method: As in `concordance`.
        horizon: As in `concordance`.
    """
    (X, y, sample_weight), _ = align_to_table(X, y=y, weights=sample_weight)
    time, event = survival_outcome(y)
    (_, risk, weights), _ = align(y=y, predictions=estimator.predict(X), weights=sample_weight)
    timeline = make_timeline(time, event, method, None, weights, horizon)
    return float(timeline.scores(sorted_risk(risk, "the prediction"))[0])
