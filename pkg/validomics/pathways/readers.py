"""Gene lists, gene sets and annotation tables from files, with or without a header."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from validomics.base.inputs import listing
from validomics.files import find_column, read_rows, read_table, read_text
from validomics.files.cells import is_summary
from validomics.files.formats import unquoted
from validomics.files.source import FilePath, open_source
from validomics.pathways.gmt import parse_gmt
from validomics.pathways.set_columns import sets_in_columns

Rows = list[list[str]]

_GENE_WORDS = re.compile(r"\D*(gene|symbol|entrez|ensembl|probe|feature)\D*", re.IGNORECASE)
_SET_WORDS = re.compile(r"\D*((?<!probe)(?<!probe[ _.])set|term|path|gs_name)\D*", re.IGNORECASE)
_FLOAT = re.compile(r"\d+\.00?|\d(\.\d+)?[eE]\+\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’\s]\d{3})+")
_NO_GENE = {"", "NA", "-", "---"}
_DEFAULT_HEADERS = {"x", "0", "V1", "ID", "NAME"}  # among them, what R and pandas write


def names_sets(header: Any) -> bool:
    return bool(_SET_WORDS.fullmatch(str(header)))


def names_genes(header: Any) -> bool:
    return bool(_GENE_WORDS.fullmatch(str(header))) and not names_sets(header)


def read_gene_list(path: FilePath, column: str | None = None) -> list[str]:
    """Read genes from a text file or a spreadsheet: one a line, all on one line, or in a table.

    Args:
        path: The file.
        column: The genes' column. Needed only if the header does not single one out.
    """
    if column is not None:
        table = read_table(path, [column])
        return _as_integers(table[find_column(table, column)].dropna().tolist())
    rows = _content(path)
    if len(rows) == 1:
        cells = [word for cell in rows[0] for word in re.split(r"[\s,;]+", cell)]
    else:
        cells = _gene_column(rows, path)
    genes = _without_header([cell for cell in cells if cell not in _NO_GENE])
    if not genes:
        raise ValueError(f"{path} holds no genes")
    return genes


def _content(path: FilePath) -> Rows:
    """The rows and columns that hold something, all of one length, without comments and titles."""
    rows = [row for row in read_rows(path) if any(row) and not row[0].startswith(("#", "sep="))]
    if rows and is_summary(next(filter(None, rows[-1]))):
        rows.pop()
    if not rows:
        raise ValueError(f"{path} is empty")
    columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
    rows = list(map(list, zip(*map(_as_integers, columns), strict=True)))
    wide = [at for at, row in enumerate(rows) if any(row[1:])]
    # Rows of one cell above a table are titles; above a few remarks, they are genes.
    return rows[wide[0] :] if wide and wide[0] <= len(wide) else rows


def _as_integers(cells: Sequence[str]) -> list[str]:
    """Entrez IDs saved as numbers: pandas writes 7157.0, R 1e+05 and a spreadsheet 7,157."""
    # Beside a plain 7157, the cell 100,287 lists two genes.
    grouped = len(cells) > 1 and not any(len(cell) > 3 and cell.isdigit() for cell in cells)

    def plain(cell: str) -> str:
        if grouped and _GROUPED.fullmatch(cell):
            return re.sub(r"\D", "", cell)
        whole = _FLOAT.fullmatch(cell) and float(cell).is_integer()
        return str(int(float(cell))) if whole else cell

    return [plain(cell) if cell[:1].isdigit() else cell for cell in cells]


def _gene_column(rows: Rows, path: FilePath) -> list[str]:
    columns = [list(column) for column in zip(*rows, strict=True)]
    columns = [column for column in columns if not counts_rows(column[1:])] or columns
    named = [column for column in columns if names_genes(column[0])]
    if len(named or columns) > 1:
        raise ValueError(
            f"{path} has several columns ({listing(rows[0], 10)}): name the genes' column, "
            "or give one gene a line"
        )
    return (named or columns)[0]


def counts_rows(cells: Sequence[Any]) -> bool:
    """Whether a column only numbers the rows; it would pass for Entrez IDs."""
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


def _without_header(cells: list[str]) -> list[str]:
    """A header that stayed would add a gene to the universe."""
    words = [cell.isalpha() and not cell.isupper() for cell in cells[:50]]
    for at, cell in enumerate(cells[:10]):
        if names_genes(cell) or (cell in _DEFAULT_HEADERS and not any(words[at + 1 :])):
            return cells[at + 1 :]
        if not re.search(r"[^\W\d]{2} +\w", cell):  # not a title either
            return cells[at + (words[at] and not any(words[at + 1 :])) :]
    return cells


def names_set_and_gene(header: Iterable[Any]) -> bool:
    """Whether a header has one column for the set and one for the gene."""
    named = [str(name) for name in header if names_sets(name) or names_genes(name)]
    of_sets = [name for name in named if names_sets(name)]
    # `pathway_genes` is one set's name.
    return len(named) == 2 and len(of_sets) == 1 and not of_sets[0].lower().endswith("genes")


def read_set_file(path: FilePath) -> dict[str, list[str]] | pd.DataFrame:
    name = Path(path).name.lower()
    if ".gmt" in name or ".gmx" in name:
        rows = _tab_separated(read_text(path))
        if ".gmx" in name:
            turned = zip_longest(*(r for r in rows if not r[0].startswith("#")), fillvalue="")
            rows = [list(map(unquoted, column)) for column in turned if any(column)]
        return parse_gmt(rows, str(path))
    rows = _content(path)
    if not names_set_and_gene(rows[0]):
        columns = [c for c in zip(*rows, strict=True) if c[0] or not counts_rows(c[1:])]
        names, below = [column[0] for column in columns], [column[1:] for column in columns]
        if (sets := sets_in_columns(names, below, str(path), headed=False)) is not None:
            return sets
    return _table(rows)


def _tab_separated(text: str) -> Rows:
    return [line.split("\t") for line in text.splitlines() if line and not line.isspace()]


def read_annotation(path: FilePath, columns: Sequence[str] = ()) -> pd.DataFrame:
    table = _platform_table(path)
    if not columns:
        return _table(_content(path)) if table is None else table
    table = read_table(path, columns) if table is None else table
    chosen = table[[find_column(table, name) for name in columns]].fillna("")
    return chosen.apply(lambda cells: _as_integers(cells.tolist()))


def _platform_table(path: FilePath) -> pd.DataFrame | None:
    """The table in one of GEO's .annot or SOFT files, which have no quoting; None for others."""
    with open_source(path) as source:
        if not re.match(rb'\s*"?[\^!]', source.start):
            return None
        lines = (line.decode() for line in source.stream)
        if not any("!platform_table_begin" in line.lower() for line in lines):
            return None
        text = "".join(takewhile(lambda line: "!platform_table_end" not in line.lower(), lines))
    rows = [list(map(unquoted, row)) for row in _tab_separated(text)]
    if len(rows) < 2:
        raise ValueError(f"{path} has no rows in its platform table")
    columns = list(zip_longest(*rows, fillvalue=""))
    return pd.DataFrame([c[1:] for c in columns], [c[0] for c in columns], dtype=object).T


def _table(content: Rows) -> pd.DataFrame:
    """A first row that is not clearly a header stays as data, where a header matches no gene."""
    first, *rows = content
    repeated = any(cell and row[at] == cell for row in rows for at, cell in enumerate(first))
    header = [f"column {at + 1}" for at in range(len(first))]
    if any(map(names_genes, first)) and not repeated:
        header = [cell or default for cell, default in zip(first, header, strict=True)]
    else:
        rows.insert(0, first)
    table = pd.DataFrame(rows, columns=header, dtype=object)
    numbered = len(first) > 2 and counts_rows([row[0] for row in rows if row[0]])
    return table.iloc[:, 1:] if numbered else table
