"""An expression matrix and its sample table, aligned by sample ID."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base import limits
from validomics.base.containers import SampleMatrix
from validomics.base.inputs import listing
from validomics.base.names import column_key, find_column, match_ids
from validomics.data.column_names import ColumnName
from validomics.data.labels import label_key
from validomics.data.outcomes.survival import refuse_loss_by_outcome
from validomics.files import cbioportal
from validomics.files.expression import (
    Grid,
    check_genes_in,
    find_orientation,
    no_match,
    read_grid,
    to_frame,
)
from validomics.files.layout import UNSTATED, Stated
from validomics.files.source import FilePath
from validomics.files.tables import (
    as_samples,
    counts_rows,
    default_id,
    label_spelling,
    read_cells,
    to_samples,
)


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Samples with their expression and their other data, in the matrix's order.

    Attributes:
        expression: Floats, with samples in rows.
        samples: The sample table, on the same index.
        notes: Sentences for the report on what was matched, merged or left out.
    """

    expression: SampleMatrix
    samples: pd.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        size = "{:,} samples × {:,} features".format(*self.expression.shape)
        return "\n".join([f"Cohort of {size}", *(f"  {note}" for note in self.notes)])

    def split(self, column: str, value: Any) -> tuple[Cohort, Cohort]:
        """Part a cohort into the other samples, and those with `value` in `column`.

        Samples with nothing in that column go to neither. The notes stay with the first part.
        """
        labels = self.samples[find_column(self.samples, column)]
        known = labels.notna().to_numpy()
        chosen = known & np.array([label_key(label) == label_key(value) for label in labels])
        if not chosen.any() or chosen.sum() == known.sum():
            raise ValueError(
                f"{value!r} must mark some samples but not all; the column {labels.name!r} "
                f"has the values {listing(labels.dropna().unique(), 10)}"
            )
        notes = self.notes + _left_out(f"for having no {labels.name!r}", labels.index[~known])
        rest = known & ~chosen
        return (
            Cohort(_rows(self.expression, rest), self.samples[rest], notes),
            Cohort(_rows(self.expression, chosen), self.samples[chosen], ()),
        )


def read_cohort(
    expression: FilePath,
    samples: FilePath | None = None,
    *,
    outcomes: Sequence[str] = (),
    id_column: str | None = None,
    genes_in: str | None = None,
    features: Iterable[Any] | None = None,
    training: Cohort | None = None,
    columns: Sequence[str] = (),
    header_line: int | None = None,
    separator: str | None = None,
    samples_header_line: int | None = None,
    samples_separator: str | None = None,
) -> Cohort:
    """Read a matrix and its sample table, and keep the samples that are in both.

    Args:
        expression: Any file that `read_expression` takes.
        samples: Any file that `read_samples` takes, or a CLS file. A GEO series matrix or a
            GCT 1.3 file holds its own: give it twice, or name `outcomes` and leave this out.
        outcomes: Columns that a sample must have a value in, or be left out. The result has
            them under these very names.
        id_column: The column of sample IDs; by default the one that best matches the matrix.
        genes_in: "rows" or "columns"; by default, where the sample IDs are not.
        features: Gene names that settle the orientation when there is no sample table.
        training: The first cohort, if this is a second. Labels then take its spelling.
        columns: Other names expected in the sample table's header.
        header_line: The matrix's line of column names, counted from 1, if the file leaves doubt.
        separator: What stands between the matrix's cells, such as ";" or "tab".
        samples_header_line: The sample table's line of column names.
        samples_separator: What stands between the sample table's cells.

    Raises:
        ValueError: If a file is malformed or ambiguous, or no sample is left.
    """
    check_genes_in(genes_in)
    outcomes = [outcomes] if isinstance(outcomes, str) else list(outcomes)
    stated = Stated(header_line, separator)
    if samples is None and not outcomes:
        grid = read_grid(expression, stated)
        features = features if training is None else training.expression.columns
        matrix, notes = to_frame(grid, genes_in or find_orientation(grid, None, features))
        return Cohort(matrix, pd.DataFrame(index=matrix.index), tuple(notes))

    samples = expression if samples is None else samples
    expected = [*outcomes, *columns, *([id_column] if id_column else [])]
    cells = read_cells(samples, expected, Stated(samples_header_line, samples_separator))
    if os.fspath(samples) == os.fspath(expression) and "separator" in cells.attrs:
        raise ValueError(
            f"{expression} cannot be both the matrix and the sample table, since clinical "
            "columns would be taken for genes; give the sample table as a file of its own"
        )
    cells, joined = cbioportal.with_other_file(cells, Path(samples))
    cells = cells.rename(columns={find_column(cells, name): name for name in outcomes})
    key = find_column(cells, id_column) if id_column else default_id(cells)

    grid = read_grid(expression, stated)
    if cells.attrs.get("positional"):
        matrix, notes = to_frame(grid, genes_in or "rows")
        if len(cells) != len(matrix):
            raise ValueError(
                f"{samples} labels {len(cells):,} samples, but {expression} has {len(matrix):,}"
            )
        key, cells[""] = "", matrix.index.tolist()
    else:
        if not id_column and (best := _best_id(cells, key, grid, [*outcomes, *columns])) != key:
            key = best
            joined.append(f"Samples were matched by the column {key!r}.")
        matrix, notes = to_frame(grid, genes_in or find_orientation(grid, cells[key]))
    table = to_samples(cells, key)
    notes += [*joined, *table.attrs.pop("notes")]

    matrix, table = _align(matrix, table, grid, outcomes, notes)
    matrix = without_outcomes(matrix, table[outcomes], notes)
    if training is not None:
        table = _spelt_like(table, training.samples)
        if key == "" and counts_rows(cells[""]):
            # Row numbers are no IDs: the first cohort's 1 is another sample.
            matrix.index = table.index = table.index + f" ({Path(samples).name})"
    return Cohort(matrix, table, tuple(notes))


