"""Missing values and scale: learnt from the training cohort, and applied alike to any other."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from validomics.base import limits
from validomics.base.containers import as_labelled
from validomics.base.inputs import Floats, as_matrix, has_names, listing
from validomics.base.names import has_versions, match_ids, without_version

MAX_MISSING = 0.2

_LARGEST = 1e150  # its square is still a double
_BLOCK_CELLS = 1 << 17
_PER_FEATURE = ("positions", "medians", "lows", "highs", "magnitudes")


def as_features(X: Any, name: str = "X") -> tuple[Floats, pd.Index | None, pd.Index | None]:
    """A samples × features matrix as doubles, with its sample index and its feature names.

    Takes a DataFrame, AnnData, or a dense or sparse array of any order and numeric type. Doubles
    are not copied, so the values must not be written to. NaN is allowed and infinity is not.
    """
    X = as_labelled(X, name)
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2:
        limits.check_size(shape[0], shape[1], name)
        types = set(X.dtypes) if isinstance(X, pd.DataFrame) else {getattr(X, "dtype", None)}
        if types != {np.dtype(np.float64)}:
            limits.require_memory(8 * shape[0] * shape[1], f"{name} in double precision")
    values = as_matrix(X, name, allow_missing=True)
    if not isinstance(X, pd.DataFrame):
        return values, None, None
    if isinstance(X.columns, pd.MultiIndex):
        return values, X.index, pd.Index(["|".join(map(str, levels)) for levels in X.columns])
    return values, X.index, X.columns


def _names(columns: pd.Index | None) -> pd.Index | None:
    """None for pandas' own column numbers; other integers are Entrez IDs."""
    if columns is None or has_names(columns):
        return columns
    return None if columns.equals(pd.RangeIndex(len(columns))) else columns


def _is_numbering(columns: pd.Index) -> bool:
    """Whether the names only count the columns, as in 0, 1, … or R's V1, V2, …."""
    prefix, first = re.split(r"(?=\d*$)", str(columns[0]), maxsplit=1)
    if first not in ("0", "1") or prefix not in ("", "V", "X", "x", "column_"):
        return False
    return all(str(name) == f"{prefix}{k}" for k, name in enumerate(columns, int(first)))


@dataclass(frozen=True, eq=False)
class Prepared:
    """A cohort that is ready for a model.

    Attributes:
        values: Samples × kept features, all finite. May be the caller's own memory.
        samples: The sample index, if the input had one.
        notes: Sentences for the report on what was done.
        gaps: Where values were filled in, if any were.
    """

    values: Floats = field(repr=False)
    samples: pd.Index | None = field(repr=False)
    notes: tuple[str, ...]
    gaps: NDArray[np.bool_] | None = field(default=None, repr=False)

    @property
    def with_gaps(self) -> Floats:
        """The values before any was filled in, for each training set to fill by its own medians."""
        return self.values if self.gaps is None else np.where(self.gaps, np.nan, self.values)


