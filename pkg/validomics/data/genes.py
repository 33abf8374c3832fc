"""Every cohort's expression values, on the features that they share and on one known scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, Floats, listing
from validomics.data.cohort import Cohort
from validomics.preparation.harmonize import MIN_COHORT
from validomics.preparation.matrix import Preparation, as_features, prepare
from validomics.preparation.scales import (
    MIN_FEATURES,
    NOUNS,
    TREATMENTS,
    incompatible,
    recognise,
    unlike_scale,
    unlogged_among_logs,
)
from validomics.preparation.treatment import HARMONIZATIONS, WAY_ON, Treatment, fit_alone


class Genes(NamedTuple):
    """Each cohort's samples × features, with NaN for gaps, and sentences on their handling."""

    preparation: Preparation
    treatment: Treatment
    blocks: list[Floats]
    methods: list[str]


class _Source(NamedTuple):
    """A validation cohort, the training cohort, or one of the cohorts that make that up."""

    name: str
    cohort: int
    rows: Codes | slice


def read_genes(
    cohorts: Sequence[Cohort],
    sites: tuple[Codes, pd.Index] | None,
    asked: Treatment,
    log2: bool,
    notes: list[str],
) -> Genes:
    """`sites` names the cohort of each training sample, where training has several."""
    names = [f"the {cohort.name} cohort" for cohort in cohorts]
    read = [as_features(c.parts["expression"], f"{c.prefix}X") for c in cohorts]
    matrices = [values for values, _, _ in read]
    sources = [_Source(name, at, slice(None)) for at, name in enumerate(names)]
    if sites is not None:
        codes, labels = sites
        sources[:1] = [
            _Source(f"the cohort {label}", 0, np.flatnonzero(codes == code))
            for code, label in enumerate(labels)
        ]
    scales = _scales(sources, matrices, cohorts, asked, log2)
    log2 = log2 and scales[0] == "log"
    methods: list[str] = []
    if len(set(scales)) > 1:
        matrices = _on_logs(sources, matrices, scales, asked, methods)
    elif scales[0] != "log":
        done = "" if asked.harmonize == "ranks" else f", and {TREATMENTS[scales[0]]}"
        how = "recognised as" if asked.scale == "auto" else "stated to be"
        methods.append(f"The expression values were {how} {NOUNS[scales[0]]}{done}.")
    treatment = replace(asked, scale=scales[0] if len(set(scales)) == 1 else "log")
    if asked.harmonize:
        methods.append(_harmonized(asked, len(sources), "batches" in cohorts[0].parts))

    tables = [
        values if columns is None else pd.DataFrame(values, ids, columns, copy=False)
        for values, (_, ids, columns) in zip(matrices, read, strict=True)
    ]
    preparation, prepared = prepare(tables[0], log2=log2)
    notes += prepared.notes
    blocks = [prepared.with_gaps]
    for table, name in zip(tables[1:], names[1:], strict=True):
        blocks.append(preparation.read(table, name, notes, absent_as_gaps=True))
    if len(sources) > 1:
        preparation, blocks = _shared(preparation, blocks, sources, methods)
    if treatment == Treatment("log"):
        for block, name in zip(blocks[1:], names[1:], strict=True):
            preparation.check_scale(block, name, WAY_ON)
    if (preparation.lows == preparation.highs).all():
        raise ValueError("every feature is constant in the training cohort")
    return Genes(preparation, treatment, blocks, methods)


