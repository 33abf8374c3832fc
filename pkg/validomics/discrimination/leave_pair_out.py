"""The leave-pair-out bootstrap AUC, with a standard error from its influence function."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core import leave_pair_out as kernel
from validomics.base.estimates import BoundedComparison, Comparison
from validomics.base.inputs import Floats, align, as_matrix, group_codes, listing
from validomics.base.pair_interval import FEWEST_DF, PairShare, Support
from validomics.data.labels import Flags, binary_outcome
from validomics.data.patients import shared_patients
from validomics.discrimination.cases import cases_in_rows, class_support, labelled, refuse_missing

_PAIRS_A_TILE = 2**18
# Both set by simulation.
_REPLICATES_A_DF = 4
_MOST_TRIALS_A_PATIENT = 6  # fixed normal scores have 3 at chance, and 4 at an AUC of 0.95


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LeavePairOutAuc(PairShare):
    """The leave-pair-out bootstrap AUC. Its `se` is corrected for the finite number of replicates.

    Attributes:
        se_uncorrected: The standard error from the influence values as they are.
        monte_carlo_se: How much the estimate would vary with other replicates of the same data.
        influence: The derivative of the estimate as the weights of a stratum tilt towards one
            case; with groups, towards one group, and then indexed by group.
        replicates: The number of bootstrap replicates.
        pairs_left_out: Pairs that no replicate held out together, which the estimate omits.
    """

    se_uncorrected: float
    monte_carlo_se: float
    influence: Floats | pd.Series
    replicates: int
    pairs_left_out: int

    label: ClassVar[str] = "Leave-pair-out AUC"


def lpo_auc(
    y: Any, scores: Any, counts: Any, groups: Any = None, *, positive: Any = None
) -> LeavePairOutAuc:
    """Estimate the AUC of a training procedure from its bootstrap replicates.

    Each pair of a positive and a negative case is judged only by the replicates that drew neither.
    The estimate is the mean over pairs of the share of those replicates that order it rightly.
    Its standard error covers the variation of both the training and the test cases.

    Args:
        y: The class of each case.
        scores: A row for each replicate, with its model's score for each case. The scores of drawn
            cases are ignored, and may be NaN.
        counts: How often each replicate drew each case, in the shape of `scores`. A replicate
            draws, with replacement, as many cases from each class as the class has.
        groups: The patient of each case, where the bootstrap drew whole patients. A patient's cases
            then share one count, and the strata are the patients with only positive cases, with
            only negative cases, and with both.
        positive: The label of the positive class, where the labels do not make it certain.
    """
    design, (pairs,) = _prepare(y, counts, groups, positive, scores=scores)
    spread = _spread(design, pairs)
    return LeavePairOutAuc(
        estimate=pairs.estimate,
        se=spread.se,
        df=_df(design),
        effective_size=design.support.effective_size,
        reason=spread.reason,
        se_uncorrected=spread.uncorrected,
        monte_carlo_se=spread.monte_carlo,
        influence=labelled(spread.influence, design.labels, "influence"),
        replicates=len(design.counts),
        pairs_left_out=pairs.left_out,
    )


def compare_lpo_auc(
    y: Any, a: Any, b: Any, counts: Any, groups: Any = None, *, positive: Any = None
) -> Comparison:
    """The leave-pair-out AUC of `a` less that of `b`, two procedures run on the same replicates.

    The standard error comes from the differences of their influence values, with the same
    correction for a finite number of replicates. The arguments are those of `lpo_auc`.
    """
    design, (first, second) = _prepare(y, counts, groups, positive, a=a, b=b)
    difference = _Pairs(
        first.estimate - second.estimate,
        first.testing - second.testing,
        np.subtract(first.residuals, second.residuals, out=first.residuals),
        first.left_out,
    )
    spread = _spread(design, difference)
    df = max(_df(design), FEWEST_DF)
    return BoundedComparison.from_difference(
        difference.estimate, spread.se, df, reason=spread.reason
    )


class Cost(NamedTuple):
    """Peak memory, and a rough time on one core."""

    bytes: int
    seconds: float


def lpo_cost(positives: int, negatives: int, replicates: int) -> Cost:
    """What `lpo_auc` needs beyond its arguments. `compare_lpo_auc` needs at most twice that."""
    cases, pairs = positives + negatives, positives * negatives
    tile = min(pairs, max(_PAIRS_A_TILE, negatives))
    return Cost(
        bytes=26 * replicates * cases + 64 * tile + 200 * cases,
        seconds=1e-9 * (pairs * (0.5 * replicates + 15) + 20 * replicates * cases),
    )


class _Design(NamedTuple):
    """How the bootstrap drew. Without groups, each case is a group of its own."""

    counts: NDArray[np.int32]  # replicates × cases
    order: NDArray[np.intp]  # the cases, positives first
    positives: int
    group: NDArray[np.intp]  # of each case in `order`; groups are numbered stratum by stratum
    draws: NDArray[np.int32]  # replicates × groups
    stratum_sizes: NDArray[np.intp]
    appearance: NDArray[np.intp]  # the groups in the order of the input
    labels: pd.Index | None  # of the groups in that order
    fewest_groups: int  # that hold cases of one class
    support: Support


class _Pairs(NamedTuple):
    """Sums over pairs, by case. All are linear in the outcomes, so two models' subtract."""

    estimate: float
    testing: Floats  # each case's pair means about the estimate
    residuals: Floats  # replicates × cases: outcomes about their pair means
    left_out: int


