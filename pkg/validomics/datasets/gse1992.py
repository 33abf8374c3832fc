"""The embedded breast-cancer cohort, GEO series GSE1992."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from validomics.base.containers import SampleMatrix

EXPRESSION_FILE = Path(__file__).with_name("gse1992_expression.csv.xz")
SAMPLES_FILE = Path(__file__).with_name("gse1992_samples.csv")


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """Expression and clinical data of the same samples, both with samples in rows."""

    expression: SampleMatrix
    samples: pd.DataFrame

    def __repr__(self) -> str:
        samples, genes = self.expression.shape
        return f"{samples:,} samples, {genes:,} genes; clinical: {', '.join(self.samples.columns)}"


def load_gse1992() -> Dataset:
    """Load 124 breast tumours from GEO series GSE1992 (Hu et al. 2006, BMC Genomics 7:96).

    Returns:
        `expression` holds log ratios by gene symbol, for the 2,000 most variable genes and the
        genes of the CIN, MES and LYM attractors. `samples` has these columns, NaN where unknown:

        - `time`, `event`: relapse-free survival in months; 1 is relapse or death from the disease.
        - `er`: 1 for a tumour positive for the oestrogen receptor, else 0.
        - `grade`: 1 to 3. `high_grade` is 1 for grade 3, else 0.
        - `nodes`: 1 if any lymph node is positive, else 0.
        - `age`: in years.
        - `size`: a class, not a length. 1 is up to 2 cm, 2 up to 5 cm, 3 larger, and 4 any size
          that extends to the chest wall or skin.
    """
    by_gene = pd.read_csv(EXPRESSION_FILE, index_col="gene")
    expression = pd.DataFrame(by_gene.to_numpy().T, by_gene.columns.rename("sample"), by_gene.index)
    return Dataset(expression, pd.read_csv(SAMPLES_FILE, index_col="sample"))
