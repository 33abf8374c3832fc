"""The two results that every statistic builds on: an estimate and a comparison."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd
from scipy import special

_ROUNDING = 1e-12
_NO_SPREAD = "the difference does not vary between patients"


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: float
    high: float


def critical_value(level: float, df: float = math.inf) -> float:
    """The number of standard errors on each side of a two-sided interval."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level}")
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def with_note(text: str, note: str | None) -> str:
    return f"{text}\n{note}" if note else text


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimate:
    """A figure with its standard error.

    Attributes:
        estimate: The figure, or NaN where it is undefined.
        se: Its standard error, or NaN where that is undefined.
        df: Degrees of freedom of the interval; infinite for a normal interval.
        reason: Why the figure or its standard error is undefined, if one is.
        note: What was inferred about the input, if anything was.
    """

    estimate: float
    se: float
    df: float = math.inf
    reason: str | None = None
    note: str | None = None

    label: ClassVar[str] = "Estimate"
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """The Wald interval, clipped to the range of the statistic."""
        margin = critical_value(level, self.df) * self.se
        if math.isnan(margin + self.estimate):
            return Interval(math.nan, math.nan)
        lowest, highest = self.bounds
        return Interval(max(self.estimate - margin, lowest), min(self.estimate + margin, highest))

    def to_frame(self) -> pd.DataFrame:
        """One row: the estimate, its 95% interval and the other single figures."""
        low, high = self.confidence_interval()
        row = {"estimate": self.estimate, "se": self.se, "ci_low": low, "ci_high": high}
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name != "df" and isinstance(value, int | float):
                row[field.name] = value
        return pd.DataFrame(row, index=[self.label])

    def __repr__(self) -> str:
        return with_note(self._figures(), self.note)

    def _figures(self) -> str:
        if math.isnan(self.estimate):
            return f"{self.label} undefined: {self.reason}"
        if math.isnan(self.se):
            return f"{self.label} {self.estimate:.4f} (SE undefined: {self.reason})"
        low, high = self.confidence_interval()
        return (
            f"{self.label} {self.estimate:.4f} (SE {self.se:.4f}, 95% CI {low:.4f} to {high:.4f})"
        )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison(Estimate):
    """A paired difference, first minus second, with the two-sided test that it is zero.

    A gap whose SE is 0, as among a few patients, has no test and no interval. Two models that
    agree on every patient have p = 1.

    Attributes:
        statistic: The difference over its standard error.
        pvalue: From the normal distribution, or Student's t where `df` is finite.
    """

    statistic: float
    pvalue: float

    label: ClassVar[str] = "Difference"

    @classmethod
    def from_difference(cls, estimate: float, se: float, df: float = math.inf, **more: Any) -> Self:
        """Add the test to a difference and its standard error."""
        highest = cls.bounds[1]
        rounding = _ROUNDING * (abs(estimate) if math.isinf(highest) else highest)
        if not se <= rounding:
            statistic = estimate / se if se else math.nan
        elif abs(estimate) <= rounding:
            statistic = 0.0
        else:
            statistic, more["reason"] = math.nan, more.get("reason") or _NO_SPREAD
        below = -abs(statistic)
        tail = special.ndtr(below) if math.isinf(df) else special.stdtr(df, below)
        return cls(
            estimate=estimate, se=se, df=df, statistic=statistic, pvalue=float(2 * tail), **more
        )

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """The Wald interval; undefined where the test is."""
        interval = super().confidence_interval(level)
        return Interval(math.nan, math.nan) if math.isnan(self.pvalue) else interval

    def _figures(self) -> str:
        if not math.isnan(self.pvalue):
            return f"{super()._figures()}, p = {self.pvalue:.3g}"
        if math.isnan(self.estimate + self.se):
            return super()._figures()
        return f"{self.label} {self.estimate:.4f} (SE {self.se:.4f}, p undefined: {self.reason})"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BoundedComparison(Comparison):
    """A difference of two figures that each lie between 0 and 1, such as AUCs."""

    bounds: ClassVar[tuple[float, float]] = (-1.0, 1.0)
