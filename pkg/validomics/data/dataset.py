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
from validomics.data.genes import read_genes
from validomics.data.outcomes import Outcome
from validomics.data.overlap import patient_groups
from validomics.preparation.matrix import Preparation
from validomics.preparation.steps import Origins
from validomics.preparation.treatment import Treatment

_AS_GIVEN, _AUTO = Treatment("log"), Treatment()
_SMALLEST_BATCH = 5  # smaller ones are adjusted together, as their own means would be mostly noise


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
        treatment: The genes' scale and harmonisation, which the loop's steps carry out.
        methods: What is done to the genes, in sentences for the answer.
        sites: Where training is made of several cohorts, each sample's, among `site_labels`.
        gene_map: The gene of each feature, where an annotation gave them.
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
    treatment: Treatment = _AS_GIVEN
    methods: tuple[str, ...] = ()
    sites: Codes | None = None
    site_labels: pd.Index | None = None
    gene_map: pd.Series | None = None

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
        cohorts = np.repeat(np.arange(len(sizes)), sizes)
        if self.sites is not None:
            cohorts = np.concatenate([self.sites, cohorts[sizes[0] :] + self.sites.max()])
        if self.batches is None:
            return Origins(cohorts)
        cells = cohorts[: sizes[0]] * len(self.batches) + self.batches
        _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
        batches = np.where(counts[cell] < _SMALLEST_BATCH, "", self.batches.astype(str))
        return Origins(cohorts, np.concatenate([batches, np.full(sum(sizes[1:]), "")]))


def make_dataset(
    cohorts: Sequence[Cohort], *, log2: bool = False, treatment: Treatment = _AUTO
) -> Dataset:
    """Put gathered cohorts side by side, with every guard that needs their values."""
    training = cohorts[0]
    for part in ("expression", "clinical", "instability"):
        if len({part in cohort.parts for cohort in cohorts}) > 1:
            what = "covariates" if part == "clinical" else part
            raise ValueError(f"give {what} for both cohorts, or for neither")
    notes = [training.outcome.reading]
    notes += [f"{c.title} cohort: {c.outcome.reading}" for c in cohorts[1:]]
    notes += [note for cohort in cohorts for note in cohort.notes]
    sites, site_labels = _labels(training, "cohorts", "cohort")
    preparation, genes = None, [np.empty((len(cohort.ids), 0)) for cohort in cohorts]
    methods: list[str] = []
    if "expression" in training.parts:
        named = None if sites is None or site_labels is None else (sites, site_labels)
        preparation, treatment, genes, methods = read_genes(cohorts, named, treatment, log2, notes)
        leaks.refuse_outcome_among_genes(genes[0], preparation.names, training.outcome)
    encoding, clinical, covariates = _clinical(cohorts, notes)
    instability = None
    if "instability" in training.parts:
        instability = np.concatenate([cohort.parts["instability"] for cohort in cohorts])

    known_by = genes if preparation else list(map(_fingerprints, cohorts, covariates))
    groups, group_notes = patient_groups(cohorts, known_by, replicates=preparation is not None)
    edges = np.cumsum([0] + [len(cohort.ids) for cohort in cohorts])
    batches, batch_labels = _labels(training, "batches", "batch")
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
        treatment=treatment if preparation else _AS_GIVEN,
        methods=tuple(methods),
        sites=sites,
        site_labels=site_labels,
    )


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
        notes += [f"{cohort.title} cohort: {note}" for note in encoding.notes(table)]
    return encoding, encoding.stack(tables), matrices


def _fingerprints(cohort: Cohort, covariates: Floats) -> Floats:
    """Without genes, the values by which a patient is known again under another ID."""
    index = cohort.parts.get("instability", np.zeros(len(covariates)))
    return np.column_stack([*cohort.outcome.columns.values(), index, covariates])


def _labels(cohort: Cohort, part: str, noun: str) -> tuple[Codes | None, pd.Index | None]:
    if part not in cohort.parts:
        return None, None
    codes, labels = group_codes(cohort.parts[part], part)
    if len(labels) < 2:
        raise ValueError(f"the training cohort is all one {noun}, so none can be left out")
    return codes, pd.Index(labels, name=noun)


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
