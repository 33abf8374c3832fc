"""The calls whose results version 0.1.0 pinned in `stored/golden-v1.json`."""

import numpy as np

import validomics as vo

CLINICAL = ["age", "size", "nodes", "grade"]
SURVIVAL_MODELS = ["cox:genes", "knn:clinical+top_genes", "cox:clinical+metagenes", "mean_rank"]


def cohort():
    data = vo.load_gse1992()
    complete = data.samples[["er", "high_grade", *CLINICAL]].notna().all(axis=1)
    return data.expression[complete].dropna(axis=1), data.samples[complete]


def study(**more):
    X, samples = cohort()
    X = X.iloc[:, :300]
    return vo.study(
        X[:80],
        samples["er"][:80],
        (X[80:], samples["er"][80:]),
        sizes=[2, 8, 20],
        repeats=2,
        bootstraps=40,
        permutations=2,
        covariates=samples[["age"]][:80],
        validation_covariates=samples[["age"]][80:],
        batches=np.arange(80) % 3,
        seed=3,
        **more,
    )


def learning_curve():
    X, samples = cohort()
    settings = {"selectors": "welch", "classifiers": ["dlda", "knn3"], "subsamples": 3}
    return vo.learning_curve(X.iloc[:, :300], samples["high_grade"], [50, 90], **settings)


def prognosis(**more):
    X, samples = cohort()
    parts = {"time": samples["time"], "event": samples["event"], "expression": X}
    parts["clinical"] = samples[CLINICAL]
    return vo.prognosis(
        **{name: part[:85] for name, part in parts.items()},
        validation={name: part[85:] for name, part in parts.items()},
        models=SURVIVAL_MODELS,
        repeats=2,
        seed=3,
        **more,
    )
