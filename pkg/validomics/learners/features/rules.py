"""Fitted features as plain numbers. Each makes its features from a few genes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.learners.survival.tables import as_table, select

FEWEST_CORRELATED = 3


@dataclass(frozen=True, eq=False)
class MetageneRule:
    """Means of genes, less their training medians.

    Attributes:
        columns: The positions of the genes in the training matrix.
        names: The metagenes.
        members: For each, the positions of its genes among `columns`.
        medians: For each, what is subtracted.
    """

    columns: NDArray[np.intp]
    names: tuple[str, ...]
    members: tuple[NDArray[np.intp], ...]
    medians: Floats

    def values(self, genes: Floats) -> Floats:
        """Samples × metagenes, from samples × `columns`."""
        # A running sum has the same bits in any memory order, and for one sample as for many.
        means = [genes[:, own].cumsum(axis=1)[:, -1] / len(own) for own in self.members]
        return np.column_stack(means) - self.medians


@dataclass(frozen=True, eq=False)
class SignatureRule:
    """Minus Spearman's correlation with a profile.

    Attributes:
        columns: The positions of the genes in the training matrix.
        profile: Each gene's reference value.
        shift: What is first subtracted from each gene.
    """

    columns: NDArray[np.intp]
    profile: Floats
    shift: Floats

    @property
    def names(self) -> tuple[str, ...]:
        return ("signature",)

    def values(self, genes: Floats) -> Floats:
        """One column, from samples × `columns`. NaN for a sample with too few distinct values."""
        values = genes - self.shift
        seen = ~np.isnan(values)
        reference = self.profile[None] if seen.all() else np.where(seen, self.profile, np.nan)
        ours, theirs = _centred_ranks(values), _centred_ranks(reference)
        spread = np.sqrt((ours**2).sum(axis=1) * (theirs**2).sum(axis=1))
        spread[(spread == 0) | (seen.sum(axis=1) < FEWEST_CORRELATED)] = np.nan
        return (-(ours * theirs).sum(axis=1) / spread)[:, None]


def _centred_ranks(values: Floats) -> Floats:
    ranks = pd.DataFrame(values).rank(axis=1).to_numpy()
    middle = ((ranks == ranks).sum(axis=1, keepdims=True) + 1) / 2
    return np.nan_to_num(ranks - middle)


@dataclass(frozen=True, eq=False)
class InstabilityRule:
    """The share of the training cohort's `regions` whose log ratio passes `threshold`."""

    regions: pd.Index
    threshold: float

    def values(self, copy_number: Any, name: str = "copy_number") -> Floats:
        from validomics.learners.features.instability import genomic_instability

        table = select(as_table(copy_number, name), self.regions, name)
        return genomic_instability(table, self.threshold).to_numpy()
