"""Reading the entrants' files. A broken one is set aside with its cause, and the rest go on."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validomics.base import limits
from validomics.base.inputs import Floats, listing
from validomics.base.names import column_key
from validomics.data.labels import event_indicator
from validomics.files import match_ids, parse_numbers, read_table
from validomics.files.cells import plain_numbers
from validomics.files.layout import UNSTATED, Stated
from validomics.files.source import readable_name
from validomics.files.tables import default_id, read_cells
from validomics.files.unpacking import check_full_size

_EXTENSION = re.compile(r"(\.(csv|tsv|txt|tab|xlsx?|ods))?(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
_MANIFEST_COLUMNS = ("model", "team", "date", "selected")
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
class Sheet:
    """One file. Its risks stay text, so that a fault in one patient's row spoils no other's."""

    ids: list[str]
    cells: dict[str, np.ndarray]  # by model
    header: list[str]
    attrs: dict[Any, Any]  # what the reader found out about the file's way of writing numbers

    def risk(self, model: str, rows: np.ndarray, patients: pd.Index) -> Floats | Rejection:
        cells = self.cells[model][rows].tolist()
        risk = plain_numbers(cells) if self.attrs.get("decimal") != "," else None
        if risk is None:
            column = pd.Series(cells, patients, name=model)
            column.attrs = self.attrs
            try:
                risk = parse_numbers(column).to_numpy()
            except ValueError as error:
                return Rejection(model, "a risk is not a number", str(error))
        if not (finite := np.isfinite(risk)).all():
            where = f"for {listing(patients[~finite])}"
            return Rejection(model, "a risk is missing or infinite", where)
        return risk

    def find(self, patients: pd.Index) -> tuple[np.ndarray, tuple[str, str] | None]:
        """Each patient's row, and the cause and detail of any failure to find exactly one."""
        rows = match_ids(patients.tolist(), self.ids)
        if not len(absent := patients[rows < 0]):
            repeated = patients[pd.Index(self.ids).duplicated(keep=False)[rows]]
            return rows, ("patients are repeated", listing(repeated)) if len(repeated) else None
        if (match_ids(absent, self.header) >= 0).any():
            detail = "the first row holds a patient's ID; it must be a header, above the patients"
        elif len(absent) == len(patients):
            detail = f"no ID matches: it has {listing(self.ids, 2)}, not {listing(absent, 2)}"
        else:
            detail = f"no row for {listing(absent)}"
        return rows, ("patients are missing", detail)


@dataclass(frozen=True)
class Submissions:
    sheets: list[Sheet]
    unreadable: list[Rejection]

    def risks(self, patients: pd.Index) -> tuple[pd.DataFrame, list[Rejection]]:
        """The models with a finite risk for each of the patients. No other row is looked at."""
        found: dict[str, Floats] = {}
        rejected = list(self.unreadable)
        previous = None
        for sheet in self.sheets:
            if previous is None or sheet.ids is not previous.ids:
                rows, fault = sheet.find(patients)
                previous = None if fault else sheet
            for model in sheet.cells:
                risk = Rejection(model, *fault) if fault else sheet.risk(model, rows, patients)
                if isinstance(risk, Rejection):
                    rejected.append(risk)
                else:
                    found[model] = risk
        return pd.DataFrame(found, patients), sorted(rejected, key=lambda r: r.model)


def read_submissions(
    path: Path,
    not_models: Collection[str] = (),
    other_paths: Collection[Path] = (),
    stated: Stated = UNSTATED,
) -> Submissions:
    """Read one table with a column for each model, or a folder with a file for each.

    Args:
        path: The table or folder.
        not_models: Columns of the table to pass over, such as the outcomes.
        other_paths: Files and folders to pass over, with any subfolder that holds one.
        stated: The header's line and the separator of the table, or of every file in the folder.
    """
    if not path.is_dir():
        sheet, skipped = _read_sheet(path, stated), {column_key(name) for name in not_models}
        if repeated := sheet.attrs.get("repeated"):
            raise ValueError(f"{path} has two different columns named {repeated[0]!r}; rename one")
        cells = {name: c for name, c in sheet.cells.items() if column_key(name) not in skipped}
        return Submissions([replace(sheet, cells=cells)], [])
    resolved = [other.resolve() for other in other_paths]
    others = {place for other in resolved for place in (other, *other.parents)}
    files = sorted(
        file
        for file in path.iterdir()
        if not file.name.startswith((".", "~$")) and file.resolve() not in others
    )
    uses = Counter(model_name(file.name) for file in files)
    sheets: list[Sheet] = []
    unreadable = []
    for file in files:
        name = model_name(file.name)
        if uses[name] > 1:
            unreadable.append(Rejection(name, "several files have this name", file.name))
            continue
        try:
            sheet = _read_model(file, name, stated)
        except (ValueError, OSError, MemoryError) as error:
            cause = "the file is not a table of one risk for each patient ID"
            unreadable.append(Rejection(name, cause, str(error)))
            continue
        # Most files follow one template, whose IDs are then kept and matched once.
        same = bool(sheets) and sheet.ids == sheets[-1].ids
        sheets.append(replace(sheet, ids=sheets[-1].ids) if same else sheet)
    return Submissions(sheets, unreadable)


def model_name(file_name: str) -> str:
    """The name without its extension; the dot of `ridge_0.5` stays."""
    return _EXTENSION.sub("", readable_name(file_name), count=1)


def _read_sheet(path: Path, stated: Stated) -> Sheet:
    table = read_cells(path, stated=stated)
    id_column, attrs = default_id(table), table.attrs
    columns = dict(zip(table.columns, table.to_numpy().T, strict=True))
    ids = columns.pop(id_column).tolist()
    columns.pop("", None)  # row numbers
    return Sheet(ids, columns, list(table.columns), attrs)


def _read_model(file: Path, name: str, stated: Stated) -> Sheet:
    check_full_size(file, limits.MAX_SUBMISSION_BYTES)
    sheet = _read_sheet(file, stated)
    found = list(sheet.cells)
    if len(found) > 1:
        named = ([c for c in sheet.cells if column_key(c) in keys] for keys in _RISK_COLUMNS)
        found = next(filter(None, named), [])
    if len(found) != 1 or "risk" in map(column_key, sheet.attrs.get("repeated", ())):
        raise ValueError(f"it needs IDs and one column 'risk', but has {listing(sheet.header)}")
    return replace(sheet, cells={name: sheet.cells[found[0]]})


def read_manifest(path: Path, stated: Stated = UNSTATED) -> pd.DataFrame:
    """The manifest by model, which is named in a column `model` or else in the first."""
    table = read_table(path, _MANIFEST_COLUMNS, **asdict(stated)).rename(columns=column_key)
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
