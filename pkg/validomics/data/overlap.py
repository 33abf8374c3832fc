"""Find the same sample or patient on both sides of a split, which would inflate every estimate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Floats, group_codes, has_names, listing
from validomics.data.labels import label_key

_PROBES = 64


def training_groups(
    values: Floats, ids: pd.Index, groups: Any
) -> tuple[NDArray[np.intp], list[str]]:
    """Number the groups that stay together: the stated ones, joined where samples are copies."""
    if groups is None and has_names(ids) and ids.has_duplicates:
        raise ValueError(
            f"the sample IDs {listing(ids[ids.duplicated()].unique())} repeat; if they are "
            "patients with several samples, say so with `groups`"
        )
    codes = np.arange(len(values)) if groups is None else group_codes(groups, "groups")[0]
    joined = []
    for first, second in _identical_rows([values]):
        if codes[first] != codes[second]:
            codes = np.where(codes == codes[second], codes[first], codes)
            joined.append(second)
    if not joined:
        return codes, []
    note = f"Samples that equal an earlier one, and stay with it in every split: {len(joined):,}"
    return pd.factorize(codes)[0], [f"{note} ({listing(ids[joined])})."]


def refuse_shared_ids(
    training: pd.Index, validation: pd.Index, groups: Any, validation_groups: Any
) -> None:
    if groups is not None and validation_groups is None:
        raise ValueError(
            "with `groups`, give `validation_groups` too, so that no patient can be in both cohorts"
        )
    if has_names(training) and has_names(validation):
        _refuse_shared("samples", training, validation, str)
    if groups is not None:
        patients = group_codes(groups, "groups")[1]
        others = group_codes(validation_groups, "validation_groups")[1]
        _refuse_shared("groups", patients, others, label_key)


def _refuse_shared(what: str, training: Any, validation: Any, key: Callable[[Any], str]) -> None:
    known = set(map(key, training))
    if shared := sorted({str(name) for name in validation if key(name) in known}):
        raise ValueError(
            f"the {what} {listing(shared)} are in both the training and the validation cohort"
        )


def refuse_shared_values(
    training: Floats, validation: Floats, training_ids: pd.Index, validation_ids: pd.Index
) -> None:
    n = len(training)
    shared = [(a, b - n) for a, b in _identical_rows([training, validation]) if a < n <= b]
    if shared:
        first, second = (list(rows) for rows in zip(*shared, strict=True))
        raise ValueError(
            f"the validation samples {listing(validation_ids[second])} have values identical to "
            f"the training samples {listing(training_ids[first])}: the same sample is in both"
        )


def _identical_rows(blocks: list[Floats]) -> list[tuple[int, int]]:
    """(First, later) positions of equal rows, unless coarse data make that likely by chance."""
    rows = [row for block in blocks for row in block]
    step = max(len(rows[0]) // _PROBES, 1)
    alike: dict[bytes, list[int]] = defaultdict(list)
    pairs = []
    for position, row in enumerate(rows):
        earlier = alike[(row[::step] + 0.0).tobytes()]  # adding 0 makes −0 equal to 0
        twin = next((other for other in earlier if np.array_equal(rows[other], row)), None)
        if twin is None:
            earlier.append(position)
        else:
            pairs.append((twin, position))
    if not pairs:
        return []
    distinct = np.array([rows[i] for positions in alike.values() for i in positions])
    expected = len(rows) ** 2 / 2
    for column in distinct.T:
        counts = np.unique(column, return_counts=True)[1]
        expected *= (counts * (counts - 1)).sum() / max(len(column) * (len(column) - 1), 1)
        if expected < 0.01 and len(distinct) > 8:
            return pairs
    return []