class _Spread(NamedTuple):
    se: float
    uncorrected: float
    monte_carlo: float
    influence: Floats
    reason: str | None = None


def _prepare(
    y: Any, counts: Any, groups: Any, positive: Any, **models: Any
) -> tuple[_Design, list[_Pairs]]:
    matrices = {k: cases_in_rows(v, k, y) for k, v in {"counts": counts, **models}.items()}
    (y, groups, counts, *scores), index = align(y=y, groups=groups, **matrices)
    groups = shared_patients(index) if groups is None else groups
    design = _design(binary_outcome(y, positive), _as_counts(counts), groups, index)
    return design, [
        _sum_pairs(design, _match_replicates(by_case, counts, name), name)
        for name, by_case in zip(models, scores, strict=True)
    ]


def _match_replicates(scores: Any, counts: Any, name: str) -> Any:
    if scores.shape != counts.shape:
        raise ValueError(
            f"{name} has {scores.shape[1]:,} replicates (rows), but counts has {counts.shape[1]:,}"
        )
    if isinstance(scores, pd.DataFrame) and isinstance(counts, pd.DataFrame):
        (_, by_replicate), _ = align(counts=counts.T, **{name: scores.T})
        return by_replicate.T
    return scores


def _as_counts(by_case: Any) -> NDArray[np.int32]:
    values = np.asarray(by_case).T
    if values.dtype.kind not in "iu":
        values = as_matrix(by_case, "counts").T
    whole = values.dtype.kind != "f" or (values == np.rint(values)).all()
    if not whole or values.min() < 0 or values.max() > values.shape[1]:
        raise ValueError("counts must be whole numbers from 0 to the number of cases")
    return np.ascontiguousarray(values, dtype=np.int32)


def _design(
    is_positive: Flags, counts: NDArray[np.int32], groups: Any, labels: pd.Index | None
) -> _Design:
    codes = np.arange(len(is_positive))
    if groups is not None:
        codes, distinct = group_codes(groups, "groups")
        labels = pd.Index(distinct)
    _, first_case = np.unique(codes, return_index=True)
    if groups is not None:
        split = (counts != counts.take(first_case[codes], axis=1)).any(axis=0)
        if split.any():
            raise ValueError(
                "a bootstrap must draw whole patients, so the cases of a group must share one "
                "count, but counts differs within the groups "
                + listing(distinct[np.unique(codes[split])])
            )
    has_positive = np.bincount(codes, is_positive) > 0
    has_negative = np.bincount(codes, ~is_positive) > 0
    stratum = has_positive + 2 * has_negative
    by_stratum = np.argsort(stratum, kind="stable")
    appearance = np.argsort(by_stratum)
    draws = counts.take(first_case[by_stratum], axis=1)
    totals = draws.sum(axis=1, dtype=np.int32)
    if (wrong := np.flatnonzero(totals != len(first_case))).size:
        raise ValueError(
            f"a bootstrap replicate makes as many draws as there are "
            f"{'cases' if groups is None else 'groups'}, {len(first_case):,}, "
            f"but row {wrong[0]} of counts makes {totals[wrong[0]]:,}"
        )
    order = np.argsort(~is_positive, kind="stable")
    return _Design(
        counts=counts,
        order=order,
        positives=int(np.count_nonzero(is_positive)),
        group=appearance[codes[order]],
        draws=draws,
        stratum_sizes=np.unique(stratum, return_counts=True)[1],
        appearance=appearance,
        labels=labels,
        fewest_groups=int(min(has_positive.sum(), has_negative.sum())),
        support=class_support(is_positive, None if groups is None else codes),
    )


