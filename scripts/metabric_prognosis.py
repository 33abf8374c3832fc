"""The results on METABRIC and NKI that docs/methods/results.md quotes.

python scripts/metabric_prognosis.py DATA_FOLDER
"""

import sys
from pathlib import Path

import pandas as pd

import validomics as vo
from validomics.learners.features.attractors import find_attractor
from validomics.learners.features.signature import CorrelationSignature

CLINICAL = ["age", "size", "nodes", "grade", "er", "pr", "her2", "chemo", "hormone", "radio"]
# The public 489 genes hold none of the published attractor genes, so related genes seed the lists.
SEEDS = {"CIN": "AURKA", "MES": "COL6A3", "LYM": "PTPN22"}
FEATURES = ["clinical", "clinical+metagenes", "clinical+top_genes", "clinical+genes", "genes"]
LEARNERS = ["cox", "boosting", "forest", "knn"]


def metabric(folder: Path) -> None:
    samples = pd.read_csv(folder / "clinical.csv", index_col="id")
    expression = pd.read_csv(folder / "expression.csv.gz", index_col="id")
    training, test = (
        {
            "time": part["os_months"],
            "event": part["os_event"],
            "expression": expression.loc[part.index],
            "clinical": part[CLINICAL],
        }
        for part in (samples[samples["split"] == name] for name in ("train", "test"))
    )
    print(vo.prognosis(**training, validation=test, models=[]).answer)

    lists = {name: find_attractor(training["expression"], g).top() for name, g in SEEDS.items()}
    print(*(f"{name}: {' '.join(genes)}" for name, genes in lists.items()), sep="\n")
    models = [f"{learner}:{features}" for learner in LEARNERS for features in FEATURES]
    # Only the test cohort's scores are read here, so the CV is as short as can be.
    result = vo.prognosis(
        **training,
        validation=test,
        models=[*models, "winner", "mean_rank"],
        gene_lists=lists,
        folds=2,
        repeats=1,
    )
    print(result.leaderboard.table[["concordance", "se", "adjusted_pvalue"]].round(4).to_string())


def nki(folder: Path) -> None:
    patients = pd.read_csv(folder / "nki.csv.gz").dropna(subset=["t.os", "e.os"])
    risk = CorrelationSignature(folder / "gene70.tsv").fit(patients).predict(patients)
    print("70-gene signature:", vo.concordance(patients["t.os"], patients["e.os"], risk))


if __name__ == "__main__":
    metabric(Path(sys.argv[1]) / "metabric")
    nki(Path(sys.argv[1]) / "signatures")
