"""Which of many survival models is best, whether its lead is real, and what the crowd scores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from validomics._core.concordance_order import mean_ranks
from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import Floats, as_count, as_matrix, listing
from validomics.base.parallel import thread_count
from validomics.challenge import community, ranking
from validomics.challenge.patients import Inputs, aligned_inputs, scored_sets
from validomics.challenge.phases import checked_manifest, finalists, history
from validomics.challenge.ranking import Endpoint
from validomics.challenge.result import Leaderboard
from validomics.challenge.subgroups import subgroup_anova, subgroup_levels, subgroup_scores
from validomics.data.labels import Flags, event_indicator
from validomics.data.times import as_horizon
from validomics.survival.concordance import (
    NO_PAIRS,
    compare_concordance,
    concordance,
    map_sorted_blocks,
)
from validomics.survival.follow_up import Entries, follow_up_times

_VALUES_WORTH_THREADS = 50_000


def leaderboard(
    time: Any,
    event: Any,
    predictions: Any,
    *,
    method: str = "harrell",
    horizon: float | None = None,
    event_value: Any = None,
    id: str | None = None,
    test_sets: Any = None,
    phases: Sequence[Any] | None = None,
    manifest: pd.DataFrame | None = None,
    models_per_team: int = 5,
    subgroups: Any = None,
    cut_points: Mapping[Any, Sequence[float]] | None = None,
    second_endpoint: Any = None,
    subsamples: int = 100,
    permutations: int = 1000,
    communities: int = 100,
    wilcoxon: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Leaderboard:
    """Score, rank and combine risk predictions, all on the same patients.

    Args:
        time: Follow-up times. Labelled inputs are matched by index. A patient with no outcome is
            left out, with a note.
        event: True or 1 where the event was seen.
        predictions: Patients × models, or a mapping from model to risks. Higher is earlier.
        method: The rule for comparing pairs, as in `concordance`.
        horizon: As in `concordance`.
        event_value: As in `concordance`.
        id: The column of `predictions` or `subgroups` that holds the patients' IDs.
        test_sets: The name of each patient's set. Models are ranked on the last of `phases`.
        phases: The sets to score, earliest first. Needless if `test_sets` is an ordered
            categorical, or if its names are `live`, `hidden` and `new`; `train` is left out.
        manifest: By model: its `team`, its `date`, and whether the team `selected` it.
        models_per_team: How many of a team's models are ranked: those it selected, else its best
            on the test set before the last, else its latest.
        subgroups: Patients × clinical variables. Each model is scored within each level.
        cut_points: For numeric subgroup variables, as in `{"nodes": [0, 3, 9]}`. A value equal
            to a cut point falls below it.
        second_endpoint: A pair `(time, event)`, with 1 for the event. Patients who lack it are
            left out of it.
        subsamples: How many subsamples of 80% of the patients show the ranks' stability.
        permutations: How many random predictions make the null distribution.
        communities: How many random sets of 5, 10, 20 and 50 models are scored, of each size.
        wilcoxon: Add the rank-sum test of each model's subsample ranks against the leader's.
            Its p-value shrinks as `subsamples` grows, so it is no evidence about new patients.
        seed: Of the subsamples, random predictions, random sets and adjusted p-values.
        n_jobs: Threads; -1 is every core. They change no result.
        progress: Show the time left.
    """
    settings = {
        "method": method,
        "horizon": horizon,
        "subsamples": (subsamples := as_count(subsamples, "subsamples")),
        "permutations": (permutations := as_count(permutations, "permutations")),
        "communities": (communities := as_count(communities, "communities")),
        "models_per_team": (models_per_team := as_count(models_per_team, "models_per_team", 1)),
        "seed": (seed := as_count(seed, "seed")),
    }
    threads = thread_count(n_jobs)
    if wilcoxon and not subsamples:
        raise ValueError("Wilcoxon's test needs subsamples")
    if phases is not None and test_sets is None:
        raise ValueError("`phases` orders the test sets, so it needs `test_sets`")
    everyone = aligned_inputs(time, event, predictions, test_sets, subgroups, second_endpoint, id)
    models = _model_names(everyone["predictions"])
    manifest = None if manifest is None else checked_manifest(manifest, models)
    notes: list[str] = []

    sets, outcome = scored_sets(everyone, phases, event_value, notes)
    if horizon is not None:
        settings["horizon"] = horizon = as_horizon(horizon, outcome.durations)
    scored = [*sets.values()][-1]
    levels = subgroup_levels(scored.get("subgroups", pd.DataFrame()), cut_points or {})
    by_set = {}
    for name, part in sets.items():  # the last set's endpoint and entries serve from here on
        endpoint = _endpoint(part, name, method, horizon)
        entries = _sorted(part["predictions"], threads)
        by_set[name] = endpoint.timeline.scores(entries)
    set_scores = pd.DataFrame(by_set, index=models)
    scores = by_set[name]
    earlier = [*by_set.values()][-2] if len(sets) > 1 else None

    ranked = np.ones(len(models), dtype=bool)
    if manifest is not None and "team" in manifest:
        ranked = finalists(manifest, earlier, models_per_team)
    over_limit = models[~ranked].tolist()
    if over_limit:
        notes.append(_limit_note(over_limit, models_per_team, list(sets)))
        models, entries, scores = models[ranked], entries[ranked], scores[ranked]

    subsample_rng, null_rng, community_rng, contrast_rng = np.random.default_rng(seed).spawn(4)
    timeline, best_first = endpoint.timeline, np.argsort(-scores, kind="stable")
    second = _second_endpoint(scored, entries, method, horizon, notes)
    columns = ranking.contrasted_standings(endpoint, entries, scores, contrast_rng)
    null = ranking.null_scores(endpoint, permutations, null_rng) if permutations else None
    if null is not None:
        columns["null_pvalue"] = ranking.null_pvalues(scores, null)
    drawn = ranking.draw_subsamples(len(endpoint.time), subsamples, subsample_rng)
    threads = threads if entries.size > _VALUES_WORTH_THREADS else 1
    ranks = ranking.subsample_ranks(endpoint, entries, drawn, threads, progress)
    if len(ranks) < subsamples:
        notes.append(
            f"Subsamples left out for want of a comparable pair: {subsamples - len(ranks)}."
        )
    if len(ranks):
        columns |= ranking.rank_summary(ranks, best_first[0], wilcoxon)
    table = pd.DataFrame(columns | second, index=models)
    if manifest is not None:
        table = table.join(manifest.drop(columns="selected", errors="ignore"))

    patient_ranks = mean_ranks(entries)
    joining = best_first if earlier is None else np.argsort(-earlier[ranked], kind="stable")
    crowd, crowd_minus_leader = _crowd(endpoint, patient_ranks, best_first[0])
    within = subgroup_scores(endpoint, entries, models, levels) if levels else None
    if everyone["event"].dtype != bool:  # true and false leave nothing to interpret
        notes.append(outcome.reading)
    dated = manifest is not None and "date" in manifest
    return Leaderboard(
        table=table.iloc[best_first],
        patients=len(endpoint.time),
        events=int(endpoint.event.sum()),
        effective_size=endpoint.support.effective_size,
        df=endpoint.support.df,
        subsample_ranks=pd.DataFrame(ranks, columns=models) if len(ranks) else None,
        null_scores=null,
        crowd=crowd,
        crowd_minus_leader=crowd_minus_leader,
        top_communities=community.top_communities(timeline, patient_ranks, scores, joining, models),
        random_communities=community.random_communities(
            timeline, patient_ranks, scores, communities, community_rng
        ),
        set_scores=set_scores if len(sets) > 1 else None,
        consistency=ranking.consistency(set_scores) if len(sets) > 1 else None,
        history=history(manifest, set_scores.iloc[:, 0]) if dated else None,
        subgroup_scores=within,
        anova=None if within is None else subgroup_anova(within),
        over_limit=over_limit,
        notes=notes,
        settings=settings | ({} if test_sets is None else {"phases": list(sets)}),
    )


def _model_names(predictions: pd.DataFrame) -> pd.Index:
    names = predictions.columns.to_flat_index().rename("model")
    if names.has_duplicates:
        raise ValueError(f"predictions repeats the models {listing(names[names.duplicated()])}")
    return names


def _endpoint(part: Inputs, name: str, method: str, horizon: float | None) -> Endpoint:
    endpoint = Endpoint(part["time"], part["event"], method, horizon)
    if not endpoint.timeline.pairs:
        where = f" on the test set {name!r}" if name else ""
        raise ValueError(f"the models cannot be ranked{where}, because {NO_PAIRS}")
    return endpoint


def _sorted(predictions: pd.DataFrame, threads: int) -> Entries:
    matrix = as_matrix(predictions, "predictions")
    return np.concatenate(list(map_sorted_blocks(lambda entries: entries, matrix, threads)))


def _limit_note(over_limit: list[Any], limit: int, sets: list[str]) -> str:
    default = f"best on the {sets[-2]} set" if len(sets) > 1 else "latest"
    return (
        f"At most {limit} of a team's models are ranked: those it selected, or else its {default}. "
        f"That leaves out {listing(over_limit)}."
    )


def _second_endpoint(
    scored: Inputs, entries: Entries, method: str, horizon: float | None, notes: list[str]
) -> dict[str, np.ndarray]:
    """Table columns for the second endpoint, if there is one."""
    if "second_time" not in scored:
        return {}
    time, event = scored["second_time"], scored["second_event"]
    known: Flags = (time.notna() & event.notna()).to_numpy()
    if not known.all():
        notes.append(
            f"Patients who lack the second endpoint, and are left out of it: {sum(~known)}."
        )
    times, flags = np.zeros(len(known)), np.zeros(len(known), dtype=bool)
    times[known] = follow_up_times(time[known], "the second endpoint's time")
    flags[known] = event_indicator(event[known], name="the second endpoint's event")
    timeline = Endpoint(times, flags, method, horizon).among(known)
    if not timeline.pairs:
        raise ValueError(f"the second endpoint cannot be scored, because {NO_PAIRS}")
    return {f"second_{name}": value for name, value in ranking.standings(timeline, entries).items()}


def _crowd(endpoint: Endpoint, patient_ranks: Floats, leader: int) -> tuple[Estimate, Comparison]:
    """C of all models together, and its contrast with the leader."""
    time, event, method, horizon = endpoint.time, endpoint.event, endpoint.method, endpoint.horizon
    together = patient_ranks.sum(axis=0)
    gap = compare_concordance(time, event, together, patient_ranks[leader], method, horizon=horizon)
    return concordance(time, event, together, method, horizon=horizon), gap