@dataclass(frozen=True, eq=False)
class Preparation:
    """What the training cohort says about gaps and scale. Made by `prepare`.

    Attributes:
        features: The kept features' names, or None if the training matrix had none.
        positions: Their columns in the training matrix.
        width: The number of columns that it had.
        log2: Whether values become log2(x + `offset`).
        offset: 1 if log2 was asked for and the training cohort holds a zero, else 0.
        medians: Each kept feature's training median, after any log2.
        lows: Its smallest training value.
        highs: Its largest.
        magnitudes: Its mean absolute value.
    """

    features: pd.Index | None = field(repr=False)
    positions: NDArray[np.intp] = field(repr=False)
    width: int
    log2: bool
    offset: float
    medians: Floats = field(repr=False)
    lows: Floats = field(repr=False)
    highs: Floats = field(repr=False)
    magnitudes: Floats = field(repr=False)

    def apply(self, X: Any, name: str = "the validation cohort") -> Prepared:
        """Give other samples the training cohort's features, scale and medians.

        Features match by name where both sides have names, and otherwise by position.

        Raises:
            ValueError: If features are absent, a sample has no value at all, or the values are
                plainly on another scale.
        """
        notes: list[str] = []
        X = as_labelled(X, name)
        values = self.read(X, name, notes)
        self.check_scale(values, name, "Give both in the same units")
        gaps, samples = np.isnan(values), X.index if isinstance(X, pd.DataFrame) else None
        if gaps.any():
            return Prepared(np.where(gaps, self.medians, values), samples, tuple(notes), gaps)
        return Prepared(values, samples, tuple(notes))

    def read(self, X: Any, name: str, notes: list[str], absent_as_gaps: bool = False) -> Floats:
        """Other samples × these features, after any log2 and with their gaps."""
        values, samples, features = as_features(X, name)
        needed = np.empty(0, np.intp) if absent_as_gaps else None
        at = self.locate(features, values.shape[1], name, notes, needed)
        if (absent := at < 0).all() or (absent.any() and (~absent).sum() < _few(at, values)):
            assert features is not None
            raise ValueError(
                f"{name} has only {(~absent).sum():,} of the {len(at):,} features needed: it names "
                f"{listing(features, 3)}, against {listing(self.names, 3)}. Are its samples in "
                "rows? If it names genes in another way, give an annotation"
            )
        values = np.where(absent, np.nan, values[:, at]) if absent.any() else _take(values, at)
        if self.log2:
            values = _log2(values, self.offset, samples, self.features, name)
        gaps = _take(np.isnan(values), np.flatnonzero(~absent))
        _require_values(gaps, samples, name)
        notes += _gap_notes(gaps, samples, name)
        return values

    @property
    def names(self) -> pd.Index:
        """The features' names, or their column numbers if they had none."""
        return pd.Index(self.positions if self.features is None else self.features, name="feature")

    def subset(self, columns: ArrayLike) -> Preparation:
        """The same for a few features, given as columns of the prepared matrix, in that order."""
        at = np.asarray(columns, dtype=np.intp)
        features = None if self.features is None else self.features[at]
        return replace(self, features=features, **{k: getattr(self, k)[at] for k in _PER_FEATURE})

    def locate(
        self,
        found: pd.Index | None,
        width: int,
        name: str,
        notes: list[str],
        needed: NDArray[np.intp] | None = None,
    ) -> NDArray[np.intp]:
        """Each feature's column among those `found`; -1 for an absent one that is not `needed`."""
        wanted = pd.Index(self.positions) if self.features is None else self.features
        # Column numbers that have been shuffled or cut on either side still say which is which.
        numbered = found is not None and not has_names(found) and not has_names(wanted)
        required = np.ones(len(wanted), bool)
        if needed is not None:
            required = np.isin(np.arange(len(wanted)), needed)
        numbered = numbered and bool(wanted[required].isin(found).all())
        if width != self.width and found is not None and _is_numbering(found):
            found = None  # the second of 12,000 columns need not be the second of 2,000
        if found is None or (not numbered and (self.features is None or _names(found) is None)):
            if width != self.width:
                raise ValueError(
                    f"{name} has {width:,} features and the training cohort had {self.width:,}; "
                    "without names on both sides they can only be matched by position"
                )
            return self.positions
        wanted, found = wanted.astype(str), found.astype(str)
        if width == self.width and found[self.positions].equals(wanted):
            return self.positions
        single = np.flatnonzero(~found.duplicated(keep=False))
        at = found[single].get_indexer(wanted)
        if (at < 0).any():
            at = match_ids(wanted.tolist(), found[single].tolist())
        if (at < 0).any() and (has_versions(wanted) or has_versions(found)):
            plain = found[single].map(without_version)
            sole = np.flatnonzero(~plain.duplicated(keep=False))
            again = np.append(sole, -1)[plain[sole].get_indexer(wanted.map(without_version))]
            at = np.where(at < 0, again, at)
        at = np.where(wanted.duplicated(keep=False), -1, np.append(single, -1)[at])
        if not (failed := (at < 0) & required).any():
            if len(altered := np.flatnonzero((at >= 0) & (found[at] != wanted))):
                notes.append(
                    f"Feature names in {name} matched though R, letter case, spaces or version "
                    f"numbers had altered them: {len(altered):,}, such as "
                    f"{found[at[altered[0]]]!r} to {wanted[altered[0]]!r}."
                )
            return at
        if len(absent := wanted[failed & ~wanted.isin(found)]):
            hint = "; are its samples in rows, and its features named alike?"
            if len(absent) < required.sum():
                hint = (
                    ". If they were not measured, train on the features that both have, or give "
                    "them to `predict` as missing values"
                )
            raise ValueError(
                f"{name} lacks {len(absent):,} of the {required.sum():,} features needed: "
                f"{listing(absent, 20)}{hint}"
            )
        repeated = listing(wanted[failed].unique())
        raise ValueError(
            f"the feature names {repeated} repeat, so {name} cannot be matched by name"
        )

    def check_scale(self, values: Floats, name: str, way_on: str) -> None:
        """Refuse values that both leave the training range and differ severalfold in size.

        A batch effect does only the first, and an unusual patient only the second. The fewer
        the values, the stronger both signs must be.
        """
        seen = len(values) - np.isnan(values).sum(axis=0)
        usable = (seen > 0) & (self.lows < self.highs)
        if not (cells := int(seen[usable].sum())):
            return
        margin = self.highs - self.lows if cells < 5 else 0.0
        outside = ((values < self.lows - margin) | (values > self.highs + margin)).sum(axis=0)
        share = outside[usable].sum() / cells
        if share < 0.25 + 0.75 / np.sqrt(cells):
            return
        sizes = np.nansum(np.abs(values), axis=0)[usable] / seen[usable]
        ratio, fold = np.median(sizes / self.magnitudes[usable]), 2 + 8 / np.sqrt(cells)
        if not 1 / fold <= ratio <= fold:
            raise ValueError(
                f"{name} is on another scale than the training cohort: its typical value"
                f"{' after log2' if self.log2 else ''} is {np.nanmedian(values):.3g} against "
                f"{np.median(self.medians):.3g}, and {share:.0%} of its values lie outside their "
                f"feature's training range. {way_on}"
            )


