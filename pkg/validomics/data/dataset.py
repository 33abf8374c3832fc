"""All the cohorts of an analysis side by side: aligned and guarded once, and then trusted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from validomics.base import limits
from validomics.base.inputs import Codes, Floats, group_codes
from validomics.data import leaks
from validomics.data.clinical import ClinicalEncoding
from validomics.data.cohort import Cohort
from validomics.data.outcomes import Outcome
from validomics.data.overlap import patient_groups
from validomics.preparation.matrix import Preparation, prepare
from validomics.preparation.steps import Origins


@dataclass(frozen=True, eq=False)
class Members:
    """The samples of one cohort.

    Attributes:
        rows: Their places among all the samples.
        groups: Each one's patient, numbered from 0 in order of first appearance.
    """

    name: str
    rows: Codes
    ids: pd.Index
    outcome: Outcome
    groups: Codes

    @property
    def patients(self) -> int:
        return int(self.groups.max()) + 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """What the loop runs on. The training cohort comes first, in `cohorts` and in every array.

    Attributes:
        values: Features × samples: the genes, then the encoded clinical variables. Gaps are NaN.
        preparation: How the genes were matched and scaled, if there are any.
        encoding: How the clinical variables became numbers, if there are any.
        clinical: Those variables as they were given, with a row for every sample.
        instability: Every sample's genomic instability index.
        batches: Each training sample's batch, as a position in `batch_labels`.
        left_out: The reason, by cohort and sample.
        notes: What was inferred, left out or filled in.
    """

    values: Floats
    cohorts: tuple[Members, ...]
    preparation: Preparation | None
    encoding: ClinicalEncoding | None
    clinical: pd.DataFrame | None
    instability: Floats | None
    batches: Codes | None
    batch_labels: pd.Index | None
    left_out: pd.Series
    notes: tuple[str, ...]

    @property
    def training(self) -> Members:
        return self.cohorts[0]

    @cached_property
    def features(self) -> pd.Index:
        return pd.Index([], name="feature") if self.preparation is None else self.preparation.names

    @cached_property
    def covariates(self) -> list[str]:
        return self.encoding.names if self.encoding else []

    @cached_property
    def genes(self) -> Floats:
        """The same object every time, by which a step knows that it has seen it."""
        return self.values[: len(self.features)] if self.covariates else self.values

    @cached_property
    def external_rows(self) -> Codes:
        return np.arange(len(self.training.rows), self.values.shape[1])

    @cached_property
    def origins(self) -> Origins:
        sizes = [len(cohort.rows) for cohort in self.cohorts]
        return Origins(np.repeat(np.arange(len(sizes)), sizes))


def make_dataset(cohorts: Sequence[Cohort], *, log2: bool = False) -> Dataset:
    """Put gathered cohorts side by side, with every guard that needs their values."""
    training = cohorts[0]
    for part in ("expression", "clinical", "instability"):
        if len({part in cohort.parts for cohort in cohorts}) > 1:
            what = "covariates" if part == "clinical" else part
            raise ValueError(f"give {what} for both cohorts, or for neither")
    notes = [training.outcome.reading, *(note for cohort in cohorts for note in cohort.notes)]
    preparation, genes = _genes(cohorts, log2, notes)
    encoding, clinical, covariates = _clinical(cohorts, notes)
    instability = None
    if "instability" in training.parts:
        instability = np.concatenate([cohort.parts["instability"] for cohort in cohorts])

    known_by = genes if preparation else list(map(_fingerprints, cohorts, covariates))
    groups, group_notes = patient_groups(cohorts, known_by, replicates=preparation is not None)
    edges = np.cumsum([0] + [len(cohort.ids) for cohort in cohorts])
    batches, batch_labels = _batches(training)
    return Dataset(
        values=by_feature(genes, covariates),
        cohorts=tuple(
            Members(cohort.name, np.arange(first, end), cohort.ids, cohort.outcome, codes)
            for cohort, first, end, codes in zip(cohorts, edges, edges[1:], groups, strict=False)
        ),
        preparation=preparation,
        encoding=encoding,
        clinical=clinical,
        instability=instability,
        batches=batches,
        batch_labels=batch_labels,
        left_out=pd.concat({c.name: c.left_out for c in cohorts}, names=["cohort", "sample"]),
        notes=(*notes, *group_notes),
    )


def _genes(
    cohorts: Sequence[Cohort], log2: bool, notes: list[str]
) -> tuple[Preparation | None, list[Floats]]:
    """Each cohort's samples × genes."""
    if "expression" not in cohorts[0].parts:
        return None, [np.empty((len(cohort.ids), 0)) for cohort in cohorts]
    preparation, prepared = prepare(cohorts[0].parts["expression"], log2=log2)
    if (preparation.lows == preparation.highs).all():
        raise ValueError("every feature is constant in the training cohort")
    others = (preparation.apply(c.parts["expression"], f"the {c.name} cohort") for c in cohorts[1:])
    genes = []
    for each in (prepared, *others):
        genes.append(each.with_gaps)
        notes += each.notes
    leaks.refuse_outcome_among_genes(genes[0], preparation.names, cohorts[0].outcome)
    return preparation, genes


