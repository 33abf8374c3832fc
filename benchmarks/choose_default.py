"""Held-out performance of the default and its rivals, on the same folds of real endpoints.

`python -m benchmarks.choose_default CACHE [KIND ...]`. The folder CACHE keeps cv.glmnet's scores,
which take most of the time.
"""

import subprocess
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import validomics as vo
from benchmarks.panel import Endpoint, endpoints

FAMILIES = {"binary": "binomial", "survival": "cox", "classes": "multinomial"}
FAMILIES["continuous"] = "gaussian"
MODELS = {
    "binary": ["blend", "grid", "lasso", "elastic_net", "ridge", "centroids"],
    "survival": ["blend", "cox", "lasso"],
    "classes": ["blend", "lasso", "centroids"],
    "continuous": ["blend", "lasso", "ridge"],
}
REPEATS = 3


def held_out(endpoint: Endpoint) -> np.ndarray:
    """Split × sample flags of repeated 5-fold CV."""
    y, kind = endpoint.y, endpoint.kind
    strata = y[:, 1] if kind == "survival" else y * (kind != "continuous")
    splits = RepeatedStratifiedKFold(n_repeats=REPEATS, random_state=2).split(y, strata)
    return np.array([np.isin(np.arange(len(y)), test) for _, test in splits])


def glmnet_scores(endpoint: Endpoint, tests: np.ndarray, cache: Path) -> list[np.ndarray]:
    parts = {"x": endpoint.X, "y": endpoint.y, "held_out": 1.0 * tests.T}
    files = {name: values.tobytes("F") for name, values in parts.items()}
    kept = cache / sha256(b"".join(files.values())).hexdigest()
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            arguments = folder, FAMILIES[endpoint.kind], str(len(endpoint.y))
            script = Path(__file__).with_name("peer_default.R")
            subprocess.run(["Rscript", script, *arguments], check=True)
            kept.write_bytes(Path(folder, "scores").read_bytes())
    scores, sizes = np.fromfile(kept), tests.sum(axis=1)
    splits = np.split(scores, np.cumsum(sizes[:-1]) * (len(scores) // sizes.sum()))
    return [part.reshape(-1, size).T.squeeze() for part, size in zip(splits, sizes, strict=True)]


def our_scores(endpoint: Endpoint, tests: np.ndarray) -> dict[str, list[np.ndarray]]:
    """By model, each split's held-out scores."""
    X, y, kind = endpoint.X, endpoint.y, endpoint.kind
    folds = tests.reshape(REPEATS, 5, -1).argmax(axis=1).T
    options = {"models": MODELS[kind], "folds": folds, "n_jobs": 1}
    if kind == "survival":
        result = vo.prognosis(y[:, 0], y[:, 1], X, **options)
    else:
        result = vo.study(X, y, kind=kind, bootstraps=0, **options)
    scores, found = result.evidence["cv"].scores, {}
    for name in MODELS[kind]:
        model = result.names.index(name.replace("grid", "best"))
        found[name] = [scores[split // 5, test, model] for split, test in enumerate(tests)]
    return found


def figure(endpoint: Endpoint, test: np.ndarray, scores: np.ndarray) -> float:
    """AUC, Harrell's C, the mean AUC of pairs of classes, or R² against the training mean."""
    y = endpoint.y[test]
    if endpoint.kind == "survival":
        return vo.concordance(y[:, 0], y[:, 1], scores).estimate
    if endpoint.kind == "classes":
        return roc_auc_score(y, softmax(scores, axis=1), multi_class="ovo")
    if endpoint.kind == "binary":
        return roc_auc_score(y, scores)
    return 1 - np.mean((y - scores) ** 2) / np.mean((y - endpoint.y[~test].mean()) ** 2)


def compare(kind: str, cache: Path) -> None:
    rows, fresh = {}, []
    for endpoint in endpoints(kind):
        tests = held_out(endpoint)
        scores = our_scores(endpoint, tests) | {"cv.glmnet": glmnet_scores(endpoint, tests, cache)}
        rows[endpoint.name + "*" * endpoint.fresh] = {
            name: np.mean([figure(endpoint, *split) for split in zip(tests, own, strict=True)])
            for name, own in scores.items()
        }
        fresh.append(endpoint.fresh)
    table = pd.DataFrame(rows).T
    leads = table.rsub(table["blend"], axis=0)
    summary = {"mean": table.mean(), "mean of the fresh (*)": table[fresh].mean()}
    summary |= {"the blend's lead": leads.mean(), "its SE": leads.sem(), "wins": (leads > 0).sum()}
    print(kind, pd.concat([table, pd.DataFrame(summary).T]).round(3).to_string(), "", sep="\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    for kind in sys.argv[2:] or FAMILIES:
        compare(kind, Path(sys.argv[1]))
