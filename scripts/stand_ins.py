"""Small made-up files with the names and form of the downloads that the vignettes read."""

from __future__ import annotations

import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd

import validomics as vo

_GENES = [f"GENE{i}" for i in range(60)]
_PROBE_SETS = [f"{200000 + i}_at" for i in range(len(_GENES))]
_ARRAYS = [f"GSM{i}" for i in range(1, 73)]
_MAQC_SETS = ["MAQC_T -- Training"] * 48 + ["MAQC_V -- Validation"] * 20
_MAQC_SETS += ["MAQC_Q -- Not used", "MDA_R -- Not used"] * 2


def write_stand_ins(page: Path, folder: Path) -> None:
    """Write the downloads that a page names."""
    text = page.read_text(encoding="utf-8")
    for name, write in _WRITERS.items():
        if f'"{name}' in text:
            write(folder / name)


def _series_matrix(path: Path) -> None:
    number = np.arange(len(_ARRAYS))
    responds, er_positive = number % 2, number // 2 % 2
    values = np.random.default_rng(0).normal(8, 1, (len(_PROBE_SETS), len(number)))
    values[:5] += responds
    values[5:10] += 2 * er_positive
    rows = [
        ["!Sample_title", *(f"BR_FNA_M{i}" for i in number)],
        ["!Sample_geo_accession", *_ARRAYS],
        ["!Sample_characteristics_ch1", *(f"er_status: {'NP'[i]}" for i in er_positive)],
        ["!Sample_characteristics_ch1", *(f"pcr_vs_rd: {('RD', 'pCR')[i]}" for i in responds)],
        ["!Sample_description", *(f"MAQC_Distribution_Status: {name}" for name in _MAQC_SETS)],
    ]
    table = pd.DataFrame(values.round(4), pd.Index(_PROBE_SETS, name="ID_REF"), _ARRAYS)
    with gzip.open(path, "wt") as file:
        file.write('!Series_geo_accession\t"GSE20194"\n\n')
        for field, *cells in rows:
            print(field, *(f'"{cell}"' for cell in cells), sep="\t", file=file)
        file.write("!series_matrix_table_begin\n")
        table.to_csv(file, sep="\t", quoting=csv.QUOTE_NONNUMERIC)
        file.write("!series_matrix_table_end\n")


def _cel_files(folder: Path) -> None:
    made = vo.simulate_arrays(folder, len(_ARRAYS), _PROBE_SETS, changed=5)
    for accession, path in zip(_ARRAYS, map(Path, made.cel_files), strict=True):
        (folder / f"{accession}_{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
        path.unlink()
    Path(made.cdf).rename(folder.parent / "HG-U133A.CDF")
    (folder / "samples.csv").unlink()


def _platform_table(path: Path) -> None:
    symbols = ["", "GENE1 /// GENE2", *_GENES[2:]]
    table = pd.DataFrame({"ID": _PROBE_SETS, "SPOT_ID": "", "Gene Symbol": symbols})
    legend = "".join(f"#{name} = what the column holds\n" for name in table)
    path.write_text(legend + table.to_csv(sep="\t", index=False))


def _gene_sets(path: Path) -> None:
    rows = [[f"Pathway {i}", f"R-HSA-{i}", *_GENES[i : i + 12]] for i in range(0, 50, 5)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def _metabric(folder: Path, n: int = 120) -> None:
    rng = np.random.default_rng(0)
    ids = [f"MB-{i:04}" for i in range(n)]
    patients = {
        "PATIENT_ID": ids,
        "LYMPH_NODES_EXAMINED_POSITIVE": rng.poisson(2, n),
        "AGE_AT_DIAGNOSIS": rng.uniform(30, 90, n).round(2),
        "OS_MONTHS": [*rng.exponential(120, n - 1), None],
        "OS_STATUS": [*rng.choice(["0:LIVING", "1:DECEASED"], n - 1), None],
    }
    samples = {
        "PATIENT_ID": ids,
        "SAMPLE_ID": ids,
        "ER_STATUS": rng.choice(["Positive", "Negative"], n),
        "HER2_STATUS": rng.choice(["Positive", "Negative"], n),
        "GRADE": [None, *rng.integers(1, 4, n - 1)],
        "TUMOR_SIZE": rng.integers(5, 60, n),
    }
    folder.mkdir()
    for kind, columns in {"patient": patients, "sample": samples}.items():
        legend = [list(columns), list(columns), ["STRING"] * len(columns), ["1"] * len(columns)]
        text = "".join("#" + "\t".join(row) + "\n" for row in legend)
        text += pd.DataFrame(columns).to_csv(sep="\t", index=False)
        (folder / f"data_clinical_{kind}.txt").write_text(text)
    genes = pd.MultiIndex.from_arrays(
        [_GENES, range(1, len(_GENES) + 1)], names=["Hugo_Symbol", "Entrez_Gene_Id"]
    )
    matrix = pd.DataFrame(rng.normal(8, 1, (len(genes), n - 5)), genes, ids[5:])
    matrix.to_csv(folder / "data_mrna_illumina_microarray.txt", sep="\t")


_WRITERS = {
    "GSE20194_series_matrix.txt.gz": _series_matrix,
    "GSE20194_RAW": _cel_files,
    "GPL96-57554.txt": _platform_table,
    "ReactomePathways.gmt": _gene_sets,
    "brca_metabric": _metabric,
}
