"""The body of a matrix: labels at the left of each line, and then numbers.

A run of numbers with commas between is a JSON array, and simdjson reads those faster than any
CSV library does, whatever the matrix's shape. Its grammar is strict, so a line that it refuses
goes cell by cell through the `csv` module, which also finds what to tell the user.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import simdjson

from validomics.base import limits
from validomics.base.inputs import Floats
from validomics.files import cells
from validomics.files.layout import Layout, extent, is_comment, split_rows
from validomics.files.source import Source

_BLOCK_BYTES = 1 << 17
# JSON has no NaN. The sign and the space keep this from joining a neighbour into a valid number.
_GAP = b"-9e307 "

Piece = tuple[list[list[str]], Floats]


class MatrixReader:
    """Reads the rows below a header.

    Attributes:
        bare: The text of lines that held a single cell, such as footnotes.
    """

    def __init__(self, source: Source, layout: Layout, labels: int, columns: list[int]) -> None:
        """`labels` counts the leading columns of text; `columns` are those with values."""
        self.source, self.layout, self.labels, self.columns = source, layout, labels, columns
        self.bare: list[str] = []
        self._separator = layout.separator.encode()
        self._parser = simdjson.Parser()
        self._contiguous = columns[-1] - labels + 1 == len(columns)
        self._ends_in_separator = any(len(row) > len(layout.header) for row in layout.rows) or (
            not layout.header[-1]
        )
        self._has_empty_cells = False
        shown = (row[c] for row in layout.rows for c in columns if c < len(row))
        self._mark = cells.decimal_mark(shown, layout.separator, source.name)

    def read(self) -> Piece:
        """Each label column, and the values with the file's rows as rows."""
        width, lines = len(self.columns), self.layout.lines
        lengths = [len(line) for line in lines if len(line) >= width] or [int(self.source.size) + 1]
        expected = int(self.source.size * len(lengths) / sum(lengths))
        self._check_room(expected, expected)
        values = np.empty((expected + expected // 8 + 1, width))
        labels: list[list[str]] = [[] for _ in range(self.labels)]
        count, number = 0, self.layout.first_line
        for block in chain([lines], iter(lambda: self.source.stream.readlines(_BLOCK_BYTES), [])):
            for names, numbers in self._pieces(block, number):
                end = count + len(numbers)
                if end > len(values):
                    self._check_room(end, end // 4)
                    values.resize((end + end // 4, width), refcheck=False)
                values[count:end], count = numbers, end
                for column, more in zip(labels, names, strict=True):
                    column += more
            number += len(block)
        values.resize((count, width), refcheck=False)
        return labels, values

    def _check_room(self, rows: int, new_rows: int) -> None:
        width = len(self.columns)
        # Only a clear excess counts while the rows are an estimate.
        if (
            min(0.8 * rows, width) > limits.MAX_SAMPLES
            or max(0.8 * rows, width) > limits.MAX_FEATURES
        ):
            what = f"{self.source.name}, to judge by its size,"
            limits.check_size(min(rows, width), max(rows, width), what)
        limits.require_memory(
            new_rows * (8 * width + 100 * self.labels),
            f"reading {self.source.name} (about {rows:,} rows × {width:,} columns)",
        )

    def _pieces(self, lines: list[bytes], number: int) -> Iterator[Piece]:
        if lines and self._contiguous and (piece := self._at_once(lines)):
            yield piece
        elif len(lines) > 1 and self._contiguous and not _spans_lines(lines):
            step = -(-len(lines) // 8)
            for offset in range(0, len(lines), step):
                yield from self._pieces(lines[offset : offset + step], number + offset)
        else:
            for line_number, row in split_rows(
                lines, self.layout.separator, self.source.name, number
            ):
                if extent(row) == 1 and len(row) < len(self.layout.header):
                    self.bare.append(row[0])
                elif not is_comment(row, len(self.layout.header)):
                    yield [[c] for c in row[: self.labels]], self._by_cell(row, line_number)[None]

    def _at_once(self, lines: Sequence[bytes]) -> Piece | None:
        """The lines through simdjson, or None unless each is plainly a row of numbers."""
        labels = []
        for _ in range(self.labels):
            names, _, lines = zip(*[s.partition(self._separator) for s in lines], strict=True)
            text = b"\n".join(names).decode()
            if '"' in text:
                inner = text[1:-1].split('"\n"')
                if text[0] + text[-1] != '""' or not text.count('"') == 2 * len(inner) == 2 * len(
                    names
                ):
                    return None
                text = "\n".join(inner)
            labels.append(list(map(cells.clean if "'" in text else str.strip, text.split("\n"))))
        if not all(labels[0]) and not all(map(any, zip(*labels, strict=True))):
            return None  # perhaps a blank row
        if self._ends_in_separator:
            lines = [line.rstrip(self._separator + b"\r\n") for line in lines]
        values = self._parse(self._as_json(lines), len(lines))
        if values is None and not self._has_empty_cells and self._separator != b" ":
            self._has_empty_cells = True
            values = self._parse(self._as_json(lines), len(lines))
            self._has_empty_cells = values is not None
        return None if values is None else (labels, values)

    def _as_json(self, lines: Sequence[bytes]) -> bytearray:
        """The lines as an array of arrays, or nothing if that would change what they say."""
        separator = self._separator
        if self._has_empty_cells:
            lines = [line.rstrip(b"\r\n") for line in lines]
        rows = [b"[[" + lines[0], *lines[1:]]
        rows[-1] += b"]]"
        document = bytearray(b"]" + separator + b"[").join(rows)
        if separator == b",":
            if self._mark == ",":
                return bytearray()
        elif (b"." if self._mark == "," else b",") in document:
            return bytearray()
        else:
            if self._mark == ",":
                _replace_byte(document, b",", b".")
            _replace_byte(document, separator, b",")
        for word in (b"NaN", b"NA", b"nan", b"null"):
            if word[:1] in document:
                document = _replace_word(document, word)
        return _fill_empty_cells(document) if self._has_empty_cells else document

    def _parse(self, document: bytearray, rows: int) -> Floats | None:
        try:
            array: Any = self._parser.parse(document)
            if len(array) != rows or set(map(len, array)) != {len(self.columns)}:
                return None
            values = np.frombuffer(array.as_buffer(of_type="d")).reshape(rows, len(self.columns))
        except (ValueError, TypeError, RuntimeError):
            return None
        if _GAP[-1:] in document:
            values[values == float(_GAP)] = np.nan
        return values

    def _by_cell(self, row: list[str], number: int) -> Floats:
        header, place = self.layout.header, f"{self.source.name}, line {number}"
        if len(row) <= self.columns[-1] or extent(row) > len(header):
            raise ValueError(
                f"{place}: {row[0][:60]!r} has {len(row):,} cells, but the header has "
                f"{len(header):,}; is the file cut short, or a separator missing or unquoted?"
            )
        found = [row[column] for column in self.columns]
        values = cells.plain_numbers(found) if self._mark != "," else None
        if values is None:
            self._mark = self._mark or cells.decimal_mark(found, self.layout.separator, place)
            values = np.empty(len(found))
            for at, cell in enumerate(found):
                try:
                    values[at] = cells.to_number(cell, self._mark)
                except ValueError:
                    fault = cells.not_a_number(cell, self._mark)
                    raise ValueError(
                        f"{place}, column {header[self.columns[at]]!r}: {fault}"
                    ) from None
        if (infinite := np.isinf(values)).any():
            raise ValueError(
                f"{place}, column {header[self.columns[infinite.argmax()]]!r}: the value is "
                "infinite, as the log of zero is; write a number, or NA if it is missing"
            )
        return values


def _spans_lines(lines: list[bytes]) -> bool:
    return any(line.count(b'"') % 2 for line in lines if b'"' in line)


def _replace_word(document: bytearray, word: bytes) -> bytearray:
    """Put `_GAP` for a word. Searching for one byte is far quicker than for several."""
    codes = np.frombuffer(document, dtype=np.uint8)
    starts = np.flatnonzero(codes[: -len(word)] == word[0])
    for offset in range(1, len(word)):
        starts = starts[codes[starts + offset] == word[offset]]
    if not len(starts) or b"\0" in document:
        return document
    codes[starts[:, None] + np.arange(len(word))] = ord(" ")
    codes[starts] = 0
    return document.replace(b"\0", _GAP)


def _fill_empty_cells(document: bytearray) -> bytearray:
    codes = np.frombuffer(document, dtype=np.uint8)
    commas = codes == ord(",")
    opens, closes = commas | (codes == ord("[")), commas | (codes == ord("]"))
    cuts = [0, *(np.flatnonzero(opens[:-1] & closes[1:]) + 1).tolist(), None]
    return bytearray(_GAP).join([document[start:end] for start, end in pairwise(cuts)])


def _replace_byte(document: bytearray, old: bytes, new: bytes) -> None:
    """In place, and several times faster than `bytes.translate`."""
    codes = np.frombuffer(document, dtype=np.uint8)
    codes ^= (codes == old[0]).view(np.uint8) * np.uint8(old[0] ^ new[0])
