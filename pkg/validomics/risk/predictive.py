"""What a positive or a negative call is worth: predictive values, and precision against recall."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from validomics.base.inputs import as_vector
from validomics.base.pair_interval import PairShare
from validomics.discrimination.auc import roc_curve
from validomics.discrimination.cases import class_support
from validomics.risk import measures
from validomics.risk.inputs import yes_or_no
from validomics.risk.pooling import wilson

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PrecisionRecall(PairShare):
    """The average precision: the mean PPV with the threshold at each positive case's score.

    Attributes:
        prevalence: The share of positive cases, which is the precision of a useless score.
        curve: The `recall` (sensitivity) and `precision` (PPV) at each distinct `threshold`.
    """

    prevalence: float
    curve: pd.DataFrame

    label: ClassVar[str] = "Average precision"

    def plot(self) -> Plot:
        """Precision against recall, above the line of a useless score."""
        from validomics.risk.plots import plot_precision_recall

        return plot_precision_recall(self)


def precision_recall(
    y: Any, score: Any, *, positive: Any = None, cluster: Any = None
) -> PrecisionRecall:
    """The precision-recall curve and the area under its steps. The arguments are those of `auc`."""
    status, patients, score = yes_or_no(y, positive, cluster, score=score)
    scores = as_vector(score, "score", allow_infinite=True)
    area = measures.average_precision(status, scores).by_patient(patients.codes)
    threshold, false_rate, recall = roc_curve(status.case, scores).to_numpy()[1:].T
    true, false = recall * status.share, false_rate * (1 - status.share)
    curve = {"threshold": threshold, "recall": recall, "precision": true / (true + false)}
    support = class_support(status.case, patients.codes)
    alone = patients.number(status.case) < 2
    return PrecisionRecall(
        estimate=float(area.value),
        se=math.nan if alone else float(area.se),
        reason="there is only one positive case" if alone else None,
        note=patients.note,
        df=support.df,
        effective_size=support.effective_size,
        prevalence=status.share,
        curve=pd.DataFrame(curve, copy=False),
    )


def predictive_values(
    y: Any, score: Any, threshold: float, *, positive: Any = None, cluster: Any = None
) -> pd.DataFrame:
    """Sensitivity, specificity, PPV and NPV of calling a case positive from `threshold` up.

    The predictive values hold only where the positive class is as common as it is here. The other
    arguments are those of `auc`.

    Returns:
        For each measure, the `estimate`, Wilson's 95% interval, the `right` calls `of` all, and
        the number of `patients` that those are of.
    """
    status, patients, score = yes_or_no(y, positive, cluster, score=score)
    scores = as_vector(score, "score", allow_infinite=True)
    (cut,) = as_vector([threshold], "threshold")
    case, called = status.case, scores >= cut
    among = {"sensitivity": case, "specificity": ~case, "ppv": called, "npv": ~called}
    members = np.array(list(among.values()))
    right, total = (members & (called == case)).sum(axis=1), members.sum(axis=1)
    size = np.where(total > 0, total, np.nan)
    # A patient's samples are taken to agree, which can only widen the interval.
    squares = np.array([np.square(patients.sums(row)).sum() for row in members])
    low, high = wilson(right / size, size * (size / squares))
    columns = {
        "estimate": right / size,
        "ci_low": low,
        "ci_high": high,
        "right": right,
        "of": total,
        "patients": [patients.number(row) for row in members],
    }
    return pd.DataFrame(columns, pd.Index(list(among), name="measure"))
