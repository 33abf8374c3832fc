"""What R calls where the Python function alone does not fit. They reshape; none computes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

import validomics as vo
from validomics.base.estimates import Estimate
from validomics.from_r.nodes import Kind
from validomics.from_r.results import Presenter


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


def draw(result: Any, method: str, width: float, height: float, **arguments: Any) -> Written:
    from validomics.from_r.drawing import drawing

    if isinstance(result, pd.DataFrame):
        from validomics.pathways.report import plot_enrichment

        figure = plot_enrichment(result, **arguments)
    else:
        figure = call_method(result, method, **arguments)
    return Written([Kind.ARRAY, drawing(figure, width, height)])


def study_estimates(study: Any, models: list[str], by: str | None = None) -> list[Estimate]:
    return [study.estimate(model, by) for model in models]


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
