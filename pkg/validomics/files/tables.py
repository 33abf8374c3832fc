"""Tables of text, and sample tables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter

import numpy as np
import pandas as pd

from validomics.files import cells, formats
from validomics.files.layout import (
    extent,
    find_layout,
    find_separator,
    is_comment,
    read_head,
    split_rows,
)
from validomics.files.names import column_key, find_column, loose, require_unique
from validomics.files.source import FilePath, Source, open_source
from validomics.inputs import Floats, listing

_ID_NAMES = ("sampleid", "sample", "samplename", "id", "geoaccession", "patientid", "patient")
_ID_ENDING = re.compile(r"(?:^|[\s_.])(?i:id)$|[a-z]I[Dd]$")


def read_rows(path: FilePath) -> list[list[str]]:
    """Every row that holds anything, as text, for files that may have no header.

    Rows end at their last filled cell, nothing is taken for missing, and spaces never separate.
    """
    with open_source(path) as source:
        head = read_head(source)
        separator = find_separator(head, spaces=False)
        rows = split_rows(chain(head, source.stream), separator, source.name)
        return [row[: extent(row)] for _, row in rows]


def read_table(path: FilePath, columns: Sequence[str] = ()) -> pd.DataFrame:
    """Read a table with every cell as text, and missing cells as NA.

    Args:
        path: The file, gzipped or not. `book.xlsx#Name` is one sheet of a workbook.
        columns: Names expected in the header, which help to tell it from titles above it.
    """
    table = read_cells(path, columns)
    return _with_attrs({name: _text(table[name]) for name in table}, table, table.index)


def read_samples(
    path: FilePath, id_column: str | None = None, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Read a sample table: CSV, TSV, xlsx, R's output, cBioPortal, or a GEO series matrix's.

    Columns that hold only numbers become numbers. Labels that differ only in letter case or
    spaces take their commonest spelling, as `attrs["notes"]` tells.

    Args:
        path: The file, gzipped or not. `book.xlsx#Name` is one sheet of a workbook.
        id_column: The column of sample IDs. By default R's row names, or a column with a name
            such as `sample_id`, or else the first.
        columns: Other names expected in the header.

    Returns:
        One row a sample, indexed by its ID as text.

    Raises:
        ValueError: If the file is malformed or ambiguous, or an ID is repeated or blank.
    """
    table = read_cells(path, [*columns, id_column] if id_column else columns)
    if table.attrs.get("positional"):
        raise ValueError(f"{path} is a CLS file, which names no samples; read it with its matrix")
    names = list(table.columns[1:])
    if names and all(
        cells.NUMBER_LIKE.fullmatch(n) and ("." in n or n in set(table[n])) for n in names
    ):
        raise ValueError(
            f"{path} has no header: its first row holds the values {listing(names, 3)}"
        )
    return to_samples(table, find_column(table, id_column) if id_column else default_id(table))


def read_cells(path: FilePath, columns: Sequence[str] = ()) -> pd.DataFrame:
    """A table just as it is written, with "" for an empty cell. `attrs` describe its file."""
    with open_source(path, columns) as source:
        attrs: dict[str, object] = {"source": source.name}
        if formats.is_geo(source):
            found = formats.geo_samples(source)
        elif formats.is_gct(source):
            found = formats.gct_layout(source)[3]
        elif formats.is_cls(source):
            found, notes = formats.cls_samples(source)
            attrs.update(positional=True, notes=tuple(notes))
        else:
            found, attrs["separator"] = _plain_columns(source, columns)
    marks = {
        cells.certain_mark(column)
        for name, column in found.items()
        if ("." in (text := "".join(column)) or "," in text)
        and not any(map(cells.is_text, column[:50]))
        and not _ID_ENDING.search(name)
    }
    if len(marks := marks - {None}) == 1:
        attrs["decimal"] = marks.pop()
    table = pd.DataFrame(found, dtype=object)
    table.attrs = attrs
    return table


def _plain_columns(source: Source, expected: Sequence[str]) -> tuple[formats.Columns, str]:
    layout = find_layout(source, expected)
    header, rows = layout.header, []
    lines, width = chain(layout.lines, source.stream), len(header)
    for line, row in split_rows(lines, layout.separator, source.name, layout.first_line):
        if (row[0].startswith("#") and is_comment(row, width)) or row == header:
            continue
        if len(row) != width:
            if extent(row) > width:
                raise ValueError(
                    f"{source.name}, line {line}: {row[0][:60]!r} has {extent(row)} cells, but "
                    f"the header has {width}; is a {layout.separator!r} in a cell left unquoted?"
                )
            row = (row + [""] * width)[:width]
        rows.append(row)
    if not rows:
        raise ValueError(f"{source.name} has no rows below its header ({listing(header)})")
    columns: formats.Columns = {}
    for position, name in enumerate(header):
        column = list(map(itemgetter(position), rows))
        if not name and not any(column):
            continue
        name = name or (f"column {position + 1}" if columns else "")
        if columns.setdefault(name, column) != column:
            raise ValueError(f"{source.name} has two different columns named {name!r}; rename one")
    return columns, layout.separator


