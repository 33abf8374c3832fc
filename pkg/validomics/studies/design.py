"""From the user's cohorts to an engine, with every check that can be made before long work."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validomics.base import limits
from validomics.base.inputs import align, as_count, group_codes
from validomics.data import overlap, splits
from validomics.data.clinical import ClinicalEncoding
from validomics.data.labels import Flags, binary_outcome
from validomics.data.protection import refuse_protected_outcome
from validomics.data.splits import Codes
from validomics.learners.grid.engine import Engine, by_feature
from validomics.learners.grid.grid import SVM, make_grid
from validomics.preparation.matrix import Preparation, as_labelled, prepare


@dataclass(frozen=True, eq=False)
class Cases:
    """One cohort's aligned inputs, less the samples that have no outcome."""

    X: Any
    positive: Flags
    labels: tuple[Any, Any]  # of the negative and the positive class
    ids: pd.Index
    groups: Any
    covariates: pd.DataFrame | None
    batches: Any
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Design:
    """An engine, and what is needed to name its results and apply them to new samples."""

    engine: Engine
    training: Cases
    validation: Cases | None
    preparation: Preparation
    encoding: ClinicalEncoding | None
    notes: tuple[str, ...]

    @property
    def features(self) -> pd.Index:
        names = self.preparation.features
        return pd.Index(self.preparation.positions if names is None else names, name="feature")


def gather_cases(
    cohort: str,
    X: Any,
    y: Any,
    positive: Any,
    groups: Any = None,
    covariates: Any = None,
    batches: Any = None,
) -> Cases:
    """Align one cohort's inputs by sample, and read its outcome."""
    if X is None or y is None:
        raise ValueError(f"the {cohort} cohort needs both a matrix and an outcome")
    refuse_protected_outcome(X, y)
    given = {"X": as_labelled(X), "y": y, "groups": groups}
    given |= {"covariates": as_labelled(covariates), "batches": batches}
    prefix = "" if cohort == "training" else f"{cohort} "
    inputs, index = align(**{prefix + name: value for name, value in given.items()})
    outcome = np.asarray(inputs[1], dtype=object).reshape(len(inputs[1]), -1)
    known = ~pd.isna(outcome).any(axis=1)
    ids = pd.RangeIndex(len(known)) if index is None else index
    notes = []
    if not known.all():
        notes.append(
            f"Samples left out of the {cohort} cohort for lack of an outcome: {sum(~known)}."
        )
        inputs, ids = [_rows(value, known) for value in inputs], ids[known]
    X, y, groups, covariates, batches = inputs
    flags = binary_outcome(y, positive, f"the {cohort} outcome")
    negative_label, positive_label = outcome[known][[flags.argmin(), flags.argmax()], 0]
    if covariates is not None:
        covariates = pd.DataFrame(covariates).rename(columns=str)
    labels = _plain(negative_label), _plain(positive_label)
    return Cases(X, flags, labels, ids, groups, covariates, batches, tuple(notes))


def _rows(values: Any, keep: Flags) -> Any:
    if values is None or isinstance(values, pd.Series | pd.DataFrame | np.ndarray):
        return values if values is None else values[keep]
    return [row for row, kept in zip(values, keep, strict=True) if kept]


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return int(label) if isinstance(label, float) and label.is_integer() else label


def make_design(
    training: Cases,
    validation: Cases | None,
    *,
    selectors: Any,
    classifiers: Any,
    sizes: Any,
    log2: bool,
    seed: int,
) -> Design:
    preparation, prepared = prepare(training.X, log2=log2)
    if (preparation.lows == preparation.highs).all():
        raise ValueError("every feature is constant in the training cohort")
    grid = make_grid(selectors, classifiers, sizes, prepared.values.shape[1])
    groups, notes = overlap.training_groups(prepared.values, training.ids, training.groups)
    notes = [*training.notes, *prepared.notes, *notes]
    cohorts, genes = [training], [prepared.values]
    if validation is not None:
        if (validation.covariates is None) != (training.covariates is None):
            raise ValueError("give covariates for both cohorts, or for neither")
        applied = preparation.apply(validation.X)
        overlap.refuse_shared_ids(training.ids, validation.ids, training.groups, validation.groups)
        overlap.refuse_shared_values(prepared.values, applied.values, training.ids, validation.ids)
        notes += [*validation.notes, *applied.notes]
        cohorts.append(validation)
        genes.append(applied.values)

    encoding, covariates = None, [np.empty((len(block), 0)) for block in genes]
    if training.covariates is not None:
        encoding = ClinicalEncoding.learn(training.covariates)
        if not encoding.names:
            raise ValueError("no covariate varies in the training cohort")
        covariates = [encoding.transform(cases.covariates) for cases in cohorts]
        for name, cases in zip(("Training", "Validation"), cohorts, strict=False):
            notes += [f"{name} cohort: {note}" for note in encoding.notes(cases.covariates)]

    values = by_feature(genes, covariates)
    seed = as_count(seed, "seed")
    engine = Engine(values, covariates[0].shape[1], training.positive, groups, grid, seed)
    return Design(engine, training, validation, preparation, encoding, tuple(notes))


def require_class_size(positive: Flags, groups: Codes, fewest: int, purpose: str) -> None:
    found = splits.groups_in_smaller_class(positive, groups, np.ones(len(groups), np.int32))
    if found < fewest:
        unit = "cases" if groups.max() + 1 == len(groups) else "groups"
        raise ValueError(
            f"the smaller class is too small for the folds: it has {found} training {unit}, "
            f"and {purpose} needs at least {fewest}"
        )


def require_working_memory(engine: Engine, threads: int, kept_bytes: float = 0) -> None:
    """Refuse a run whose scratch space and results cannot fit."""
    grid = engine.grid
    n, n_all = len(engine.positive), engine.values.shape[1]
    scores = 8 * np.prod(grid.shape) * (splits.INNER_REPEATS * n + 3 * n_all)
    features = 72 * (grid.sizes[-1] + engine.n_covariates) * (n_all + 5 * grid.sizes[-1])
    has_svm = any(isinstance(c, SVM) for c in grid.classifiers.values())
    limits.require_memory(
        threads * (scores + features + 8 * n * n_all * has_svm) + kept_bytes,
        f"a study of {n_all:,} samples on {threads} threads",
        "use fewer threads or bootstraps, or leave out the SVMs",
    )


def batch_codes(cases: Cases) -> tuple[Codes, pd.Index] | None:
    if cases.batches is None:
        return None
    codes, labels = group_codes(cases.batches, "batches")
    if len(labels) < 2:
        raise ValueError("the training cohort is all one batch, so none can be left out")
    return codes, pd.Index(labels)
