"""What one cell means: text, a missing value, or a number in either decimal convention."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import tee

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, listing

MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "null", "#n/a", "#na", "#null!", "#div/0!"}
MISSING |= {"#value!", "#num!", "[not available]", "[not applicable]", "[not evaluated]"}
MISSING |= {"[unknown]", "[discrepancy]", "[pending]"}
# Among labels these can be real ones, as "-" is for a receptor.
MISSING_NUMBER = MISSING | {".", "-", "--", "---", "–", "—", "?", "none", "unknown", "missing"}

# What a spreadsheet would run, behind any apostrophes that guard it already.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

NUMBER_LIKE = re.compile(r"[+\-−]?[.,]?\d[\d.,'’\s]*(?:[eE][+\-−]?\d+)?|[+-]?[iI]nf(?:inity)?")
_EITHER = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_MARKS = {".": "point", ",": "comma"}
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:[,'’\s]\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:[.'’\s]\d{3})+(?:,\d*)?"),
}


def is_summary(name: str) -> bool:
    """Whether a last row of this name is a spreadsheet's sum, not a sample or a gene."""
    return name.rstrip(":").casefold() in (
        "total",
        "totals",
        "grand total",
        "sum",
        "mean",
        "average",
    )


def clean(cell: str) -> str:
    """A cell without stray spaces, and without the apostrophe that `write_table` guards it by."""
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor a missing one."""
    return not NUMBER_LIKE.fullmatch(cell) and cell.casefold() not in MISSING_NUMBER


def certain_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first number that shows it: 1,5 and 1.234,5 do; 1,234 does not."""
    for cell in cells:
        last = max(cell.rfind("."), cell.rfind(","))
        if last >= 0 and NUMBER_LIKE.fullmatch(cell) and not _EITHER.fullmatch(cell):
            if cell.count(cell[last]) == 1:
                return cell[last]
            for mark, grouped in _GROUPED.items():
                if grouped.fullmatch(cell):
                    return mark
    return None


def decimal_mark(cells: Iterable[str], separator: str, place: str) -> str | None:
    """The decimal mark of these cells, or None if they hold no mark at all."""
    cells, again = tee(cells)
    if mark := certain_mark(again):
        return mark
    shown = list(cells)
    unsure = [cell for cell in shown if _EITHER.fullmatch(cell)]
    commas = [cell for cell in unsure if "," in cell]
    if not commas:
        refuse_points_for_thousands(shown, place)
        return "." if unsure else None
    if separator == ";" and len(commas) == len(unsure):
        return ","
    raise ValueError(
        f"{place}: the comma in {commas[0]!r} could mark decimals or thousands; "
        "save the file with decimal points and no thousands separators"
    )


def refuse_points_for_thousands(cells: Sequence[str], place: str) -> None:
    """Whoever writes 1.200 for a decimal writes 950.000 too, and not 950."""
    if not (padded := next((c for c in cells if "." in c and c.endswith("0")), None)):
        return
    pointed = all(_EITHER.fullmatch(cell) for cell in cells if "." in cell and len(cell) > 1)
    whole = [cell for cell in cells if cell.isdecimal() and cell != "0"]
    if pointed and whole and max(map(len, whole)) <= 3:
        raise ValueError(
            f"{place}: beside {whole[0]!r}, the point in {padded!r} could mark decimals or "
            "thousands; save the file with no thousands separators, and all numbers in one format"
        )


