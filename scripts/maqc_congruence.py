"""Congruence of the signatures for MAQC-II's three endpoints, as in docs/methods/results.md.

Usage: python scripts/maqc_congruence.py DATA_FOLDER [FIGURE]
"""

import sys
from pathlib import Path

import validomics as vo

SIZE = 14


def main(data: Path, figure: str | None) -> None:
    samples = vo.read_samples(data / "maqc/samples.csv")
    expression = vo.read_expression(data / "maqc/expression.csv.gz", samples.index)
    training = samples[samples["split"] == "training"]
    outcomes = {
        "ER": training["er"],
        "pCR": training["pcr"],
        "pCR in ER-": training.loc[training["er"] == 0, "pcr"],
    }
    studies = {
        name: vo.study(expression.loc[y.index], y, classifiers=["dlda"], sizes=[SIZE])
        for name, y in outcomes.items()
    }
    result = vo.congruence(studies, data / "pathways/reactome.gmt")
    print(result, result.signatures["size"], sep="\n")

    pairs = result.to_frame().query("between != 'both'")
    endpoints = [
        result.signatures["endpoint"][pairs.index.get_level_values(side)].to_numpy()
        for side in ("first", "second")
    ]
    kappas = pairs.groupby(endpoints, sort=False)[["gene_kappa", "pathway_kappa"]]
    print(kappas.agg(["mean", "min", "max"]).round(2))
    for name in studies:
        shares = result.stability[f"{name}: welch"]
        print(f"{name}: {(shares > 0).sum()} genes ever chosen, {(shares >= 0.8).sum()} in 80%")
        print(shares.nlargest(3).round(2).to_dict())
    if figure:
        result.plot().savefig(figure, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
