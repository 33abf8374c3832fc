"""Whom a leaderboard scores: its inputs aligned, passed through the shared gate and split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import align
from validomics.challenge.phases import phase_members
from validomics.data.cohort import gather, name_samples
from validomics.data.outcomes.survival import SurvivalOutcome
from validomics.data.patients import several_samples, shared_patients

Inputs = dict[str, Any]


def aligned_inputs(
    time: Any,
    event: Any,
    predictions: Any,
    test_sets: Any,
    subgroups: Any,
    second_endpoint: Any,
    id_column: str | None,
) -> Inputs:
    """The inputs that were given, as pandas objects with one index."""
    if isinstance(second_endpoint, pd.DataFrame):
        second_endpoint = [column for _, column in second_endpoint.items()]
    if second_endpoint is not None and len(second_endpoint) != 2:
        raise ValueError("second_endpoint must be a pair (time, event)")
    second_time, second_event = (None, None) if second_endpoint is None else second_endpoint
    vectors = {
        "time": time,
        "event": event,
        "test_sets": test_sets,
        "second_time": second_time,
        "second_event": second_event,
    }
    tables = {"predictions": predictions, "subgroups": subgroups}
    if id_column is not None:
        named = name_samples(vectors | tables, id_column)
        vectors, tables = ({name: named[name] for name in part} for part in (vectors, tables))
        time = vectors["time"]
    for name, table in tables.items():
        if isinstance(table, Mapping):
            columns = {f"{name}[{key!r}]": column for key, column in table.items()}
            (_, *aligned), index = align(time=time, **columns)
            vectors_by_key = zip(table, (_labelled(v, index, False) for v in aligned), strict=True)
            tables[name] = pd.DataFrame(dict(vectors_by_key))
    aligned, index = align(**vectors, **tables)
    return {
        name: _labelled(values, index, as_table=name in tables)
        for name, values in zip([*vectors, *tables], aligned, strict=True)
        if values is not None
    }


def _labelled(values: Any, index: pd.Index | None, as_table: bool) -> pd.Series | pd.DataFrame:
    # `align` may match 157 with "157", so the labels are replaced, never looked up again.
    if as_table:
        labelled = pd.DataFrame(values, copy=False)
    else:
        labelled = values.squeeze(axis=1) if isinstance(values, pd.DataFrame) else values
        labelled = pd.Series(labelled, copy=False)
    return labelled if index is None else labelled.set_axis(index)


def scored_sets(
    everyone: Inputs, phases: Sequence[Any] | None, event_value: Any, notes: list[str]
) -> tuple[dict[str, Inputs], SurvivalOutcome]:
    """The inputs of each test set, earliest first, and the outcome of all the sets together.

    The outcomes of patients in no test set are never read.
    """
    members = {"": np.ones(len(everyone["time"]), bool)}
    if "test_sets" in everyone:
        members = phase_members(everyone["test_sets"], phases)
    rows = np.flatnonzero(np.any([*members.values()], axis=0))
    if unscored := len(everyone["time"]) - len(rows):
        notes.append(f"Patients outside the scored test sets, and left out: {unscored:,}.")
    given = {name: everyone[name].iloc[rows] for name in ("time", "event")}
    cohort = gather("scored", given | {"rows": rows}, "survival", stated=event_value)
    _refuse_repeats(cohort.ids)
    notes += cohort.notes
    outcome, rows = cohort.outcome, cohort.parts["rows"]
    assert isinstance(outcome, SurvivalOutcome)
    sets = {}
    for phase, member in members.items():
        kept = member[rows]
        chosen = slice(None) if kept.sum() == len(member) else rows[kept]  # a slice copies nothing
        sets[phase] = {name: values.iloc[chosen] for name, values in everyone.items()}
        sets[phase] |= {name: values[kept] for name, values in outcome.columns.items()}
    return sets, outcome


def _refuse_repeats(ids: pd.Index) -> None:
    if (patients := shared_patients(ids)) is not None:
        raise ValueError(
            f"{several_samples(patients)}, and would count as several patients; keep one row of "
            "each, or average their predictions"
        )
