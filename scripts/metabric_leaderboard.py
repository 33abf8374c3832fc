"""Run a challenge on METABRIC, with 36 simple Cox models as entrants.

    python scripts/metabric_leaderboard.py DATA/metabric OUTPUT

The folder holds clinical.csv and expression.csv.gz (Curtis et al. 2012, Pereira et al. 2016).
Models are fitted on the 1,000 training patients. The 904 test patients are split at random into
a live and a hidden set. Teams and dates are made up, to exercise the manifest.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.duration.hazard_regression import PHReg

from validomics.cli import main as validomics
from validomics.survival.concordance import column_concordance

TUMOUR = ["size", "nodes", "grade"]
RECEPTORS = ["er", "pr", "her2"]
TREATMENTS = ["chemo", "hormone", "radio"]
CLINICAL = ["age", *TUMOUR, *RECEPTORS, *TREATMENTS]
GENE_COUNTS = (1, 2, 3, 5, 8, 12, 20, 30, 50)
SUBGROUPS = ["age:50", "size:20", "grade", "nodes:0,3,9", *RECEPTORS, "os_months:60,120"]


def entrants(genes_by_merit: list[str]) -> dict[str, tuple[str, list[str]]]:
    """Each model's team and variables, in order of submission."""
    clinical = {
        "grade": ["grade"],
        "receptors": RECEPTORS,
        "size": ["size"],
        "nodes": ["nodes"],
        "npi": ["npi"],
        "age": ["age"],
        "tumour": TUMOUR,
        "age_npi": ["age", "npi"],
        "clinical": CLINICAL,
    }
    models = {name: ("clinic", variables) for name, variables in clinical.items()}
    for team, base in {"genes": [], "age_genes": ["age"], "clinical_genes": CLINICAL}.items():
        models |= {f"{team}_{n}": (team, base + genes_by_merit[:n]) for n in GENE_COUNTS}
    return models


def write_challenge(data: Path, folder: Path) -> None:
    genes = pd.read_csv(data / "expression.csv.gz", index_col="id")
    patients = pd.read_csv(data / "clinical.csv", index_col="id").loc[genes.index]
    training = patients["split"] == "train"
    variables = patients[[*CLINICAL, "npi"]].join(genes)
    variables = variables.fillna(variables[training].median())
    time, event = patients.loc[training, "os_months"], patients.loc[training, "os_event"]
    merit = np.abs(column_concordance(time, event, genes[training]) - 0.5)
    models = entrants(list(genes.columns[np.argsort(-merit, kind="stable")]))

    (folder / "submissions").mkdir(parents=True)
    for name, (_, used) in models.items():
        fit = PHReg(time, variables.loc[training, used], event, ties="efron").fit()
        risk = variables.loc[~training, used] @ np.asarray(fit.params)
        risk.rename("risk").to_csv(folder / "submissions" / f"{name}.csv")

    rounds = np.arange(len(models))
    days = 7 * (rounds % 9) + rounds // 9  # every team submits once a week
    manifest = {
        "model": list(models),
        "team": [team for team, _ in models.values()],
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
    }
    pd.DataFrame(manifest).to_csv(folder / "manifest.csv", index=False)
    tested = patients[~training].drop(columns="split")
    tested["set"] = np.random.default_rng(0).permutation(np.resize(["live", "hidden"], len(tested)))
    tested.to_csv(folder / "outcomes.csv")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    folder = arguments.output
    write_challenge(arguments.data, folder)
    words = ["leaderboard", folder / "outcomes.csv", folder / "submissions"]
    words += ["--time", "os_months", "--event", "os_event", "--second-event", "dss_event"]
    words += ["--manifest", folder / "manifest.csv", "--output", folder / "results"]
    words += [f"--subgroup={subgroup}" for subgroup in SUBGROUPS]
    return validomics([str(word) for word in words])


if __name__ == "__main__":
    raise SystemExit(main())
