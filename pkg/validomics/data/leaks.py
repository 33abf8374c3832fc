"""Refuse predictors that are no predictors: the outcome itself, and patients' identifiers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats, has_names, listing
from validomics.base.names import words_of
from validomics.data.outcomes import Outcome
from validomics.data.patients import names_patients, repeated_patients

_FEWEST = 10
_PROBES = 16
_SAME_ORDER = 0.99
_MOST_LEVELS = 10


def refuse_outcome_among_genes(values: Floats, features: pd.Index, outcome: Outcome) -> None:
    """`values` is samples × features, with NaN for gaps."""
    for part, column in outcome.columns.items():
        if len(same := _recodings(values, column)):
            raise ValueError(
                f"the column {listing(features[same])} of the expression matrix is "
                f"{_called(part)} itself; leave outcomes out of the matrix"
            )


def refuse_outcome_among_clinical(table: pd.DataFrame, outcome: Outcome) -> None:
    """A whole sample table, passed as the clinical variables, would predict itself."""
    for name, column in table.items():
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
        codes = pd.factorize(column)[0]
        if np.isnan(numbers[codes >= 0]).any():
            numbers = np.where(codes < 0, np.nan, codes)
        for part, values in outcome.columns.items():
            if len(_recodings(numbers[:, None], values)) or _determines(codes, values):
                raise ValueError(
                    f"the clinical variable {name!r} is {_called(part)} itself, or settles it; "
                    "leave outcomes out of the clinical variables"
                )


def refuse_identifiers(table: pd.DataFrame) -> None:
    """IDs are often given out in the order of recruitment or of outcome, and then predict it."""
    if name := repeated_patients(table):
        raise ValueError(
            f"the clinical variable {name!r} identifies the patient. Give it as `groups`, so that "
            "a patient's samples stay together, and not as a predictor"
        )
    for name, column in table.items():
        present = column.dropna()
        if len(present) < _FEWEST or not present.is_unique:
            continue
        texts = present.astype(str).str.strip()
        ending = words_of(str(name))[-1:]
        named = ending in (["id"], ["barcode"], ["sample"], ["patient"]) or names_patients(name)
        digits = bool(texts.str.fullmatch(r"\d+").all())
        as_text = digits and column.dtype.kind not in "iuf"
        indexed = has_names(table.index) and (texts == texts.index.astype(str)).all()
        if as_text or indexed or (named and (column.dtype.kind not in "iuf" or _whole(present))):
            raise ValueError(
                f"the clinical variable {name!r} has another value for every patient "
                f"({listing(present, 3)}), like an identifier. Name it with `id=`, or leave it "
                "out; if it is a measurement, give it as numbers under another name"
            )


def _whole(numbers: pd.Series) -> bool:
    return bool((numbers % 1 == 0).all())


def _called(part: str) -> str:
    return f"the {part}" if part in ("time", "event") else "the outcome"


def _recodings(values: Floats, outcome: NDArray[Any]) -> Codes:
    """The columns that are the outcome under other labels, or in other units."""
    if len(outcome) < _FEWEST or (outcome == outcome[0]).all():
        return np.empty(0, np.intp)
    if outcome.dtype.kind == "f":
        return _same_order(values, outcome)
    classes, counts = np.unique(outcome, return_counts=True)
    orders = math.lgamma(len(outcome) + 1) - sum(math.lgamma(count + 1) for count in counts)
    suspects = np.arange(values.shape[1])
    for most in (_PROBES // 2, None):  # a few samples of each class clear almost every column
        blocks = [values[np.flatnonzero(outcome == k)[:most]][:, suspects] for k in classes]
        lows = np.array([np.fmin.reduce(block) for block in blocks])
        highs = np.array([np.fmax.reduce(block) for block in blocks])
        keep = ~(lows < highs).any(axis=0) & ~(np.diff(np.sort(lows, axis=0), axis=0) == 0).any(0)
        suspects = suspects[keep & ~(np.isnan(lows).any(axis=0) & (most is None))]
    # Among many coarse features of a few samples, one may split them as the outcome does.
    if len(suspects) and orders < math.log(100 * values.shape[1]):
        extreme = (values == np.nanmin(values, axis=0)) | (values == np.nanmax(values, axis=0))
        if orders < math.log(100 * max(int(extreme.all(axis=0).sum()), 1)):
            return suspects[:0]
    return suspects


def _same_order(values: Floats, outcome: Floats) -> Codes:
    """Columns that follow the outcome, though rounded, reversed, logged or with gaps."""
    rising = np.unique(outcome, return_index=True)[1]
    probes = rising[np.unique(np.linspace(0, len(rising) - 1, _PROBES).astype(int))]
    steps = np.diff(values[probes], axis=0)
    ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    suspects = np.flatnonzero(4 * np.minimum(ups, downs) < np.maximum(ups, downs) - 1)
    table, target = pd.DataFrame(values[:, suspects]), pd.Series(outcome)
    agreement = [column.corr(target, "spearman", _FEWEST) for _, column in table.items()]
    return suspects[np.abs(agreement) > _SAME_ORDER]


def _determines(codes: Codes, outcome: NDArray[Any]) -> bool:
    """Whether each of a variable's few levels has one class, as a cause of death has."""
    known = codes >= 0
    if outcome.dtype.kind == "f" or not 2 <= codes.max() + 1 <= min(_MOST_LEVELS, known.sum() / 5):
        return False
    classes = pd.factorize(outcome[known])[0]
    pairs = len(np.unique(codes[known] * len(codes) + classes))
    return bool(classes.max() > 0 and pairs == codes.max() + 1)
