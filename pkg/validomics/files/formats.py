"""What GEO series matrices, GCT and CLS files hold besides a plain table."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from validomics.base.inputs import listing
from validomics.base.names import loose
from validomics.files.cells import clean
from validomics.files.layout import Layout, extent, split_rows
from validomics.files.source import Source

Columns = dict[str, list[str]]

GEO_END = "!series_matrix_table_end"
GCT_MISSING = -666  # as the Connectivity Map's tools write it, in version 1.3

_WELL_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_GEO_FIELD = re.compile(r'"?!(?:series|sample)_', re.IGNORECASE)


def is_geo(source: Source) -> bool:
    return bool(re.match(rb'\s*"?!(series|sample)_', source.start, re.IGNORECASE))


def is_gct(source: Source) -> bool:
    return bool(re.match(rb"#1\.[23][\t ]*\r?\n", source.start))


def is_cls(source: Source) -> bool:
    return bool(re.match(rb"\s*(\d+[ \t]+\d+[ \t]+1\s*\n\s*#|#numeric\s*\n)", source.start))


def geo_preamble(source: Source) -> list[bytes]:
    """Take the lines above a series matrix's table from the stream."""
    lines = []
    for line in source.stream:
        lines.append(line)
        if line.lstrip(b'" ').lower().startswith(b"!series_matrix_table_begin"):
            break
    return lines


def unquoted(cell: str) -> str:
    """A cell of a format that has no escapes. A spreadsheet that saved it may have added them."""
    cell = cell.strip()
    if _WELL_QUOTED.fullmatch(cell):
        return cell[1:-1].replace('""', '"').strip()
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _geo_rows(lines: list[bytes]) -> Iterator[list[str]]:
    """GEO puts quotes around what submitters typed, with their own quotes, tabs and line ends."""
    fields: list[str] = []
    for line in (line.decode(errors="surrogateescape").strip("\r\n ") for line in lines):
        if _GEO_FIELD.match(line):
            fields.append(line)
        elif fields and _is_open(fields[-1].rpartition("\t")[2]):
            fields[-1] += " " + line
    for field in fields:
        if field.lstrip('"')[:8].lower() == "!sample_":
            cells: list[str] = []
            for piece in field.encode(errors="surrogateescape").decode().split("\t"):
                if cells and _is_open(cells[-1]) and not (piece[:1] == '"' and len(piece) > 1):
                    cells[-1] += " " + piece
                else:
                    cells.append(piece.strip())
            yield [clean(unquoted(cell)) for cell in cells]


def _is_open(cell: str) -> bool:
    return cell[:1] == '"' and not cell[1:].endswith('"')


def geo_samples(source: Source) -> Columns:
    """A series matrix's `!Sample_` lines, with each characteristic under its own key.

    A sample that lacks one characteristic has its later ones a line higher than the others',
    so a line's position says nothing.
    """
    rows = [row for row in _geo_rows(geo_preamble(source)) if row[0].lower().startswith("!sample_")]
    ids = next((r[1 : extent(r)] for r in rows if r[0].lower() == "!sample_geo_accession"), None)
    if not ids:
        raise ValueError(f"{source.name} has no !Sample_geo_accession line to name its samples")
    columns: Columns = defaultdict(lambda: [""] * len(ids), geo_accession=ids)
    spellings: dict[str, str] = {}
    # Characteristics go first, so that `status: relapsed` keeps its name and GEO's own yields.
    for row in sorted(rows, key=lambda row: "characteristics" not in row[0].lower()):
        field = row[0][len("!Sample_") :].lower()
        if extent(row) > len(ids) + 1:
            raise ValueError(f"{source.name}: {row[0]} has more cells than there are samples")
        for sample, cell in enumerate(row[1:] if field != "geo_accession" else []):
            key, value = field, cell
            if field.startswith("characteristics") and ":" in cell:
                key, _, value = map(str.strip, cell.partition(": " if ": " in cell else ":"))
                key += "" if field.endswith("ch1") else f" ({field.rpartition('_')[2]})"
            if cell:
                name = key = spellings.setdefault(loose(key), key)
                repeat = 1
                while columns[name][sample]:
                    repeat += 1
                    name = f"{key} ({repeat})"
                columns[name][sample] = value
    return dict(columns)


