"""Which samples are one patient's, as far as their IDs tell."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, group_codes, has_names, listing

# Barcodes whose first fields name the patient, and the rest a sample, vial or aliquot.
_PROJECTS = {
    "TCGA": r"[-._]\w\w[-._]\w{4}",
    "TARGET": r"[-._]\d\d[-._][^\W_]{6}",
    "GTEX": r"[-._][^\W_]{4,5}",
}
_BARCODE = re.compile(f"({'|'.join(map(''.join, _PROJECTS.items()))})(?:[-._].*)?", re.IGNORECASE)
_FEWEST_IDS = 10  # fewer repeated names may as well be labels, such as a site's or a class's


class Patients(NamedTuple):
    """Each sample's patient, or None if all are independent; and a sentence, if it was inferred."""

    codes: Codes | None = None
    note: str | None = None

    def sums(self, values: Any) -> Any:
        """Each patient's sum of a value that every sample has."""
        return values if self.codes is None else np.bincount(self.codes, values)

    def number(self, among: Any) -> int:
        """The patients with a sample among those flagged."""
        return int(np.count_nonzero(self.sums(among)))


def barcode_patients(ids: pd.Index) -> pd.Index:
    """The patient that each ID's barcode names, or else the ID itself."""
    texts = [str(name).strip() for name in ids.tolist()]
    found = zip(texts, map(_BARCODE.fullmatch, texts), strict=True)
    return pd.Index([re.sub("[._]", "-", m[1].upper()) if m else text for text, m in found], object)


def shared_patients(ids: pd.Index | None) -> pd.Index | None:
    """Each sample's patient, where a barcode or a repeated ID shows that one gave several."""
    if ids is None or not has_names(ids):
        return None
    text = "".join(map(str, ids.tolist())).upper() if ids.dtype.kind == "O" else ""
    if any(project in text for project in _PROJECTS):
        ids = barcode_patients(ids)
    return ids.to_flat_index() if ids.has_duplicates else None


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
