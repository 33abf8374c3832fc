"""The gate that every workflow's input passes: one cohort, aligned, with its outcome read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.containers import as_labelled, in_layer, name_of
from validomics.base.inputs import align, listing
from validomics.base.messages import capital
from validomics.base.names import column_key, find_column
from validomics.data.labels import Flags
from validomics.data.outcomes import OUTCOMES, Outcome
from validomics.data.patients import grouping_note, patients_of, repeated_patients
from validomics.data.protection import refuse_protected_outcome

TRAINING = "training"
_OUTCOME_PARTS = ("y", "time", "event")
_BATCH = re.compile(
    r"(?:seq|sequencing|rna|library|scan|array|processing)?batch(?:id|no|nr|number)?"
)
# The recipes have two words each for these.
_ROLES = {"X": "expression", "covariates": "clinical"}


@dataclass(frozen=True, eq=False)
class Cohort:
    """One cohort's inputs in one order of samples, less those who had to be left out.

    Attributes:
        name: `training`, `validation`, or what the user called it.
        parts: What was given besides the outcome, by its argument's name; `X` and `covariates`
            are kept as `expression` and `clinical`.
        left_out: The reason, by sample.
        patient_column: The column of an AnnData's `obs` that gave the groups, if one did.
    """

    name: str
    ids: pd.Index
    outcome: Outcome
    parts: dict[str, Any]
    left_out: pd.Series
    patient_column: str | None = None

    @property
    def prefix(self) -> str:
        return _prefix(self.name)

    @property
    def title(self) -> str:
        """The name, to start a sentence with."""
        return capital(self.name)

    @property
    def groups(self) -> Any:
        return self.parts.get("groups")

    @property
    def notes(self) -> list[str]:
        grouped = [grouping_note(self.patient_column)] if self.patient_column else []
        return grouped + [
            f"Samples left out of the {self.name} cohort for having {reason}: {len(who):,} "
            f"({listing(who.index)})."
            for reason, who in self.left_out.groupby(self.left_out.to_numpy(), sort=False)
        ]


def gather(
    name: str,
    given: Mapping[str, Any],
    kind: str,
    *,
    stated: object = None,
    id_column: str | None = None,
    training: Cohort | None = None,
    layer: str | None = None,
) -> Cohort:
    """Align a cohort's inputs by sample, and read its outcome.

    Args:
        name: What messages call the cohort.
        given: The inputs under the names of the user's arguments. The outcome is `y`, or `time`
            and `event`. The first with sample names sets the order.
        kind: A key of `OUTCOMES`.
        stated: The label that the user named as positive, or as the event.
        id_column: The column that holds the sample names, in any table that has it.
        training: The cohort whose coding this one must follow.
        layer: The layer to read, where the expression is an AnnData.
    """
    reader, whose = OUTCOMES[kind], f"the {name} "
    if absent := [part for part in _OUTCOME_PARTS if part in given and given[part] is None]:
        raise ValueError(f"the {name} cohort needs an outcome, and has no {' or '.join(absent)}")
    sheet = getattr(given.get("X", given.get("expression")), "obs", None)  # AnnData's
    if "batches" in given and given["batches"] is None and isinstance(sheet, pd.DataFrame):
        given = {**given, "batches": batch_column(sheet)}
    patient_column = training.patient_column if training else None
    if given.get("groups") is None and isinstance(sheet, pd.DataFrame):
        patient_column = patient_column if training else repeated_patients(sheet)
        given = {**given, "groups": patient_column and patients_of(sheet, patient_column)}
    for part in {"X", "expression"} & set(given):
        if training is None or hasattr(given[part], "layers"):
            given = {**given, part: in_layer(given[part], layer)}
    given = {k: as_labelled(v, k) for k, v in given.items() if v is not None}
    given = given if id_column is None else name_samples(given, id_column)
    aligned, index = align(**{_prefix(name) + part: value for part, value in given.items()})
    parts = {_ROLES.get(part, part): value for part, value in zip(given, aligned, strict=True)}
    for matrix in (parts[part] for part in ("expression", "copy_number") if part in parts):
        for part in set(_OUTCOME_PARTS) & set(parts):
            refuse_protected_outcome(matrix, parts[part])

    ids = pd.RangeIndex(len(aligned[0])) if index is None else index
    reasons = np.full(len(ids), "", object)
    for reason, rows in reader.unusable(parts, whose, stated).items():
        reasons[rows] = reason
    left_out = pd.Series(reasons, ids.to_flat_index(), name="reason")[reasons != ""]
    if len(left_out) == len(ids):
        raise ValueError(f"no sample of the {name} cohort has an outcome")
    if len(left_out):
        ids, parts = ids[reasons == ""], {k: _rows(v, reasons == "") for k, v in parts.items()}
    outcome = reader.read(parts, whose, stated, training.outcome if training else None)
    parts = {part: value for part, value in parts.items() if part not in _OUTCOME_PARTS}
    if "clinical" in parts:
        parts["clinical"] = as_clinical(parts["clinical"]).set_axis(ids)
    return Cohort(name, ids, outcome, parts, left_out, None if training else patient_column)


def batch_column(table: pd.DataFrame) -> pd.Series | None:
    """A sample table's column that is named for the batch, if batches can be made of it."""
    for name, column in table.items():
        named = _BATCH.fullmatch(column_key(name))
        if named and 1 < column.nunique() <= len(column) / 2:
            return column.astype(object).fillna("unknown")
    return None


def as_clinical(variables: Any) -> pd.DataFrame:
    """A table whose columns are named in text. One variable may come as a vector."""
    if not isinstance(variables, pd.DataFrame | pd.Series) and (name := name_of(variables)):
        variables = {name: np.asarray(variables)}
    return pd.DataFrame(variables).rename(columns=str)


def name_samples(given: Mapping[str, Any], id_column: str) -> dict[str, Any]:
    """Index each table by its ID column, and so too any column taken from that table."""
    given = {part: as_labelled(value, part) for part, value in given.items()}
    named, sheets = dict(given), []
    for part, value in given.items():
        if isinstance(value, pd.DataFrame) and id_column in value.columns:
            named[part] = pd.DataFrame(value).set_index(id_column)
            sheets.append((value.index, named[part].index))
    if not sheets:
        tables = [v for v in given.values() if isinstance(v, pd.DataFrame)]
        if not tables:
            raise ValueError(f"`id` names the column {id_column!r}, but no input is a table")
        return name_samples(given, find_column(min(tables, key=lambda t: t.shape[1]), id_column))
    for part, value in given.items():
        if isinstance(value, pd.Series):
            fits = [ids for rows, ids in sheets if rows.equals(value.index)]
            if fits and all(ids.equals(fits[0]) for ids in fits):
                named[part] = value.set_axis(fits[0])
    return named


def _prefix(name: str) -> str:
    return "" if name == TRAINING else f"{name} "


def _rows(values: Any, keep: Flags) -> Any:
    if isinstance(values, pd.Series | pd.DataFrame | np.ndarray):
        return values[keep]
    if name := name_of(values):
        return pd.Series(np.asarray(values), name=name)[keep]
    return [row for row, kept in zip(values, keep, strict=True) if kept]
