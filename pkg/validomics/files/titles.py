"""Whether a table's header might be a title, with the true header below it.

Nothing here chooses a reading. It only finds the tables that the user must settle.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from validomics.base.names import column_key
from validomics.files.cells import NUMBER_LIKE, is_text

_NAMES_ROWS = re.compile(
    r"(?:gene|probe|probeset|sample|patient|subject|case|array|feature|transcript|row|model)?"
    r"(?:id|name|symbol|identifier|code|barcode|number|no)?"
)
_DIGITS = re.compile(r"\d+")
_COMPARED_COLUMNS = 40
_NARROW = 3  # a title with a comma or two is as wide as such a table


def may_be_title(line: bytes, header: list[str], rows: list[list[str]], next_line: bytes) -> bool:
    """Whether the first of `rows` could be the header as well as `header` could.

    Args:
        line: The header as it is written.
        header: Its cells.
        rows: The rows below it.
        next_line: The line after it, which may be blank.
    """
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    first, *later = (row[:_COMPARED_COLUMNS] for row in rows)
    if len(header) >= len(rows[0]) and _names_rows(header[0]):
        return False
    columns = [[row[at] for row in later if len(row) > at] for at in range(len(first))]
    if not _could_head(first, columns):
        return False
    prose = b", " in line and b"," in next_line and b", " not in next_line
    set_apart = not next_line.strip(b"\r\n\t ,;")
    short_phrase = len(header) < len(rows[0]) <= _NARROW and " " in header[0] and line[:1] != b'"'
    return (
        prose
        or set_apart
        or (short_phrase and not _DIGITS.search(first[0] + header[0]) and not first[0].isupper())
        or _names_rows(first[0])
        or _stands_out(first, columns)
    )


def _names_rows(cell: str) -> bool:
    """Whether this is what people write above a column of IDs, which may be nothing."""
    return bool(_NAMES_ROWS.fullmatch(column_key(cell)))


def _could_head(row: list[str], columns: list[list[str]]) -> bool:
    """Names are distinct, and are words or whole numbers. Labels and the form of an ID recur."""
    names = row[1:]
    if len(set(names)) < len(names) or not all(is_text(n) or n.isdigit() for n in names):
        return False
    if _DIGITS.search(row[0]) and (
        row[0].isupper() or _DIGITS.sub("0", row[0]) in {_DIGITS.sub("0", c) for c in columns[0]}
    ):
        return False
    return not any(is_text(n) and n in below for n, below in zip(row, columns, strict=True))


def _stands_out(row: list[str], columns: list[list[str]]) -> bool:
    """Whether a row is unlike those below, in its ID or else in its other cells."""
    if _style(row[0]) not in set(map(_style, columns[0])) and not row[0].isupper():
        return True
    unlike = list(map(_unlike, row[1:], columns[1:]))
    if len(row) > _NARROW:
        return all(unlike)
    return any(unlike) or (not row[0].isupper() and all(map(str.isdigit, row[1:])))


def _style(name: str) -> tuple[bool, bool]:
    return name.isupper(), name.islower()


def _unlike(cell: str, below: Sequence[str]) -> bool:
    if cell.isdigit():
        return not any(map(str.isdigit, below))
    return all(map(NUMBER_LIKE.fullmatch, below)) or 2 * len(set(below)) <= len(below)
