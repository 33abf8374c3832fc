"""cBioPortal keeps outcomes by patient and the rest by sample, in two files side by side."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from validomics.base.inputs import listing
from validomics.base.names import column_key, find_column
from validomics.files.tables import read_cells

_PATIENTS, _SAMPLES = "clinical_patient", "clinical_sample"


def is_sample_file(path: Path) -> bool:
    return _SAMPLES in path.name


def with_other_file(cells: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, list[str]]:
    """A row for each sample with the columns of both files, if `path` is one of such a pair."""
    by_sample = is_sample_file(path)
    own, other = (_SAMPLES, _PATIENTS) if by_sample else (_PATIENTS, _SAMPLES)
    link, keys = path.with_name(path.name.replace(own, other)), set(map(column_key, cells))
    paired = link != path and link.exists() and "patientid" in keys
    if not paired or ("sampleid" in keys) != by_sample:
        return cells, []
    key = find_column(cells, "PATIENT_ID")
    more = read_cells(link, [key] if by_sample else [key, "SAMPLE_ID"])
    more = more.rename(columns={find_column(more, key): key})
    notes = [f"Patients were linked to their samples through {link.name}."]
    if by_sample:
        joined = cells.merge(more, "left", key, suffixes=("", " (patient)")).fillna("")
    else:
        joined = more.merge(cells, on=key, suffixes=(" (sample)", ""))
        if len(lost := cells[key][~cells[key].isin(more[key])]):
            notes.append(
                f"Patients left out for having no sample: {len(lost):,} ({listing(lost)})."
            )
    joined.attrs = cells.attrs
    if repeated := joined[key][joined[key].duplicated()].unique().tolist():
        notes.append(f"Patients with several samples: {len(repeated):,} ({listing(repeated)}).")
    return joined, notes
