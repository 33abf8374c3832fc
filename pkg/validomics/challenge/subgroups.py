"""Scores within the levels of clinical variables, and how much of their spread each explains."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import as_vector, listing
from validomics.challenge.ranking import Endpoint
from validomics.survival.follow_up import Entries

MOST_LEVELS = 20


def subgroup_levels(
    variables: pd.DataFrame, cut_points: Mapping[Any, Sequence[float]]
) -> dict[str, pd.Categorical]:
    """Each variable's level for each patient, missing where the value is."""
    if strays := [name for name in cut_points if name not in variables]:
        raise ValueError(f"there are cut points for {listing(strays)}, but no such subgroups")
    levels = {}
    for name, values in variables.items():
        grouped = _cut(values, cut_points[name]) if name in cut_points else pd.Categorical(values)
        grouped = grouped.remove_unused_categories()
        if not len(grouped.categories):
            raise ValueError(f"the subgroup variable {name!r} is missing for every scored patient")
        if len(grouped.categories) > MOST_LEVELS:
            raise ValueError(
                f"the subgroup variable {name!r} has {len(grouped.categories):,} levels, and at "
                f"most {MOST_LEVELS} are compared; give it cut points"
            )
        levels[str(name)] = grouped
    return levels


def _cut(values: pd.Series, cut_points: Sequence[float]) -> pd.Categorical:
    cuts = np.unique(as_vector(np.atleast_1d(cut_points), f"a cut point of {values.name!r}"))
    if values.dtype.kind not in "iuf" or not cuts.size:
        raise ValueError(f"to be cut, {values.name!r} must be numeric and have a cut point")
    between = [f">{low:g} to {high:g}" for low, high in pairwise(cuts)]
    labels = [f"≤{cuts[0]:g}", *between, f">{cuts[-1]:g}"]
    return pd.Categorical(pd.cut(values, [-np.inf, *cuts, np.inf], labels=labels))


def subgroup_scores(
    endpoint: Endpoint, entries: Entries, models: pd.Index, levels: Mapping[str, pd.Categorical]
) -> pd.DataFrame:
    """One row for each variable, level and model. C is NaN where no pair is comparable."""
    groups, scores = [], []
    for variable, grouped in levels.items():
        for code, level in enumerate(grouped.categories):
            chosen = grouped.codes == code
            label = f"{level:g}" if isinstance(level, float) else str(level)
            groups.append((variable, label, chosen.sum(), endpoint.event[chosen].sum()))
            scores.append(endpoint.among(chosen).scores(entries))
    table = pd.DataFrame(groups, columns=["variable", "level", "patients", "events"])
    table = table.loc[table.index.repeat(len(models))].reset_index(drop=True)
    return table.assign(model=np.tile(models, len(groups)), concordance=np.ravel(scores))


def subgroup_anova(scores: pd.DataFrame) -> pd.DataFrame:
    """One-way ANOVA, for each variable, of the models' scores across its levels."""
    from statsmodels.stats.oneway import anova_oneway

    rows = {}
    for variable, part in scores.groupby("variable", sort=False):
        by_level = part.dropna().groupby("level", sort=False)["concordance"]
        groups = [values.to_numpy() for _, values in by_level]
        explained = f = np.nan
        if len(groups) > 1 and len(groups[0]) > 1:
            with np.errstate(divide="ignore", invalid="ignore"):  # identical models have no spread
                fit = anova_oneway(groups, use_var="equal")
                f = fit.statistic
                explained = 1 / (1 + fit.df_denom / (f * fit.df_num))
        rows[variable] = (len(groups), explained, f)
    columns = ["levels", "variance_explained", "f"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("variable")