def prepare(
    X: Any, *, log2: bool = False, name: str = "the training cohort"
) -> tuple[Preparation, Prepared]:
    """Learn a `Preparation` from the training cohort, and prepare that cohort with it.

    Features missing in over 20% of the samples are dropped, and other gaps take their feature's
    median. Outcomes play no part.

    Args:
        X: Samples × features, in any form that `as_features` takes.
        log2: Take log2(x) first, or log2(x + 1) if there are zeros.
        name: What messages and notes call this cohort.
    """
    values, samples, features = as_features(X, name)
    features, width, notes = _names(features), values.shape[1], []
    gaps = np.isnan(values)
    _require_values(gaps, samples, name)
    missing = gaps.sum(axis=0) if gaps.any() else np.zeros(width, dtype=np.intp)
    keep = missing / len(values) <= MAX_MISSING
    positions = np.flatnonzero(keep)
    if log2 or missing.any():
        limits.require_memory(2 * values.nbytes, f"preparing {name}")
    if not keep.any():
        raise ValueError(f"every feature is missing in over {MAX_MISSING:.0%} of {name}")
    if not keep.all():
        dropped = np.flatnonzero(~keep) if features is None else features[~keep]
        notes.append(
            f"Features dropped as missing in over {MAX_MISSING:.0%} of {name}: "
            f"{len(dropped):,} of {width:,} ({listing(dropped)})."
        )
        values, gaps = _take(values, positions), _take(gaps, positions)
        features = None if features is None else features[positions]
    offset = float(log2 and (values == 0).any())
    if log2:
        values = _log2(values, offset, samples, features, name)
        notes.append(f"Expression values were transformed to log2({'x + 1' if offset else 'x'}).")
    summary = _summarise(values, len(values) - missing[positions])
    _require_workable(summary[1], summary[2], positions if features is None else features, name)
    preparation = Preparation(features, positions, width, bool(log2), offset, *summary)
    if not gaps.any():
        return preparation, Prepared(values, samples, tuple(notes))
    filled = np.where(gaps, preparation.medians, values)
    return preparation, Prepared(filled, samples, (*notes, *_gap_notes(gaps, samples, name)), gaps)


