"""From an evaluation to a prognosis' tables."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from validomics.base.estimates import Estimate
from validomics.base.inputs import Floats
from validomics.challenge.leaderboard import leaderboard
from validomics.challenge.result import Leaderboard
from validomics.data.dataset import Dataset
from validomics.data.outcomes import SurvivalOutcome
from validomics.learners.features.ranking import rank_genes
from validomics.learners.mean_rank import percentiles
from validomics.resampling.evidence import External, HeldOut
from validomics.resampling.loop import Run
from validomics.studies.evaluation import Evaluation
from validomics.studies.prognosis_result import Prognosis
from validomics.survival.kaplan_meier import curves_by_group, thirds

_REFITTED = "the models were fitted to these patients"


def summarise(result: Evaluation, data: Dataset, run: Run, n_jobs: int | None) -> Prognosis:
    cv, names = cast(HeldOut, result.evidence["cv"]), pd.Index(result.names, name="model")
    by_fold = cv.spread(result.metric()).values
    levels = [range(1, count + 1) for count in by_fold.shape[1:]]
    index = pd.MultiIndex.from_product(levels, names=["repeat", "fold"])
    ranks = _fold_percentiles(cv, run)
    held_out = pd.DataFrame(ranks.mean(axis=0), cv.ids, names)
    table, shown = (
        _cv_table(result),
        [name for name in (result.compared or ())[::-1] if name in names],
    )
    if result.cohorts:
        judged = cast(External, result.evidence[result.cohorts[0]])
        new = pd.DataFrame(judged.scores, judged.ids, names)
        board = _leaderboard(result, judged, new, n_jobs)
        figures = pd.DataFrame(
            {name: _figures(result.estimate(name, result.cohorts[0])) for name in names}
        ).T
        figures.insert(0, "rank", board.table["rank"])
        table = table.join(figures[["rank", "concordance", "se"]].add_prefix("validation_"))
        known = (run.final.models[result.names.index(name)].training_scores() for name in shown)
        places = {
            name: percentiles(own, new[name].to_numpy())
            for name, own in zip(shown, known, strict=True)
        }
        ids, outcome = judged.ids, cast(SurvivalOutcome, judged.outcome)
    else:
        new, board = (
            None,
            _with_default_intervals(_leaderboard(result, cv, held_out, n_jobs), result, table),
        )
        # One repeat: a mean over many keeps each patient's own pull on the fits, in reverse.
        places = {name: ranks[0, :, result.names.index(name)] for name in shown}
        ids, outcome = cv.ids, cast(SurvivalOutcome, cv.outcome)
    groups = pd.DataFrame({name: thirds(own) for name, own in places.items()}, ids)
    return Prognosis(
        **vars(result),
        table=table,
        fold_concordance=pd.DataFrame(by_fold.reshape(len(names), -1).T, index, names),
        predictions=held_out,
        validation_predictions=new,
        leaderboard=board,
        risk_groups=groups,
        survival_curves=curves_by_group(outcome.time, outcome.event, groups, outcome.competing),
        gene_ranking=_gene_ranking(data, run),
    )


def _fold_percentiles(cv: HeldOut, run: Run) -> Floats:
    """Repeat × patient × model. Each fold's model has its own scale, so only ranks can be pooled.

    Patients whom the final model cannot tell apart share their mean, which is free of fold luck.
    """
    repeats, n, n_models = cv.scores.shape
    folds = np.arange(repeats).repeat(n) * (int(cv.folds.max()) + 1) + cv.folds.ravel()
    ranks = pd.DataFrame(cv.scores.reshape(-1, n_models)).groupby(folds).rank().to_numpy()
    shares = ((ranks - 0.5) / np.bincount(folds)[folds, None]).reshape(cv.scores.shape)
    for number, model in enumerate(run.final.models):
        _, alike, counts = np.unique(
            model.scores_of(np.arange(n)), return_inverse=True, return_counts=True
        )
        if len(counts) < n:
            means = [np.bincount(alike, own) / counts for own in shares[:, :, number]]
            shares[:, :, number] = np.array(means)[:, alike]
    return shares


def _figures(estimate: Estimate) -> dict[str, float]:
    low, high = estimate.confidence_interval()
    return {"concordance": estimate.estimate, "se": estimate.se, "ci_low": low, "ci_high": high}


def _cv_table(result: Evaluation) -> pd.DataFrame:
    rows = [_figures(result.estimate(name)) for name in result.names]
    table = pd.DataFrame(rows, pd.Index(result.names, name="model"))
    table.insert(0, "rank", table["concordance"].rank(method="min", ascending=False).astype(int))
    return table.sort_values("rank", kind="stable")


def _leaderboard(
    result: Evaluation, judged: HeldOut | External, risks: pd.DataFrame, n_jobs: int | None
) -> Leaderboard:
    """Of each patient's first sample, as a leaderboard takes its rows for independent."""
    firsts = np.unique(judged.groups, return_index=True)[1]
    outcome, scoring = cast(SurvivalOutcome, judged.outcome.take(firsts)), result.scoring
    how: dict[str, Any] = {"method": scoring.method, "horizon": scoring.horizon, "n_jobs": n_jobs}
    how |= {"permutations": 0, "communities": 0, "seed": result.settings["seed"]}
    return leaderboard(
        outcome.time, outcome.event, risks.iloc[firsts].reset_index(drop=True), **how
    )


def _with_default_intervals(
    board: Leaderboard, result: Evaluation, table: pd.DataFrame
) -> Leaderboard:
    """Held-out ranks are no fixed scores, so the board takes its errors from the loop.

    Bonferroni's bound over all pairs of models allows for the choice of the leader.
    """
    gaps = [result.compare(name, table.index[0]) for name in table.index[1:]]
    columns = {"difference": "estimate", "difference_se": "se", "pvalue": "pvalue"}
    own = table.assign(
        **{k: [np.nan, *(getattr(gap, v) for gap in gaps)] for k, v in columns.items()}
    ).fillna({"difference": 0.0})
    own["adjusted_pvalue"] = (own["pvalue"] * len(own) * (len(own) - 1) / 2).clip(upper=1)
    own["may_be_best"] = ~(own["adjusted_pvalue"] < 0.05)
    unknown: dict[str, Any] = {"se": np.nan, "reason": _REFITTED}
    return replace(
        board,
        table=own.join(board.table.drop(columns=own.columns))[board.table.columns],
        crowd=replace(board.crowd, **unknown),
        crowd_minus_leader=replace(
            board.crowd_minus_leader, **unknown, statistic=np.nan, pvalue=np.nan
        ),
    )


def _gene_ranking(data: Dataset, run: Run) -> pd.DataFrame | None:
    if not len(data.features):
        return None
    outcome = cast(SurvivalOutcome, data.training.outcome)
    genes = run.final.training.values[: len(data.features), : len(outcome)].T
    table = pd.DataFrame(genes, columns=data.features.rename(None), copy=False)
    return rank_genes(outcome.time, outcome.event, table)
