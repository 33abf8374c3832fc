"""Kaplan-Meier curves of the low, middle and high thirds of predicted risk."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.estimates import critical_value
from validomics.base.inputs import Codes, Floats
from validomics.data.labels import Flags

GROUPS = ("low", "middle", "high")


def kaplan_meier(time: Floats, event: Flags, competing: Flags | None = None) -> pd.DataFrame:
    """At each distinct time: the counts, the survival and Greenwood's 95% log-log interval.

    With competing events, `survival` is 1 less Aalen and Johansen's cumulative incidence.
    """
    times, position, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(position[event], minlength=len(times))
    at_risk = leaving[::-1].cumsum()[::-1]
    counts = {"time": times, "at_risk": at_risk, "events": events}
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if competing is None:
            ended, survival = events, np.cumprod(1 - events / at_risk)
            spread = np.sqrt(np.cumsum(events / at_risk / (at_risk - events))) / -np.log(survival)
        else:
            counts["competing"] = np.bincount(position[competing], minlength=len(times))
            ended = events + counts["competing"]
            incidence, se = _incidence(at_risk, events, ended)
            survival = np.maximum(1 - incidence, 0)
            spread = se / survival / -np.log(survival)
        power = np.exp(critical_value(0.95) * spread)
    counts["censored"] = leaving - ended
    interval = {"ci_low": survival**power, "ci_high": survival ** (1 / power)}
    return pd.DataFrame({**counts, "survival": survival, **interval})


def _incidence(at_risk: Codes, events: Codes, ended: Codes) -> tuple[Floats, Floats]:
    """The cumulative incidence, and its standard error by the delta method."""
    free = np.append(1, np.cumprod(1 - ended / at_risk))[:-1]
    steps = free * events / at_risk
    total = np.cumsum(steps)
    greenwood, shared = ended / at_risk / np.maximum(at_risk - ended, 1), steps / at_risk
    own = np.cumsum(shared * free * (1 - events / at_risk))
    # Sums over earlier times of (total now − total then), and of its square, multiplied out.
    g0, g1, g2 = (np.cumsum(greenwood * total**power) for power in range(3))
    cross = total * np.cumsum(shared) - np.cumsum(shared * total)
    return total, np.sqrt(np.maximum(total**2 * g0 - 2 * total * g1 + g2 + own - 2 * cross, 0))


def thirds(percentiles: Floats) -> NDArray[np.str_]:
    """The group of each percentile of risk, from 0 to 1."""
    return np.array(GROUPS)[(percentiles * len(GROUPS)).astype(int).clip(0, len(GROUPS) - 1)]


def curves_by_group(
    time: Floats, event: Flags, groups: pd.DataFrame, competing: Flags | None = None
) -> pd.DataFrame:
    """The curves of each model's risk groups, one under another."""
    curves = {
        (model, group): kaplan_meier(
            time[members], event[members], None if competing is None else competing[members]
        )
        for model, labels in groups.items()
        for group in GROUPS
        if (members := labels.to_numpy() == group).any()
    }
    table = pd.concat(curves.values(), ignore_index=True)
    keys = [key for key, curve in curves.items() for _ in range(len(curve))]
    return pd.concat([pd.DataFrame(keys, columns=["model", "risk"]), table], axis=1)
