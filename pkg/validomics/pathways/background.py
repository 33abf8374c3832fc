"""Gene sets cut to a universe: what every list from that universe is tested against."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validomics._core import enrichment as kernel
from validomics.base.inputs import Floats, as_count, listing
from validomics.base.names import has_versions, without_version
from validomics.files import spreadsheet_dates
from validomics.pathways.collection import GeneSets
from validomics.pathways.identifiers import (
    ENTREZ,
    as_universe,
    cut_to_universe,
    distinct_genes,
    kind_of,
    require_match,
    require_named,
)
from validomics.pathways.translation import Translation, translate

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Selection:
    """A list as distinct genes of the universe, and what was left out on the way."""

    genes: list[str]
    outside: list[str]
    unmapped: list[str]
    dates: list[str]

    def notes(self, name: str) -> list[str]:
        reasons = {"outside the universe": self.outside, "without exactly one gene": self.unmapped}
        notes = [
            f"Dropped {len(dropped):,} from {name}, {reason}: {listing(dropped)}."
            for reason, dropped in reasons.items()
            if dropped
        ]
        return notes + date_notes(self.dates, name)


def date_notes(dates: list[str], name: str) -> list[str]:
    if not dates:
        return []
    return [
        f"{listing(dates)} in {name}: a spreadsheet seems to have turned gene symbols into dates. "
        "They are not guessed, as 2-Mar can be MARCH2 or MARC2; restore them at the source."
    ]


class Background:
    """The eligible sets and their sizes within a universe.

    Attributes:
        features: The universe as it was given.
        genes: The universe as distinct genes.
        eligible: Positions in `sets` of those whose size lies within the limits.
        sizes: Their sizes.
    """

    def __init__(
        self,
        sets: GeneSets,
        universe: Any,
        annotation: Any = None,
        min_size: int = 1,
        max_size: int | None = None,
    ) -> None:
        smallest = as_count(min_size, "min_size", 1)
        largest = np.inf if max_size is None else as_count(max_size, "max_size", smallest)
        require_named(universe)
        if has_versions(sets.genes):
            sets = _without_versions(sets)
        self.sets, self.features = sets, as_universe(universe)
        self._translation = _translation(self.features, annotation, sets)
        self.genes = self.features
        if self._translation:
            self.genes = dict.fromkeys(self._translation.gene_of.values())
        in_universe = kernel.among(sets.genes, self.genes)
        self._shared = int(np.count_nonzero(in_universe))
        fix = "Use gene sets with the same identifiers, or map one to the other with an annotation"
        require_match(self.genes, sets.genes, self._shared, ("the universe", "the gene sets"), fix)
        sizes = kernel.count_marked(sets.offsets, sets.members, in_universe)
        self.eligible = np.flatnonzero((sizes >= smallest) & (sizes <= largest))
        self.sizes = sizes[self.eligible]
        if not len(self.eligible):
            raise ValueError(
                "no gene set lies within the size limits: in this universe they have "
                f"{sizes.min():,} to {sizes.max():,} genes"
            )

    def select(self, genes: Any, name: str = "the list") -> Selection:
        given = distinct_genes(genes, name)
        inside, outside = cut_to_universe(given, self.features, name)
        unmapped = []
        if self._translation:
            gene_of = self._translation.gene_of
            unmapped = [feature for feature in inside if feature not in gene_of]
            inside = list(dict.fromkeys(gene_of[f] for f in inside if f in gene_of))
        return Selection(inside, outside, unmapped, spreadsheet_dates(given))

    def overlaps(self, genes: list[str]) -> Counts:
        """How many of the genes each eligible set holds."""
        flags = kernel.mark(genes, self.sets.positions)
        return kernel.count_marked(self.sets.offsets, self.sets.members, flags)[self.eligible]

    def log_pvalues(self, overlaps: Counts, list_size: int) -> Floats:
        """Natural log of the upper hypergeometric tail of each eligible set."""
        return kernel.log_upper_tails(overlaps, self.sizes, list_size, len(self.genes))

    def overlap_names(self, genes: list[str], rows: Counts) -> list[str]:
        """Those of the genes that each of the sets at `rows` holds, joined by semicolons."""
        sets, names = self.sets, self.sets.genes
        if self._translation and (symbols := self._translation.symbol_of):
            names = [symbols.get(gene, gene) for gene in names]
        flags = kernel.mark(genes, sets.positions)
        return kernel.name_marked(sets.offsets, sets.members, flags, rows, names)

    def dropped(self) -> dict[str, int]:
        """Features that map to no single gene, and genes of the sets that were not measured."""
        mapped = self._translation.gene_of if self._translation else self.features
        return {
            "universe": len(self.features) - len(mapped),
            "gene_sets": len(self.sets.genes) - self._shared,
        }

    def notes(self) -> list[str]:
        dropped, notes = self.dropped(), []
        if self._translation and (dropped["universe"] or len(self.genes) < len(self.features)):
            notes.append(
                f"The universe's {len(self.features):,} features stand for {len(self.genes):,} "
                f"genes; dropped {dropped['universe']:,} without exactly one known gene."
            )
        if dropped["gene_sets"]:
            notes.append(
                f"Dropped {dropped['gene_sets']:,} of the gene sets' {len(self.sets.genes):,} "
                "genes, outside the universe."
            )
        suspects = kernel.punctuated(self.features)
        return notes + date_notes(spreadsheet_dates(suspects), "the universe")


def _without_versions(sets: GeneSets) -> GeneSets:
    return GeneSets.from_mapping({name: list(map(without_version, sets[name])) for name in sets})


def _translation(features: Collection[str], annotation: Any, sets: GeneSets) -> Translation | None:
    if annotation is None and sets.package and kind_of(features) != ENTREZ:
        annotation = sets.package
    translation = None if annotation is None else translate(features, annotation, sets)
    if translation is None and has_versions(features):
        translation = Translation({name: without_version(name) for name in features}, {})
    if sets.database != "GO":
        return translation
    from validomics.bioc.annotation import known_genes

    # As in limma's goana, an Entrez ID that the package does not know is no gene.
    known = known_genes(sets.package)
    translation = translation or Translation({gene: gene for gene in features}, {})
    gene_of = {feature: gene for feature, gene in translation.gene_of.items() if gene in known}
    return Translation(gene_of, translation.symbol_of)
