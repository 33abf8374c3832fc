"""Keep a patient on one side of every split: on both, they would inflate every estimate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.barcodes import barcode_patients
from validomics.base.inputs import Codes, Floats, group_codes, has_names, listing
from validomics.data.cohort import Cohort
from validomics.data.copies import Pairs, same_samples
from validomics.data.labels import label_key


def patient_groups(
    cohorts: Sequence[Cohort], values: Sequence[Floats], *, replicates: bool
) -> tuple[list[Codes], list[str]]:
    """Number each cohort's patients, and refuse any who is in training and in another cohort.

    Samples are one patient's if `groups` says so, if their barcodes do, or if their values do.

    Args:
        cohorts: The training cohort first.
        values: Each one's samples × features.
        replicates: Whether the values are many enough for nearly equal samples to be one.

    Returns:
        The numbers, and sentences on the groups that the user did not state.
    """
    for cohort in cohorts:
        _require_stated_repeats(cohort)
    for cohort in cohorts[1:]:
        _refuse_shared_names(cohorts[0], cohort)
    edges = np.cumsum([0] + [len(cohort.ids) for cohort in cohorts])
    classes = None
    if cohorts[0].outcome.has_classes:
        classes = np.concatenate([cohort.outcome.strata for cohort in cohorts])
    pairs = np.array(same_samples(values, classes, replicates=replicates), np.intp).reshape(-1, 2)
    homes = np.searchsorted(edges, pairs, side="right") - 1
    pairs -= edges[homes]
    if (across := homes[:, 0] != homes[:, 1]).any():
        first, second = homes[across][0]
        earlier, later = pairs[(homes == [first, second]).all(axis=1)].T
        raise ValueError(
            f"the {cohorts[second].name} samples {listing(cohorts[second].ids[later])} have values "
            f"identical, or nearly so, to the {cohorts[first].name} samples "
            f"{listing(cohorts[first].ids[earlier])}: the same sample is in both. "
            "Leave it out of one"
        )
    found = [_groups(c, pairs[homes[:, 0] == k].tolist()) for k, c in enumerate(cohorts)]
    return [codes for codes, _ in found], [note for _, notes in found for note in notes]


def _groups(cohort: Cohort, copies: Pairs) -> tuple[Codes, list[str]]:
    codes, notes = np.arange(len(cohort.ids)), []
    if cohort.groups is not None:
        codes, labels = group_codes(cohort.groups, f"{cohort.prefix}groups")
        codes = pd.factorize(np.array([label_key(label) for label in labels], object))[0][codes]
    vials: Pairs = []
    if has_names(cohort.ids):
        firsts: dict[str, int] = {}
        patients = enumerate(barcode_patients(cohort.ids))
        vials = [(firsts.setdefault(patient, row), row) for row, patient in patients]
    signs = {"whose barcode names the patient of": vials, "that copy or replicate": copies}
    for sign, pairs in signs.items():
        joined = []
        for first, second in pairs:
            if codes[first] != codes[second]:
                codes = np.where(codes == codes[second], codes[first], codes)
                joined.append(second)
        if joined:
            notes.append(
                f"{cohort.title} samples {sign} an earlier one, and stay with it in "
                f"every split: {len(joined):,} ({listing(cohort.ids[joined])})."
            )
    return (pd.factorize(codes)[0] if notes else codes), notes


def _require_stated_repeats(cohort: Cohort) -> None:
    ids = cohort.ids
    if cohort.groups is None and has_names(ids) and ids.has_duplicates:
        raise ValueError(
            f"the sample IDs {listing(ids[ids.duplicated()].unique())} repeat; if they are "
            "patients with several samples, say so with `groups`"
        )


def _refuse_shared_names(training: Cohort, other: Cohort) -> None:
    if training.groups is not None and other.groups is None and not training.patient_column:
        raise ValueError(
            "with `groups`, give `validation_groups` too, so that no patient can be in both cohorts"
        )

    def refuse(what: str, known: Any, new: Any, key: Callable[[Any], str] = str) -> None:
        keys = set(map(key, known))
        if shared := sorted({str(name) for name in new if key(name) in keys}):
            raise ValueError(
                f"the {what} {listing(shared)} are in both the training and the {other.name} cohort"
            )

    if has_names(training.ids) and has_names(other.ids):
        refuse("samples", training.ids, other.ids)
        refuse("patients", barcode_patients(training.ids), barcode_patients(other.ids))
    if training.groups is not None and other.groups is not None:
        sides = (group_codes(c.groups, f"{c.prefix}groups")[1] for c in (training, other))
        refuse("groups", next(sides), next(sides), label_key)
