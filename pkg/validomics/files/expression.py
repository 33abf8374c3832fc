"""Expression matrices: which columns are labels, which axis is samples, and repeated genes."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from validomics.base import limits
from validomics.base.inputs import Floats, listing
from validomics.base.names import column_key, match_ids, require_unique, spreadsheet_dates
from validomics.files import formats
from validomics.files.cells import NUMBER_LIKE, is_summary, is_text, plain_numbers
from validomics.files.layout import UNSTATED, Layout, Stated, find_layout, is_subheading
from validomics.files.matrix import MatrixReader
from validomics.files.non_data import READ_COUNTERS, labels_rows, lists_segments, measures_of_genes
from validomics.files.source import FilePath, open_source

_ID_WORD = re.compile(r"(?:id|gene|probe|sample|entrez)\D*$", re.IGNORECASE)
_NO_NAME = ("", "---")


@dataclass(frozen=True)
class Grid:
    """A matrix as its file has it. `by_gene` is true where the format puts genes in rows."""

    source: str
    rows: list[str]
    columns: list[str]
    values: Floats
    by_gene: bool
    notes: list[str]


def read_expression(
    path: FilePath,
    samples: Iterable[Any] | None = None,
    genes_in: str | None = None,
    *,
    features: Iterable[Any] | None = None,
    header_line: int | None = None,
    separator: str | None = None,
) -> pd.DataFrame:
    """Read an expression matrix: CSV, TSV, xlsx, R's output, GCT, GEO or cBioPortal.

    Rows that repeat a gene name are averaged. Whatever was merged, left out or looks wrong is
    told in a warning and in the result's `attrs["notes"]`.

    Args:
        path: The file, gzipped or not. `book.xlsx#Name` is one sheet of a workbook.
        samples: Sample IDs; the axis that holds them is taken for the samples.
        genes_in: "rows" or "columns". With nothing else to tell, genes are in rows.
        features: Gene names, which settle the orientation as `samples` do.
        header_line: The line with the column names, counted from 1, if the file leaves doubt.
        separator: What stands between cells, such as ";" or "tab", if the file leaves doubt.

    Returns:
        Floats with samples in rows and text labels; missing values are NaN.

    Raises:
        ValueError: If the file is malformed or ambiguous, repeats a sample ID, or is too large.
    """
    check_genes_in(genes_in)
    grid = read_grid(path, Stated(header_line, separator))
    frame, notes = to_frame(grid, genes_in or find_orientation(grid, samples, features))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    if notes:
        frame.attrs["notes"] = tuple(notes)
    return frame


def check_genes_in(genes_in: str | None) -> None:
    if genes_in not in (None, "rows", "columns"):
        raise ValueError(f"genes_in must be 'rows' or 'columns'; got {genes_in!r}")


def read_grid(path: FilePath, told: Stated = UNSTATED) -> Grid:
    with open_source(path) as source:
        name, geo, stated, labels = source.name, formats.is_geo(source), None, None
        if geo or formats.is_gct(source):
            told.require_nothing(name)
        if formats.is_gct(source):
            source = formats.without_quoting(source)
            layout, stated, labels, _ = formats.gct_layout(source)
        else:
            skipped = len(formats.geo_preamble(source)) if geo else 0
            layout = find_layout(source, skipped=skipped, stated=told)
            if len(layout.rows) > 1 and is_subheading(layout.rows[0]):
                rows, lines = layout.rows[1:], layout.lines[1:]
                layout = replace(layout, rows=rows, lines=lines, first_line=layout.first_line + 1)
        labels, columns, others = _sort_columns(layout, labels, name)
        reader = MatrixReader(source, layout, labels, columns)
        names, values = reader.read()
    if source.start.startswith(b"#1.3"):
        values[values == formats.GCT_MISSING] = np.nan
    header, notes, short = layout.header, [], PurePath(name).name
    footnotes = [text for text in reader.bare if text.lower() != formats.GEO_END]
    if geo and footnotes == reader.bare and names[0][-1:] != [formats.GEO_END]:
        raise ValueError(f"{name} is cut short: it lacks the line {formats.GEO_END}")
    if names[0][-1:] == [formats.GEO_END]:  # padded with empty cells by a spreadsheet
        names, values = [column[:-1] for column in names], values[:-1]
    if stated is None and len(values) > 1 and is_summary(names[0][-1]):
        notes.append(f"The last row of {short}, {names[0][-1]!r}, was skipped as a summary.")
        names, values = [column[:-1] for column in names], values[:-1]
    if stated is not None and stated != len(values):
        raise ValueError(f"{name}: line 2 states {stated:,} rows, but {len(values):,} follow")
    if not len(values):
        hint = "; GEO keeps this series' values in its supplementary files" if geo else ""
        raise ValueError(f"{name} has no rows of values{hint}")
    if footnotes := [text for text in footnotes if not text.startswith("#")]:
        notes.append(f"Lines of {short} with no values were skipped: {listing(footnotes)}.")
    if others:
        notes.append(f"Columns of text or annotation in {short} were skipped: {listing(others)}.")
    keys = list(map(column_key, header[:labels]))
    by_gene = geo or stated is not None or "hugosymbol" in keys
    return Grid(name, _row_names(names, keys), [header[c] for c in columns], values, by_gene, notes)


def _sort_columns(
    layout: Layout, labels: int | None, name: str
) -> tuple[int, list[int], list[str]]:
    """How many label columns lead, which columns hold values, and which others are skipped."""
    header = layout.header
    rows = [row for row in layout.rows if len(row) > 1]

    def below(column: int) -> list[str]:
        return [row[column] for row in rows if column < len(row) and row[column]]

    def holds_text(column: int) -> bool:
        found = below(column)
        return any(map(is_text, found)) and not any(map(NUMBER_LIKE.fullmatch, found))

    if labels is not None:
        return labels, list(range(labels, len(header))), []
    if lists_segments(header):
        raise ValueError(
            f"{name} lists copy-number segments ({listing(header, 6)}), not a value for each gene "
            "and sample; summarise them by gene first, as GISTIC's all_data_by_genes.txt does"
        )
    labels = 1 + next((c for c in range(len(header)) if header[c] or below(c)), 0)
    while labels < len(header) and (
        holds_text(labels) or labels_rows(header[labels]) or column_key(header[labels]) == "length"
    ):
        labels += 1
    columns, text = list(range(labels, len(header))), set()
    if rows and plain_numbers(rows[0][labels:]) is None:
        text = {c for c in columns if c < len(rows[0]) and is_text(rows[0][c])}
        text = set(filter(holds_text, text))
    others = text | {c for c in columns if labels_rows(header[c])}
    if others or "" in header[labels:]:
        columns = [c for c in columns if c not in others and (header[c] or below(c))]
        if unnamed := [c + 1 for c in columns if not header[c]]:
            raise ValueError(f"{name}: column {unnamed[0]} has values but no name in the header")
    if not columns:
        raise ValueError(
            f"{name} has no columns of numbers under its header, which starts {listing(header)}"
        )
    top = [header[c] for c in columns[:40]]
    if not any(map(is_text, top)) and 2 * sum("." in c or "," in c for c in top) > len(top):
        raise ValueError(
            f"{name}, line {layout.first_line - 1}: the header should name the columns, "
            f"but holds the values {listing(top, 3)}"
        )
    first = below(0)
    if labels == 1 and first and not any(map(is_text, first)):
        unlike_ids = header[0] and not _ID_WORD.search(header[0])
        if unlike_ids and (text or 2 * sum("." in c or "," in c for c in first) > len(first)):
            raise ValueError(f"{name}: the first column should name the rows, but holds values")
    return labels, columns, [header[c] for c in sorted(others)]


def _row_names(labels: list[list[str]], keys: list[str]) -> list[str]:
    """The first label column that is not blank or mere row numbers."""
    if "sampleid" in keys:
        return labels[keys.index("sampleid")]
    if "hugosymbol" in keys and "entrezgeneid" in keys:
        symbols, numbers = labels[keys.index("hugosymbol")], labels[keys.index("entrezgeneid")]
        absent = ("", "NA") if symbols.count("NA") > 1 else ("",)
        return [n if s in absent else s for s, n in zip(symbols, numbers, strict=True)]
    for column, key in zip(labels[:-1], keys, strict=False):
        if key or not (all(map(str.isdigit, column)) or not any(column)):
            return column
    return labels[-1]


def overlap(ids: Sequence[str], axis: Sequence[str]) -> float:
    """The IDs that both have, as a share of those that either has."""
    shared = len(set(ids).intersection(axis))
    if shared < min(len(ids), len(axis)) and len(axis) <= limits.MAX_SAMPLES:
        shared = int((match_ids(ids, axis) >= 0).sum())
    return shared / max(len(set(ids)) + len(axis) - shared, 1)


def find_orientation(
    grid: Grid, samples: Iterable[Any] | None, features: Iterable[Any] | None = None
) -> str:
    """Whether genes are in "rows" or "columns", by where the known names are."""
    if grid.by_gene:
        return "rows"
    axes = {"rows": grid.columns, "columns": grid.rows}
    for known, turned in ((samples, False), (features, True)):
        if known is None:
            continue
        ids = [str(name) for name in known]
        # Exact matches mostly settle it, and spare mangling every gene name.
        shares = [len(set(ids).intersection(axis)) / len(axis) for axis in axes.values()]
        if max(shares) < 0.5:
            shares = [overlap(ids, axis) for axis in axes.values()]
        if max(shares) > 2 * min(shares):
            return "rows" if (shares[0] > shares[1]) != turned else "columns"
        if max(shares):
            raise ValueError(
                f"{grid.source}: both its rows and its columns hold names such as "
                f"{listing(ids, 3)}; say whether genes are in rows or columns with `genes_in`"
            )
        if not turned:
            raise no_match(grid, ids)
    return "rows"


def no_match(grid: Grid, ids: Iterable[str]) -> ValueError:
    return ValueError(
        f"the sample IDs ({listing(ids, 3)}) match no sample of {grid.source}, whose columns are "
        f"{listing(grid.columns, 3)} and whose rows are {listing(grid.rows, 3)}"
    )


def to_frame(grid: Grid, genes_in: str) -> tuple[pd.DataFrame, list[str]]:
    """The matrix with samples in rows and one column a gene, and notes on what that took."""
    by_gene = genes_in == "rows"
    grid = _only_samples(grid) if by_gene else grid
    samples = pd.Index(grid.columns if by_gene else grid.rows, name="sample")
    genes = pd.Index(grid.rows if by_gene else grid.columns, name="feature")
    values = grid.values if by_gene else grid.values.T
    limits.check_size(len(samples), len(genes), f"{grid.source}, with genes in {genes_in},")
    require_unique(samples, grid.source)
    notes, short = list(grid.notes), PurePath(grid.source).name
    names = grid.rows if by_gene else grid.columns
    distinct = set(names)
    if not distinct.isdisjoint(_NO_NAME):
        nameless = genes.isin(_NO_NAME)
        if nameless.all():
            raise ValueError(f"{grid.source} has no gene names")
        notes.append(f"Features of {short} left out for having no name: {nameless.sum():,}.")
        genes, values = genes[~nameless], values[~nameless]
    if not distinct.isdisjoint(READ_COUNTERS):
        counters = genes.isin(READ_COUNTERS)
        if counters.all():
            raise ValueError(f"{grid.source} counts unassigned reads, and holds no genes")
        skipped = listing(genes[counters])
        notes.append(f"The counters of unassigned reads in {short} were skipped: {skipped}.")
        genes, values = genes[~counters], values[~counters]
    if dates := spreadsheet_dates(names):
        notes.append(
            f"Gene names in {short} look like dates made by a spreadsheet: {listing(dates, 30)}. "
            "They are kept as written and never merged, because 2-Mar can be MARCH2 or MARC2."
        )
        repeat = genes.to_series().groupby(genes).cumcount().to_numpy() * genes.isin(dates)
        apart = [f"{g} ({n + 1})" if n else g for g, n in zip(genes, repeat, strict=True)]
        genes = pd.Index(apart, name=genes.name)
    if len(distinct) < len(names) and genes.has_duplicates:
        repeated = genes[genes.duplicated()].unique()
        notes.append(
            f"Gene names that {short} repeats, each merged into the mean of its values: "
            f"{len(repeated):,} ({listing(repeated)})."
        )
        genes, values = _merge_repeats(genes, values)
    return pd.DataFrame(values.T, index=samples, columns=genes, copy=False), notes


def _only_samples(grid: Grid) -> Grid:
    """With genes in rows, a column such as `Length` or `logFC` is no sample."""
    others = measures_of_genes(grid.columns)
    if not others:
        return grid
    keep = ~np.isin(grid.columns, others)
    if not keep.any():
        raise ValueError(
            f"{grid.source} has no column for each sample: {listing(others)} are measures of "
            "each gene. Give a matrix with the samples' names in its header"
        )
    note = f"Columns of {PurePath(grid.source).name} skipped as no samples: {listing(others)}."
    columns = list(compress(grid.columns, keep))
    return replace(grid, columns=columns, values=grid.values[:, keep], notes=[*grid.notes, note])


def _merge_repeats(genes: pd.Index, values: Floats) -> tuple[pd.Index, Floats]:
    """The mean does not depend on the rows' order, so two cohorts get the same feature."""
    limits.require_memory(values.nbytes, "merging repeated genes")
    first, repeated = ~genes.duplicated(), genes.duplicated(keep=False)
    means = pd.DataFrame(values[repeated]).groupby(np.asarray(genes[repeated]), sort=False).mean()
    merged = values[first]
    merged[repeated[first]] = means.to_numpy()
    return genes[first], merged
