"""GMT files: a line for each set, with its name, usually a description, and then its genes."""

from __future__ import annotations

import re

from validomics.pathways.identifiers import kind_of

NEVER_A_GENE = re.compile(r"|na|null|None|N/A|-|https?://.*")  # NA is one, of influenza


def parse_gmt(rows: list[list[str]], source: str) -> dict[str, list[str]]:
    """The genes of each set, from the cells of each line."""
    rows = [row for row in rows if not row[0].startswith("#")]
    if not any(len(row) > 1 for row in rows):
        raise ValueError(f"{source} holds no gene sets: separate its fields with tabs")
    unsure = [row for row in rows if len(row) > 1 and not NEVER_A_GENE.fullmatch(row[1])]
    described = not unsure or _are_descriptions(unsure)
    sets: dict[str, list[str]] = {}
    for row in rows:
        name = row[0].strip()
        skip = described or len(row) < 2 or NEVER_A_GENE.fullmatch(row[1])
        genes = row[2 if skip else 1 :]
        if not name:
            raise ValueError(f"{source} has a gene set with no name, starting {row[1:4]}")
        if name in sets and set(sets[name]) != set(genes):
            raise ValueError(f"{source} has two different gene sets named {name!r}")
        sets[name] = genes
    return sets


def _are_descriptions(rows: list[list[str]]) -> bool:
    """Whether the second fields are descriptions, which some files leave out.

    In doubt they are kept: a description falls outside every universe, but a lost gene is lost.
    """
    seconds = [row[1].strip() for row in rows]
    fillers = (
        ["NA"] * len(rows),
        [row[0].strip() for row in rows],
        [str(number) for number in range(1, len(rows) + 1)],
        [str(sum(map(bool, row[2:]))) for row in rows],
    )
    if seconds in fillers:
        return True
    thirds = [row[2] for row in rows if len(row) > 2 and row[2]]
    later = set().union(*(row[3:] for row in rows))
    seconds_recur = sum(cell in later for cell in seconds) / len(seconds)
    if not thirds or seconds_recur >= 0.5:
        return False
    if kind_of(seconds) != kind_of(thirds) or (_lower(seconds) and not _lower(thirds)):
        return True
    return not seconds_recur and sum(cell in later for cell in thirds) >= max(len(thirds) / 2, 5)


def _lower(cells: list[str]) -> bool:
    return all(cell != cell.upper() for cell in cells)
