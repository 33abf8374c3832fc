"""New samples' expression, prepared as the training samples' was, and judged against it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats
from validomics.preparation import likeness
from validomics.preparation.harmonize import MIN_COHORT
from validomics.preparation.level import Level
from validomics.preparation.likeness import Profile, Reasons
from validomics.preparation.linear import FlooredLog, LogCpm
from validomics.preparation.matrix import Preparation, as_features
from validomics.preparation.scales import (
    LARGEST_LOG,
    MIN_FEATURES,
    NOUNS,
    in_other_units,
    is_unlogged,
    on_rarer_scale,
    recognise,
    unlike_scale,
)
from validomics.preparation.signature_checks import SignatureCheck
from validomics.preparation.steps import FittedStep, Origins
from validomics.preparation.treatment import Treatment, fit_alone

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
    """Features × samples with their gaps, and why a sample must get no prediction.

    `tops` has each sample's highest value, where that is of many genes on the model's own scale.
    """

    signature: Floats
    wide: Floats | None
    tops: Floats | None
    reasons: Reasons


@dataclass(frozen=True, eq=False)
class Screen:
    """The expression side of a frozen model; its fields are `FrozenModel`'s.

    `coefficients` is the signature's genes × scores, with NaN where the model is not linear.
    """

    preparation: Preparation
    treatment: Treatment
    steps: tuple[FittedStep, ...]
    used: Codes | None
    ranges: Preparation
    sentinels: Sentinels | None
    level: Level
    coefficients: Floats

    def inputs(self, X: Any, batches: Codes | None, notes: list[str]) -> tuple[Floats, Reasons]:
        """Samples × the signature's features without gaps, and each sample's reason, if any.

        Raises:
            ValueError: If the cohort as a whole is unlike the training cohort.
        """
        screened = self.prepare(X, batches, notes)
        signature, (reasons, shift) = screened.signature, self.judge(screened)
        odd = _is_odd(reasons)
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
        if self.treatment.needs_cohort:
            notes.append(
                "Harmonising takes the new samples' mix of patients to be the training cohort's. "
                "If it is not, the level of the predictions is wrong."
            )
        if withheld := (reasons != "").sum():
            notes.append(f"Samples without a prediction: {withheld:,}; each one's row says why.")
        signature = np.where(gaps | (reasons != ""), self.ranges.medians[:, None], signature)
        return signature.T, reasons

    def judge(self, screened: Screened) -> tuple[Reasons, str]:
        """Each sample's reason, and how the cohort of those without one is shifted."""
        signature, wide, tops, reasons = screened
        ranges, profile = self.ranges, self.sentinels and self.sentinels.profile
        known = ranges.medians, ranges.lows, ranges.highs
        check = SignatureCheck(*known, self.coefficients, self.level)
        ranks = self.treatment.harmonize == "ranks"
        found, watched = (
            [check.faults(signature, ranks, self.treatment.scale == "counts")],
            np.zeros(len(reasons), int),
        )
        if profile and wide is not None:
            watched = (~np.isnan(wide)).sum(axis=0)
            found.insert(0, profile.judge(wide))
        shift = ""
        if not ranks and (unsure := watched < likeness.WIDE).any():
            shifted, shift = check.shifts(signature, tops)
            found.append(np.where(unsure, shifted, ""))
        for more in found:
            reasons = np.where(reasons == "", more, reasons)
        rest = ~_is_odd(reasons)
        if profile and wide is not None and (watched[rest] >= likeness.MIN_SENTINELS).any():
            return reasons, profile.shift(wide[:, rest]) or shift
        # Where all are shifted, only some may show it alone.
        beyond = check.cohort_shift(signature[:, rest]) or check.cohort_shift(signature)
        return reasons, shift or beyond

    def prepare(self, X: Any, batches: Codes | None, notes: list[str]) -> Screened:
        values, _, columns = as_features(X, NEW)
        if self.treatment.needs_cohort:
            self._require_cohort(len(values), "cohort", "")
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
        labels = None if batches is None else batches.astype(str)
        origins = Origins(np.full(len(reasons), _NEW_COHORT, np.intp), labels)
        for step in steps:
            if step.needs_cohort:
                own = self._without_strangers(own, values, batches, reasons)
            own = step.apply(own, origins)
        wide = None
        if (sentinels := self.sentinels) is not None and sentinels.preparation is None:
            wide = own[sentinels.profile.positions]
        elif sentinels is not None and sentinels.preparation is not None:
            wide = features(sentinels.preparation, np.empty(0, np.intp), [])
            wide = self._log2(wide) if self.preparation.log2 else wide
            for step in sentinels.steps:
                wide = step.apply(wide, origins)
        tops = None
        if len(values) >= likeness.WIDE and not self.steps:
            tops = None if self.preparation.log2 else np.fmax.reduce(values, axis=0)
            if sentinels is None:  # the model knows no other gene, but the cohort shows them
                part = values[likeness.looked_at(values)]
                flag_strangers(
                    self._log2(part) if self.preparation.log2 else part, batches, reasons
                )
        return Screened(own if self.used is None else own[self.used], wide, tops, reasons)

    def _on_scale(
        self, values: Floats, notes: list[str]
    ) -> tuple[Floats, tuple[FittedStep, ...], Reasons]:
        """The values, the steps that they still need, and the samples that cannot take those."""
        scale, reasons = self.treatment.scale, likeness.no_reasons(values.shape[1])
        if self.treatment.needs_cohort and len(values) >= MIN_FEATURES:
            odd = on_rarer_scale(values)
            reasons[odd] = _UNLIKE_THE_REST
            found = "log" if self.preparation.log2 else recognise(values[:, ~odd])
            if found != scale:
                if found != "log":
                    reasons[unlike_scale(values, found)] = _UNLIKE_THE_REST
                    notes.append(f"The new samples' {NOUNS[found]} were normalised on their own.")
                    values = fit_alone(np.where(reasons == "", values, np.nan), found)[1]
                return values, self.steps[-1:], reasons
        if self.treatment.needs_cohort and scale == "log" and not self.preparation.log2:
            # Too few features to recognise, and standardising would hide that they are unlogged.
            unlogged = is_unlogged(values) & (self.preparation.highs.max() <= LARGEST_LOG)
            reasons[unlogged] = "on another scale than the training samples: its values are no logs"
        if self.treatment.harmonize != "ranks" and scale != "log":
            if self.units_are_known:
                other = "TPM or FPKM" if scale == "counts" else "read counts"
                reasons[in_other_units(values, scale)] = (
                    f"on another scale than the training samples: it looks like {other}, and gene "
                    f"length makes those differ from {NOUNS[scale]}"
                )
            reasons[unlike_scale(values, scale)] = (
                f"on another scale than the training samples: its values cannot be {NOUNS[scale]}"
            )
        return values, self.steps, reasons

    @property
    def units_are_known(self) -> bool:
        """Whether the training values showed their scale, so that other units can be told."""
        first = self.steps[0] if self.steps and not self.treatment.needs_cohort else None
        if self.treatment.scale == "counts":
            return isinstance(first, LogCpm) and recognise(first.reference[:, None]) == "counts"
        rounded = not (self.preparation.highs % 1).any()
        return isinstance(first, LogCpm | FlooredLog) and not rounded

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

    def _without_strangers(
        self, own: Floats, given: Floats, batches: Codes | None, reasons: Reasons
    ) -> Floats:
        """One unlogged sample would otherwise spoil its cohort's means, and so every prediction."""
        as_given = self.treatment.scale == "log" and not self.preparation.log2 and self.used is None
        flag_strangers(given if as_given else own, batches, reasons)
        usable = (reasons == "").astype(float)
        fewest = int(usable.sum() if batches is None else np.bincount(batches, usable).min())
        others = f", as others are not ({max(reasons)})" if any(reasons) else ""
        self._require_cohort(fewest, "cohort" if batches is None else "batch", others)
        return np.where(reasons == "", own, np.nan)

    def _require_cohort(self, usable: int, unit: str, others: str) -> None:
        if usable < MIN_COHORT:
            raise ValueError(
                f"this model harmonizes by {self.treatment.harmonize!r}, which measures new "
                f"samples together, so it needs a whole {unit} of at least {MIN_COHORT} usable "
                f"samples; got {usable}{others}. For lone samples, train with harmonize set to "
                "'ranks', or recalibrate an unharmonized model"
            )


def flag_strangers(values: Floats, batches: Codes | None, reasons: Reasons) -> None:
    codes = np.where(reasons == "", 0 if batches is None else batches, -1)
    for batch in np.unique(codes[codes >= 0]):
        members = np.flatnonzero(codes == batch)
        reasons[members[likeness.strangers(values[:, members])]] = _UNLIKE_THE_REST


def _is_odd(reasons: Reasons) -> NDArray[np.bool_]:
    """Which samples have values unlike the training samples', and not merely too few."""
    return np.array([bool(reason) and not reason.startswith("lacks") for reason in reasons])


def withhold(table: pd.DataFrame, reasons: Reasons) -> pd.DataFrame:
    """Predictions with a column `reason`, and nothing else in a row that has one."""
    if (withheld := reasons != "").any():
        exact = {name: object for name, kind in table.dtypes.items() if kind.kind != "f"}
        table = table.astype(exact).mask(np.broadcast_to(withheld[:, None], table.shape))
    return table.assign(
        reason=pd.Series([reason or None for reason in reasons], table.index, object)
    )
