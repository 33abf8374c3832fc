"""Clinical variables as numbers, by a rule that is learnt from the training patients alone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.inputs import Floats, listing, place, refuse_unknown_code
from validomics.data.labels import label_key

# Text among more distinct numbers than this is a stray entry, not one more category.
_MOST_NUMBERED_LEVELS = 10
# A column with more levels than this, and a new one for every other patient, is an identifier.
_MOST_SPARSE_LEVELS = 20
# Past this share of unknown labels, a cohort is coded in another way than the training one.
_MOST_UNSEEN = 0.2
# Medians this many times apart suggest other units, such as centimetres for millimetres.
_UNIT_RATIO = 6
_COHORT = 8
_FARTHEST = 5  # training ranges; a skewed variable, such as the number of nodes, can reach a few


@dataclass(frozen=True)
class Variable:
    """One clinical variable: a number if it has a `median`, and otherwise a category.

    Attributes:
        name: The column's name.
        median: The training median, which stands in for a missing number.
        levels: The labels in lower case, commonest first. The first is the reference level,
            and stands in for a missing label. A variable with no training value has none.
        span: A number's smallest and largest training value.
    """

    name: str
    median: float | None = None
    levels: tuple[str, ...] = ()
    span: tuple[float, float] | None = None

    @property
    def names(self) -> list[str]:
        if self.median is not None:
            return [self.name]
        return [f"{self.name}={level}" for level in self.levels[1:]]


@dataclass(frozen=True)
class ClinicalEncoding:
    """Turns a clinical table into a numeric matrix with no missing value.

    A numeric variable stays as it is, and a gap takes the training median. A categorical one
    (text, or a pandas category) becomes a 0/1 column for each level but the commonest, which
    also fills its gaps. Letter case and outer spaces do not tell labels or column names apart.
    """

    variables: tuple[Variable, ...]

    @classmethod
    def learn(cls, table: pd.DataFrame) -> Self:
        """Learn the kind, levels and stand-in value of every column of a training table."""
        _require_table(table)
        return cls(tuple(_learn(str(name), _column(table, str(name))) for name in table.columns))

    @property
    def names(self) -> list[str]:
        """The names of the matrix's columns, such as `age` and `stage=iii`."""
        return [name for variable in self.variables for name in variable.names]

    def transform(
        self, table: pd.DataFrame, *, same_cohort: bool = False, fill: bool = True
    ) -> Floats:
        """The matrix, patients in rows. Columns are matched by name, and others are ignored.

        A label that training never saw counts as missing. Where over a fifth of a variable's
        labels are such, the table is refused, unless it is a fold of the `same_cohort`.
        Without `fill`, a missing number stays NaN.
        """
        _require_table(table)
        blocks = [np.empty((len(table), 0))]
        for variable in self.variables:
            column = _column(table, variable.name)
            if variable.median is not None:
                values = _numbers(variable.name, column)
                if not same_cohort:
                    _require_same_units(variable, values[~np.isnan(values)])
                blocks.append(np.where(np.isnan(values) & fill, variable.median, values)[:, None])
            elif variable.levels:
                codes = _level_codes(variable, column)
                if not same_cohort:
                    _require_known_labels(variable, column, codes)
                blocks.append(codes[:, None] == np.arange(1, len(variable.levels)))
        return np.hstack(blocks)

    def implausible(self, table: pd.DataFrame) -> NDArray[np.object_]:
        """For each patient, any number that lies absurdly far outside its training range."""
        reasons = np.full(len(table), "", object)
        for variable in self.variables:
            if variable.span is None or variable.span[0] == variable.span[1]:
                continue
            (low, high), values = (
                variable.span,
                _numbers(variable.name, _column(table, variable.name)),
            )
            beyond = np.maximum(low - values, values - high) / (high - low)
            for at in np.flatnonzero(beyond > np.where((values < 0) & (low >= 0), 0.5, _FARTHEST)):
                reasons[at] = (
                    f"its {variable.name} is {values[at]:g}, where training's ran from {low:g} to "
                    f"{high:g}"
                )
        return reasons

    def stack(self, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """The variables of several cohorts in one table, a category staying one in any subset."""
        names = [variable.name for variable in self.variables]
        parts = [pd.DataFrame({n: _column(table, n).to_numpy() for n in names}) for table in tables]
        categories = {v.name: "category" for v in self.variables if v.levels}
        return pd.concat(parts, ignore_index=True).astype(categories)

    def notes(self, table: pd.DataFrame) -> list[str]:
        """Sentences for a report, on each value of `table` that `transform` has to make up."""
        sentences = []
        for variable in self.variables:
            column = _column(table, variable.name)
            if variable.median is not None:
                values = _numbers(variable.name, column)
                gaps = np.isnan(values)
                sentences += _unit_notes(variable.name, variable.median, values[~gaps])
                fault, fill = "missing", f"the training median, {variable.median:g}"
            elif variable.levels:
                gaps = _level_codes(variable, column) < 0
                unseen = column[gaps & ~_blank(column)].unique()
                fault = f"missing or unknown ({listing(unseen)})" if len(unseen) else "missing"
                fill = f"the commonest training level, {variable.levels[0]!r}"
            else:
                sentences.append(f"{variable.name} has no training value and is not used.")
                continue
            if gaps.any():
                sentences.append(
                    f"{variable.name} is {fault} for {gaps.sum():,} of {len(gaps):,} patients, "
                    f"who take {fill}."
                )
        return sentences


def _unit_notes(name: str, median: float, values: Floats) -> list[str]:
    own = float(np.median(values)) if len(values) else 0.0
    if min(own, median) <= 0 or max(own, median) < _UNIT_RATIO * min(own, median):
        return []
    return [f"{name} has the median {own:g}, against {median:g} in training: check its units."]


def _require_same_units(variable: Variable, values: Floats) -> None:
    """One patient may lie beyond the training range, but not far, and a cohort's median may not."""
    if variable.span is None or not _unit_notes(variable.name, variable.median or 0, values):
        return
    (low, high), own = variable.span, float(np.median(values))
    leeway = 1 if len(values) >= _COHORT else _UNIT_RATIO / 2
    if not low / leeway <= own <= high * leeway:
        raise ValueError(
            f"the clinical variable {variable.name!r} has the median {own:g}, but in training it "
            f"ran from {low:g} to {high:g}; give it in the same units"
        )


def _require_table(table: Any) -> None:
    if not isinstance(table, pd.DataFrame):
        raise ValueError("clinical variables must be a DataFrame with one row for each patient")


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    labels = table.columns.tolist()
    headers = [str(label) for label in labels]
    found = [i for i, header in enumerate(headers) if header == name] or [
        i for i, header in enumerate(headers) if label_key(header) == label_key(name)
    ]
    if not found:
        raise ValueError(f"the clinical variable {name!r} is not among {listing(headers, 12)}")
    if len(found) > 1:
        raise ValueError(f"the clinical table has {len(found)} columns named {name!r}")
    return table[labels[found[0]]]


def _learn(name: str, column: pd.Series) -> Variable:
    if column.dtype.kind in "mM":
        raise ValueError(f"the clinical variable {name!r} holds dates; turn them into numbers")
    given = ~_blank(column)
    if not given.any():
        return Variable(name)
    if column.dtype.kind in "biuf" or (column.dtype != "category" and _is_numeric(column[given])):
        values = _numbers(name, column)[given]
        refuse_unknown_code(values, f"the clinical variable {name!r}")
        return Variable(
            name, float(np.median(values)), span=(float(values.min()), float(values.max()))
        )
    present = column[given]
    counts = present.astype(object).map(label_key).value_counts()
    if len(counts) > max(_MOST_SPARSE_LEVELS, len(present) / 2):
        raise ValueError(
            f"the clinical variable {name!r} has {len(counts):,} different labels among "
            f"{len(present):,} patients, like an identifier; name it with "
            " `id=`, or leave it out"
        )
    return Variable(name, levels=tuple(sorted(counts.index, key=lambda k: (-counts[k], k))))


def _blank(column: pd.Series) -> NDArray[np.bool_]:
    if column.dtype.kind in "biuf":
        return np.asarray(column.array.isna())
    codes, labels = pd.factorize(column)
    return np.array([not str(label).strip() for label in labels] + [True])[codes]


def _is_numeric(present: pd.Series) -> bool:
    parsed = pd.to_numeric(pd.Series(present.unique(), dtype=object), errors="coerce").notna()
    return bool(parsed.all() or parsed.sum() > _MOST_NUMBERED_LEVELS)


def _numbers(name: str, column: pd.Series) -> Floats:
    numeric = column.dtype.kind in "biuf"
    parsed = column if numeric else pd.to_numeric(column.astype(object), errors="coerce")
    values = parsed.to_numpy(dtype=np.float64, na_value=np.nan)
    bad = np.isinf(values) if numeric else ~np.isfinite(values) & ~_blank(column)
    if bad.any():
        first = int(bad.argmax())
        raise ValueError(
            f"the clinical variable {name!r} is numeric, but is {listing([column.iloc[first]])} "
            f"at {place(column, first)}; correct that value or leave it empty"
        )
    return values


def _level_codes(variable: Variable, column: pd.Series) -> NDArray[np.intp]:
    """Each patient's position among the levels; −1 for a missing or unknown label."""
    codes, labels = pd.factorize(column)
    positions = {level: position for position, level in enumerate(variable.levels)}
    return np.array([positions.get(label_key(label), -1) for label in labels] + [-1])[codes]


def _require_known_labels(variable: Variable, column: pd.Series, codes: NDArray[np.intp]) -> None:
    present = ~_blank(column)
    unseen = present & (codes < 0)
    if unseen.sum() > _MOST_UNSEEN * present.sum():
        raise ValueError(
            f"the clinical variable {variable.name!r} has the labels "
            f"{listing(column[unseen].unique())}, but in training it had "
            f"{listing(variable.levels)}; code both cohorts alike"
        )
