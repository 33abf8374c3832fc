"""The concordance index of one model, of two compared, and of many at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from validomics._core.concordance_order import sort_columns
from validomics.base.estimates import BoundedComparison, Comparison
from validomics.base.inputs import Floats, align, as_matrix, require_finite
from validomics.base.pair_interval import PairShare, Support
from validomics.base.parallel import map_in_order
from validomics.data.labels import event_reading
from validomics.data.patients import find_patients
from validomics.survival.follow_up import Entries, make_timeline, sorted_vector

Result = TypeVar("Result")

NO_PAIRS = "no pair is comparable: no event is known to come before another patient's time"
_ONE_CLUSTER = "all patients are in one cluster"
_VALUES_A_BLOCK = 2**16  # a block of sorted columns stays in the processor's second cache


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Concordance(PairShare):
    """A concordance index with its standard error and the pairs behind it.

    The counts are whole numbers, or sums of pair weights under `weights` or Uno's method.

    Attributes:
        method: The rule for comparing pairs.
        concordant: Pairs in which the earlier event has the higher risk.
        discordant: Pairs in which it has the lower risk.
        tied_risk: Pairs ordered in time, with equal risks.
        tied_time: Pairs of events at one time, with different risks.
        tied_both: Pairs of events at one time, with equal risks.
        influence: For each patient, the derivative of C in the logarithm of their case weight.
            The squares sum to the variance; with clusters, the squares of the clusters' sums do.
    """

    method: str
    concordant: float
    discordant: float
    tied_risk: float
    tied_time: float
    tied_both: float
    influence: Floats

    label: ClassVar[str] = "C"


def concordance(
    time: Any,
    event: Any,
    risk: Any,
    method: str = "harrell",
    strata: Any = None,
    weights: Any = None,
    cluster: Any = None,
    horizon: float | None = None,
    *,
    event_value: Any = None,
) -> Concordance:
    """The share of comparable pairs of patients in which the earlier event has the higher risk.

    A pair is comparable when one patient's event is known to come first. Risks are compared
    exactly, and equal risks earn one half. The standard error is the infinitesimal jackknife's.

    Args:
        time: Follow-up times. Labelled inputs are matched by index, in the order of this one.
        event: True or 1 where the event was seen, false or 0 where follow-up was censored.
        risk: Predictions. Higher always means an earlier event.
        method: `"harrell"`; `"uno"`, which weights each event by the inverse square of the
            chance of being uncensored until then; or `"dream"`, the Challenge's rule, under
            which two events at one time score 1 if their risks are equal and 0 if not, and an
            event is not comparable with a censoring at the same time.
        strata: Labels. Only patients with the same label are compared.
        weights: Case weights. A pair weighs their product.
        cluster: Labels of patients who are not independent. They change only the SE. By
            default, the patient that a barcode or a repeated ID names.
        horizon: Events after this time start no pair.
        event_value: The value of `event` that means an event, where the coding is not plain.

    Returns:
        The index. It is NaN, with a `reason`, if no pair is comparable.
    """
    (time, event, risk, strata, weights, cluster), index = align(
        time=time, event=event, risk=risk, strata=strata, weights=weights, cluster=cluster
    )
    timeline = make_timeline(time, event, method, strata, weights, horizon, event_value)
    estimate, influence, variance, counts = timeline.fit(sorted_risk(risk, "risk"), 0)
    codes, note = find_patients(index, cluster).after(event_reading(event, event_value))
    se, reason = _standard_error(estimate, influence, variance, codes)
    support = Support.of(*timeline.share_moments(codes))
    return Concordance(
        estimate=estimate,
        se=se,
        df=support.df,
        effective_size=support.effective_size,
        reason=reason,
        note=note,
        method=method,
        concordant=counts[0],
        discordant=counts[1],
        tied_risk=counts[2],
        tied_time=counts[3],
        tied_both=counts[4],
        influence=influence,
    )


def compare_concordance(
    time: Any,
    event: Any,
    a: Any,
    b: Any,
    method: str = "harrell",
    strata: Any = None,
    weights: Any = None,
    cluster: Any = None,
    horizon: float | None = None,
    *,
    event_value: Any = None,
) -> Comparison:
    """C of the risks `a` minus C of the risks `b` on the same patients, with a two-sided z test.

    The variance is the sum of squared differences between the two models' influence values,
    which allows for their correlation. The other arguments are those of `concordance`.
    """
    (time, event, a, b, strata, weights, cluster), index = align(
        time=time, event=event, a=a, b=b, strata=strata, weights=weights, cluster=cluster
    )
    timeline = make_timeline(time, event, method, strata, weights, horizon, event_value)
    first, influence, _, _ = timeline.fit(sorted_risk(a, "a"), 0)
    second, other_influence, _, _ = timeline.fit(sorted_risk(b, "b"), 0)
    influence -= other_influence
    codes, note = find_patients(index, cluster).after(event_reading(event, event_value))
    se, reason = _standard_error(first, influence, float(influence @ influence), codes)
    return BoundedComparison.from_difference(first - second, se, reason=reason, note=note)


def column_concordance(
    time: Any,
    event: Any,
    risks: Any,
    method: str = "harrell",
    strata: Any = None,
    weights: Any = None,
    horizon: float | None = None,
    *,
    event_value: Any = None,
    n_jobs: int | None = -1,
) -> Floats:
    """C of each column of a patients × models (or genes) matrix, without standard errors.

    The times are sorted once for all columns. The other arguments are those of `concordance`.

    Returns:
        One value for each column, in their order; all NaN if no pair is comparable.
    """
    (time, event, risks, strata, weights), _ = align(
        time=time, event=event, risks=risks, strata=strata, weights=weights
    )
    timeline = make_timeline(time, event, method, strata, weights, horizon, event_value)
    return np.concatenate(list(map_sorted_blocks(timeline.scores, risks, n_jobs)))


def map_sorted_blocks(
    function: Callable[[Entries], Result], risks: Any, n_jobs: int | None
) -> Iterator[Result]:
    """Sort the columns of `risks` a block at a time, and yield what `function` makes of each."""
    matrix = as_matrix(risks, "risks", check=False)
    width = max(_VALUES_A_BLOCK // len(matrix), 1)

    def sort_and_apply(start: int) -> Result:
        entries, finite = sort_columns(matrix[:, start : start + width])
        if not finite:
            require_finite(matrix, risks, "risks")
        return function(entries)

    starts = range(0, matrix.shape[1], width)
    return map_in_order(sort_and_apply, starts, n_jobs if len(starts) > 1 else 1)


def sorted_risk(risk: Any, name: str) -> Entries:
    """An infinite risk is allowed: its order is plain."""
    return sorted_vector(risk, name, allow_infinite=True)[1]


def _standard_error(
    estimate: float, influence: Floats, variance: float, codes: NDArray[np.intp] | None
) -> tuple[float, str | None]:
    """The SE, or NaN and the reason."""
    sums = None if codes is None else np.bincount(codes, influence)
    if math.isnan(estimate):
        return math.nan, NO_PAIRS
    if sums is None:
        return math.sqrt(variance), None
    return (math.sqrt(sums @ sums), None) if len(sums) > 1 else (math.nan, _ONE_CLUSTER)
