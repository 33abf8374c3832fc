"""Make the embedded cohort from the PyPI package SurvSet.

pip install SurvSet==0.2.11
python scripts/make_gse1992.py
"""

from pathlib import Path

import pandas as pd
from SurvSet.data import SurvLoader

FOLDER = Path(__file__).parents[1] / "pkg" / "validomics" / "datasets"
GENE_PREFIX = "num_HS_"
MOST_VARIABLE = 2000
CURRENT_SYMBOLS = {"DLG7": "DLGAP5"}
ATTRACTORS = {
    "CIN": "CENPA DLGAP5 MELK BUB1 KIF2C KIF20A KIF4A CCNA2 CCNB2 NCAPG",
    "MES": "COL5A2 VCAN SPARC THBS2 FBN1 COL1A2 COL5A1 FAP AEBP1 CTSK",
    "LYM": "PTPRC CD53 LCP2 LAPTM5 DOCK2 IL10RA CYBB CD48 ITGB2 EVI2B",
}
CLINICAL = {
    "time": "time",
    "event": "event",
    "fac_er_positive": "er",
    "fac_grade": "grade",
    "fac_node_status": "nodes",
    "num_age": "age",
    "fac_size": "size",
}


def clinical_table(source: pd.DataFrame) -> pd.DataFrame:
    table = source[list(CLINICAL)].rename(columns=CLINICAL).astype(str)
    table = table.mask(table == "missing").apply(pd.to_numeric).astype("Int64")
    table.insert(4, "high_grade", (table["grade"] == 3).astype("Int64"))
    return table


def expression_table(source: pd.DataFrame) -> pd.DataFrame:
    table = source.filter(like=GENE_PREFIX)
    table.columns = table.columns.str.removeprefix(GENE_PREFIX)
    table = table.rename(columns=CURRENT_SYMBOLS)
    wanted = {*table.var().nlargest(MOST_VARIABLE).index, *" ".join(ATTRACTORS.values()).split()}
    return table.loc[:, table.columns.isin(wanted)].round(3)


def main() -> None:
    source = SurvLoader().load_dataset("gse1992")["df"].set_index("pid").rename_axis("sample")
    clinical_table(source).to_csv(FOLDER / "gse1992_samples.csv")
    expression_table(source).T.rename_axis("gene").to_csv(FOLDER / "gse1992_expression.csv.xz")


if __name__ == "__main__":
    main()