def default_id(table: pd.DataFrame) -> str:
    """The column that names the samples, when neither the user nor a matrix says."""
    names = list(table.columns)
    keys = [column_key(name) for name in names]
    numbered = names[0] == "" and all(map(str.isdigit, table[""]))
    if names[0] == "" and not numbered:
        return ""
    for key in _ID_NAMES:
        if key in keys and (
            key in ("sampleid", keys[0]) or table.iloc[:, keys.index(key)].is_unique
        ):
            return names[keys.index(key)]
    if numbered and len(names) > 1:
        second = table[names[1]]
        counts_rows = (np.diff(table[""].map(int)) == 1).all() and int(table[""].iloc[0]) <= 1
        if counts_rows and second.is_unique and all(map(cells.is_text, second)):
            return names[1]
    return names[0]


def to_samples(table: pd.DataFrame, id_column: str) -> pd.DataFrame:
    """Index a table of cells by one of its columns, and type the others."""
    source, notes = table.attrs["source"], list(table.attrs.get("notes", ()))
    ids = table[id_column]
    if len(ids) > 1 and cells.is_summary(ids.iloc[-1]):
        notes.append(f"The sample table's last row, {ids.iloc[-1]!r}, was skipped as a summary.")
        table = table.iloc[:-1]
    if (
        len(ids) > 1
        and not ids.iloc[0]
        and not any(map(cells.NUMBER_LIKE.fullmatch, table.iloc[0]))
    ):
        notes.append(
            "The sample table's first row has no ID and no number, and was skipped as units."
        )
        table = table.iloc[1:]
    index = pd.Index(table[id_column].tolist(), name=id_column or "sample")
    require_unique(index, f"{source}, column {id_column!r}," if id_column else source)
    table = table.drop(columns=[id_column, ""], errors="ignore").set_axis(index)
    typed = {name: _typed(table[name], notes) for name in table}
    samples = _with_attrs(typed, table, index)
    samples.attrs["notes"] = tuple(notes)
    return samples


def _with_attrs(columns: dict[str, pd.Series], like: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame({name: column.array for name, column in columns.items()}, index=index)
    table.attrs = like.attrs
    return table


def _text(column: pd.Series) -> pd.Series:
    return pd.Series([np.nan if c.casefold() in cells.MISSING else c for c in column.tolist()])


def _typed(column: pd.Series, notes: list[str]) -> pd.Series:
    written = column.tolist()
    if not _ID_ENDING.search(str(column.name)) and (numbers := _numbers(column)) is not None:
        whole = np.array_equal(numbers, numbers.round()) and np.abs(numbers).max() < 2**53
        return pd.Series(numbers.astype(np.int64) if whole else numbers)
    counts = Counter(
        {c: n for c, n in Counter(written).items() if c.casefold() not in cells.MISSING}
    )
    words = [cell for cell in counts if cells.is_text(cell)]
    if words and 2 * len(words) < len(counts) and not _ID_ENDING.search(str(column.name)):
        notes.append(f"The column {column.name!r} is read as text because of {listing(words)}.")
    commonest: dict[str, str] = {}
    spelling = {c: commonest.setdefault(label_spelling(c), c) for c, _ in counts.most_common()}
    if changed := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
        notes.append(f"In the column {column.name!r}, read {', '.join(changed[:10])}.")
    return pd.Series([spelling.get(cell, np.nan) for cell in written])


def _numbers(column: pd.Series) -> Floats | None:
    """The column as numbers, unless it holds labels, dates or codes that only look like them."""
    written = column.tolist()
    numbers = cells.plain_numbers(written)
    if numbers is not None and column.attrs.get("decimal") != ",":
        return numbers
    if numbers is None:
        distinct = set(written)
        if any(map(cells.is_text, distinct)):
            return None
        numeric = [cell for cell in distinct if cell.casefold() not in cells.MISSING_NUMBER]
        if not numeric and not all(cell.casefold() in cells.MISSING for cell in distinct):
            return None
        if not all(cells.reads_as_number(cell) for cell in numeric):
            return None
    return cells.parse_numbers(column).to_numpy()


def label_spelling(label: str) -> str:
    """One spelling for labels that differ in letter case or spaces."""
    return loose(label).replace(" ", "")