class Thousands:
    """Among decimal commas, 5.125 may be 5125, or a slip for 5,125. The reverse holds too.

    It is 5125 only where its column or matrix shows grouping: by a 1.234,5, or by whole numbers
    that run up to the grouped ones, as 950 does to 1.234.
    """

    def __init__(self) -> None:
        self._shown, self._doubt = False, ""

    def see(self, cells: Sequence[str], mark: str | None, place: str) -> None:
        """Take in a table's column, or one row of a matrix."""
        own, other = ",." if mark == "," else ".,"
        marked = [cell for cell in cells if other in cell and NUMBER_LIKE.fullmatch(cell)]
        if not marked:
            return
        if not all(map(_EITHER.fullmatch, marked)):
            self._shown = True
            return
        self._doubt = self._doubt or _stray(marked[0], own, place)
        if any(own in cell and NUMBER_LIKE.fullmatch(cell) for cell in cells):
            raise ValueError(_stray(marked[0], own, place))
        whole = max((int(cell) for cell in cells if cell.isdecimal()), default=0)
        self._shown |= 10 * whole >= min(abs(to_number(cell, mark)) for cell in marked)

    def require_certain(self) -> None:
        if self._doubt and not self._shown:
            raise ValueError(self._doubt)


def _stray(cell: str, mark: str, place: str) -> str:
    return (
        f"{place}: other numbers have a decimal {_MARKS[mark]}, so the mark in {cell!r} could be "
        "for decimals or thousands; save the file with one decimal mark and no thousands separators"
    )


def to_number(cell: str, mark: str | None) -> float:
    """A cell's number, or NaN if it is missing. Anything else raises ValueError."""
    if cell.casefold() in MISSING_NUMBER:
        return np.nan
    cell = cell.replace("−", "-")
    if _GROUPED[mark or "."].fullmatch(cell):
        cell = re.sub(r"[.'’\s]" if mark == "," else r"[,'’\s]", "", cell)
    if "_" in cell or (mark == "," and "." in cell):
        raise ValueError(cell)
    return float(cell.replace(",", ".") if mark == "," else cell)


def parse_numbers(column: pd.Series) -> pd.Series:
    """A column of `read_table` as floats, with decimal commas and thousands separators read.

    Raises:
        ValueError: If a cell is no number, or its comma could be read in two ways.
    """
    if column.dtype.kind in "biuf":
        return column.astype(float)
    codes, distinct = pd.factorize(column)
    cells = [str(cell).strip() for cell in distinct.tolist()]
    if "decimal" not in column.attrs and "source" in column.attrs:
        refuse_points_for_thousands(cells, place_of(column))
    numbers = plain_numbers(cells) if column.attrs.get("decimal") != "," else None
    if numbers is None:
        place = place_of(column)
        mark = certain_mark(cells) or column.attrs.get("decimal")
        mark = mark or decimal_mark(cells, column.attrs.get("separator", ""), place)
        thousands = Thousands()
        thousands.see(cells, mark, place)
        thousands.require_certain()
        numbers = np.empty(len(cells))
        for position, cell in enumerate(cells):
            try:
                numbers[position] = to_number(cell, mark)
            except ValueError:
                row = row_of(column, int((codes == position).argmax()))
                raise ValueError(f"{place}, {row}: {not_a_number(cell, mark)}") from None
    return pd.Series(np.append(numbers, np.nan)[codes], index=column.index, name=column.name)


def plain_numbers(cells: Sequence[str]) -> Floats | None:
    """The cells as floats if all are written as Python writes them, which is quick to try."""
    try:
        numbers = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None
    return None if "_" in "".join(cells) else numbers


def not_a_number(cell: str, mark: str | None) -> str:
    convention = f" with the decimal {_MARKS[mark or '.']} used elsewhere"
    return f"{cell[:60]!r} is not a number{convention if NUMBER_LIKE.fullmatch(cell) else ''}"


def place_of(column: pd.Series) -> str:
    source = f"{column.attrs['source']}, " if "source" in column.attrs else ""
    return f"{source}column {column.name!r}"


def row_of(column: pd.Series, position: int) -> str:
    if column.index.dtype.kind in "iu":
        return f"data row {position + 1}"
    return f"sample {listing([column.index[position]])}"


def reads_as_number(cell: str) -> bool:
    """Whether either convention makes a number of it; neither does of 01.02.2024."""
    for mark in ".,":
        with suppress(ValueError):
            to_number(cell, mark)
            return True
    return False
