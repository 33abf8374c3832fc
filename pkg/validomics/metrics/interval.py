"""The default interval: for the true performance, on new patients, of the final model.

Its variance has two parts. V, from each patient's influence, is the luck of being tested on these
patients. S, the variance of the repeats' estimates, is how unstable the procedure is, and so how
far the one model that is deployed may lie from the average of those that were tested. S weighs
more towards better performance, because the final model has more patients to learn from. The
weights are empirical: `benchmarks/coverage.py` shows what they cover.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from validomics.base.estimates import Comparison, Estimate, Interval, critical_value
from validomics.base.inputs import Codes, Floats
from validomics.risk.pooling import wilson

if TYPE_CHECKING:
    from validomics.metrics.metric import Metric

_TOWARDS_WORSE, _TOWARDS_BETTER, _EITHER_WAY = 1.5, 4.0, 3.0
_SKEW = 1.25
_UNDEFINED = "no sample or pair of samples could be scored"


class Spread(NamedTuple):
    """What resampling showed of some models.

    Attributes:
        values: Model × repeat × fold; NaN for a fold that could not be scored.
        influence: Model × patient, averaged over the repeats.
        cases: For a share of pairs, the number of independent trials that it is worth at most.
        refitted: False for fixed models, which have no instability.
    """

    values: Floats
    influence: Floats
    cases: float
    refitted: bool

    @classmethod
    def of(
        cls, values: Floats, influence: Floats, groups: Codes, pairs: float | None, refitted: bool
    ) -> Spread:
        """From each sample's influence, and the number of pairs among all the samples."""
        patients = int(groups.max()) + 1
        if patients < len(groups):
            influence = np.array([np.bincount(groups, own) for own in influence])
        cases = math.nan if pairs is None else 8 * pairs * patients / len(groups) ** 2
        return cls(values, influence, cases, refitted)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class _Sided:
    metric: str
    lowest: float
    highest: float
    variance_below: float
    variance_above: float

    @property
    def bounds(self) -> tuple[float, float]:
        return self.lowest, self.highest

    def _margins(self, level: float) -> Floats:
        return critical_value(level) * np.sqrt([self.variance_below, self.variance_above]) * [-1, 1]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Performance(_Sided, Estimate):  # type: ignore[override]
    """A model's figure, with an interval that need not be symmetric.

    Attributes:
        se: The standard error towards worse performance.
        metric: What is measured.
        variance_below: The variance that sets the lower limit.
        variance_above: The one that sets the upper limit.
        cases: For AUC and C, whose interval is on the arcsine scale, the number of trials that
            sets its least width. NaN for other metrics.
        long_tail: Whether the upper limit is on the log scale.
    """

    cases: float
    long_tail: bool = False

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.metric

    def confidence_interval(self, level: float = 0.95) -> Interval:
        margins, share = self._margins(level), self.estimate
        if self.long_tail:  # a final model that was shrunk too far has a slope far above 1
            scale = max(self.estimate, 1.0)
            with np.errstate(over="ignore"):
                margins[1] = scale * np.expm1(margins[1] / scale)
        if not self.cases > 0:
            return Interval(*np.clip(share + margins, *self.bounds).tolist())
        spread = math.sqrt(share * (1 - share)) or math.inf
        angles = math.asin(math.sqrt(share)) + margins / spread / 2
        low, high = np.square(np.sin(angles.clip(0, math.pi / 2))).tolist()
        # Near 1 the few misordered pairs understate the variance, and at 1 there is none.
        below, above = wilson(np.asarray(share), self.cases, level)
        return Interval(min(low, float(below)), max(high, float(above)))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Contrast(_Sided, Comparison):  # type: ignore[override]
    """One model's figure less another's. `se` is that of the side which faces 0, as is the test."""

    def confidence_interval(self, level: float = 0.95) -> Interval:
        if math.isnan(self.pvalue):
            return Interval(math.nan, math.nan)
        return Interval(*np.clip(self.estimate + self._margins(level), *self.bounds).tolist())


def estimate(metric: Metric, spread: Spread, model: int) -> Performance:
    value, below, above = _figures(metric, spread, spread.values[model], spread.influence[model])
    return Performance(
        estimate=value,
        se=math.sqrt(above if metric.higher_is_better is False else below),
        reason=_UNDEFINED if math.isnan(value) else None,
        metric=metric.label,
        lowest=metric.bounds[0],
        highest=metric.bounds[1],
        variance_below=below,
        variance_above=above,
        cases=spread.cases,
        long_tail=metric.reciprocal and spread.refitted,
    )


def difference(
    metric: Metric, spread: Spread, first: int, second: int | None, baseline: int = 0
) -> Contrast:
    """The first model less the second, or less chance.

    Args:
        baseline: 1 if the second is the first without its genes, and −1 for the reverse. The
            model with genes has more to gain from more patients, so the interval leans its way.
    """
    values, influence = spread.values[first], spread.influence[first]
    if second is None:
        values = values - metric.chance
    else:
        values, influence = values - spread.values[second], influence - spread.influence[second]
    value, below, above = _figures(metric, spread, values, influence, baseline)
    if spread.cases > 0 and (values.any() or spread.refitted):
        # Two models that both order every pair may yet differ by what an AUC of 1 leaves open.
        least = (math.sin(critical_value(0.95) / 2 / math.sqrt(spread.cases)) ** 2 / 1.96) ** 2
        below, above = max(below, least), max(above, least)
    reach = metric.bounds[1] - metric.bounds[0]
    se, reason = math.sqrt(below if value > 0 else above), _UNDEFINED if math.isnan(value) else None
    return Contrast(
        **vars(Comparison.from_difference(value, se, reason=reason)),
        metric=metric.label,
        lowest=-reach,
        highest=reach,
        variance_below=below,
        variance_above=above,
    )


def _figures(
    metric: Metric, spread: Spread, values: Floats, influence: Floats, lean: int = 1
) -> tuple[float, float, float]:
    """The estimate, and the variances below and above it."""
    scored = ~np.isnan(values)
    patients = len(influence)
    if not scored.any() or patients < 2:
        return (float(values[scored].mean()) if scored.any() else math.nan), math.nan, math.nan
    sampling = float(np.einsum("i,i", influence, influence)) * patients / (patients - 1)
    instability = 0.0
    if spread.refitted:
        used = scored.any(axis=1)
        by_repeat = np.nansum(values[used], axis=1) / scored[used].sum(axis=1)
        repeats = len(by_repeat)
        instability = float(by_repeat.var(ddof=1)) if repeats > 1 else 0.0
        # A few repeats can agree by luck. Until there are many, S is drawn towards V.
        instability += max(sampling - instability, 0) / repeats
        sampling += instability / repeats
    direction = 0 if metric.higher_is_better is None else lean * (2 * metric.higher_is_better - 1)
    weights = (_TOWARDS_WORSE, _TOWARDS_BETTER)[::direction] if direction else (_EITHER_WAY,) * 2
    leeway = _SKEW if metric.skewed and spread.refitted else 1
    below, above = (leeway * (sampling + weight * instability) for weight in weights)
    return float(values[scored].mean()), below, above
