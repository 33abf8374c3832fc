"""From an evaluation and its records to a study's tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats
from validomics.base.parallel import map_in_order
from validomics.data.dataset import Dataset
from validomics.data.outcomes import BinaryOutcome
from validomics.discrimination.components import variance_components
from validomics.discrimination.fisher import cumulative_information
from validomics.learners.grid.learner import BEST, GridModel
from validomics.learners.learner import CLINICAL
from validomics.learners.linear import ClassLinearPredictor, LinearPredictor
from validomics.models.frozen import FrozenModel
from validomics.resampling.evidence import HeldOut
from validomics.resampling.loop import Run
from validomics.resampling.scheme import Record
from validomics.studies.evaluation import Evaluation
from validomics.studies.predicted import prediction_tables
from validomics.studies.probabilities import probability_tables
from validomics.studies.result import Study

_COLUMNS = [
    *("cv_auc", "cv_se", "cv_low", "cv_high", "cv_sem", "lpo_auc", "lpo_se", "size"),
    *("validation_auc", "validation_se", "validation_mean", "training_sd", "testing_sd"),
]


class _GeneList(NamedTuple):
    signature: list[Any]
    ranking: list[Any]
    stability: Floats


def summarise(result: Evaluation, data: Dataset, run: Run, n_jobs: int | None) -> Study:
    rows = _model_rows(result, data, run, n_jobs)
    comparison = rows[[model.in_depth for model in run.final.models]]
    pick = {"selector": None, "classifier": result.headline}
    parts: dict[str, Any] = {"table": comparison, "best": _row(rows, result.headline, pick)}
    lists: dict[str, _GeneList] = {}
    for number, model in enumerate(run.final.models):
        name = result.names[number]
        if isinstance(model, GridModel) and name == BEST:
            parts = _grid_tables(model, number, rows, run)
            lists |= _selector_lists(model, number, data.features, run)
        elif model.in_depth and (name in result.frequencies or _is_signature(result.models[name])):
            lists[name] = _model_list(result.models[name], number, data.features, run)
    if isinstance(outcome := data.training.outcome, BinaryOutcome):
        genes = run.final.training.values[: len(data.features), : len(outcome)]
        information = cumulative_information(genes.T, outcome.positive)
        index = pd.RangeIndex(1, len(information) + 1, name="features")
        parts["information"] = pd.Series(information, index, name="information")
        parts |= probability_tables(result, data, run)
    else:
        parts |= prediction_tables(result)
    stability = pd.DataFrame({name: own.stability for name, own in lists.items()}, data.features)
    return Study(
        **vars(replace(result, notes=(*result.notes, *_remarks(result)))),
        **parts,
        comparison=comparison,
        features=data.features,
        signatures={name: own.signature for name, own in lists.items()},
        rankings={name: own.ranking for name, own in lists.items()},
        stability=stability.rename_axis(columns="selector"),
    )


def _model_rows(result: Evaluation, data: Dataset, run: Run, n_jobs: int | None) -> pd.DataFrame:
    metric, n = result.metric(), len(data.training.rows)
    sources = {"cv": "cv", "lpo": "bootstrap", "validation": (result.cohorts or [""])[0]}
    external_ranks = np.array([record["ranks"][:, n:] for record in run.records["bootstrap"]])
    cv = result.evidence.get("cv")
    by_fold = cv.spread(metric).values if isinstance(cv, HeldOut) else None

    def row(model: int) -> dict[str, float]:
        figures: dict[str, float] = {}
        for prefix, by in sources.items():
            if by in result.evidence:
                own = result.evidence[by].estimate(metric, model)
                figures |= {f"{prefix}_{metric.name}": own.estimate, f"{prefix}_se": own.se}
                if by == "cv":
                    figures["cv_low"], figures["cv_high"] = own.confidence_interval()
        if by_fold is not None and metric.within_folds:
            folds = by_fold[model]
            figures["cv_sem"] = folds.std(axis=1, ddof=1).mean() / np.sqrt(folds.shape[1])
        if external_ranks.size:
            parts = variance_components(data.cohorts[1].outcome.strata, external_ranks[:, model])
            figures["validation_mean"] = parts.mean
            figures |= {"training_sd": parts.training_sd, "testing_sd": parts.testing_sd}
        return figures

    columns = [column.replace("auc", metric.name) for column in _COLUMNS]
    if result.kind != "binary":  # which alone has a bootstrap
        columns = [name for name in columns[:-3] if not name.startswith("lpo")]
    threads = n_jobs if "bootstrap" in result.evidence else 1
    found = list(map_in_order(row, range(len(result.names)), threads))
    rows = pd.DataFrame(found, pd.Index(result.names, name="model"), columns, dtype=float)
    predictors = (model.predictor for model in result.models.values())
    rows["size"] = [getattr(own, "size", len(own.columns)) for own in predictors]
    if result.batches is not None:
        rows[f"batch_{metric.name}"] = result.batches.estimates
    if result.permutation is not None:
        rows["permutation_p"] = result.permutation.pvalues
    return rows


def _row(rows: pd.DataFrame, name: str, pick: dict[str, Any]) -> pd.Series:
    return pd.Series(pick | rows.loc[[name]].to_dict("records")[0], name=BEST)


def _grid_tables(best: GridModel, number: int, rows: pd.DataFrame, run: Run) -> dict[str, Any]:
    grid = best.engine.grid
    levels = [list(grid.selectors), list(grid.classifiers), grid.sizes]
    names = ["selector", "classifier", "size"]
    pairs = pd.MultiIndex.from_product(levels[:2], names=names[:2])
    table = rows[number - len(pairs) : number].set_axis(pairs)
    errors = table[["cv_auc", "lpo_auc"]].sub(table["validation_mean"], axis=0)
    folds = [record[f"candidates:{number}"] for record in run.records["cv"]]
    by_size = {
        "inner_auc": best.fit.inner_auc.ravel(),
        "cv_auc": np.mean(folds, axis=0) if folds else np.nan,
    }
    clinical = None
    if (first := f"{CLINICAL}/{next(iter(grid.classifiers))}") in rows.index:
        index = pd.Index([*grid.classifiers, BEST], name="classifier")
        clinical = rows.loc[first:][: len(index)].set_axis(index)
    return {
        "table": table,
        "best": _row(rows, BEST, dict(zip(names, best.choice, strict=False))),
        "rmse": np.sqrt((errors**2).mean()).set_axis(["cv", "bootstrap"]).rename("rmse"),
        "clinical": clinical,
        "by_size": pd.DataFrame(by_size, pd.MultiIndex.from_product(levels, names=names)),
    }


def _selector_lists(
    best: GridModel, number: int, features: pd.Index, run: Run
) -> dict[str, _GeneList]:
    grid, fit, lists = best.engine.grid, best.fit, {}
    for position, name in enumerate(grid.selectors):
        found = fit.signatures.pick(position)
        sizes = grid.sizes[fit.selector_sizes[position]], grid.sizes[-1]
        signature, ranking = (features[found.up_to(size).columns].tolist() for size in sizes)
        chosen = [record[f"chosen:{number}"][position] for record in _outer(run)]
        lists[name] = _GeneList(signature, ranking, _shares(chosen, len(features)))
    return lists


def _is_signature(model: FrozenModel) -> bool:
    linear = isinstance(model.predictor, LinearPredictor | ClassLinearPredictor)
    return linear and model.name != CLINICAL


def _model_list(model: FrozenModel, number: int, features: pd.Index, run: Run) -> _GeneList:
    everything = np.arange(len(features))
    chosen = [record.get(f"genes:{number}", everything) for record in _outer(run)]
    return _GeneList(model.genes, model.genes, _shares(chosen, len(features)))


def _outer(run: Run) -> list[Record]:
    return run.records["cv"] + run.records["bootstrap"]


def _shares(chosen: Sequence[Codes], width: int) -> Floats:
    """Each feature's share of the resamples; −1 pads their lists."""
    if not chosen:
        return np.full(width, np.nan)
    columns = np.concatenate(chosen)
    return np.bincount(columns[columns >= 0], minlength=width) / len(chosen)


def _remarks(result: Evaluation) -> list[str]:
    if result.kind == "binary" and list(result.evidence) == result.cohorts:
        return [
            "With no outer loop, probabilities rest on the inner folds and may be overconfident."
        ]
    if "bootstrap" not in result.evidence:
        return []
    left_out = getattr(result.estimate(by="bootstrap"), "pairs_left_out", 0)
    note = f"Pairs of cases that no bootstrap held out together, and its AUC omits: {left_out:,}."
    return [note] if left_out else []
