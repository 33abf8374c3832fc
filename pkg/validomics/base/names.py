"""Finding columns and samples by name, and the names that R and spreadsheets alter."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.barcodes import barcode_patients
from validomics.base.messages import listing

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# 2-Mar, 02-Mar-24, Mar-02, 2024-03-02 and 3/2/2024; MARCH2, SEPT2 and DEC1 do not match.
_DATE_LINE = re.compile(
    rf"\n(\d\d?[-./ ]+(?:{_MONTHS})(?:[-/ ]\d+)?|(?:{_MONTHS})[-/ ]\d\d?"
    r"|\d{4}-\d\d-\d\d(?:[ T]00:00:00)?|\d\d?/\d\d?/\d{2,4})(?=\n)",
    re.IGNORECASE,
)


def spreadsheet_dates(names: Iterable[Any]) -> list[str]:
    """The distinct names that a spreadsheet has turned into dates, such as `2-Mar`."""
    texts = map(str, names.tolist() if isinstance(names, pd.Index | pd.Series) else names)
    suspects = [text for text in texts if "-" in text or "/" in text or " " in text]
    return list(dict.fromkeys(_DATE_LINE.findall("\n".join(["", *suspects, ""]))))


_VERSIONED = re.compile(r"(ENS[A-Z]+\d+|[NX][MRP]_\d+)\.\d+(?:_PAR_Y)?")


def without_version(identifier: str) -> str:
    """`ENSG00000141510.18` is the same gene in every release of Ensembl, as in RefSeq."""
    found = _VERSIONED.fullmatch(identifier)
    return found[1] if found else identifier


def has_versions(identifiers: Iterable[str | None]) -> bool:
    """Whether any of the first identifiers ends in a version number."""
    return any(name and _VERSIONED.fullmatch(name) for name in islice(identifiers, 20))


def loose(name: Any) -> str:
    """One spelling for names that differ in letter case or spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def column_key(name: Any) -> str:
    """One spelling for `Sample ID`, `sample_id`, `Sample.ID` and `SampleID`."""
    return re.sub(r"[ _.]", "", loose(name))


def words_of(name: str) -> list[str]:
    """The words of `OS_MONTHS`, `os.months` or `osMonths`, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column called `name`: exactly so, or else apart from case, spaces, `_` and `.`."""
    for key in (str, loose, column_key):
        found = [column for column in table.columns if key(column) == key(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise ValueError(f"{name!r} could be any of the columns {listing(found)}{_in(table)}")
    raise ValueError(
        f"there is no column {name!r}{_in(table)}; the columns are {listing(table.columns, 30)}"
    )


def _in(table: pd.DataFrame) -> str:
    return f" in {table.attrs['source']}" if "source" in table.attrs else ""


def match_ids(ids: Iterable[Any], reference: Iterable[Any]) -> NDArray[np.intp]:
    """The position in `reference` of each of `ids`, or -1 where it has none.

    IDs match as text. Of those left over, two also match if one is what R's `make.names` turns
    the other into (`X157`, `MB.0001`), if they differ only in letter case or spaces, or if one
    is the other's file (`bam/s1.bam`), provided that no other ID on either side could be meant.
    """
    ours, theirs = [str(i) for i in ids], [str(i) for i in reference]
    exact = {name: position for position, name in enumerate(theirs)}
    positions = np.array([exact.get(name, -1) for name in ours], dtype=np.intp)
    for ours_key, theirs_key in ((str, r_name), (r_name, str), (loose, loose), (_stem, _stem)):
        if (positions >= 0).all():
            break
        candidates, taken = _sole_owners(theirs, theirs_key), set(positions.tolist())
        for key, at in _sole_owners(ours, ours_key).items():
            if positions[at] < 0 and key in candidates and candidates[key] not in taken:
                positions[at] = candidates[key]
    return positions


def refuse_unstated_ids(
    columns: Mapping[str, Sequence[Any]], ids: Sequence[Any], name: str
) -> None:
    """A table without row names goes by position, unless one of its columns says otherwise."""
    patients, astray = barcode_patients(ids), []
    for column, values in columns.items():
        at, own = match_ids(values, ids), barcode_patients(values)
        if np.array_equal(at, np.arange(len(ids))) or own.equals(patients):
            return
        if (at >= 0).mean() > 0.5:
            astray.append((column, "sample names", f'Match by it with id = "{column}"'))
        elif own.isin(patients).mean() > 0.5:
            astray.append((column, "the samples' patients", "Put both in one order"))
    if astray:
        column, what, way_on = astray[0]
        raise ValueError(
            f"the column {column!r} of {name} holds {what}, in another order than the other "
            f"inputs. {way_on}"
        )


_SAMPLE_FILE = re.compile(
    r"(?:[/\\._]?(?:Aligned(?:\.\w+)?\.out|accepted_hits)|[._](?:sorted|sort|dedup|markdup))*"
    r"\.(?:bam|sam|cram|cel)(?:\.gz)?$",
    re.IGNORECASE,
)


def _stem(name: str) -> str:
    """The sample that a file of reads or a scan is named after; any other name is itself."""
    found = _SAMPLE_FILE.search(name)
    return re.split(r"[/\\]", name[: found.start()])[-1] if found else name


def _sole_owners(names: list[str], key: Callable[[str], str]) -> dict[str, int]:
    owners = defaultdict(list)
    for position, name in enumerate(names):
        owners[key(name)].append(position)
    return {spelling: found[0] for spelling, found in owners.items() if len(found) == 1}


_R_RESERVED = {"if", "else", "repeat", "while", "function", "for", "next", "break", "in"}
_R_RESERVED |= {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}


def r_name(name: str) -> str:
    """What R's `make.names`, and so `read.csv`, makes of a column name."""
    if name in _R_RESERVED:
        return f"{name}."
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def require_unique(ids: pd.Index, source: str) -> None:
    if (blank := np.flatnonzero(ids == "")).size:
        raise ValueError(f"{source} has no sample ID in data row {blank[0] + 1}")
    if ids.has_duplicates:
        repeated = listing(ids[ids.duplicated()].unique())
        raise ValueError(f"{source} repeats the sample IDs {repeated}; give each sample its own")
