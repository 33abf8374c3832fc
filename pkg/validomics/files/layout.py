"""Where a table lies in a file: its separator, its header, and the titles above it."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from numbers import Integral
from statistics import median_high

from validomics.base.names import column_key, r_name
from validomics.files.cells import NUMBER_LIKE, clean, is_text
from validomics.files.source import Source
from validomics.files.titles import may_be_title

_HEAD_LINES = 50
_HEAD_BYTES = 1 << 15
_COMPARED_COLUMNS = 40
_CORNERS = {"id", "idref", "gene", "geneid", "genesymbol", "hugosymbol", "probe", "probeid"}
_CORNERS |= {"probesetid", "feature", "sample", "sampleid", "patient", "patientid"}
_DIGITS = re.compile(r"\d+")
_QUOTED = re.compile(rb'"[^"]*"')
_NOT_SPACED = re.compile(rb"[\t;|]|,(?!\d)|,(?<!\d,)")  # any separator but a decimal comma
_COMMENT = re.compile(rb'"?(#|sep=.\s*$)')


_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True)
class Stated:
    """What the user says of a file. Whatever is None is found from the file.

    Attributes:
        header_line: The number of the line with the column names; the first line is 1.
        separator: One character, or "tab", "comma", "semicolon" or "space".
    """

    header_line: int | None = None
    separator: str | None = None

    def __post_init__(self) -> None:
        line, separator = self.header_line, self.character
        if line is not None and (type(line) is bool or not isinstance(line, Integral) or line < 1):
            raise ValueError(f"header_line is a line's number, counted from 1; got {line!r}")
        one = isinstance(separator, str) and len(separator.encode()) == 1
        if separator is not None and (not one or separator.isalnum() or separator in '"\r\n'):
            raise ValueError(
                f"separator is one character, such as ';', or 'tab'; got {separator!r}"
            )

    @property
    def character(self) -> str | None:
        return _SEPARATOR_NAMES.get(str(self.separator), self.separator)

    def require_nothing(self, name: str) -> None:
        if self != UNSTATED:
            raise ValueError(f"the format of {name} fixes its header and separator; state neither")


UNSTATED = Stated()


@dataclass(frozen=True)
class Layout:
    """The start of a table. The source's stream stands just past `lines`.

    Attributes:
        separator: What stands between cells.
        header: The column names; "" where there is none, as over R's row names.
        rows: The first few rows below it.
        lines: The lines that they came from.
        first_line: The number in the file of the first of those.
    """

    separator: str
    header: list[str]
    rows: list[list[str]]
    lines: list[bytes]
    first_line: int


def split_rows(
    lines: Iterable[bytes], separator: str, name: str, first_line: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with the number of its last line."""
    reader = csv.reader(map(bytes.decode, lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if (text := "".join(row)) and not text.isspace() and not text.startswith("```"):
                if "\n" in text and text.count(separator) >= max(text.count("\n"), len(row) - 1, 1):
                    raise csv.Error("a quoted cell runs on over other rows")
                cells = list(map(clean if "'" in text else str.strip, row))
                yield first_line + reader.line_num - 1, cells
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {first_line + reader.line_num - 1}: {error}; "
            "is a quotation mark left open above it?"
        ) from None


def read_head(source: Source) -> list[bytes]:
    """Enough lines to judge the layout by: a few if they are long."""
    head, counted, size = [], 0, 0
    for line in source.stream:
        head.append(line)
        if line.strip(b'\r\n\t ,;"') and not _COMMENT.match(line):
            counted += 1
            size += min(len(line), _HEAD_BYTES // 6)
            if counted >= _HEAD_LINES or size >= _HEAD_BYTES:
                break
    return head


def find_separator(head: list[bytes], spaces: bool = True) -> str:
    """The separator in the longest run of lines; a tab if the file has one column."""
    text = _QUOTED.sub(b"q", b"".join(line for line in head if not _COMMENT.match(line)))
    lines = [line for line in text.splitlines() if line.strip()]
    scores = {s: _run([line.count(s.encode()) for line in lines]) for s in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    length = scores[best][0]
    if spaces and not _NOT_SPACED.search(text):
        # Titles and labels hold spaces too, so these must split every row alike.
        run, alike = _run([len(line.split()) - 1 for line in lines])
        if alike >= run - 1 and run > max(length, len(lines) / 2):
            return " "
    return best if length >= min(2, len(lines) - 1) else "\t"


def _run(counts: list[int]) -> tuple[int, int]:
    """The most consecutive lines that hold a separator, and how many hold equally many."""
    run = max((list(group) for holds, group in groupby(counts, bool) if holds), key=len, default=[])
    return len(run), max(Counter(run).values(), default=0)


def find_layout(
    source: Source, columns: Sequence[str] = (), skipped: int = 0, stated: Stated = UNSTATED
) -> Layout:
    """Find the table that starts after the `skipped` lines already taken from the stream."""
    if stated.header_line:
        skipped = sum(1 for _ in islice(source.stream, stated.header_line - 1))
    head = read_head(source)
    separator = stated.character or find_separator(head)
    numbered = list(split_rows(head, separator, source.name, skipped + 1))
    numbered = [(line, row) for line, row in numbered if row[0] != "sep="]
    if stated.header_line and not (numbered and head[0].strip(b"\r\n " + separator.encode())):
        raise ValueError(f"{source.name} has no header on line {stated.header_line}: it is empty")
    if not numbered:
        raise ValueError(f"{source.name} is empty")
    at = 0 if stated.header_line else _position_of(columns, [row for _, row in numbered])
    certain = at is not None
    if at is None:
        quoted = [head[line - skipped - 1].startswith(b'"') for line, _ in numbered]
        at = _header_position(numbered, quoted, source.name)
    line, header = numbered[at]
    rows = [row for _, row in numbered[at + 1 :] if not is_comment(row, len(header))]
    if not certain and rows and not is_subheading(rows[0]):
        written, following = head[line - skipped - 1 : line - skipped + 1]
        if may_be_title(written, header, rows, following):
            raise _two_headers(source.name, line, numbered[at + 1][0])
    if header[0].startswith("#") and header[0] not in columns:
        header[0] = header[0].lstrip("# ") or "#"
    named = extent(header)
    if all(len(row) == len(header) + 1 for row in rows) and any(row[named] for row in rows):
        header = ["", *header]  # R's write.table puts no cell above the row names
    elif header[0] and len(rows) > 1 and all(extent(row) == named + 1 for row in rows):
        raise ValueError(
            f"{source.name}, line {line}: the header ends one column before the rows do, so its "
            "names may be shifted. Name the last column, or the first if the file came from R"
        )
    return Layout(separator, header, rows, head[line - skipped :], line + 1)


def is_subheading(row: list[str]) -> bool:
    """Whether a row says one thing over every column, as Firehose's `normalized_count` does."""
    return len(row) > 2 and len(set(row[1:])) == 1 and is_text(row[1])


def extent(row: list[str]) -> int:
    """A row's length without the empty cells at its end."""
    length = len(row)
    while length and not row[length - 1]:
        length -= 1
    return length


def is_comment(row: list[str], width: int) -> bool:
    """A row as wide as the table is data, even if its name starts with #."""
    return row[0].startswith("#") and (extent(row) == 1 or len(row) not in (width, width + 1))


def _two_headers(name: str, first: int, second: int) -> ValueError:
    return ValueError(
        f"{name}: either line {first} or line {second} could be the header; say which with "
        "`header_line` (--header-line FILE=N), or name the first column 'id' or 'gene'"
    )


def _position_of(columns: Sequence[str], rows: list[list[str]]) -> int | None:
    """The first row that holds all the expected names, if there are any."""
    wanted = set(map(column_key, columns))
    for at, row in enumerate(rows if wanted else ()):
        if not row[0].startswith("#") and wanted <= set(map(column_key, row)) and _filled(row) > 1:
            return at
    return None


def _header_position(numbered: list[tuple[int, list[str]]], quoted: list[bool], name: str) -> int:
    """The first row that is no title. `quoted` tells which rows start with a quotation mark."""
    lines, rows = zip(*numbered, strict=True)
    plain = [at for at, row in enumerate(rows) if not row[0].startswith("#")]
    width = median_high([extent(rows[at]) for at in plain if _filled(rows[at]) > 1] or [1])
    for at, row in enumerate(rows[:-1]):
        below = list(rows[at + 1 : at + _HEAD_LINES])
        if column_key(row[0]) in _CORNERS and extent(row) >= max(width, 2):
            return at
        if column_key(below[0][0]) in _CORNERS and not is_subheading(below[0]):
            continue
        words, numbers = _against_numbers(below)
        names_columns = len(set(row)) == len(row) > 2 and _filled(row) >= width - 1
        if not names_columns and _numeric_ids(below):
            words, numbers = words + numbers, 0
        over_data = numbers > 2 * words or _recurs(below)
        set_apart = len(below) > 1 and lines[at + 1] - lines[at] > lines[at + 2] - lines[at + 1]
        if (set_apart or at not in plain or len(row) < width) and _heads(below, width):
            if (
                at in plain
                and len(below[0]) == width == 2
                and _filled(below[0]) == 2
                and not is_text(below[0][1])
            ):
                raise _two_headers(name, lines[at], lines[at + 1])
            found = False
        elif at in plain and _heads(rows[at:], width):
            found = True
        elif at not in plain:
            found = at + 1 in plain and extent(row) >= max(width, 2) and over_data
        elif extent(row) == width - 1 == _filled(row):
            # R's short header has data below it; a title of that length has the header.
            from_r = all(quoted[at:]) or all(r_name(name) == name for name in row)
            unlike_header = from_r or any(map(str.isdigit, below[0][0]))
            found = over_data or (unlike_header and not words and not numbers)
            found = found and len(below[0]) >= width and not (set_apart and not quoted[at])
        elif extent(row) >= width and (2 * _filled(row) > width or _filled(row) == width - 1):
            found = over_data or bool(numbers) or words < (1 if set_apart else 2)
            found = found or not below[0][0] or is_subheading(below[0])
        else:
            found = extent(row) >= width and _filled(row) > 1 and over_data
        if found:
            return at
    return next((at for at in plain if extent(rows[at]) >= width), 0)


def _heads(rows: Sequence[list[str]], width: int) -> bool:
    """Whether the first row is plainly a header, to judge by its shape and the rows below."""
    top, later = rows[0], rows[1:9]
    if len(later) < 2 or top[0].startswith("#") or any(len(row) != width for row in later):
        return False
    numbered = all(_DIGITS.search(row[0]) for row in later)
    if len(top) == width - 1 == _filled(top):
        return _recurs(list(later)) or not any(map(is_text, later[0][1:]))
    if len(top) != width or not all(top[1:]) or _recurs(list(rows)):
        return False
    names = (is_text(top[-1]) or top[-1].isdigit()) and not _DIGITS.search(top[0])
    return not top[0] or (width == 2 and numbered and names)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _recurs(rows: list[list[str]]) -> bool:
    """Whether the first row is no header: its labels, or the form of its ID, come again below."""
    first, later = rows[0], [row for row in rows[1:] if row != rows[0]]
    form = _DIGITS.sub("0", first[0])
    if "0" in form and any(_DIGITS.sub("0", row[0]) == form for row in later):
        return True
    return any(a == b and is_text(a) for row in later for a, b in zip(first, row, strict=False))


def _against_numbers(rows: list[list[str]]) -> tuple[int, int]:
    """Over the numeric columns: in how many the first row holds a name, and in how many data."""
    words = numbers = 0
    for column, cell in enumerate(rows[0][1:_COMPARED_COLUMNS], 1):
        below = [row[column] for row in rows[1:9] if len(row) > column]
        numeric = [c for c in below if NUMBER_LIKE.fullmatch(c)]
        if cell and (2 * len(numeric) > len(below) or not (below or is_text(cell))):
            words += is_text(cell)
            numbers += not is_text(cell)
    return words, numbers


def _numeric_ids(rows: list[list[str]]) -> bool:
    """Distinct whole numbers all along, above fractions all along, are sample IDs."""
    top = rows[0][1:_COMPARED_COLUMNS]
    if not all(map(str.isdigit, top)) or len(set(top)) < len(top):
        return False
    later = [cell for row in rows[1:9] for cell in row[1:_COMPARED_COLUMNS]]
    return sum("." in cell or "," in cell for cell in later) > 0.9 * len(later)