class _QuotesClosed(io.RawIOBase):
    """Tab-separated lines, in which a quotation mark that opens a cell cannot run past its end."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream, self._pending = stream, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._pending.readinto(buffer):
            return count
        self._pending = io.BytesIO(b"".join(map(self._closed, self._stream.readlines(1 << 17))))
        return self._pending.readinto(buffer)

    @staticmethod
    def _closed(line: bytes) -> bytes:
        if b'"' not in line:
            return line
        end = line.find(b"\t", line.rindex(b'"'))
        start, rest = (line.rstrip(b"\r\n"), b"\n") if end < 0 else (line[:end], line[end:])
        cells = (unquoted(cell).replace('"', '""') for cell in start.decode().split("\t"))
        return "\t".join(f'"{cell}"' for cell in cells).encode() + rest


def without_quoting(source: Source) -> Source:
    """The source of a format, such as GCT or SOFT, where every tab separates."""
    return replace(source, stream=io.BufferedReader(_QuotesClosed(source.stream), 1 << 17))


def gct_layout(source: Source) -> tuple[Layout, int, int, Columns]:
    """A GCT file's layout, its stated rows, its label columns, and its sample annotations."""
    _, sizes = source.stream.readline(), source.stream.readline().split()
    if len(sizes) not in (2, 4) or not all(size.isdigit() and len(size) < 12 for size in sizes):
        raise ValueError(f"{source.name}, line 2: a GCT file gives its rows and columns here")
    genes, samples, descriptions, annotations = [*map(int, sizes), 1, 0][:4]
    if not samples:
        raise ValueError(f"{source.name}: line 2 states that there are no samples")
    top = list(islice(split_rows(source.stream, "\t", source.name, 3), annotations + 1))
    labels = descriptions + 1
    header = top[0][1][: extent(top[0][1])] if top else []
    if len(header) != labels + samples:
        raise ValueError(
            f"{source.name}: line 2 states {samples:,} samples, "
            f"but the header names {max(len(header) - labels, 0):,}"
        )
    columns = {row[0]: (row[labels:] + [""] * samples)[:samples] for _, row in top}
    gaps = (f"{GCT_MISSING}", f"{GCT_MISSING}.0")
    columns = {name: ["" if c in gaps else c for c in cells] for name, cells in columns.items()}
    lines = list(islice(source.stream, 8))
    rows = [row for _, row in split_rows(lines, "\t", source.name, top[-1][0] + 1)]
    return Layout("\t", header, rows, lines, top[-1][0] + 1), genes, labels, columns


def cls_samples(source: Source) -> tuple[Columns, list[str]]:
    """A CLS file's labels, in the column `class`, or its numeric profiles; and notes."""
    first, *rest = [line.strip() for line in source.stream.read().decode().strip().splitlines()]
    lines = [line for line in rest if line]
    if first == "#numeric":
        profiles = [part.partition("\n") for part in "\n".join(lines).split("#")[1:]]
        columns = {name.strip(): values.split() for name, _, values in profiles}
        if len({len(values) for values in columns.values()}) != 1:
            raise ValueError(f"{source.name}: its profiles must each have one value a sample")
        return columns, []
    samples, classes = map(int, first.split()[:2])
    names, labels = lines[0][1:].split(), " ".join(lines[1:]).split()
    used = list(dict.fromkeys(labels))
    if len(labels) != samples or len(names) != classes:
        raise ValueError(
            f"{source.name}: line 1 states {samples:,} samples in {classes} classes, "
            f"but {len(labels):,} labels and {len(names)} class names follow"
        )
    by_name = {loose(name): name for name in names}
    by_number = [str(number) for number in range(classes)]
    if all(loose(label) in by_name for label in used):
        return {"class": [by_name[loose(label)] for label in labels]}, []
    # GenePattern takes 0 for the first class, and GSEA whichever label comes first.
    meaning = dict(zip(used, names, strict=False))
    in_order = used == (by_number if set(used) <= set(by_number) else sorted(used))
    if len(used) != classes or not in_order:
        raise ValueError(
            f"{source.name}: it is unclear which of the labels {listing(used)} is which of the "
            f"classes {listing(names)}, as GSEA and GenePattern differ; write the class names "
            "themselves on line 3"
        )
    key = ", ".join(f"{label} is {name!r}" for label, name in meaning.items())
    return {"class": [meaning[label] for label in labels]}, [f"In the CLS file, {key}."]
