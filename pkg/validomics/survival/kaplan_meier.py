"""Kaplan-Meier curves of the low, middle and high thirds of predicted risk."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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


def thirds(percentiles: Floats) -> NDArray[np.str_]:
    """The group of each percentile of risk, from 0 to 1."""
    return np.array(GROUPS)[(percentiles * len(GROUPS)).astype(int).clip(0, len(GROUPS) - 1)]


def curves_by_group(time: Floats, event: Flags, groups: pd.DataFrame) -> pd.DataFrame:
    """The curves of each model's risk groups, one under another."""
    curves = {
        (model, group): kaplan_meier(time[members], event[members])
        for model, labels in groups.items()
        for group in GROUPS
        if (members := labels.to_numpy() == group).any()
    }
    table = pd.concat(curves.values(), ignore_index=True)
    keys = [key for key, curve in curves.items() for _ in range(len(curve))]
    return pd.concat([pd.DataFrame(keys, columns=["model", "risk"]), table], axis=1)
