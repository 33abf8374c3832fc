"""Do the genes add anything to the clinic? Models compared under CV and on new patients."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

from validomics.base import limits
from validomics.base.estimates import Comparison, critical_value, overlap_corrected_se
from validomics.base.inputs import Floats, as_count, listing
from validomics.base.parallel import map_in_order, thread_count, with_progress
from validomics.challenge.leaderboard import leaderboard
from validomics.learners.features.metagenes import GeneLists, Metagenes
from validomics.learners.features.ranking import rank_genes
from validomics.learners.features.signature import CorrelationSignature, as_profile
from validomics.learners.survival.catalogue import CHANCE, Model, choose_models
from validomics.learners.survival.trial import FeatureSettings, Trial, fill_gaps
from validomics.studies.patients import PARTS, Patients, check_cohorts
from validomics.studies.prognosis_result import Prognosis
from validomics.survival.concordance import column_concordance, compare_concordance
from validomics.survival.kaplan_meier import curves_by_risk

Split = tuple[NDArray[np.intp], NDArray[np.intp]]

_EVENTS_PER_FOLD = 2
_COPIES_PER_THREAD = 5


def prognosis(
    time: Any,
    event: Any,
    expression: Any = None,
    clinical: Any = None,
    *,
    copy_number: Any = None,
    validation: Mapping[str, Any] | Sequence[Any] | None = None,
    models: Iterable[str] | Mapping[str, Any] | None = None,
    compare: Sequence[str] | None = None,
    folds: int = 5,
    repeats: int = 5,
    profile: Any = None,
    gene_lists: GeneLists | None = None,
    top_genes: int = 50,
    instability_threshold: float = 0.2,
    log2: bool = False,
    method: str = "harrell",
    horizon: float | None = None,
    event_value: Any = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Prognosis:
    """Fit prognostic models under repeated CV, and measure what the genes add to the clinic.

    Gaps, gene rankings, metagenes, penalties and numbers of trees are all learnt within each
    training set. C is computed in each held-out fold and averaged. The added value is the mean
    difference in C, fold by fold, between two models that are named before any is fitted. Its
    standard error is Nadeau and Bengio's, which allows for the overlap of the training sets.

    Args:
        time: Follow-up times.
        event: Whether each ended in the event.
        expression: Patients × genes, on a log scale.
        clinical: A table of the clinical variables: numbers, categories and gaps.
        copy_number: Patients × genes or regions, as log ratios, for the instability index.
        validation: An independent cohort, as a dict with the keys `time`, `event` and whichever of
            `expression`, `clinical` and `copy_number` the training cohort has.
        models: Names such as "forest:clinical+top_genes". The learners are cox, forest, knn and
            boosting, and the features clinical, genes, top_genes, metagenes, attractors, signature
            and instability. "signature", "instability", "winner" and "mean_rank" stand alone.
            Boosting and "winner" need the extra `boost`. A dict may also map a name to an
            estimator, or to `(estimator, "clinical+top_genes")`. By default, the Cox models and
            forests that the data allows, and their mean rank.
        compare: The headline's two models; by default "cox:clinical+genes" and "cox:clinical".
            The second may be "chance". Choose them before seeing any result.
        folds: Folds of each repeat, stratified by event.
        repeats: Repeats of the CV.
        profile: The good-prognosis profile of "signature": a Series by gene, or a file.
        gene_lists: Genes by metagene; by default the published CIN, MES and LYM.
        top_genes: How many genes "top_genes" keeps, by |C − 0.5|.
        instability_threshold: The absolute log ratio that a gain or loss exceeds.
        log2: Take log2 of the expression values first.
        method: The kind of C, as in `concordance`.
        horizon: The time up to which C is judged, as in `concordance`.
        event_value: The label of an event, where the coding is not plain.
        seed: Governs the folds and the random parts of the models.
        n_jobs: Threads; −1 is every core. The result does not depend on it.
        progress: Show the time left.
    """
    folds, repeats = as_count(folds, "folds", 2), as_count(repeats, "repeats", 1)
    seed, threads = as_count(seed, "seed"), thread_count(n_jobs)
    if expression is None and clinical is None and copy_number is None:
        raise ValueError("a prognosis needs `expression`, `clinical` or `copy_number`")
    given = dict(zip(PARTS, (time, event, expression, clinical, copy_number), strict=True))
    training, independent, notes = check_cohorts(
        given, validation, event_value, log2, instability_threshold
    )
    profile = None if profile is None else as_profile(profile)
    features = FeatureSettings(as_count(top_genes, "top_genes", 1), gene_lists, profile)
    chosen, pair = choose_models(models, compare, _available(training, features, notes))
    score = partial(_concordances, method=method, horizon=horizon)
    splits = _splits(training, folds, repeats, seed, score)
    if independent is not None and np.isnan(score(independent, independent.time[:, None])[0]):
        raise ValueError("the validation cohort has no pair of patients whose order is known")
    if training.expression is not None:
        needed = _COPIES_PER_THREAD * threads * 8 * training.expression.size
        limits.require_memory(needed, "this prognosis", "use fewer threads or fewer genes")

    risks = _run(training, independent, splits, chosen, features, seed, threads, progress)
    names = pd.Index(chosen, name="model")
    by_fold = pd.DataFrame(
        [score(_outcomes(training, rows), r) for (_, rows), r in zip(splits, risks, strict=False)],
        pd.MultiIndex.from_product([range(1, repeats + 1), range(1, folds + 1)]),
        names,
    ).rename_axis(["repeat", "fold"])
    held_out = pd.DataFrame(_mean_percentiles(splits, risks, repeats), training.index, names)
    new = None if independent is None else pd.DataFrame(risks[-1], independent.index, names)
    judged, predictions = (training, held_out) if independent is None else (independent, new)
    assert predictions is not None
    outcome = judged.time, judged.event
    kind: dict[str, Any] = {"method": method, "horizon": horizon}
    board = leaderboard(
        *outcome,
        predictions.reset_index(drop=True),
        **kind,
        permutations=0,
        communities=0,
        seed=seed,
        n_jobs=n_jobs,
    )
    table, confirmed = _cv_table(by_fold, folds), None
    if new is not None:
        table = table.join(board.table[["rank", "concordance", "se"]].add_prefix("validation_"))
        confirmed = compare_concordance(*outcome, *_pair_of(new, pair, 0.0), **kind)
    with_genes, without = _pair_of(by_fold, pair, 0.5)
    filled = fill_gaps(training)[0].expression
    return Prognosis(
        table=table,
        added_value=Comparison.from_difference(*_over_folds(with_genes - without, folds)),
        validation_added_value=confirmed,
        compared=pair,
        fold_concordance=by_fold,
        predictions=held_out,
        validation_predictions=new,
        leaderboard=board,
        survival_curves=curves_by_risk(
            *outcome, predictions[[m for m in pair[::-1] if m != CHANCE]]
        ),
        gene_ranking=None if filled is None else rank_genes(training.time, training.event, filled),
        notes=tuple(notes),
        settings={
            **_sizes(training, independent),
            **{"folds": folds, "repeats": repeats, **kind, "top_genes": features.top_genes},
            **{"instability_threshold": instability_threshold, "log2": log2, "seed": seed},
        },
    )


def _available(training: Patients, features: FeatureSettings, notes: list[str]) -> set[str]:
    """The kinds of feature that the data allows; adds notes on genes that were not found."""
    available = {
        name for name in ("clinical", "instability") if getattr(training, name) is not None
    }
    if training.expression is None:
        if features.profile is not None or features.gene_lists is not None:
            raise ValueError("a profile or gene lists need `expression`")
        return available
    available |= {"genes", "top_genes", "attractors"}
    absent = {}
    try:
        absent = Metagenes(features.gene_lists).fit(training.expression).absent_
        available.add("metagenes")
    except ValueError as error:
        if features.gene_lists is not None:
            raise
        notes.append(f"The published metagenes cannot be used: {error}.")
    if features.profile is not None:
        signature = CorrelationSignature(features.profile).fit(training.expression)
        absent = {**absent, "the profile": signature.absent_}
        available.add("signature")
        if signature.centred_:
            notes.append("For the signature, each gene is centred on its training median.")
    notes += [
        f"Genes of {k} that were not found: {listing(v, 10)}." for k, v in absent.items() if v
    ]
    return available


def _concordances(patients: Patients, risks: Floats, method: str, horizon: float | None) -> Floats:
    return column_concordance(
        patients.time, patients.event, risks, method, horizon=horizon, n_jobs=1
    )


def _outcomes(patients: Patients, rows: NDArray[np.intp]) -> Patients:
    return Patients(patients.index[rows], patients.time[rows], patients.event[rows])


def _splits(training: Patients, folds: int, repeats: int, seed: int, score: Any) -> list[Split]:
    groups: Any = training.groups
    event = np.bincount(groups, training.event) > 0
    if (events := int(event.sum())) < _EVENTS_PER_FOLD * folds:
        raise ValueError(
            f"{folds} folds need at least {_EVENTS_PER_FOLD * folds} events, and there are {events}"
        )
    strata = np.ones_like(event) if len(event) - events < folds else event
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    held_out = (np.isin(groups, chosen) for _, chosen in splitter.split(strata, strata))
    splits = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]
    for _, rows in splits:
        if np.isnan(score(_outcomes(training, rows), training.time[rows, None])[0]):
            raise ValueError(
                "a fold has no pair of patients whose order is known; use fewer folds, or a later "
                "horizon"
            )
    return splits


def _run(
    training: Patients,
    independent: Patients | None,
    splits: list[Split],
    models: Mapping[str, Model],
    features: FeatureSettings,
    seed: int,
    threads: int,
    progress: bool,
) -> list[Floats]:
    """The risks of each held-out fold, and then of the independent cohort if there is one."""

    def predict(number: int) -> Floats:
        if number < len(splits):
            known, new = (training.take(rows) for rows in splits[number])
        else:
            assert independent is not None
            known, new = training, independent
        # The final fit's seed does not depend on the number of folds.
        stream = np.random.SeedSequence([seed, (number + 1) % (len(splits) + 1)])
        return Trial(known, new, features, int(stream.generate_state(1)[0] >> 1)).predict(models)

    count = len(splits) + (independent is not None)
    with threadpool_limits(1):
        results = map_in_order(predict, range(count), threads)
        return list(with_progress(results, count, "Fitting", progress))


def _over_folds(values: Floats, folds: int) -> tuple[float, float, float]:
    """The mean over folds, its corrected standard error and its degrees of freedom."""
    se = overlap_corrected_se(values, 1 / (folds - 1))
    return float(values.mean()), float(se), len(values) - 1


def _cv_table(by_fold: pd.DataFrame, folds: int) -> pd.DataFrame:
    rows = [_over_folds(column.to_numpy(), folds)[:2] for _, column in by_fold.items()]
    table = pd.DataFrame(rows, by_fold.columns, ["concordance", "se"])
    margin = critical_value(0.95, len(by_fold) - 1) * table["se"]
    table.insert(0, "rank", table["concordance"].rank(method="min", ascending=False).astype(int))
    table["ci_low"] = (table["concordance"] - margin).clip(lower=0)
    table["ci_high"] = (table["concordance"] + margin).clip(upper=1)
    return table.sort_values("rank", kind="stable")


def _pair_of(frame: pd.DataFrame, pair: tuple[str, str], chance: float) -> tuple[Floats, Floats]:
    second = np.full(len(frame), chance) if pair[1] == CHANCE else frame[pair[1]].to_numpy()
    return frame[pair[0]].to_numpy(), second


def _mean_percentiles(splits: list[Split], risks: list[Floats], repeats: int) -> Floats:
    """Each fold has its own model and scale, so only ranks within a fold can be pooled."""
    total = np.zeros((sum(map(len, splits[0])), risks[0].shape[1]))
    for (_, rows), risk in zip(splits, risks, strict=False):
        total[rows] += (pd.DataFrame(risk).rank().to_numpy() - 0.5) / len(rows)
    return total / repeats


def _sizes(training: Patients, independent: Patients | None) -> dict[str, Any]:
    sizes: dict[str, Any] = {"patients": len(training.time), "events": int(training.event.sum())}
    if independent is not None:
        sizes["validation_patients"] = len(independent.time)
        sizes["validation_events"] = int(independent.event.sum())
    if training.expression is not None:
        sizes["genes"] = training.expression.shape[1]
    if training.clinical is not None:
        sizes["clinical"] = ", ".join(map(str, training.clinical.columns))
    return sizes
