"""Held-out performance of the default and its rivals, on the same folds of real endpoints.

`python -m benchmarks.choose_default CACHE [KIND ...]`. The folder CACHE keeps cv.glmnet's scores,
which take most of the time.
"""

import subprocess
import tempfile
from hashlib import sha256
from pathlib import Path

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.panel import Endpoint

FAMILIES = {"binary": "binomial", "survival": "cox", "classes": "multinomial"}
FAMILIES["continuous"] = "gaussian"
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
