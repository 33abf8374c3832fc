"""Tables of text, and sample tables."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, listing
from validomics.base.names import column_key, find_column, loose, require_unique
from validomics.data.patients import names_patients
from validomics.files import cells, formats
from validomics.files.layout import (
    UNSTATED,
    Layout,
    Stated,
    extent,
    find_layout,
    find_separator,
    is_comment,
    read_head,
    split_rows,
)
from validomics.files.source import FilePath, Source, open_source

_ID_NAMES = ("sampleid", "sample", "samplename", "id", "geoaccession", "patientid", "patient")
_SHORT_ROWS_CHECKED = 20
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


def read_table(
    path: FilePath,
    columns: Sequence[str] = (),
    *,
    header_line: int | None = None,
    separator: str | None = None,
) -> pd.DataFrame:
    """Read a table with every cell as text, and missing cells as NA.

    Args:
        path: The file, gzipped or not. `book.xlsx#Name` is one sheet of a workbook.
        columns: Names expected in the header, which help to tell it from titles above it.
        header_line: The line with the column names, counted from 1, if the file leaves doubt.
        separator: What stands between cells, such as ";" or "tab", if the file leaves doubt.
    """
    table = read_cells(path, columns, Stated(header_line, separator))
    return _with_attrs({name: _text(table[name]) for name in table}, table, table.index)


def read_samples(
    path: FilePath,
    id_column: str | None = None,
    columns: Sequence[str] = (),
    *,
    header_line: int | None = None,
    separator: str | None = None,
) -> pd.DataFrame:
    """Read a sample table: CSV, TSV, xlsx, R's output, cBioPortal, or a GEO series matrix's.

    Columns that hold only numbers become numbers. Labels that differ only in letter case or
    spaces take their commonest spelling, as `attrs["notes"]` tells.

    Args:
        path: The file, gzipped or not. `book.xlsx#Name` is one sheet of a workbook.
        id_column: The column of sample IDs. By default R's row names, or a column with a name
            such as `sample_id`, or else the first.
        columns: Other names expected in the header.
        header_line: The line with the column names, counted from 1, if the file leaves doubt.
        separator: What stands between cells, such as ";" or "tab", if the file leaves doubt.

    Returns:
        One row a sample, indexed by its ID as text.

    Raises:
        ValueError: If the file is malformed or ambiguous, or an ID is repeated or blank.
    """
    expected = [*columns, id_column] if id_column else columns
    return as_samples(read_cells(path, expected, Stated(header_line, separator)), id_column)


def as_samples(table: pd.DataFrame, id_column: str | None) -> pd.DataFrame:
    """A table of cells as samples, where no matrix helps to find their IDs."""
    path = table.attrs["source"]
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


def read_cells(
    path: FilePath, columns: Sequence[str] = (), stated: Stated = UNSTATED
) -> pd.DataFrame:
    """A table just as it is written, with "" for an empty cell. `attrs` describe its file."""
    with open_source(path, columns) as source:
        attrs: dict[str, object] = {"source": source.name}
        if formats.is_geo(source):
            found = formats.geo_samples(source)
        elif formats.is_gct(source):
            found = formats.gct_layout(formats.without_quoting(source))[3]
        elif formats.is_cls(source):
            found, notes = formats.cls_samples(source)
            attrs.update(positional=True, notes=tuple(notes))
        else:
            found, told = _plain_columns(source, columns, stated)
            attrs.update(told)
        if "separator" not in attrs:
            stated.require_nothing(source.name)
    marks = {
        cells.certain_mark(column)
        for name, column in found.items()
        if not any(map(cells.is_text, column[:50]))
        and ("." in (text := "".join(column)) or "," in text)
        and not _ID_ENDING.search(name)
    }
    if len(marks := marks - {None}) == 1:
        attrs["decimal"] = marks.pop()
    block = np.empty((len(found), len(next(iter(found.values())))), dtype=object)
    for row, column in zip(block, found.values(), strict=True):
        row[:] = column
    table = pd.DataFrame(block.T, columns=pd.Index(found, dtype=object), dtype=object, copy=False)
    table.attrs = attrs
    return table


def _plain_columns(
    source: Source, expected: Sequence[str], stated: Stated
) -> tuple[formats.Columns, dict[str, object]]:
    layout = find_layout(source, expected, stated=stated)
    body = b"".join(layout.lines) + source.stream.read()
    found = _regular_columns(body.decode(), layout) or _checked_columns(body, layout, source.name)
    versions: dict[str, list[list[str]]] = {}
    for position, (name, column) in enumerate(zip(layout.header, found, strict=True)):
        if name or any(column):
            same = versions.setdefault(name or (f"column {position + 1}" if versions else ""), [])
            if column not in same:
                same.append(column)
    wanted, columns = set(map(column_key, expected)), {}
    for name, same in versions.items():
        if len(same) == 1:
            columns[name] = same[0]
            continue
        # No column keeps a repeated name, so that asking for it later cannot get the wrong one.
        numbered = {f"{name} ({number})": column for number, column in enumerate(same, 1)}
        if column_key(name) in wanted or not versions.keys().isdisjoint(numbered):
            raise ValueError(f"{source.name} has two different columns named {name!r}; rename one")
        columns |= numbered
    repeated = tuple(name for name, same in versions.items() if len(same) > 1)
    return columns, {"separator": layout.separator} | ({"repeated": repeated} if repeated else {})


def _regular_columns(text: str, layout: Layout) -> list[list[str]] | None:
    """The columns at one stroke, if each line is one whole row with nothing to undo or skip."""
    separator, width = layout.separator, len(layout.header)
    if separator == " " or "'" in text or "#" in text:
        return None
    if '"' in text:
        parts = text.split('"')
        quoted = "".join(parts[1::2])
        opening = text.count(f'{separator}"') + text.count('\n"') + text.startswith('"')
        if 2 * opening != len(parts) - 1 or separator in quoted or "\n" in quoted:
            return None
        text = "".join(parts)
    text = (text.replace("\r\n", "\n") if "\r" in text else text).rstrip("\n")
    # Each line's end becomes a cell of its own, and these must fall in one column.
    flat = text.replace("\n", f"{separator}\n{separator}").split(separator)
    ends = text.count("\n")
    if len(flat) != ends * (width + 1) + width or flat[width :: width + 1].count("\n") != ends:
        return None
    columns = [flat[position :: width + 1] for position in range(width)]
    if not text.isascii() or any(space in text for space in " \t\r" if space != separator):
        columns = [list(map(str.strip, column)) for column in columns]
    return None if "" in columns[0] or layout.header[0] in columns[0] else columns


def _checked_columns(body: bytes, layout: Layout, name: str) -> list[list[str]]:
    header, width, rows, short = layout.header, len(layout.header), [], []
    for line, row in split_rows(io.BytesIO(body), layout.separator, name, layout.first_line):
        if (row[0].startswith("#") and is_comment(row, width)) or row == header:
            continue
        if len(row) != width:
            if extent(row) > width:
                raise ValueError(
                    f"{name}, line {line}: {row[0][:60]!r} has {extent(row)} cells, but "
                    f"the header has {width}; is a {layout.separator!r} in a cell left unquoted?"
                )
            if 1 < len(row) < width:
                short.append((line, row))
            row = (row + [""] * width)[:width]
        rows.append(row)
    if not rows:
        raise ValueError(f"{name} has no rows below its header ({listing(header)})")
    columns = [list(map(itemgetter(position), rows)) for position in range(width)]
    # Some programs trim a row's empty end. But a lone number among words has slipped.
    for line, row in short[:_SHORT_ROWS_CHECKED]:
        kinds = Counter(map(_kind, columns[len(row) - 1]))
        kind = _kind(row[-1])
        if kind is not None and kinds[kind] == 1 < kinds[not kind]:
            raise ValueError(
                f"{name}, line {line}: {row[0][:60]!r} has {len(row)} cells, but the header has "
                f"{width}, and {row[-1][:60]!r} does not fit under {header[len(row) - 1]!r}; "
                "is a cell missing?"
            )
    return columns


def _kind(cell: str) -> bool | None:
    """True for a word, False for a number, and None for a missing value."""
    return None if cell.casefold() in cells.MISSING_NUMBER else cells.is_text(cell)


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
        named = _ID_ENDING.search(names[1]) or keys[1] == "pid" or names_patients(names[1])
        texts = counts_rows(table[""]) and all(map(cells.is_text, second))
        if second.is_unique and (named or texts):
            return names[1]
    return names[0]


def counts_rows(column: pd.Series) -> bool:
    """Whether these cells are R's or pandas' own row numbers."""
    written = column.tolist()
    return any(written == list(map(str, range(at, at + len(written)))) for at in (0, 1))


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
    table = table.set_axis(index)
    typed = {name: _typed(table[name], notes) for name in table if name not in (id_column, "")}
    samples = _with_attrs(typed, table, index)
    samples.attrs["notes"] = tuple(notes)
    return samples


def _with_attrs(columns: dict[str, Any], like: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(columns, index=index, copy=False)
    table.attrs = like.attrs
    return table


def _text(column: pd.Series) -> list[Any]:
    return [np.nan if cell.casefold() in cells.MISSING else cell for cell in column.tolist()]


def _typed(column: pd.Series, notes: list[str]) -> Any:
    written = column.tolist()
    if not _ID_ENDING.search(str(column.name)) and (numbers := _numbers(column)) is not None:
        whole = np.array_equal(numbers, numbers.round()) and np.abs(numbers).max() < 2**53
        return numbers.astype(np.int64) if whole else numbers
    counts = Counter(
        {c: n for c, n in Counter(written).items() if c.casefold() not in cells.MISSING}
    )
    if not any("+" in cell for cell in counts):
        counts.pop("--", None)  # the GDC's mark for a gap, unless it stands beside ++ and +-
    words = [cell for cell in counts if cells.is_text(cell)]
    if words and 2 * len(words) < len(counts) and not _ID_ENDING.search(str(column.name)):
        notes.append(f"The column {column.name!r} is read as text because of {listing(words)}.")
    commonest: dict[str, str] = {}
    spelling = {c: commonest.setdefault(label_spelling(c), c) for c, _ in counts.most_common()}
    if changed := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
        notes.append(f"In the column {column.name!r}, read {', '.join(changed[:10])}.")
    return [spelling.get(cell, np.nan) for cell in written]


def _numbers(column: pd.Series) -> Floats | None:
    """The column as numbers, unless it holds labels, dates or codes that only look like them."""
    written = column.tolist()
    numbers = cells.plain_numbers(written)
    if numbers is not None and "decimal" not in column.attrs:
        cells.refuse_points_for_thousands(written, cells.place_of(column))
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
    return cells.parse_numbers(column).to_numpy(copy=True)


def label_spelling(label: str) -> str:
    """One spelling for labels that differ in letter case or spaces."""
    return loose(label).replace(" ", "")
