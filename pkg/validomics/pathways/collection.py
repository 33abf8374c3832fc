"""A collection of gene sets, numbered once so that many lists can be tested against it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics._core.enrichment import encode
from validomics.pathways.identifiers import as_values, kind_of, spell


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GeneSets(Mapping[Any, list[str]]):
    """Prepared gene sets: a read-only mapping from each set's name to its distinct genes.

    Attributes:
        names: The name of each set.
        genes: Every gene that is in some set.
        offsets: Set i holds the genes at the positions `members[offsets[i]:offsets[i + 1]]`.
        members: Positions in `genes`.
        terms: What each name stands for, where the names are GO accessions.
        database: "GO" or "KEGG", for sets that came from a Bioconductor package.
        package: That package.
    """

    names: pd.Index
    genes: list[str]
    offsets: NDArray[np.int64]
    members: NDArray[np.int32]
    terms: pd.Index | None = None
    database: str | None = None
    package: str | None = None

    def __post_init__(self) -> None:
        # The kernels index by these without checks.
        runs = len(self.offsets) == len(self.names) + 1 and (np.diff(self.offsets) >= 0).all()
        if not (runs and self.offsets[0] == 0 and self.offsets[-1] == len(self.members)):
            raise ValueError("offsets must rise from 0 to the number of members, one step a set")
        if not len(self.members):
            raise ValueError("the gene sets hold no genes")
        if self.members.min() < 0 or self.members.max() >= len(self.positions):
            raise ValueError("members must be positions among distinct genes")

    @classmethod
    def from_mapping(cls, sets: Mapping[Any, Any], **origin: Any) -> Self:
        """Prepare a mapping from the name of each set to its genes."""
        positions, offsets, members = encode_lists(sets)
        names = pd.Index(list(sets), name="set", tupleize_cols=False)
        return cls(names=names, genes=list(positions), offsets=offsets, members=members, **origin)

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each gene in `genes`."""
        return dict(zip(self.genes, range(len(self.genes)), strict=True))

    def to_frame(self) -> pd.DataFrame:
        """One row for each set and gene."""
        genes = np.array(self.genes, dtype=object)[self.members]
        return pd.DataFrame({"set": self.names.repeat(np.diff(self.offsets)), "gene": genes})

    def __getitem__(self, name: Any) -> list[str]:
        at = self.names.get_loc(name)
        return [self.genes[i] for i in self.members[self.offsets[at] : self.offsets[at + 1]]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"{len(self):,} gene sets over {len(self.genes):,} genes ({kind_of(self.genes)})"


def encode_lists(
    lists: Mapping[Any, Any],
) -> tuple[dict[str, int], NDArray[np.int64], NDArray[np.int32]]:
    """Number the genes of named lists: each gene's position, and the offsets and members."""
    values = [v if type(v) is list else as_values(v, repr(name)) for name, v in lists.items()]
    try:
        return encode(values, spell)
    except TypeError as error:
        raise ValueError(f"each list must hold gene names or numbers: {error}") from None
