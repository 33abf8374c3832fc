"""Dates as people write them, read only where their order is certain."""

from __future__ import annotations

import re

import pandas as pd

from validomics.files.cells import place_of, row_of

_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|\d{8}(?!\d)")
_NAMED_MONTH = re.compile(r"(?=.*[A-Za-z]{3})\D*\d+\D+\d")
_SERIAL = re.compile(r"[2-6]\d{4}(?:\.\d+)?")
_ZONE = re.compile(r"(?<=\d:\d\d)(?:\.\d+)?\s*(?:Z|UTC|[+-]\d\d:?\d\d)$")


def parse_dates(column: pd.Series) -> pd.Series:
    """A column of dates, with or without times, as timestamps; missing ones are NaT.

    Takes 2024-02-01, 2024/2/1, 20240201, 1 Feb 2024, Feb 1, 2024, 01.02.2024 (day first) and a
    spreadsheet's day numbers. 01/02/2024 is read only if another date of the column, such as
    13/02/2024, shows the order. Times stay as the local clock gave them.

    Raises:
        ValueError: If a cell is no date, or day and month cannot be told apart.
    """
    if column.dtype.kind == "M":
        return column
    codes, distinct = pd.factorize(column)
    cells = [str(cell).strip().removesuffix(".0") for cell in distinct]

    def fault(cell: str, cause: str) -> ValueError:
        row = row_of(column, int((codes == cells.index(cell)).argmax()))
        return ValueError(f"{place_of(column)}, {row}: {cell!r} {cause}; write dates as YYYY-MM-DD")

    found = {c: m for c in cells if (m := _DAY_OR_MONTH_FIRST.match(c)) and m[2] != "."}
    day_first = [cell for cell, match in found.items() if int(match[1]) > 12]
    month_first = [cell for cell, match in found.items() if int(match[3]) > 12]
    unsure = [cell for cell, match in found.items() if int(match[1]) != int(match[3])]
    if day_first and month_first:
        raise fault(month_first[0], f"has its month first, but {day_first[0]!r} its day")
    if unsure and not day_first and not month_first:
        raise fault(unsure[0], "could have its day or its month first")

    dates = []
    for cell in cells:
        date = pd.NaT
        if _SERIAL.fullmatch(cell):
            date = (pd.Timestamp("1899-12-30") + pd.Timedelta(days=float(cell))).round("s")
        elif (
            (short := _DAY_OR_MONTH_FIRST.match(cell))
            or _YEAR_FIRST.match(cell)
            or _NAMED_MONTH.match(cell)
        ):
            first = short is not None and (short[2] == "." or bool(day_first))
            date = pd.to_datetime(
                _ZONE.sub("", cell), dayfirst=first, format="mixed", errors="coerce"
            )
        if pd.isna(date):
            raise fault(cell, "is not a date")
        dates.append(date.tz_localize(None))
    return pd.Series(
        pd.DatetimeIndex([*dates, pd.NaT])[codes], index=column.index, name=column.name
    )