def _sum_pairs(design: _Design, by_case: Any, name: str) -> _Pairs:
    scores = as_matrix(by_case, name, check=False).T
    table, lacking = kernel.hide_drawn(scores, design.counts, design.order)
    if lacking:
        missing = np.isnan(scores) & (design.counts == 0)
        refuse_missing(missing, by_case, name, ", which that replicate did not draw")
    n1, cases = design.positives, table.shape[1]
    residuals, (credit, partners), total = np.zeros_like(table), np.zeros((2, cases)), 0.0
    step = max(_PAIRS_A_TILE // (cases - n1), 1)
    for first in range(0, n1, step):  # a few positives at a time, so no table holds every pair
        last = min(first + step, n1)
        half_wins, meetings = kernel.pair_totals(table, n1, first, last - first)
        divisors = np.maximum(meetings, 1)
        means = half_wins / (2 * divisors)
        kernel.sum_residuals(table, first, means, 1 / divisors, residuals)
        total += float(means.sum())
        for sums, by_pair in (credit, means), (partners, meetings > 0):
            sums[first:last] = by_pair.sum(axis=1)
            sums[n1:] += by_pair.sum(axis=0)
    pairs = int(partners[:n1].sum())
    estimate = total / pairs if pairs else math.nan
    residuals /= max(pairs, 1)
    testing = (credit - estimate * partners) / max(pairs, 1)
    return _Pairs(estimate, testing, residuals, n1 * (cases - n1) - pairs)


def _spread(design: _Design, pairs: _Pairs) -> _Spread:
    sizes = design.stratum_sizes
    if reason := _why_undefined(design, pairs):
        return _Spread(math.nan, math.nan, math.nan, np.full(sizes.sum(), math.nan), reason)
    edges = np.append(0, sizes.cumsum())
    training, noise, monte_carlo = kernel.replicate_terms(
        pairs.residuals, design.group, design.draws, edges
    )
    by_group = np.bincount(design.group, pairs.testing)
    testing = by_group - (np.add.reduceat(by_group, edges[:-1]) / sizes).repeat(sizes)
    parts = training + testing
    uncorrected = np.square(parts).sum()
    # The correction is itself noisy, and must not take away what the test cases alone contribute.
    # On noise even that can vanish, as the replicates' errors average out within each pair.
    share = abs(pairs.estimate)
    least = share * (1 - share) / (_MOST_TRIALS_A_PATIENT * design.support.effective_size)
    corrected = max(uncorrected - noise.sum(), np.square(testing).sum(), least)
    return _Spread(
        se=math.sqrt(corrected + monte_carlo),
        uncorrected=math.sqrt(uncorrected),
        monte_carlo=math.sqrt(monte_carlo),
        influence=(parts * sizes.repeat(sizes))[design.appearance],
    )


def _df(design: _Design) -> float:
    """Few patients and few replicates each make the variance unsure."""
    of_patients, of_replicates = design.support.df, len(design.counts) / _REPLICATES_A_DF
    return of_patients * of_replicates / (of_patients + of_replicates)


def _why_undefined(design: _Design, pairs: _Pairs) -> str | None:
    if math.isnan(pairs.estimate):
        return "no replicate held out a positive and a negative case together"
    if design.fewest_groups < 2:
        return "a class has only one case or group"
    if len(design.counts) < 2:
        return "there is only one replicate"
    return None
