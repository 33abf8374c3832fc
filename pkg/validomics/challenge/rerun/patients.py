"""The patients of a challenge: aligned, checked, and dealt into training and test sets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.barcodes import barcode_patients
from validomics.base.containers import as_labelled
from validomics.base.inputs import Floats, align, as_matrix, listing
from validomics.challenge.phases import TRAINING_NAMES, phase_members
from validomics.data import cohort, leaks
from validomics.data.copies import same_samples
from validomics.data.labels import Flags, label_key

Rows = NDArray[np.intp]
MATRICES = ("expression", "copy_number")


@dataclass(frozen=True)
class Patients:
    """`training` and each of `test_sets`, earliest first, are rows of the rest."""

    index: pd.Index
    time: Floats
    event: Flags
    expression: pd.DataFrame | None
    clinical: pd.DataFrame | None
    copy_number: pd.DataFrame | None
    training: Rows
    test_sets: dict[str, Rows]
    groups: Rows  # copies of one sample share a number
    notes: list[str]


def gather(
    given: dict[str, Any],
    event_value: Any,
    training: Any,
    phases: Sequence[Any] | None,
    sets_used: int | None,
) -> Patients:
    """Check the training patients and those of the first `sets_used` test sets; drop the rest."""
    if all(given[name] is None for name in (*MATRICES, "clinical")):
        raise ValueError("entries need expression, clinical or copy_number to predict from")
    values, index = align(**{name: as_labelled(value, name) for name, value in given.items()})
    parts = dict(zip(given, values, strict=True))
    index = pd.RangeIndex(len(parts["time"])) if index is None else index
    if index.has_duplicates:
        raise ValueError(f"the sample IDs {listing(index[index.duplicated()].unique())} repeat")
    split = _labelled(parts.pop("split"), index, as_table=False)
    names, sets = _sets(split, len(index), training, phases, sets_used)
    notes = []
    if sets_used is None and (sets < 0).any():
        notes.append(f"Patients in no training or test set, and left out: {sum(sets < 0):,}.")

    parts = {
        name: _labelled(part, index, as_table=name not in ("time", "event"))[sets >= 0]
        for name, part in parts.items()
        if part is not None
    }
    kept = cohort.gather("challenge", parts, "survival", stated=event_value)
    outcome: Any = kept.outcome
    sets = sets[index.get_indexer(kept.ids)]
    rows = [np.flatnonzero(sets == number) for number in range(len(names) + 1)]
    for name, members in zip(["training", *names], rows, strict=True):
        if not len(members):
            raise ValueError(
                f"no patient of the {name} set has an outcome; until a later set has, leave it "
                "out of `phases`, or run the live phase alone"
            )
    tables = {name: _features(kept, name) for name in (*MATRICES, "clinical")}
    return Patients(
        kept.ids,
        outcome.time,
        outcome.event,
        **tables,
        training=rows[0],
        test_sets=dict(zip(names, rows[1:], strict=True)),
        groups=_groups(tables, kept.ids, sets),
        notes=[outcome.reading, *notes, *kept.notes],
    )


def _labelled(values: Any, index: pd.Index, as_table: bool) -> Any:
    if values is None or isinstance(values, pd.Series | pd.DataFrame):
        return values if values is None else values.set_axis(index)
    return (pd.DataFrame if as_table else pd.Series)(values).set_axis(index)


def _sets(
    split: pd.Series | None,
    count: int,
    training: Any,
    phases: Sequence[Any] | None,
    sets_used: int | None,
) -> tuple[list[str], Rows]:
    """The test sets' names, and each patient's set: 0 for training, and -1 for none."""
    if split is None:
        if sets_used != 0:
            raise ValueError(
                "a challenge needs each patient's set (--split). To try entries on the training "
                "patients alone, ask for cross-validation (--cross-validate)"
            )
        return [], np.zeros(count, np.intp)
    names = TRAINING_NAMES if training is None else {label_key(training)}
    stated = split.notna().to_numpy()
    trains = stated & np.isin([label_key(label) for label in split], list(names))
    if not trains.any():
        raise ValueError(
            f"name the training set with `training`; the sets are {listing(split[stated].unique())}"
        )
    sets, others = np.where(trains, 0, -1), np.flatnonzero(stated & ~trains)
    if sets_used == 0:
        return [], sets
    if not len(others):
        raise ValueError("every patient is in the training set, so none is left to score")
    tested = list(phase_members(split.iloc[others], phases).items())[:sets_used]
    for number, (_, members) in enumerate(tested, 1):
        sets[others[members]] = number
    return [name for name, _ in tested], sets


def _features(kept: cohort.Cohort, name: str) -> pd.DataFrame | None:
    """One of the tables that entries see, which must not give the outcome away."""
    if name not in kept.parts:
        return None
    table = pd.DataFrame(kept.parts[name])
    if name == "clinical":
        if dated := [column for column, kind in table.dtypes.items() if kind.kind in "mM"]:
            raise ValueError(f"the clinical variables {listing(dated)} hold dates; give numbers")
        leaks.refuse_outcome_among_clinical(table, kept.outcome)
        leaks.refuse_identifiers(table)
        return table
    values = as_matrix(table, name, allow_missing=True)
    leaks.refuse_outcome_among_genes(values, table.columns, kept.outcome)
    return pd.DataFrame(values, table.index, table.columns, copy=False)


def _groups(tables: dict[str, pd.DataFrame | None], index: pd.Index, sets: Rows) -> Rows:
    """A sample in two sets would show an entry an outcome that it is scored on."""
    groups = pd.factorize(barcode_patients(index))[0]
    if (matrix := next((tables[n] for n in MATRICES if tables[n] is not None), None)) is not None:
        for first, second in same_samples([matrix.to_numpy()]):
            groups[groups == groups[second]] = groups[first]
    if (shared := pd.Series(sets).groupby(groups).transform("nunique").to_numpy() > 1).any():
        raise ValueError(
            f"the samples {listing(index[shared])} are one patient's, but lie in different sets; "
            "keep one"
        )
    return pd.factorize(groups)[0]
