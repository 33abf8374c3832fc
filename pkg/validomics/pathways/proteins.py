"""A list by protein function, with GO molecular function standing in for MetaCore's classes."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import pandas as pd

from validomics._core.enrichment import log_upper_tails
from validomics.bioc import annotation as bioconductor
from validomics.pathways.background import Background
from validomics.pathways.collection import GeneSets
from validomics.pathways.enrichment import overlap_columns, with_notes
from validomics.pathways.sources import DEFAULT_PACKAGE
from validomics.pathways.translation import is_package

_CLASSES = {
    "transcription factors": "GO:0003700",
    "receptors": "GO:0038023",
    "ligands": "GO:0048018",
    "kinases": "GO:0016301",
    "proteases": "GO:0008233",
    "phosphatases": "GO:0016791",
    "other enzymes": "GO:0003824",
}


def protein_functions(genes: Any, universe: Any = None, *, annotation: Any = None) -> pd.DataFrame:
    """Whether a list holds more, or fewer, of each class of protein than chance would give it.

    The classes are GO molecular functions from Bioconductor: transcription factors, receptors,
    ligands, kinases, proteases, phosphatases, other enzymes and the rest. A protein can be in
    several of the first six. The arguments are those of `enrich`.

    Returns:
        A row for each class in the universe, with the columns of `enrich` except `fdr`. Where
        z < 0 the p-value is the lower tail, `P(X ≤ r)`; the column `tail` says which.
    """
    package = annotation if is_package(annotation) else DEFAULT_PACKAGE
    background = Background(_classes(bioconductor.organism_package(package)), universe, annotation)
    selection = background.select(genes)
    n, total, sizes = len(selection.genes), len(background.genes), background.sizes
    overlaps = background.overlaps(selection.genes)
    lower = overlaps * total < n * sizes
    # At most r of a class in the list is at least R − r of it outside.
    log_lower = log_upper_tails(sizes - overlaps, sizes, total - n, total)
    log_p = np.where(lower, log_lower, background.log_pvalues(overlaps, n))
    columns = overlap_columns(background, selection, overlaps, sizes, log_p)
    columns["tail"] = np.where(lower, "lower", "upper")
    columns["genes"] = background.overlap_names(selection.genes, background.eligible)
    index = background.sets.names[background.eligible].rename("GO molecular function")
    return with_notes(columns, index, background, selection)


@functools.lru_cache(maxsize=2)
def _classes(package: str) -> GeneSets:
    terms = bioconductor.go_sets(package, ["MF"], only=list(_CLASSES.values()))
    classes = {name: set(map(str, terms.get(term, ()))) for name, term in _CLASSES.items()}
    classes["other enzymes"] -= classes["kinases"] | classes["proteases"] | classes["phosphatases"]
    classes["the rest"] = set(bioconductor.known_genes(package)).difference(*classes.values())
    return GeneSets.from_mapping(classes, database="GO", package=package)