def describe(preparation: Preparation, values: Floats) -> Preparation:
    """The same features, with the medians and ranges of other samples × features."""
    summary = _summarise(values, len(values) - np.isnan(values).sum(axis=0))
    return replace(preparation, **dict(zip(_PER_FEATURE[1:], summary, strict=True)))


def _few(wanted: NDArray[np.intp], given: Floats) -> float:
    """So small an overlap is chance: C3 and F2 are spelt alike in mouse and human."""
    return min(len(wanted), given.shape[1]) / 20


def _summarise(values: Floats, seen: NDArray[np.intp]) -> Floats:
    """Rows of medians, lows, highs and magnitudes, by sorting blocks that fit in cache."""
    summary = np.empty((4, values.shape[1]))
    step = max(_BLOCK_CELLS // len(values), 16)
    for start in range(0, values.shape[1], step):
        part = slice(start, start + step)
        block = values[:, part].T.copy()
        block.sort()  # NaN goes last
        rows, count = np.arange(len(block)), seen[part]
        summary[0, part] = (block[rows, (count - 1) // 2] + block[rows, count // 2]) / 2
        summary[1, part], summary[2, part] = block[:, 0], block[rows, count - 1]
        total = np.sum if count.min() == len(values) else np.nansum
        summary[3, part] = total(np.abs(block, out=block), axis=1) / count
    return summary


def _require_workable(lows: Floats, highs: Floats, features: Any, name: str) -> None:
    sizes = np.maximum(-lows, highs)
    if (extreme := (lows < highs) & ((sizes > _LARGEST) | (sizes < 1 / _LARGEST))).any():
        raise ValueError(
            f"in {name}, the features {listing(features[extreme])} have values of about "
            f"{sizes[extreme][0]:.0e}, too extreme to take a variance of; rescale or drop them"
        )


def _take(matrix: NDArray[Any], columns: NDArray[np.intp]) -> NDArray[Any]:
    whole = np.array_equal(columns, np.arange(matrix.shape[1]))
    return matrix if whole else matrix[:, columns]


def _require_values(gaps: NDArray[np.bool_], samples: pd.Index | None, name: str) -> None:
    """A sample made of medians alone would get a prediction that says nothing about it."""
    if len(empty := np.flatnonzero(gaps.all(axis=1))):
        which = listing(empty if samples is None else samples[empty])
        raise ValueError(f"in {name}, the samples {which} have no value for any feature needed")


def _log2(
    values: Floats, offset: float, samples: pd.Index | None, features: pd.Index | None, name: str
) -> Floats:
    bad = values < 0 if offset else values <= 0
    if bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        sample = row if samples is None else samples[row]
        feature = column if features is None else features[column]
        cause = "is it logged already?" if values[row, column] else "training had no zeros"
        raise ValueError(
            f"cannot take log2 of {name}: sample {listing([sample])} has "
            f"{values[row, column]:g} for feature {listing([feature])}; {cause}"
        )
    shifted = values + offset
    return np.log2(shifted, out=shifted)


def _gap_notes(gaps: NDArray[np.bool_], samples: pd.Index | None, name: str) -> list[str]:
    notes = []
    if count := np.count_nonzero(gaps):
        notes.append(
            f"Missing values in {name} that took their feature's training median: "
            f"{count:,} of {gaps.size:,}."
        )
        if len(sparse := np.flatnonzero(gaps.mean(axis=1) > 0.5)):
            which = listing(sparse if samples is None else samples[sparse])
            notes.append(f"Samples in {name} with over half their values filled in: {which}.")
    return notes