def read_patients(
    path: FilePath, id_column: str | None, columns: Sequence[str], stated: Stated = UNSTATED
) -> Cohort:
    """A cohort with no matrix. cBioPortal's two tables are joined only if one will not do."""
    cells = read_cells(path, [*columns, id_column] if id_column else columns, stated)
    notes: list[str] = []
    lacking = set(map(column_key, columns)).difference(map(column_key, cells))
    if lacking or cbioportal.is_sample_file(Path(path)):
        cells, notes = cbioportal.with_other_file(cells, Path(path))
    table = as_samples(cells, id_column)
    return Cohort(table[[]], table, (*notes, *table.attrs.pop("notes")))


def _best_id(cells: pd.DataFrame, usual: str, grid: Grid, outcomes: list[str]) -> str:
    """The usual column, unless another names most samples and more of them."""
    axes = [grid.columns] if grid.by_gene else sorted([grid.columns, grid.rows], key=len)

    def matched(name: str, axis: list[str]) -> int:
        return int((match_ids(cells[name], axis) >= 0).sum())

    others = [c for c in cells if c != usual and c not in outcomes and cells[c].is_unique]
    for axis in axes:
        most = min(len(cells), len(axis))
        if (found := matched(usual, axis)) == most:
            break
        counts = {usual: found} | {name: matched(name, axis) for name in others}
        best = max(counts, key=counts.__getitem__)
        if 2 * counts[best] > most:
            return best
    return usual


def _align(
    matrix: pd.DataFrame, table: pd.DataFrame, grid: Grid, outcomes: list[str], notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    positions = match_ids(matrix.index, table.index)
    keep = positions >= 0
    if not keep.any():
        raise no_match(grid, table.index)
    ours, strays = matrix.index[keep], table.index.delete(positions[keep])
    table = table.iloc[positions[keep]]
    if (renamed := ours != table.index).any():
        notes.append(
            f"Sample IDs matched though R, letter case, spaces or a file name had altered them: "
            f"{renamed.sum():,}, such as {ours[renamed][0]!r} to {table.index[renamed][0]!r}."
        )
    notes += _left_out(f"for being only in {Path(grid.source).name}", matrix.index[~keep])
    notes += _left_out(f"for being only in {Path(table.attrs['source']).name}", strays)
    values = matrix.to_numpy()
    empty = np.isnan(values[:, 0])
    empty[empty] = np.isnan(values[empty]).all(axis=1)
    _refuse_loss_by_outcome(table[outcomes])
    lacking = {repr(name): table[name].isna().to_numpy() for name in outcomes}
    usable = np.ones(len(table), dtype=bool)
    for what, lacks in (lacking | {"expression values": empty[keep]}).items():
        notes += _left_out(f"for having no {what}", table.index[usable & lacks])
        usable &= ~lacks
        if not usable.any():
            raise ValueError(f"no sample of {grid.source} is left: the last ones have no {what}")
    keep[keep] = usable
    table = table[usable]
    matrix = _rows(matrix, keep)
    matrix.index = table.index
    return matrix, table


def _refuse_loss_by_outcome(outcomes: pd.DataFrame) -> None:
    """Requiring TCGA's `days_to_death` would leave out all who are alive."""
    roles = {name: ColumnName.of(name).role for name in outcomes}
    times = [n for n in outcomes if roles[n] == "time" and outcomes[n].dtype.kind in "iuf"]
    events = [n for n in outcomes if roles[n] != "time" and outcomes[n].nunique() <= 2]
    for time, event in product(times, events):
        flag = ColumnName.of(event)
        if (flag.role and flag.is_plain) or flag.stem == ColumnName.of(time).stem:
            refuse_loss_by_outcome(outcomes[time], outcomes[event])


def _rows(matrix: pd.DataFrame, keep: NDArray[np.bool_]) -> pd.DataFrame:
    if keep.all():
        return matrix
    limits.require_memory(8 * int(keep.sum()) * matrix.shape[1], "selecting the samples")
    return matrix[keep]


def _left_out(reason: str, ids: pd.Index) -> tuple[str, ...]:
    return (f"Samples left out {reason}: {len(ids):,} ({listing(ids, 20)}).",) if len(ids) else ()


def without_outcomes(
    matrix: pd.DataFrame, outcomes: pd.DataFrame, notes: list[str]
) -> pd.DataFrame:
    """A copy of the outcome among the genes would predict it perfectly."""
    names = matrix.columns.tolist()
    for outcome, column in outcomes.items():
        key, codes = column_key(outcome), pd.factorize(column)[0]
        for name in [n for n in names if n[:1].casefold() == key[:1] and column_key(n) == key]:
            if np.array_equal(pd.factorize(matrix[name])[0], codes):
                notes.append(f"The feature {name!r} was left out: it is the outcome itself.")
                matrix = matrix.drop(columns=name)
    return matrix


def _spelt_like(table: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Give labels the spelling that they have in the training cohort."""
    theirs = {column_key(name): name for name in training}
    table = table.copy()
    for name in table:
        other = theirs.get(column_key(name))
        if other is not None and table[name].dtype.kind == training[other].dtype.kind == "O":
            known = {label_spelling(label): label for label in training[other].dropna()}
            own = table[name].dropna().unique()
            table[name] = table[name].map({c: known.get(label_spelling(c), c) for c in own})
    return table
