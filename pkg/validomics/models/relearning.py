"""A frozen model's expression side, learnt again from the cohort that it is recalibrated on."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import listing
from validomics.models.screening import NEW, Screen, Sentinels, flag_strangers
from validomics.preparation.level import Level
from validomics.preparation.likeness import Profile
from validomics.preparation.matrix import as_features, describe, prepare
from validomics.preparation.scales import (
    LARGEST_LOG,
    MIN_FEATURES,
    incompatible,
    is_unlogged,
    on_rarer_scale,
    recognise,
)
from validomics.preparation.treatment import Treatment, fit_alone


def relearn(screen: Screen, X: Any) -> Screen:
    """The same signature, read on this cohort's scale, with new samples held against it."""
    if scale := _other_scale(screen, X):
        screen = _normalising(screen, X, scale)
    screen = _watching(screen, X)
    signature, wide, _, reasons = screen.prepare(X, None, [])
    flag_strangers(signature if wide is None or np.isnan(wide).all() else wide, None, reasons)
    if all(reasons):
        raise ValueError(f"no sample of {NEW} can be used; the first is {reasons[0]}")
    signature = signature[:, reasons == ""]
    _require_measured(screen, np.isnan(signature).all(axis=1))
    sentinels, ranks = None, screen.treatment.harmonize == "ranks"
    new = None if wide is None else Profile.learn(wide[:, reasons == ""], ranks)
    if screen.sentinels and new:
        at, finder = new.positions, screen.sentinels.preparation
        sentinels = Sentinels(
            replace(new, positions=screen.sentinels.profile.positions[at]),
            finder and finder.subset(at),
            tuple(step.subset(at) for step in screen.sentinels.steps),
        )
    ranges = describe(screen.ranges, signature.T)
    level = Level.learn(np.where(np.isnan(signature), ranges.medians[:, None], signature))
    return replace(screen, ranges=ranges, sentinels=sentinels, level=level)


def _other_scale(screen: Screen, X: Any) -> str | None:
    """The cohort's scale, if the model's own normalisation cannot read it."""
    values, own = as_features(X, NEW)[0].T, screen.treatment.scale
    as_given = own == "log" and screen.ranges.highs.max() > LARGEST_LOG
    if screen.treatment.harmonize or as_given:
        return None
    if len(values) < MIN_FEATURES:
        if own == "log" and not screen.preparation.log2 and is_unlogged(values).mean() > 0.5:
            raise ValueError(f"this model reads logs, and {NEW} is unlogged; give its log2")
        return None
    found = recognise(values[:, ~on_rarer_scale(values)])
    if screen.preparation.log2:  # a plain log would leave the depth in counts
        return found if found in ("log", "counts") else None
    sure = "log" in (own, found) or screen.units_are_known
    return found if sure and incompatible(found, own) else None


def _normalising(screen: Screen, X: Any, scale: str) -> Screen:
    values, _, columns = as_features(X, NEW)
    every, prepared = prepare(X, name=NEW)
    at = screen.ranges.locate(columns, values.shape[1], NEW, [])
    used = pd.Index(every.positions).get_indexer(pd.Index(at))
    _require_measured(screen, used < 0)
    screen = replace(screen, treatment=Treatment(scale), ranges=every.subset(used))
    if scale == "log":
        return replace(screen, preparation=screen.ranges, steps=(), used=None, sentinels=None)
    steps, logs = fit_alone(prepared.with_gaps.T, scale)
    profile = Profile.learn(logs)
    sentinels = None if profile is None else Sentinels(profile)
    return replace(screen, preparation=every, steps=steps, used=used, sentinels=sentinels)


def _watching(screen: Screen, X: Any) -> Screen:
    """With sentinels from the cohort, if the model kept none, as those of 0.1.0 did not."""
    if screen.sentinels or screen.steps or screen.preparation.log2:
        return screen
    finder, prepared = prepare(X, name=NEW)
    if (profile := Profile.learn(prepared.with_gaps.T)) is None:
        return screen
    return replace(screen, sentinels=Sentinels(profile, finder.subset(profile.positions)))


def _require_measured(screen: Screen, empty: NDArray[np.bool_] | np.bool_) -> None:
    if empty.any():
        raise ValueError(
            f"{NEW} has no usable value for {listing(screen.ranges.names[empty])}. Train on the "
            "genes that both cohorts have, as a study does with this one as `validation`"
        )
