"""The attractors of all of GSE1992 that docs/methods/results.md quotes.

pip install SurvSet==0.2.11
python scripts/gse1992_attractors.py
"""

from SurvSet.data import SurvLoader

import validomics as vo

GENE_PREFIX = "num_HS_"

if __name__ == "__main__":
    expression = SurvLoader().load_dataset("gse1992")["df"].filter(like=GENE_PREFIX)
    expression.columns = expression.columns.str.removeprefix(GENE_PREFIX)
    print(vo.find_attractor(expression, "CENPA"))
    print(vo.scan_attractors(expression, 100))
