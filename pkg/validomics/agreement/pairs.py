"""Cohen's kappa between every two of many gene lists."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core.enrichment import among, count_marked
from validomics._core.kappa import score_pairs
from validomics.base.containers import PairMatrix
from validomics.base.inputs import listing
from validomics.pathways.collection import encode_lists
from validomics.pathways.identifiers import as_universe, cut_to_universe, distinct_genes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PairwiseKappa:
    """Square tables, with a row and a column for each list.

    Attributes:
        estimate: Kappa; NaN where both lists are empty, or both are the whole universe.
        se: Its large-sample standard error.
        overlap: How many members two lists share. The diagonal holds their lengths.
        universe_size: The number of items that each list marks as chosen or not.
        dropped: The members outside the universe, for each list that has any.
    """

    estimate: PairMatrix
    se: PairMatrix
    overlap: PairMatrix
    universe_size: int
    dropped: dict[Any, list[str]]

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair: the overlap, kappa and its standard error."""
        first, second = np.triu_indices(len(self.estimate), 1)
        names = self.estimate.index
        tables = {"overlap": self.overlap, "kappa": self.estimate, "se": self.se}
        return pd.DataFrame(
            {name: table.to_numpy()[first, second] for name, table in tables.items()},
            index=pd.MultiIndex([names, names], [first, second], names=["first", "second"]),
        )

    def notes(self) -> list[str]:
        notes = [
            f"Dropped {len(genes):,} from {name}, outside the universe: {listing(genes)}."
            for name, genes in self.dropped.items()
        ]
        if self.estimate.isna().any(axis=None):
            notes.append("Kappa is undefined between lists that both mark nothing, or everything.")
        return notes

    def __repr__(self) -> str:
        title = f"Kappa in a universe of {self.universe_size:,}"
        return "\n".join([title, repr(self.estimate.round(3)), *self.notes()])


def pairwise_kappa(lists: Mapping[Any, Any], universe: Any = None) -> PairwiseKappa:
    """Cohen's kappa between every two lists, each marking the universe's genes as chosen or not.

    Args:
        lists: The genes of each list, by name.
        universe: Every gene that could have been chosen, or a study. Required, as the same two
            lists agree better in a larger universe. Genes outside it are dropped and reported.
    """
    if not isinstance(lists, Mapping) or not lists:
        raise ValueError("lists must be a mapping from the name of each list to its genes")
    features = as_universe(universe)
    positions, offsets, members = encode_lists(lists)
    inside = among(list(positions), features)
    dropped = {}
    if not inside.all():
        sizes = count_marked(offsets, members, inside)
        genes = np.array(list(positions), dtype=object)
        for at, name in enumerate(lists):
            if sizes[at] < offsets[at + 1] - offsets[at]:
                given = distinct_genes(genes[members[offsets[at] : offsets[at + 1]]], str(name))
                dropped[name] = cut_to_universe(given, features, f"the list {name!r}")[1]
        members = (inside.cumsum(dtype=np.int32) - 1)[members[inside[members] > 0]]
        offsets = np.concatenate([[0], sizes.cumsum()])
    return score_lists(list(lists), offsets, members, len(features), dropped)


def score_lists(
    names: list[Any],
    offsets: NDArray[np.int64],
    members: NDArray[np.int32],
    universe_size: int,
    dropped: dict[Any, list[str]],
) -> PairwiseKappa:
    """Score lists of distinct positions in the universe, laid end to end."""
    index = pd.Index(names, tupleize_cols=False)
    overlap, estimate, se = (
        pd.DataFrame(table, index, index, copy=False)
        for table in score_pairs(offsets, members, universe_size)
    )
    return PairwiseKappa(
        estimate=estimate, se=se, overlap=overlap, universe_size=universe_size, dropped=dropped
    )
