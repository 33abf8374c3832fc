"""The cohorts of a prognosis: aligned, checked, and fit to be compared."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Floats, align, has_names, listing
from validomics.base.names import require_unique
from validomics.data import overlap
from validomics.data.clinical import ClinicalEncoding
from validomics.data.labels import Flags, event_indicator
from validomics.data.protection import refuse_protected_outcome
from validomics.learners.features.instability import genomic_instability
from validomics.learners.survival.base import as_table, select
from validomics.preparation.matrix import as_features, as_labelled, prepare
from validomics.survival.follow_up import follow_up_times

PARTS = ("time", "event", "expression", "clinical", "copy_number")


@dataclass(frozen=True)
class Patients:
    """One cohort, or part of one. Training expression keeps its gaps, for each fold to fill."""

    index: pd.Index
    time: Floats
    event: Flags
    expression: pd.DataFrame | None = None
    clinical: pd.DataFrame | None = None
    instability: Floats | None = None
    groups: NDArray[np.intp] | None = None  # copies of one patient share a number

    def take(self, rows: NDArray[np.intp]) -> Patients:
        parts = {name: part for name, part in vars(self).items() if part is not None}
        return Patients(**{name: part.take(rows) for name, part in parts.items()})


def check_cohorts(
    given: dict[str, Any], validation: Any, event_value: Any, log2: bool, threshold: float
) -> tuple[Patients, Patients | None, list[str]]:
    """The training and validation patients, and notes on what was filled in or left out."""
    given, training = _aligned(given, event_value, "")
    notes: list[str] = []
    encoding = None
    if given["expression"] is not None:
        preparation, prepared = prepare(given["expression"], log2=log2)
        genes = pd.Index(
            preparation.positions if preparation.features is None else preparation.features
        )
        gaps = np.isnan(as_features(given["expression"])[0])[:, preparation.positions]
        values = np.where(gaps, np.nan, prepared.values) if gaps.any() else prepared.values
        training = replace(training, expression=pd.DataFrame(values, columns=genes, copy=False))
        _refuse_outcome_among_genes(training.expression, training)
        notes += prepared.notes
    if training.clinical is not None:
        encoding = ClinicalEncoding.learn(training.clinical)
        if not np.ptp(encoding.transform(training.clinical), axis=0).any():
            raise ValueError("no clinical variable differs between the patients")
        _refuse_outcome_among_clinical(training.clinical, training)
        notes += encoding.notes(training.clinical)
        training = replace(training, clinical=_settle_kinds(training.clinical, encoding))
    if given["copy_number"] is not None:
        index = genomic_instability(given["copy_number"], threshold)
        training = replace(training, instability=index.to_numpy())
    known = _fingerprints(training, encoding) if given["expression"] is None else prepared.values
    groups, copies = overlap.training_groups(known, training.index, None)
    training, notes = replace(training, groups=groups), notes + copies
    if validation is None:
        return training, None, notes

    other, patients = _aligned(_parts(validation, given), event_value, "the validation ")
    overlap.refuse_shared_ids(training.index, patients.index, None, None)
    if training.expression is not None:
        prepared = preparation.apply(other["expression"])
        table = pd.DataFrame(prepared.values, columns=genes, copy=False)
        patients = replace(patients, expression=table)
        notes += prepared.notes
    if encoding is not None:
        encoding.transform(patients.clinical)
        notes += [f"In validation, {note}" for note in encoding.notes(patients.clinical)]
    if training.instability is not None:
        regions = as_table(given["copy_number"]).columns
        table = select(as_table(other["copy_number"]), regions, "the validation copy_number")
        patients = replace(patients, instability=genomic_instability(table, threshold).to_numpy())
    new = _fingerprints(patients, encoding) if given["expression"] is None else prepared.values
    overlap.refuse_shared_values(known, new, training.index, patients.index)
    return training, patients, notes


def _parts(validation: Any, training: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(validation, tuple | list) and len(validation) <= len(PARTS):
        validation = dict(zip(PARTS, validation, strict=False))
    if not isinstance(validation, Mapping) or set(validation) - set(PARTS):
        raise ValueError(f"validation must be a dict with keys among {listing(PARTS)}")
    needed = [name for name in PARTS if training[name] is not None]
    if absent := [name for name in needed if validation.get(name) is None]:
        raise ValueError(f"validation lacks {listing(absent)}, which the training cohort has")
    return {name: validation[name] if name in needed else None for name in PARTS}


def _aligned(
    given: Mapping[str, Any], event_value: Any, whose: str
) -> tuple[dict[str, Any], Patients]:
    for name in ("time", "event"):
        if given[name] is None:
            raise ValueError(f"{whose}{name} is needed")
    values, index = align(**{whose + name: as_labelled(given[name], name) for name in PARTS})
    parts = dict(zip(PARTS, values, strict=True))
    time = follow_up_times(parts["time"], f"{whose}time")
    event = event_indicator(parts["event"], event_value, f"{whose}event")
    for matrix in ("expression", "copy_number"):
        for outcome in ("time", "event"):
            refuse_protected_outcome(parts[matrix], parts[outcome])
    if has_names(index):
        require_unique(index, f"{whose or 'the '}cohort")
    clinical = parts["clinical"]
    if clinical is not None:
        clinical = pd.DataFrame(clinical)
    index = pd.RangeIndex(len(time)) if index is None else index
    return parts, Patients(index, time, event, clinical=clinical)


def _settle_kinds(clinical: pd.DataFrame, encoding: ClinicalEncoding) -> pd.DataFrame:
    """Keep a categorical variable one in every fold, even where its labels there are numbers."""
    pairs = zip(clinical.columns, encoding.variables, strict=True)
    return clinical.astype({name: "category" for name, variable in pairs if variable.levels})


def _refuse_outcome_among_clinical(clinical: pd.DataFrame, patients: Patients) -> None:
    """A whole sample table, passed as the clinical variables, would predict itself."""
    for name, column in clinical.items():
        codes = pd.factorize(column)[0]
        is_event = len(set(codes)) == len(set(zip(codes, patients.event, strict=True))) == 2
        is_time = column.dtype.kind in "iuf" and _same_order(column, patients.time)
        if (is_event and 0 < patients.event.mean() < 1) or is_time:
            raise ValueError(
                f"the clinical variable {name!r} is the {'time' if is_time else 'event'} itself; "
                "leave outcomes out of the clinical variables"
            )


def _same_order(column: pd.Series, time: Floats) -> bool:
    """Whether a variable is the time in other units, rounded, reversed or with gaps."""
    both = pd.DataFrame({"column": column.to_numpy(float, na_value=np.nan), "time": time})
    return bool(abs(both.corr("spearman", min_periods=10).iloc[0, 1]) > 0.99)


def _refuse_outcome_among_genes(expression: pd.DataFrame, patients: Patients) -> None:
    values = expression.to_numpy()
    for name, outcome in ("time", patients.time), ("event", patients.event):
        suspects = np.flatnonzero(values[0] == outcome[0])
        same = suspects[(values[:, suspects] == outcome[:, None]).all(axis=0)]
        if len(same) and outcome.min() < outcome.max():
            raise ValueError(
                f"the column {listing(expression.columns[same])} of expression is the {name} "
                "itself; leave outcomes out of the matrix"
            )


def _fingerprints(patients: Patients, encoding: ClinicalEncoding | None) -> Floats:
    """Without expression, the values by which a patient is known again under another ID."""
    columns = [patients.time, patients.event]
    if patients.instability is not None:
        columns.append(patients.instability)
    if encoding is not None:
        columns.append(encoding.transform(patients.clinical))
    return np.column_stack(columns)
