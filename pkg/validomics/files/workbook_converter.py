"""A script that turns the workbook on its standard input into text, for `workbook.py`.

calamine fills the whole rectangle around a sheet's cells, and aborts the process if it cannot.
One stray cell can ask for 500 GB, so it runs here, with little memory, and imports nothing heavy.
"""

from __future__ import annotations

import csv
import datetime
import io
import json
import marshal
import resource
import sys
from collections import Counter
from contextlib import suppress
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

_BASE_BYTES, _BYTES_A_CELL = 1 << 27, 100
_BASE_SECONDS, _CELLS_A_SECOND = 20, 1_000_000
_HEADER_ROWS = 3


def main() -> None:
    wanted, most_cells = json.loads(sys.argv[1])
    for kind, most in (
        (resource.RLIMIT_AS, _BASE_BYTES + _BYTES_A_CELL * most_cells),
        (resource.RLIMIT_CPU, _BASE_SECONDS + most_cells // _CELLS_A_SECOND),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
            resource.setrlimit(kind, (most, most))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        sheets = {
            s.name: _converted(_with_merges(book, s.name), most_cells)
            for s in book.sheets_metadata
            if (s.name == wanted if wanted else s.visible == SheetVisibleEnum.Visible)
        }
    except CalamineError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(marshal.dumps((book.sheet_names, sheets)))


def _with_merges(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _fill_merges(sheet: CalamineSheet, rows: list[list[Any]]) -> None:
    """A cell merged down a column, as a patient's ID over their samples, holds for every row."""
    with suppress(MergedCellsNotSupported):
        down = [(a, b) for a, b in sheet.merged_cell_ranges if a[1] == b[1] < len(rows[0])]
        merges = Counter(column for (_, column), _ in down)
        for (first, column), (last, _) in down:
            if merges[column] > 1 or first > _HEADER_ROWS:  # not a header of two rows
                for row in rows[first + 1 : last + 1]:
                    row[column] = rows[first][column]


def _converted(sheet: CalamineSheet, most_cells: int) -> tuple[tuple[int, int], list[str], bytes]:
    """A sheet's shape, the cells of its first rows, and its text."""
    if sheet.end is None:
        return (0, 0), [], b""
    if (sheet.end[0] + 1) * (sheet.end[1] + 1) > most_cells:
        raise MemoryError
    text = io.StringIO()
    rows = sheet.to_python(skip_empty_area=False)
    _fill_merges(sheet, rows)
    csv.writer(text, delimiter="\t").writerows(map(_cell, row) for row in rows)
    top = [str(cell) for row in sheet.to_python(nrows=20) for cell in row]
    return (sheet.height, sheet.width), top, text.getvalue().encode()


def _cell(value: Any) -> Any:
    """A workbook holds the ID 157 as 157.0."""
    if type(value) is float:
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value


if __name__ == "__main__":
    main()
