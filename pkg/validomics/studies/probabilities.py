"""How the headline's probabilities hold on cases that they were not fitted to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from validomics.base.inputs import Codes, Floats
from validomics.data.dataset import Dataset, Members
from validomics.data.labels import Flags
from validomics.discrimination.auc import roc_curve
from validomics.resampling.evidence import External
from validomics.resampling.loop import Run
from validomics.risk.pooling import wilson
from validomics.studies.evaluation import Evaluation
from validomics.studies.freezing import correction, held_out_log_odds

_BINS = 5
_ROC_POINTS = 300


class _Predicted(NamedTuple):
    """Probabilities, each for one of a cohort's `cases`, which may come several times."""

    cohort: Members
    cases: Codes
    probabilities: Floats

    @property
    def positive(self) -> Flags:
        return self.cohort.outcome.strata[self.cases] == 1


def probability_tables(result: Evaluation, data: Dataset, run: Run) -> dict[str, pd.DataFrame]:
    """The tables of a `Study`. All follow from the predictions among them."""
    model, threshold = result.names.index(result.headline), result.scoring.threshold
    repeats, cases, log_odds = held_out_log_odds(run, result.evidence.get("cv"), model)
    sources, tables = {}, {}
    if len(cases):
        probabilities = correction(data, cases, log_odds).probabilities(log_odds)
        sources["held out"] = own = _Predicted(data.training, cases, probabilities)
        levels = [repeats + 1, data.training.ids.to_flat_index()[cases]]
        tables["resampled_predictions"] = pd.DataFrame(
            {"positive": own.positive, "probability": probabilities},
            pd.MultiIndex.from_arrays(levels, names=["repeat", "sample"]),
        )
    for cohort in data.cohorts[1:]:
        evidence = result.evidence[cohort.name]
        assert isinstance(evidence, External)
        probabilities = expit(evidence.calibrated[:, model, 0])
        sources[cohort.name] = _Predicted(cohort, np.arange(len(probabilities)), probabilities)
    makers = {"predictions": _by_sample, "roc": _roc, "calibration": _reliability}
    for name, make in makers.items():
        parts = {source: make(own, threshold) for source, own in sources.items()}
        tables[name] = pd.concat(parts, names=["source"])
    rows = {source: _performance(own, threshold) for source, own in sources.items()}
    tables["performance"] = pd.DataFrame.from_dict(rows, orient="index").rename_axis("source")
    return tables


def _by_sample(predicted: _Predicted, threshold: float) -> pd.DataFrame:
    cohort, cases, probabilities = predicted
    times = np.bincount(cases, minlength=len(cohort.ids))
    columns = {"positive": cohort.outcome.strata == 1}
    for name, values in {"probability": probabilities, "called": probabilities > threshold}.items():
        columns[name] = np.bincount(cases, values, len(times)) / np.where(times, times, np.nan)
    return pd.DataFrame(columns, cohort.ids.to_flat_index().rename("sample"))


def _roc(predicted: _Predicted, threshold: float) -> pd.DataFrame:
    """Thinned, but with the point of the model's own threshold."""
    curve = roc_curve(predicted.positive, predicted.probabilities)
    own = np.count_nonzero(curve["threshold"] > threshold) - 1
    points = np.linspace(0, len(curve) - 1, _ROC_POINTS).astype(int)
    return curve.iloc[np.union1d(points, own)].reset_index(drop=True).rename_axis("point")


def _performance(predicted: _Predicted, threshold: float) -> dict[str, float]:
    """The threshold is the share of positives in training."""
    outcomes, probabilities = predicted.positive, predicted.probabilities
    row = {
        "brier": np.square(probabilities - outcomes).mean(),
        "brier_of_prevalence": np.square(threshold - outcomes).mean(),
        "threshold": threshold,
    }
    for name, label in (("sensitivity", True), ("specificity", False)):
        share = ((probabilities > threshold) == label)[outcomes == label].mean()
        patients = predicted.cohort.groups[predicted.cases[outcomes == label]]
        low, high = wilson(share, len(np.unique(patients)))
        row |= {name: share, f"{name}_low": low, f"{name}_high": high}
    return row


def _reliability(predicted: _Predicted, threshold: float) -> pd.DataFrame:
    """Predicted against observed shares in fifths of the predictions."""
    probabilities = predicted.probabilities
    bins = np.searchsorted(np.quantile(probabilities, np.arange(1, _BINS) / _BINS), probabilities)
    grouped = pd.DataFrame({"predicted": probabilities, "observed": predicted.positive}).groupby(
        bins
    )
    patients = len(np.unique(predicted.cohort.groups[predicted.cases]))
    table = grouped.mean().assign(cases=grouped.size() * patients / len(probabilities))
    table["low"], table["high"] = wilson(table["observed"], table["cases"])
    return table.reset_index(drop=True).rename_axis("bin")
