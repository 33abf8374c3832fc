"""Tables with a column for each gene set, told from those with a row for each set and gene."""

from __future__ import annotations

import re
from collections.abc import Sequence

from validomics.base.inputs import listing
from validomics.pathways.gmt import NEVER_A_GENE
from validomics.pathways.identifiers import kind_of

_GENE = re.compile(
    r"\d+|[A-Z0-9][A-Za-z0-9.@-]*|\S+_[as]t|[NX][MRP]_[\d.]+|ILMN_\d+|A_\d+_P\d+|[a-z]+-?\d[\w.]*"
)
_DIGITS = re.compile(r"\d+")
_HOW = (
    "For a set in each column, save it with tabs as a .gmx file, or pass a mapping; for a row "
    "for each set and gene, name the two columns 'set' and 'gene'"
)


def sets_in_columns(
    names: Sequence[str], columns: Sequence[Sequence[str]], source: str, headed: bool
) -> dict[str, list[str]] | None:
    """The sets, if each column is plainly one; None if plainly not.

    Args:
        names: The first row.
        columns: The cells below each, with "" for an empty one.
        source: The table, for messages.
        headed: Whether the first row is known to be a header.
    """
    described = all(c and (" " in c[0] or NEVER_A_GENE.fullmatch(c[0])) for c in columns)
    genes = [[c for c in column[described:] if not NEVER_A_GENE.fullmatch(c)] for column in columns]
    if len(names) < 2 or max(map(len, genes)) < 2 or not all(map(_lists_genes, names, genes)):
        return None
    if len({kind_of(column) for column in genes if column}) > 1:
        return None
    ragged = len(set(map(len, genes))) > 1
    repeats = len(names) == 2 and not ragged and any(len(set(c)) < len(c) for c in genes)
    if not described and (repeats or not (headed or _name_sets(names, genes))):
        raise ValueError(
            f"{source}, which starts with {listing(names)}, could have its sets in columns or in "
            f"rows. {_HOW}"
        )
    if len(set(names)) < len(names) or not all(names):
        raise ValueError(f"each set of {source} needs a name of its own; it has {listing(names)}")
    return dict(zip(names, genes, strict=True))


def _lists_genes(name: str, cells: list[str]) -> bool:
    """In a table with a row for each set and gene, the names of the sets come again and again."""
    if name in cells or len(set(cells)) <= 0.75 * len(cells) > 0:
        return False
    return 2 * sum(bool(_GENE.fullmatch(cell)) for cell in cells) >= len(cells)


def _name_sets(names: Sequence[str], genes: list[list[str]]) -> bool:
    """Whether a first row cannot be a set's name with its genes."""
    suspects = {_DIGITS.sub("0", n) for n in names[1:] if _GENE.fullmatch(n) and _DIGITS.search(n)}
    below = {_DIGITS.sub("0", gene) for column in genes for gene in column}
    numbered = len({_DIGITS.sub("0", name) for name in names}) == 1
    return not suspects or (numbered and suspects.isdisjoint(below))
