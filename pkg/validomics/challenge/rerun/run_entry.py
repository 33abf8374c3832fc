"""Runs in the sandbox: calls a Python entry. `process.py` describes the exchange."""

from __future__ import annotations

import importlib
import mmap
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validomics.bioc import wire


def read(path: Path) -> list[Any]:
    """The arguments of `train`, or those of `predict` after the model."""
    with path.open("rb") as file:
        message = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    parts, end = wire.decode(message), len(message)
    index = pd.RangeIndex(parts["count"][0]) if parts["ids"] is None else pd.Index([*parts["ids"]])
    for name in ("copy_number", "expression"):  # from the end of the file
        if (genes := parts[name]) is not None:
            end -= 8 * (size := len(genes) * len(index))
            values = np.fromfile(path, np.float64, size, offset=end).reshape(len(genes), len(index))
            parts[name] = pd.DataFrame(values.T, index, [*genes], copy=False)
    clinical = None if parts["clinical"] is None else parts["clinical"].set_axis(index)
    outcome = [pd.Series(parts[n], index, name=n) for n in ("time", "event") if n in parts]
    return [parts["expression"], clinical, parts["copy_number"], *outcome]


def load(script: Path) -> Any:
    """Under a name that workers can import too, and that hides no package, as xgboost.py would."""
    script.with_name("__entry__.py").write_bytes(script.read_bytes())
    sys.path.append(str(script.parent))
    module = importlib.import_module("__entry__")
    for name in ("train", "predict"):
        if not callable(getattr(module, name, None)):
            sys.exit(f"{script.name} defines no function {name}")
    return module


def as_numbers(risk: Any) -> np.ndarray:
    if isinstance(risk, pd.Series | pd.DataFrame) and set(risk.index) == set(range(len(risk))):
        risk = risk.sort_index()
    numbers = np.asarray(risk)
    if numbers.dtype.kind not in "biuf" or numbers.shape[1:] not in ((), (1,)):
        sys.exit(f"predict returned {type(risk).__name__}, {numbers.dtype}, shape {numbers.shape}")
    return numbers.astype(np.float64)


def main(job: str, script: str, channel: str, seed: str) -> None:
    random.seed(int(seed))
    np.random.seed(int(seed))  # noqa: NPY002
    with open(int(channel), "wb", buffering=0) as reply:
        training = read(Path(job, "training"))
        reply.write(b".")
        entry = load(Path(script).absolute())
        reply.write(b".")
        model = entry.train(*training)
        reply.write(b".")
        sys.stdin.read()
        risk = entry.predict(model, *read(Path(job, "scored")))
        reply.write(b".")
        reply.write(as_numbers(risk).tobytes() + b".")


if __name__ == "__main__":
    main(*sys.argv[1:])
