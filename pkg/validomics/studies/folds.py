"""The outer folds: dealt, or given by the user."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, as_count, group_codes, listing
from validomics.base.names import match_ids
from validomics.data.cohort import Cohort
from validomics.data.dataset import Members
from validomics.data.splits import FOLDS
from validomics.metrics.metric import Metric, Predictions
from validomics.resampling.schemes import CrossValidation

REPEATS = 40


def unnamed_folds(folds: Any) -> Any:
    """Folds without sample names, which are aligned like any other input; else None."""
    return None if np.isscalar(folds) or isinstance(folds, pd.Series | pd.DataFrame) else folds


def cross_validation(
    folds: Any, repeats: int | None, cohort: Cohort, training: Members, metric: Metric, seed: int
) -> CrossValidation:
    """`folds` is their number, or a table of sample × repeat that names each sample's fold."""
    if np.isscalar(folds):
        count = as_count(folds, "folds", 2)
        repeats = REPEATS if repeats is None else as_count(repeats, "repeats")
        if repeats:
            training.outcome.require_size(training.groups, count, True, f"nested {count}-fold CV")
        else:
            training.outcome.require_size(training.groups, FOLDS, False, "the inner 5-fold CV")
        scheme = CrossValidation.stratified(training, repeats, count, seed)
    else:
        scheme = CrossValidation(_given(cohort.parts.get("folds", folds), training))
        if repeats not in (None, len(scheme.folds)):
            raise ValueError(f"repeats is {repeats}, but folds has {len(scheme.folds)} columns")
    _require_scorable(scheme, training, metric)
    return scheme


def _given(folds: Any, training: Members) -> Codes:
    table = pd.DataFrame(folds)
    # Named folds may cover more samples, such as those who were left out.
    if table is not folds and len(table) == len(training.ids) and not isinstance(folds, pd.Series):
        table = table.set_axis(training.ids)
    if not table.index.equals(training.ids):
        at = match_ids(training.ids, table.index)
        if (at < 0).any() or table.index.has_duplicates:
            raise ValueError(
                f"folds lacks, or repeats, the samples {listing(training.ids[at < 0])}"
            )
        table = table.iloc[at]
    numbers = []
    for _, column in table.items():
        codes, labels = group_codes(column, "folds")
        numbers.append(np.argsort(np.argsort(labels))[codes])
    found = np.array(numbers, np.intp)
    if len(set(found.max(axis=1))) > 1 or found.max() == 0:
        raise ValueError("every repeat of folds must have the same number of folds, at least two")
    firsts = np.unique(training.groups, return_index=True)[1]
    if (parted := (found != found[:, firsts[training.groups]]).any(axis=0)).any():
        raise ValueError(
            f"folds parts the samples {listing(training.ids[parted])} from others of the same "
            "patient; give a patient's samples and copies one fold"
        )
    return found


def _require_scorable(scheme: CrossValidation, training: Members, metric: Metric) -> None:
    outcome = training.outcome
    for folds in scheme.folds:
        held_out = folds == np.arange(scheme.per_repeat)[:, None]
        if not outcome.usable(~held_out).all():
            raise ValueError(
                "a fold holds every case of one kind, so the rest cannot be trained on"
            )
    if scheme.count and metric.within_folds:
        for rows in scheme.folds[0] == np.arange(scheme.per_repeat)[:, None]:
            scores = np.zeros((rows.sum(), 1, *outcome.score_shape))
            if np.isnan(metric.values(outcome.take(rows), Predictions(scores, scores))).any():
                raise ValueError(
                    "a fold has no pair of patients whose order is known; use fewer folds, "
                    "stratified ones, or a later horizon"
                )