def _scales(
    sources: Sequence[_Source],
    matrices: Sequence[Floats],
    cohorts: Sequence[Cohort],
    asked: Treatment,
    log2: bool,
) -> list[str]:
    """Each source's scale. They differ only where a harmonisation will bridge them."""
    parts = [matrices[source.cohort][source.rows].T for source in sources]
    found = [recognise(part) for part in parts]
    first = found[0] if asked.scale == "auto" else asked.scale
    if log2 and asked.scale == "auto":
        # A plain log would leave depth in counts, and has no value for a negative intensity.
        negative = first == "intensities" and np.nanmin(matrices[0]) < 0
        first = first if first == "counts" or negative else "log"
    scales = []
    for source, part, own in zip(sources, parts, found, strict=True):
        ids, scale = cohorts[source.cohort].ids[source.rows], first
        comparable = min(len(part), len(parts[0])) >= MIN_FEATURES
        if asked.scale not in ("auto", "log") and not unlike_scale(part, first).all():
            comparable = False  # what was stated stands wherever it can be true
        if comparable and own != found[0] and not (log2 and first == "log"):
            if asked.harmonize:
                scale = own
            elif asked.scale == "auto" and incompatible(own, found[0]):
                raise ValueError(
                    f"{source.name} is on another scale than {sources[0].name}: it holds "
                    f"{NOUNS[own]}, against {NOUNS[found[0]]}. {WAY_ON}"
                )
        if asked.scale == "auto" and (odd := unlogged_among_logs(part)).any():
            raise ValueError(
                f"{source.name} mixes scales: the samples {listing(ids[odd])} are unlogged, and "
                "others are logs. Put them all on one scale"
            )
        _require_fit(part, scale, ids, source.name)
        if asked.needs_cohort and len(ids) < MIN_COHORT:
            raise ValueError(
                f"harmonizing by {asked.harmonize!r} measures each cohort on its own samples, and "
                f"{source.name} has {len(ids)}, not the {MIN_COHORT} that it takes. Use 'ranks', "
                "which needs no cohort"
            )
        scales.append(scale)
    return scales


def _require_fit(values: Floats, scale: str, ids: pd.Index, name: str) -> None:
    if scale == "log":
        return
    if scale != "intensities" and (bad := (values < 0).any(axis=0)).any():
        raise ValueError(
            f"{name} cannot hold {NOUNS[scale]}: the samples {listing(ids[bad])} have negative "
            "values. Set scale to 'log' or 'intensities', if they are that"
        )
    if (bad := ~(values > (scale == "intensities")).any(axis=0)).any():
        raise ValueError(
            f"in {name}, the samples {listing(ids[bad])} have no signal as {NOUNS[scale]}; leave "
            "them out"
        )
    if unlike_scale(values, scale).all():
        raise ValueError(f"{name} cannot hold {NOUNS[scale]}: its values look like logs")


def _on_logs(
    sources: Sequence[_Source],
    matrices: Sequence[Floats],
    scales: Sequence[str],
    asked: Treatment,
    notes: list[str],
) -> list[Floats]:
    """Cohorts of different scales have no reference in common, so each is normalised alone."""
    if asked.harmonize == "ranks":
        return list(matrices)
    matrices = [matrix.copy() for matrix in matrices]
    for (name, cohort, rows), scale in zip(sources, scales, strict=True):
        if scale != "log":
            matrices[cohort][rows] = fit_alone(matrices[cohort][rows].T, scale)[1].T
            notes.append(f"The {NOUNS[scale]} of {name} were, on their own, {TREATMENTS[scale]}.")
    return matrices


def _harmonized(asked: Treatment, sources: int, batched: bool) -> str:
    done = HARMONIZATIONS[str(asked.harmonize)]
    if not asked.needs_cohort:
        return f"Values were {done}."
    units = "cohort and batch" if batched and sources > 1 else "batch" if batched else "cohort"
    if not batched and sources == 1:
        return f"New cohorts will be {done}, so prediction needs a whole cohort."
    return (
        f"Each {units} was {done}, within every fold and without the outcome; prediction "
        "therefore needs a whole cohort."
    )


def _shared(
    preparation: Preparation, blocks: list[Floats], sources: Sequence[_Source], notes: list[str]
) -> tuple[Preparation, list[Floats]]:
    """Less the features that some cohort did not measure."""
    lacking = {s.name: np.isnan(blocks[s.cohort][s.rows]).all(axis=0) for s in sources}
    shared = np.flatnonzero(~np.any(list(lacking.values()), axis=0))
    if len(shared) == len(preparation.positions):
        return preparation, blocks
    if not len(shared):
        raise ValueError("no feature was measured in every cohort")
    who = [f"{name} lacks {lacks.sum():,}" for name, lacks in lacking.items() if lacks.any()]
    notes.append(
        f"The analysis ran on the {len(shared):,} of {len(preparation.positions):,} features that "
        f"all cohorts share: {', '.join(who)}."
    )
    return preparation.subset(shared), [block[:, shared] for block in blocks]
