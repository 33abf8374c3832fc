"""Barcodes whose first fields name the patient, and the rest a sample, vial or aliquot."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

_PROJECTS = {
    "TCGA": r"[-._][^\W_]{2}[-._](?:A|(?=\w{0,3}\d)[^\W_])[^\W_]{3}",
    "TARGET": r"[-._]\d\d[-._][^\W_]{6}",
    "GTEX": r"[-._][^\W_]{4,5}(?=$|[-._]\d{4}[-._](?:SM|R\d))",
}
# Anywhere in a name, which may be a file's: bam/BRCA_TCGA-AB-1000-01A.bam.
_BARCODE = re.compile(
    rf"(?<![^\W_])(?:{'|'.join(map(''.join, _PROJECTS.items()))})(?![^\W_])", re.IGNORECASE
)


def may_hold_barcodes(ids: pd.Index) -> bool:
    """A quick look, for a million IDs."""
    text = "".join(map(str, ids.tolist())).upper() if ids.dtype.kind == "O" else ""
    return any(project in text for project in _PROJECTS)


def barcode_patients(ids: Iterable[Any]) -> pd.Index:
    """The patient that each ID's barcode names, or else the ID itself."""
    texts = [str(name).strip() for name in ids]
    found = zip(texts, map(_BARCODE.search, texts), strict=True)
    return pd.Index([re.sub("[._]", "-", m[0].upper()) if m else text for text, m in found], object)
