"""Kaplan-Meier curves of the low, middle and high thirds of predicted risk."""

from __future__ import annotations

import numpy as np
import pandas as pd

from validomics.base.estimates import critical_value
from validomics.base.inputs import Floats
from validomics.data.labels import Flags

GROUPS = ("low", "middle", "high")


def kaplan_meier(time: Floats, event: Flags) -> pd.DataFrame:
    """At each distinct time: the counts, the survival and Greenwood's 95% log-log interval."""
    times, position, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(position[event], minlength=len(times))
    at_risk = leaving[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(np.cumsum(events / at_risk / (at_risk - events))) / -np.log(survival)
    power = np.exp(critical_value(0.95) * spread)
    counts = {"time": times, "at_risk": at_risk, "events": events, "censored": leaving - events}
    interval = {"ci_low": survival**power, "ci_high": survival ** (1 / power)}
    return pd.DataFrame({**counts, "survival": survival, **interval})


def curves_by_risk(time: Floats, event: Flags, risks: pd.DataFrame) -> pd.DataFrame:
    """The curves of each model's risk groups, one under another. Equal risks share a group."""
    curves = {}
    for model, risk in risks.items():
        third = ((risk.rank().to_numpy() - 0.5) * len(GROUPS) / len(risk)).astype(int)
        for group in np.unique(third):
            curves[model, GROUPS[group]] = kaplan_meier(time[third == group], event[third == group])
    table = pd.concat(curves.values(), ignore_index=True)
    keys = [key for key, curve in curves.items() for _ in range(len(curve))]
    return pd.concat([pd.DataFrame(keys, columns=["model", "risk"]), table], axis=1)
