"""The body of a matrix: labels at the left of each line, and then numbers.

NumPy or pandas reads the numbers, exactly and as quickly whatever the matrix's shape. A line that
it refuses goes cell by cell through the `csv` module, which also finds what to tell the user.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from validomics.base import limits
from validomics.base.inputs import Floats
from validomics.base.parallel import map_in_order, thread_count
from validomics.files import cells
from validomics.files.layout import Layout, extent, is_comment, split_rows
from validomics.files.source import Source

_BLOCK_BYTES = 1 << 19
_MOST_THREADS = 4
# From 3.1, pandas is up to five times as quick as NumPy. Before, it got the last digit wrong.
_PANDAS_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)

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
        widest = max(map(len, [layout.header, *layout.rows]))
        self._picked = [c - labels for c in columns] if labels + len(columns) < widest else None
        shown = [row[c] for row in layout.rows for c in columns if c < len(row)]
        self._mark = cells.decimal_mark(shown, layout.separator, source.name)
        self._thousands = cells.Thousands()
        self._gaps: frozenset[bytes] = frozenset()  # how this file has spelt a missing value
        self._note_gaps(set(shown))

    def read(self) -> Piece:
        """Each label column, and the values with the file's rows as rows."""
        width, lines = len(self.columns), self.layout.lines
        lengths = [len(line) for line in lines if len(line) >= width] or [self.source.size + 1]
        expected = int(self.source.size * len(lengths) / sum(lengths))
        self._check_room(expected, expected)
        values = np.empty((expected + expected // 8 + 1, width))
        labels: list[list[str]] = [[] for _ in range(self.labels)]
        count, number = 0, self.layout.first_line
        for block, piece in self._blocks():
            for names, numbers in [piece] if piece else self._pieces(block, number):
                end = count + len(numbers)
                if end > len(values):
                    self._check_room(end, end // 4)
                    values.resize((end + end // 4, width), refcheck=False)
                values[count:end], count = numbers, end
                for column, more in zip(labels, names, strict=True):
                    column += more
            number += len(block)
        self._thousands.require_certain()
        values.resize((count, width), refcheck=False)
        return labels, values

    def _blocks(self) -> Iterator[tuple[list[bytes], Piece | None]]:
        """Each block of lines, with its values if a thread could read them ahead of its turn."""

        def ahead(block: list[bytes]) -> tuple[str | None, list[bytes], Piece | None]:
            return self._mark, block, self._at_once(block)

        yield self.layout.lines, None
        blocks = iter(lambda: self.source.stream.readlines(_BLOCK_BYTES), [])
        threads = min(thread_count(-1), _MOST_THREADS)
        for mark, block, piece in map_in_order(ahead, blocks, threads, threads + 1):
            # An earlier line may since have settled the decimal mark.
            yield block, piece if mark == self._mark else None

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
        if lines and (piece := self._at_once(lines)):
            yield piece
        elif len(lines) > 1 and not _spans_lines(lines):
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
        """The lines in one call, or None unless each is plainly a row of numbers."""
        labels, lines = [], [line.rstrip(b"\r\n") for line in lines]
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
        values = self._numbers(list(lines))
        return None if values is None else (labels, values)

    def _numbers(self, lines: list[bytes]) -> Floats | None:
        separator, room = self._separator, len(self.layout.header) - self.labels
        if self._picked and any(
            b'"' in line or line.rstrip(separator).count(separator) >= room for line in lines
        ):
            return None  # NumPy checks nothing about the columns that it skips
        if self._mark == ",":
            if separator == b"," or any(b"." in line for line in lines):
                return None
            lines = [line.replace(b",", b".") for line in lines]
        if not all(lines):  # NumPy would pass over an empty one
            return None
        try:
            values = _parse(lines, separator, self._gaps, self._picked)
        except ValueError:
            return None
        if self._mark is None and any(b"." in line for line in lines) and (values % 1 > 0).any():
            return None  # the first decimal, which must settle the mark for the lines after it
        is_whole = values.shape == (len(lines), len(self.columns))
        return values if is_whole and not np.isinf(values).any() else None

    def _note_gaps(self, found: Iterable[str]) -> None:
        gaps = {cell for cell in found if cell.casefold() in cells.MISSING_NUMBER}
        gaps -= {"nan", "NaN", *([""] if self._separator == b" " else [])}
        self._gaps = self._gaps.union(map(str.encode, gaps))

    def _by_cell(self, row: list[str], number: int) -> Floats:
        header, place = self.layout.header, f"{self.source.name}, line {number}"
        if len(row) <= self.columns[-1] or extent(row) > len(header):
            raise ValueError(
                f"{place}: {row[0][:60]!r} has {len(row):,} cells, but the header has "
                f"{len(header):,}; is the file cut short, or a separator missing or unquoted?"
            )
        found = [row[column] for column in self.columns]
        self._mark = self._mark or cells.decimal_mark(found, self.layout.separator, place)
        values = cells.plain_numbers(found) if self._mark != "," else None
        if values is None:
            self._thousands.see(found, self._mark, place)
            values = np.empty(len(found))
            for at, cell in enumerate(found):
                try:
                    values[at] = cells.to_number(cell, self._mark)
                except ValueError:
                    fault = cells.not_a_number(cell, self._mark)
                    raise ValueError(
                        f"{place}, column {header[self.columns[at]]!r}: {fault}"
                    ) from None
            self._note_gaps(found[at] for at in np.flatnonzero(np.isnan(values)))
        if (infinite := np.isinf(values)).any():
            raise ValueError(
                f"{place}, column {header[self.columns[infinite.argmax()]]!r}: the value is "
                "infinite, as the log of zero is; write a number, or NA if it is missing"
            )
        return values


def _parse(
    lines: list[bytes], separator: bytes, gaps: frozenset[bytes], picked: list[int] | None
) -> Floats:
    """Lines of numbers and `gaps` as a matrix, or ValueError."""
    if not _PANDAS_IS_EXACT or picked or len({line.count(separator) for line in lines}) > 1:
        for gap in gaps:
            # Twice, as neighbouring gaps share a separator.
            spelt, nan = separator + gap + separator, separator + b"nan" + separator
            padded = (separator + line + separator for line in lines)
            lines = [line.replace(spelt, nan).replace(spelt, nan)[1:-1] for line in padded]
        delimiter = separator.decode()
        return np.loadtxt(lines, float, None, delimiter, usecols=picked, ndmin=2, encoding="utf-8")
    # As one long column, since pandas pays dearly for each column and a file may have 20,000.
    column = pd.read_csv(
        io.BytesIO(separator.join([b"0", *lines, b""])),  # without the 0, True could pass for 1
        sep="\0",
        lineterminator=separator.decode(),
        header=None,
        dtype=float,
        quoting=csv.QUOTE_NONE,
        na_values=["nan", "NaN", *map(bytes.decode, gaps)],
        keep_default_na=False,
        skip_blank_lines=False,
        low_memory=False,
    )
    return column.to_numpy()[1:].reshape(len(lines), -1)


def _spans_lines(lines: list[bytes]) -> bool:
    return any(line.count(b'"') % 2 for line in lines if b'"' in line)