def _clinical(
    cohorts: Sequence[Cohort], notes: list[str]
) -> tuple[ClinicalEncoding | None, pd.DataFrame | None, list[Floats]]:
    """The encoding, every sample's variables, and each cohort's samples × encoded columns."""
    if "clinical" not in cohorts[0].parts:
        return None, None, [np.empty((len(cohort.ids), 0)) for cohort in cohorts]
    tables = [cohort.parts["clinical"] for cohort in cohorts]
    leaks.refuse_identifiers(tables[0])
    encoding = ClinicalEncoding.learn(tables[0])
    if not np.ptp(encoding.transform(tables[0]), axis=0).any():
        raise ValueError("no clinical variable differs between the training patients")
    leaks.refuse_outcome_among_clinical(tables[0], cohorts[0].outcome)
    matrices = [encoding.transform(table, fill=False) for table in tables]
    for cohort, table in zip(cohorts, tables, strict=True):
        notes += [f"{cohort.name.capitalize()} cohort: {note}" for note in encoding.notes(table)]
    return encoding, encoding.stack(tables), matrices


def _fingerprints(cohort: Cohort, covariates: Floats) -> Floats:
    """Without genes, the values by which a patient is known again under another ID."""
    index = cohort.parts.get("instability", np.zeros(len(covariates)))
    return np.column_stack([*cohort.outcome.columns.values(), index, covariates])


def _batches(cohort: Cohort) -> tuple[Codes | None, pd.Index | None]:
    if "batches" not in cohort.parts:
        return None, None
    codes, labels = group_codes(cohort.parts["batches"], "batches")
    if len(labels) < 2:
        raise ValueError("the training cohort is all one batch, so none can be left out")
    return codes, pd.Index(labels, name="batch")


def by_feature(genes: Sequence[Floats], covariates: Sequence[Floats]) -> Floats:
    """The learners' layout: features in rows, the cohorts side by side."""
    if len(genes) == 1 and not covariates[0].size and genes[0].flags.f_contiguous:
        return genes[0].T
    n_genes, edges = genes[0].shape[1], np.cumsum([0] + [len(block) for block in genes])
    shape = n_genes + covariates[0].shape[1], edges[-1]
    limits.require_memory(8 * shape[0] * shape[1], "the learners' copy of the matrix")
    values = np.empty(shape)
    for first, end, block, clinical in zip(edges, edges[1:], genes, covariates, strict=False):
        for start in range(0, n_genes, 256):  # a transpose is quickest in pieces that fit in cache
            stop = min(start + 256, n_genes)
            values[start:stop, first:end] = block[:, start:stop].T
        values[n_genes:, first:end] = clinical.T
    return values
