"""Which samples are one patient's, as far as their IDs or their table tell."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from validomics.base.barcodes import barcode_patients, may_hold_barcodes
from validomics.base.inputs import Codes, group_codes, has_names, listing
from validomics.base.names import column_key
from validomics.data.labels import label_keys

_PATIENT = re.compile(
    r"(?:bcr)?(?:patient|subject|participant|individual|donor)"
    r"(?:id|identifier|no|nr|num|number|#|code|name|barcode)?(?::ch\d|\(\d+\))?"
    r"|(?:case|cases?submitter|u?subj|pat|pt)id"
)
# With fewer labels, a column called `subject` may say what kind each is, not which one.
_FEWEST_PATIENTS = 7
_FEWEST_IDS = 10  # fewer repeated names may as well be labels, such as a site's or a class's


class Patients(NamedTuple):
    """Each sample's patient, or None if all are independent; and sentences on what was inferred."""

    codes: Codes | None = None
    note: str | None = None

    def after(self, sentence: str | None) -> Patients:
        """With another sentence before the note."""
        return Patients(self.codes, " ".join(filter(None, [sentence, self.note])) or None)

    def sums(self, values: Any) -> Any:
        """Each patient's sum of a value that every sample has."""
        return values if self.codes is None else np.bincount(self.codes, values)

    def number(self, among: Any) -> int:
        """The patients with a sample among those flagged."""
        return int(np.count_nonzero(self.sums(among)))


def shared_patients(ids: pd.Index | None) -> pd.Index | None:
    """Each sample's patient, where a barcode or a repeated ID shows that one gave several."""
    if ids is None or not has_names(ids) or ids.dtype.kind in "mMfb":
        return None
    if may_hold_barcodes(ids):
        ids = barcode_patients(ids)
    if not ids.has_duplicates:
        return None
    names = ids.to_flat_index().astype(object)
    unnamed = names.isna() | names.isin(["", "nan", "None"])
    names = names.where(~unnamed, pd.RangeIndex(len(ids)).map("sample {}".format))
    return names if names.has_duplicates else None


def several_samples(patients: pd.Index) -> str:
    """The start of a message about the patients that `shared_patients` found."""
    repeated = listing(patients[patients.duplicated()].unique())
    return f"the patients {repeated} have several rows"


def find_patients(ids: pd.Index | None, cluster: Any) -> Patients:
    """The clusters of a single statistic: those stated, or else those that the IDs show."""
    if cluster is not None:
        return Patients(group_codes(cluster, "cluster")[0])
    if ids is None or (patients := shared_patients(ids)) is None:
        return Patients()
    codes, distinct = group_codes(patients, "the sample ID")
    if len(distinct) < _FEWEST_IDS and ids.has_duplicates:
        raise ValueError(
            f"the sample IDs {listing(ids[ids.duplicated()].unique())} repeat; if they are "
            "patients with several samples, say so with `cluster`, and if not, remove the names"
        )
    return Patients(
        codes,
        f"By their IDs, the {len(codes):,} samples are of {len(distinct):,} patients, and the "
        "uncertainty allows for that.",
    )


def names_patients(column: object) -> bool:
    """Whether a column's name says that it identifies the patient."""
    return bool(_PATIENT.fullmatch(column_key(column)))


def repeated_patients(table: pd.DataFrame) -> str | None:
    """The column, such as `PATIENT_ID`, which shows that some patient gave several samples."""
    found = {
        name: pd.factorize(label_keys(table, name))[0].tobytes()
        for name in table
        if names_patients(name) and _repeats_ids(table[name].dropna())
    }
    if len(set(found.values())) > 1:
        raise ValueError(
            f"the columns {listing(found)} disagree on which samples share a patient; "
            "name the right one with `groups` (--groups)"
        )
    return next(iter(found), None)


def refuse_repeated_patients(table: pd.DataFrame, harm: str) -> None:
    """For what has no groups. `harm` says what several samples of a patient would do there."""
    if name := repeated_patients(table):
        patients = pd.Index(table[name].dropna())
        raise ValueError(f"by {name!r}, {several_samples(patients)}, {harm}; keep one row of each")


def grouping_note(column: str) -> str:
    return f"Samples with the same {column!r} stay together in every split."


def _repeats_ids(labels: pd.Series) -> bool:
    """Two labels may be yes and no. A few more are IDs if each has a number in it."""
    distinct = labels.unique()
    numbered = len(distinct) > 2 and all(re.search(r"\d", str(label)) for label in distinct)
    return len(distinct) < len(labels) and (numbered or len(distinct) >= _FEWEST_PATIENTS)


def patients_of(table: pd.DataFrame, name: str) -> pd.Series:
    """Each sample's patient. Where the table names none, the sample is a patient of its own."""
    own = pd.Series("sample " + table.index.astype(str), table.index)
    known = column_key(name) in map(column_key, table)
    return label_keys(table, name).astype(object).fillna(own) if known else own
