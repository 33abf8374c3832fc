"""Finished runs on disk, by the hash of the entry and of the data that it saw."""

from __future__ import annotations

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from validomics.challenge.rerun.entries import Entry
from validomics.challenge.rerun.process import JOB_PREFIX, Run, Runner
from validomics.challenge.rerun.rounds import Round
from validomics.files.writing import atomic_path


@dataclass(frozen=True)
class Store:
    """Keeps nothing if `folder` is None."""

    folder: Path | None
    runner: Runner
    seed: int

    def __post_init__(self) -> None:
        if self.folder:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            for abandoned in self.folder.glob(f"{JOB_PREFIX}*"):  # by a run that was killed
                shutil.rmtree(abandoned, ignore_errors=True)

    def run(self, entry: Entry, round_: Round) -> Run:
        """A failure is tried again once a limit has changed or a package has been installed."""
        if self.folder is None:
            return self.runner.run(entry, round_, self.seed)
        key = hashlib.sha256(f"{entry.digest} {round_.digest} {self.seed}".encode()).hexdigest()
        path = self.folder / f"{key}.json"
        limits, software = self.runner.limits, self.runner.software
        conditions = [limits.seconds, limits.gigabytes, *software.stamp(entry.language)]
        if run := _kept(path, conditions):
            return run
        run = self.runner.run(entry, round_, self.seed, self.folder)
        record = {"entry": entry.name, "round": round_.name, "conditions": conditions}
        risk = None if run.risk is None else run.risk.tolist()
        with atomic_path(path, overwrite=True) as scratch:
            scratch.write_text(json.dumps(record | vars(run) | {"risk": risk}))
        return run


def _kept(path: Path, conditions: list[float]) -> Run | None:
    try:
        kept = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if kept["risk"] is not None:
        return Run(np.array(kept["risk"]), log=kept["log"])
    return Run(None, kept["cause"], kept["log"]) if kept["conditions"] == conditions else None
