"""Reading the entrants' files. A broken one is set aside with its cause, and the rest go on."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from validomics.challenge.outcomes import as_numbers
from validomics.files import match_ids, read_samples, read_table
from validomics.files.names import column_key
from validomics.inputs import Floats, listing
from validomics.outcomes import event_indicator

_EXTENSION = re.compile(r"(\.(csv|tsv|txt|tab|xlsx?|ods))?(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
_RISK_COLUMNS = ({"risk", "riskscore"}, {"prediction", "pred", "score"})


@dataclass(frozen=True)
class Rejection:
    """Why a model was not scored. `cause` may be published; `detail` can name patients."""

    model: str
    cause: str
    detail: str

    def __str__(self) -> str:
        return f"{self.model}: {self.cause}: {self.detail}"


@dataclass(frozen=True)
class Submissions:
    """Tables by patient ID with one column for each model, and the files that were no such table."""

    tables: list[pd.DataFrame]
    unreadable: list[Rejection]

    def risks(self, patients: pd.Index) -> tuple[pd.DataFrame, list[Rejection]]:
        """The models with a finite risk for each of the patients. No other row is looked at."""
        names: list[str] = []
        blocks: list[Floats] = [np.empty((0, len(patients)))]
        rejected = list(self.unreadable)
        listed, rows = None, np.empty(0, dtype=np.intp)
        for table in self.tables:
            if listed is None or not table.index.equals(listed):  # most share one template
                listed, rows = table.index, match_ids(patients, table.index)
            if (rows < 0).any():
                detail = _absence(patients[rows < 0], table, len(patients))
                rejected += [Rejection(name, "patients are missing", detail) for name in table]
                continue
            for name, risk in _columns(table, rows, patients):
                if isinstance(risk, Rejection):
                    rejected.append(risk)
                else:
                    names.append(name)
                    blocks.append(risk[None])
        matrix = pd.DataFrame(np.concatenate(blocks).T, patients, names, copy=False)
        return matrix, sorted(rejected, key=lambda rejection: rejection.model)


def _absence(absent: pd.Index, table: pd.DataFrame, wanted: int) -> str:
    if (match_ids(absent, [table.index.name, *table.attrs.get("header", table)]) >= 0).any():
        return "the first row holds a patient's ID; it must be a header, above a row per patient"
    if len(absent) == wanted:
        return f"no ID matches: it has {listing(table.index, 2)}, not {listing(absent, 2)}"
    return f"no row for {listing(absent)}"


def _columns(
    table: pd.DataFrame, rows: np.ndarray, patients: pd.Index
) -> Iterator[tuple[str, Floats | Rejection]]:
    for name, cells in table.items():
        try:
            numeric = cells.dtype.kind in "iuf"
            risk = (
                cells.to_numpy(float)[rows] if numeric else as_numbers(cells.iloc[rows]).to_numpy()
            )
        except ValueError as error:
            yield name, Rejection(name, "a risk is not a number", str(error))
            continue
        if (finite := np.isfinite(risk)).all():
            yield name, risk
        else:
            cause = "a risk is missing or infinite"
            yield name, Rejection(name, cause, f"for {listing(patients[~finite])}")


def read_submissions(
    path: Path, not_models: Collection[str] = (), other_inputs: Collection[Path] = ()
) -> Submissions:
    """Read one table with a column for each model, or a folder with a file for each.

    Args:
        path: The table or folder.
        not_models: Columns of the table to pass over, such as the outcomes.
        other_inputs: Files in the folder to pass over.
    """
    if not path.is_dir():
        table = read_samples(path)
        skipped = {column_key(name) for name in not_models}
        return Submissions([table.loc[:, [column_key(n) not in skipped for n in table]]], [])
    others = {other.resolve() for other in other_inputs}
    files = sorted(
        file
        for file in path.iterdir()
        if not file.name.startswith((".", "~$")) and file.resolve() not in others
    )
    uses = Counter(model_name(file.name) for file in files)
    tables, unreadable = [], []
    for file in files:
        name = model_name(file.name)
        if uses[name] > 1:
            unreadable.append(Rejection(name, "several files have this name", file.name))
            continue
        try:
            tables.append(_read_model(file, name))
        except (ValueError, OSError) as error:
            cause = "the file is not a table of one risk for each patient ID"
            unreadable.append(Rejection(name, cause, str(error)))
    return Submissions(tables, unreadable)


def model_name(file_name: str) -> str:
    """The name without its extension; the dot of `ridge_0.5` stays."""
    return _EXTENSION.sub("", file_name, count=1)


def _read_model(file: Path, name: str) -> pd.DataFrame:
    table = read_samples(file)
    header = list(table.columns)
    if len(header) != 1:
        named = ([c for c in header if column_key(c) in keys] for keys in _RISK_COLUMNS)
        found = next(filter(None, named), [])
        if len(found) != 1:
            raise ValueError(f"name one column 'risk'; beside the IDs it has [{listing(header)}]")
        table = table[found]
    table.columns = pd.Index([name], dtype=object)
    table.attrs = {"header": header}
    return table


def read_manifest(path: Path) -> pd.DataFrame:
    """The manifest by model, which is named in a column `model` or else in the first."""
    table = read_table(path).rename(columns=column_key)
    if table.columns.has_duplicates:
        raise ValueError(f"{path} repeats a column: it has {listing(table.columns, 30)}")
    names = table.pop("model" if "model" in table else table.columns[0])
    if names.isna().any():
        raise ValueError(f"{path} has a row that names no model")
    if "selected" in table:
        marks = (
            table["selected"].fillna("no").map(lambda m: event_indicator([m], name="selected")[0])
        )
        table["selected"] = marks.astype(bool)
    return table.set_axis(pd.Index(names.map(model_name), name="model"))


def enrolled(
    risks: pd.DataFrame, rejected: list[Rejection], manifest: pd.DataFrame
) -> tuple[pd.DataFrame, list[Rejection], pd.DataFrame]:
    """Keep the models that the manifest lists: any other would escape its team's limit."""
    submitted = pd.Index([*risks.columns, *{r.model: None for r in rejected}], dtype=object)
    positions = match_ids(manifest.index, submitted.map(model_name))
    spelled = [
        submitted[p] if p >= 0 else n for n, p in zip(manifest.index, positions, strict=True)
    ]
    manifest = manifest.set_axis(pd.Index(spelled, name="model"))
    listed = risks.columns.isin(manifest.index)
    more = [Rejection(n, "not in the manifest", "add it there") for n in risks.columns[~listed]]
    for name in manifest.index[positions < 0]:
        more.append(Rejection(name, "no predictions were found", "only the manifest names it"))
    return risks.loc[:, listed], sorted(rejected + more, key=lambda r: r.model), manifest
