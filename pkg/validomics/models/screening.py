"""New samples' expression, prepared as the training samples' was, and judged against it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats, listing
from validomics.preparation import likeness
from validomics.preparation.harmonize import MIN_COHORT
from validomics.preparation.likeness import Profile, Reasons
from validomics.preparation.matrix import Preparation, as_features, describe
from validomics.preparation.scales import (
    MIN_FEATURES,
    NOUNS,
    recognise,
    unlike_scale,
    unlogged_among_logs,
)
from validomics.preparation.steps import FittedStep, Origins
from validomics.preparation.treatment import Treatment, logs_alone

NEW = "the new matrix"
_WAY_ON = (
    "Give it in the training cohort's units. For another platform, train with harmonize set to "
    "'standardize' or 'combat', or recalibrate this model on a cohort with known outcomes"
)
_UNLIKE_THE_REST = "on another scale or level than the rest of its cohort"
_NEW_COHORT = -1  # no training cohort has this number


@dataclass(frozen=True, eq=False)
class Sentinels:
    """The features that a profile watches, which new samples need not have.

    Attributes:
        preparation: Finds them; None where the model reads every feature anyway.
        steps: The model's steps, for them.
    """

    profile: Profile
    preparation: Preparation | None = None
    steps: tuple[FittedStep, ...] = ()


class Screened(NamedTuple):
    """Features × samples with their gaps, and why a sample must get no prediction."""

    signature: Floats
    wide: Floats | None
    reasons: Reasons


@dataclass(frozen=True, eq=False)
class Screen:
    """The expression side of a frozen model; its fields are `FrozenModel`'s."""

    preparation: Preparation
    treatment: Treatment
    steps: tuple[FittedStep, ...]
    used: Codes | None
    ranges: Preparation
    sentinels: Sentinels | None

    def inputs(self, X: Any, batches: Codes | None, notes: list[str]) -> tuple[Floats, Reasons]:
        """Samples × the signature's features without gaps, and each sample's reason, if any.

        Raises:
            ValueError: If the cohort as a whole is unlike the training cohort.
        """
        signature, wide, reasons = self.prepare(X, batches, notes)
        known = self.ranges, self.sentinels.profile if self.sentinels else None
        judged = likeness.judge_samples(signature, *known, wide)
        reasons = np.where(reasons == "", judged, reasons)
        odd = np.array([bool(reason) and not reason.startswith("lacks") for reason in reasons])
        rest = None if wide is None else wide[:, ~odd]
        shift = likeness.judge_cohort(signature[:, ~odd], *known, rest)
        if shift and self.treatment.harmonize == "ranks":
            # Ranks remove every difference of scale. What is left is how platforms rank genes.
            notes.append(f"Even as ranks, {NEW} differs from the training cohort: {shift}.")
            shift = ""
        if len(odd) >= likeness.MIN_SHIFTED and odd.mean() > 0.5:
            shift = f"{odd.sum():,} of its {len(odd):,} samples stand out ({reasons[odd][0]})"
        if shift:
            raise ValueError(
                f"{NEW} is on another scale or level than the training cohort: {shift}. {_WAY_ON}"
            )
        gaps = np.isnan(signature)
        if filled := gaps[:, reasons == ""].sum():
            notes.append(
                f"Missing values in {NEW} that took their feature's training median: "
                f"{filled:,} of {gaps.size:,}."
            )
        if withheld := (reasons != "").sum():
            notes.append(f"Samples without a prediction: {withheld:,}; each one's row says why.")
        signature = np.where(gaps | (reasons != ""), self.ranges.medians[:, None], signature)
        return signature.T, reasons

    def prepare(self, X: Any, batches: Codes | None, notes: list[str]) -> Screened:
        values, _, columns = as_features(X, NEW)
        values, steps, reasons = self._on_scale(values.T, notes)

        def features(preparation: Preparation, needed: Codes | None, notes: list[str]) -> Floats:
            at = preparation.locate(columns, len(values), NEW, notes, needed)
            return np.where((at >= 0)[:, None] & (reasons == ""), values[at], np.nan)

        own = features(self.preparation, self.used, notes)
        if self.preparation.log2:
            impossible = (own + self.preparation.offset <= 0).any(axis=0)
            reasons[impossible] = "on another scale than the training samples: a value has no log"
            own = self._log2(own)
        if self.used is not None:
            self._require_most(own, reasons)
        origins = self._origins(batches, reasons)
        for step in steps:
            if step.needs_cohort:
                own = self._without_outliers(own, values, reasons)
            own = step.apply(own, origins)
        wide = None
        if (sentinels := self.sentinels) is not None and sentinels.preparation is None:
            wide = own[sentinels.profile.positions]
        elif sentinels is not None and sentinels.preparation is not None:
            wide = features(sentinels.preparation, np.empty(0, np.intp), [])
            wide = self._log2(wide) if self.preparation.log2 else wide
            for step in sentinels.steps:
                wide = step.apply(wide, origins)
        return Screened(own if self.used is None else own[self.used], wide, reasons)

    def relearnt(self, X: Any, notes: list[str]) -> Self:
        """The same, but holding new samples against this cohort."""
        signature, wide, reasons = self.prepare(X, None, notes)
        signature = signature[:, reasons == ""]
        if (empty := np.isnan(signature).all(axis=1)).any():
            raise ValueError(f"{NEW} has no usable value for {listing(self.ranges.names[empty])}")
        sentinels = None
        if self.sentinels and wide is not None and (new := Profile.learn(wide[:, reasons == ""])):
            at, finder = new.positions, self.sentinels.preparation
            sentinels = Sentinels(
                replace(new, positions=self.sentinels.profile.positions[at]),
                finder and finder.subset(at),
                tuple(step.subset(at) for step in self.sentinels.steps),
            )
        return replace(self, ranges=describe(self.ranges, signature.T), sentinels=sentinels)

    def _on_scale(
        self, values: Floats, notes: list[str]
    ) -> tuple[Floats, tuple[FittedStep, ...], Reasons]:
        """The values, the steps that they still need, and the samples that cannot take those."""
        scale, reasons = self.treatment.scale, likeness.no_reasons(values.shape[1])
        if self.treatment.needs_cohort and len(values) >= MIN_FEATURES:
            odd = unlogged_among_logs(values)
            odd = ~odd if odd.mean() > 0.5 else odd
            reasons[odd] = _UNLIKE_THE_REST
            found = "log" if self.preparation.log2 else recognise(values[:, ~odd])
            if found != scale:
                if found != "log":
                    reasons[unlike_scale(values, found)] = _UNLIKE_THE_REST
                    notes.append(f"The new samples' {NOUNS[found]} were normalised on their own.")
                    values = logs_alone(np.where(reasons == "", values, np.nan), found)
                return values, self.steps[-1:], reasons
        if self.treatment.harmonize != "ranks" and scale != "log":
            reasons[unlike_scale(values, scale)] = (
                f"on another scale than the training samples: its values cannot be {NOUNS[scale]}"
            )
        return values, self.steps, reasons

    def _log2(self, values: Floats) -> Floats:
        shifted = values + self.preparation.offset
        return np.log2(np.where(shifted > 0, shifted, np.nan))

    def _require_most(self, values: Floats, reasons: Reasons) -> None:
        # A rank moves with every feature that goes missing, which TMM and ComBat hardly do.
        least = 0.8 if self.treatment.harmonize == "ranks" else 0.5
        lacking = np.isnan(values).sum(axis=0)
        for at in np.flatnonzero((lacking > (1 - least) * len(values)) & (reasons == "")):
            reasons[at] = f"lacks {lacking[at]:,} of the {len(values):,} features that normalise it"
        if all(reason.startswith("lacks") for reason in reasons):
            raise ValueError(
                f"{NEW} {reasons[0]}. This model compares a sample's genes with each other, so "
                "give all that were measured, and not the signature's alone"
            )

    def _origins(self, batches: Codes | None, reasons: Reasons) -> Origins:
        origins = Origins(np.full(len(reasons), _NEW_COHORT, np.intp))
        if not self.treatment.needs_cohort:
            return origins
        usable = (reasons == "").astype(float)
        fewest = int(usable.sum() if batches is None else np.bincount(batches, usable).min())
        if fewest < MIN_COHORT:
            raise ValueError(
                f"this model harmonizes by {self.treatment.harmonize!r}, which measures new "
                f"samples together, so it needs a whole {'cohort' if batches is None else 'batch'} "
                f"of at least {MIN_COHORT} usable samples; got {fewest}. For lone samples, train "
                "with harmonize set to 'ranks', or recalibrate an unharmonized model"
            )
        return origins if batches is None else replace(origins, batches=batches.astype(str))

    def _without_outliers(self, own: Floats, given: Floats, reasons: Reasons) -> Floats:
        """One unlogged sample would otherwise spoil its cohort's means, and so every prediction."""
        wide = given if self.treatment.scale == "log" and not self.preparation.log2 else own
        wide = own if self.used is not None else wide
        if profile := Profile.learn(wide[:, reasons == ""], trusted=False):
            odd = (profile.judge(wide[profile.positions]) != "") & (reasons == "")
        else:
            odd = likeness.far_from_the_rest(own) & (reasons == "")
        reasons[odd] = _UNLIKE_THE_REST
        return np.where(reasons == "", own, np.nan)


def withhold(table: pd.DataFrame, reasons: Reasons) -> pd.DataFrame:
    """Predictions with a column `reason`, and nothing else in a row that has one."""
    if (withheld := reasons != "").any():
        exact = {name: object for name, kind in table.dtypes.items() if kind.kind != "f"}
        table = table.astype(exact).mask(np.broadcast_to(withheld[:, None], table.shape))
    return table.assign(
        reason=pd.Series([reason or None for reason in reasons], table.index, object)
    )
