"""What R calls where the Python function alone does not fit. They reshape; none computes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import validomics as vo
from validomics.base import names
from validomics.base.estimates import Estimate
from validomics.base.inputs import align, listing
from validomics.base.names import match_ids
from validomics.from_r.nodes import Kind
from validomics.from_r.results import Presenter

if TYPE_CHECKING:
    from validomics.models.frozen import FrozenModel
    from validomics.studies.evaluation import Evaluation


class Written(list[Any]):
    """A node that is ready for the wire."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class _BoundedEstimate(Estimate):
    bounds: tuple[float, float]  # type: ignore[misc]


def confidence_intervals(
    estimate: Any, se: Any, df: float, bounds: tuple[float, float], level: float
) -> pd.DataFrame:
    """Wald intervals, for figures that R holds without a twin."""
    results = [
        _BoundedEstimate(estimate=value, se=error, df=df, bounds=bounds)
        for value, error in zip(estimate, se, strict=True)
    ]
    return pd.DataFrame([result.confidence_interval(level) for result in results], dtype=float)


def call_method(result: Any, method: str, **arguments: Any) -> Any:
    return getattr(result, method)(**arguments)


def attribute(result: Any, name: str) -> Any:
    return getattr(result, name)


def draw(
    result: Any,
    method: str,
    width: float,
    height: float,
    region: list[float],
    which: str | None = None,
    labels: dict[str, str] | None = None,
    **arguments: Any,
) -> Written:
    from validomics.from_r.drawing import drawing

    if isinstance(result, pd.DataFrame):
        from validomics.pathways.report import plot_enrichment

        figure = plot_enrichment(result, **arguments)
    elif not hasattr(result, method):
        raise ValueError("this result has no figure")
    else:
        figure = getattr(result, method)(*[which] * (which is not None), **arguments)
    return Written([Kind.ARRAY, drawing(figure, width, height, labels, region)])


def estimates(
    result: Evaluation,
    models: list[str] | None = None,
    by: list[str] | None = None,
    metrics: list[str] | None = None,
    level: float = 0.95,
    strict: bool = True,
) -> pd.DataFrame:
    """A row for each model, source and metric. Unless `strict`, all that can be had of them."""
    rows = []
    sources = [None] if strict else list(result.evidence)
    wanted = product(models or ([result.headline] if strict else result.names), by or sources)
    for (model, source), name in product(wanted, metrics or [result.metric().name]):
        metric, evidence = result.metric(name), result.evidence.get(source or "")
        known = not strict and evidence is not None and model in result.names
        if known and not evidence.measures(metric, result.names.index(model)):  # type: ignore[union-attr]
            continue
        figure = result.estimate(model, source, name)
        edges = figure.confidence_interval(level)
        rows.append((model, source, name, figure.estimate, figure.se, *edges))
    columns = ["model", "judged_by", "metric", "estimate", "se", "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=columns)


def final_model(result: Evaluation, model: str | None = None) -> FrozenModel:
    return result._frozen(result.names[result._number(model)])


def recalibrate(model: FrozenModel, y: Any, X: Any = None, **arguments: Any) -> FrozenModel:
    return model.recalibrate(X, y, **arguments)


def learning_curve(y: Any, X: Any = None, **arguments: Any) -> Any:
    return vo.learning_curve(X, y, **arguments)


def outcomes(result: Evaluation) -> pd.DataFrame:
    """Each training sample's outcome, in the order of the rows of `folds`."""
    outcome = result.outcome
    assert outcome is not None
    if outcome.kind == "survival":
        return pd.DataFrame(outcome.columns).drop(columns="any event", errors="ignore")
    labels = result.scoring.labels
    values = [labels[code] for code in outcome.target] if labels else outcome.target
    return pd.DataFrame({"observed": values})


def batch_column(table: pd.DataFrame) -> pd.Series | None:
    from validomics.data import cohort

    return cohort.batch_column(table)


def repeated_patients(table: pd.DataFrame) -> str | None:
    from validomics.data import patients

    return patients.repeated_patients(table)


def refuse_loss_by_outcome(time: Any, event: Any) -> None:
    from validomics.data.outcomes import survival

    survival.refuse_loss_by_outcome(time, event)


def sample_orders(**ids: Any) -> dict[str, Any]:
    """Where `align` finds each sample in each input. One without names is given as its length."""
    inputs = {
        name: np.arange(own) + 1
        if isinstance(own, int)
        else pd.Series(np.arange(len(own)) + 1, own)
        for name, own in ids.items()
    }
    return dict(zip(ids, map(np.asarray, align(**inputs)[0]), strict=True))


def row_numbers_are_ids(numbers: list[str], ids: list[str], name: str) -> bool:
    """Whole-number row names may be IDs, or only what subsetting left behind."""
    if (match_ids(numbers, ids) >= 0).any():
        return True
    digits = [re.sub(r"\D", "", text).lstrip("0") for text in ids]
    if digits != numbers and sorted(digits) == sorted(numbers):
        raise ValueError(
            f"the row names of {name} ({listing(numbers, 3)}) look like the sample names "
            f"({listing(ids, 3)}) in another order. Spell both alike, or remove the row names to "
            "match by position"
        )
    return False


def refuse_unstated_ids(columns: dict[str, list[Any]], ids: list[str], name: str) -> None:
    names.refuse_unstated_ids(columns, ids, name)


def signature_classifier(**arguments: Any) -> Any:
    from validomics.from_r.archives import FittedClassifier

    return FittedClassifier.fit(**arguments)


def read_expression(**arguments: Any) -> Written:
    return Written(Presenter().matrix(vo.read_expression(**arguments)))


def summarize_copy_number(**arguments: Any) -> Written:
    return Written(Presenter().matrix(vo.summarize_copy_number(**arguments)))


def mas5_log2(result: Any, keep_failed: bool) -> Written:
    return Written(Presenter().matrix(result.log2(keep_failed=keep_failed)))


def identifier_table(package: str) -> pd.DataFrame:
    return vo.bioc.identifier_table(package)


def echo(value: Any) -> Any:
    return value


def mas5_of_batch(
    intensity: pd.DataFrame, size: list[int], dates: list[str], cdf: Any = None, **settings: Any
) -> Any:
    """MAS5 of an AffyBatch. `cdf` may hold the fields of a layout that R has flattened."""
    from validomics.arrays import cel, layout

    scans = {
        name: cel.Scan(cells, (size[0], size[1]), cel.scan_date(date or ""))
        for name, cells, date in zip(intensity.index, intensity.to_numpy(), dates, strict=True)
    }
    return vo.mas5(scans, layout.from_fields(cdf) if isinstance(cdf, dict) else cdf, **settings)
