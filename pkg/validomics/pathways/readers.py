"""Gene lists, gene sets and annotation tables from files, with or without a header."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from validomics.base.inputs import listing
from validomics.files import find_column, read_rows, read_table, read_text
from validomics.files.cells import is_summary
from validomics.files.writing import FilePath
from validomics.pathways.gmt import parse_gmt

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


def read_set_file(path: FilePath) -> dict[str, list[str]] | pd.DataFrame:
    if ".gmt" not in Path(path).name.lower():
        return _table(path)
    lines = [line for line in read_text(path).splitlines() if line and not line.isspace()]
    return parse_gmt([line.split("\t") for line in lines], str(path))


def read_annotation(path: FilePath, columns: Sequence[str] = ()) -> pd.DataFrame:
    if not columns:
        return _table(path)
    table = read_table(path, columns)
    chosen = table[[find_column(table, name) for name in columns]].fillna("")
    return chosen.apply(lambda cells: _as_integers(cells.tolist()))


def _table(path: FilePath) -> pd.DataFrame:
    """A first row that is not clearly a header stays as data, where a header matches no gene."""
    first, *rows = _content(path)
    repeated = any(cell and row[at] == cell for row in rows for at, cell in enumerate(first))
    header = [f"column {at + 1}" for at in range(len(first))]
    if any(map(names_genes, first)) and not repeated:
        header = [cell or default for cell, default in zip(first, header, strict=True)]
    else:
        rows.insert(0, first)
    table = pd.DataFrame(rows, columns=header, dtype=object)
    numbered = len(first) > 2 and counts_rows([row[0] for row in rows if row[0]])
    return table.iloc[:, 1:] if numbered else table
