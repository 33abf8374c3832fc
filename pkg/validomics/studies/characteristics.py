"""Who is in each cohort, in summaries alone: a saved result keeps no patient's clinical data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from validomics.data.dataset import Dataset, Members
from validomics.data.labels import label_key
from validomics.data.outcomes import BinaryOutcome, ClassOutcome, SurvivalOutcome
from validomics.survival.kaplan_meier import kaplan_meier

_COLUMNS = ["count", "share", "median", "lower_quartile", "upper_quartile"]
_MOST_LEVELS = 5  # a number with so few values, such as a grade, is counted by value
_QUANTILES = 0.5, 0.25, 0.75

Row = tuple[tuple[str, str], list[float]]


def characteristics(data: Dataset) -> pd.DataFrame:
    """By cohort, characteristic and level: a `count` with its `share`, or else quartiles."""
    variables = {} if data.clinical is None else {k: _tidy(v) for k, v in data.clinical.items()}
    keys, rows = [], []
    for cohort in (data.training, *_sites(data), *data.cohorts[1:]):
        own = [*_size(cohort), *_outcome(cohort)]
        for name, values in variables.items():
            own += _summary(str(name), values.iloc[cohort.rows], values.hasnans)
        keys += [(cohort.name, *key) for key, _ in own]
        rows += [figures for _, figures in own]
    index = pd.MultiIndex.from_tuples(keys, names=["cohort", "characteristic", "level"])
    return pd.DataFrame(rows, index, _COLUMNS)


def _sites(data: Dataset) -> Iterator[Members]:
    """The cohorts that training is made of, if it is made of several."""
    whole = data.training
    for site, label in enumerate(() if data.site_labels is None else data.site_labels):
        rows = np.flatnonzero(data.sites == site)
        groups = pd.factorize(whole.groups[rows])[0]
        yield Members(
            f"{whole.name}: {label}", rows, whole.ids[rows], whole.outcome.take(rows), groups
        )


def _tidy(values: pd.Series) -> pd.Series:
    """Numbers, or a category whose labels are told apart as the model tells them apart."""
    if values.dtype == "category":
        spellings: dict[str, str | None] = {"": None}
        labels = {
            label: spellings.setdefault(label_key(label), str(label).strip())
            for label in values.cat.categories
        }
        return values.astype(object).map(labels).astype("category")
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    return numbers.astype("category") if numbers.nunique() <= _MOST_LEVELS else numbers


def _size(cohort: Members) -> Iterator[Row]:
    yield ("samples", ""), _count(len(cohort.rows))
    if cohort.patients < len(cohort.rows):
        yield ("patients", ""), _count(cohort.patients)


def _outcome(cohort: Members) -> Iterator[Row]:
    outcome, n = cohort.outcome, len(cohort.rows)
    if isinstance(outcome, SurvivalOutcome):
        ends = outcome.counts | {"censored": n - sum(outcome.counts.values())}
        yield from (((outcome.name, end), _count(count, n)) for end, count in ends.items())
        # With the roles reversed, as a death cuts short what would have been seen.
        curve = kaplan_meier(outcome.time, outcome.causes == 0)
        times = [curve["time"][curve["survival"] <= 1 - q].min() for q in _QUANTILES]
        name = f"follow-up, {outcome.unit}" if outcome.unit else "follow-up"
        yield (name, ""), [math.nan, math.nan, *times]
    elif isinstance(outcome, BinaryOutcome | ClassOutcome):
        counts = np.bincount(outcome.strata, minlength=len(outcome.labels))
        for label, count in zip(outcome.labels, counts, strict=True):
            yield (outcome.name, str(label)), _count(count, n)
    else:
        yield from _summary(outcome.name, pd.Series(outcome.target), False)


def _summary(name: str, values: pd.Series, with_gaps: bool) -> Iterator[Row]:
    if values.dtype == "category":
        for level, count in values.value_counts(sort=False).items():
            yield (name, _level(level)), _count(count, len(values))
    else:
        yield (name, ""), [math.nan, math.nan, *values.quantile(list(_QUANTILES))]
    if with_gaps:
        yield (name, "(missing)"), _count(values.isna().sum(), len(values))


def _level(level: Any) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level)


def _count(count: int, among: float = math.nan) -> list[float]:
    return [count, count / among, math.nan, math.nan, math.nan]
