"""What an entry is shown in one round: patients to train on, and the features of others."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats
from validomics.bioc import wire
from validomics.challenge.rerun.patients import MATRICES, Patients, Rows


@dataclass(frozen=True)
class Round:
    """`known` and `scored` are rows of `patients`."""

    name: str
    patients: Patients
    known: Rows
    scored: Rows

    @cached_property
    def training(self) -> bytes:
        everyone = self.patients
        outcome = {"time": everyone.time[self.known], "event": everyone.event[self.known] * 1}
        return self._message(self.known, ids=self._ids(self.known), **outcome)

    @cached_property
    def features(self) -> bytes:
        """Shuffled and nameless: files sorted by outcome, and IDs that tell it, are common."""
        return self._message(self.scored[self._shuffle])

    @cached_property
    def digest(self) -> str:
        """Of all that an entry sees, so a correction to a scored outcome reruns nothing."""
        parts = (self.training, self.features, self._shuffle.tobytes())
        return hashlib.sha256(b"".join(hashlib.sha256(p).digest() for p in parts)).hexdigest()

    def in_order(self, risk: Floats) -> Floats:
        """Undo the shuffle."""
        return risk[np.argsort(self._shuffle)]

    @cached_property
    def _shuffle(self) -> Rows:
        # The same in every run, but seeded by what no entry knows.
        secret = hashlib.sha256(self._message(self.scored, ids=self._ids(self.scored))).digest()
        return np.random.default_rng(list(secret)).permutation(len(self.scored))

    def _message(self, rows: Rows, **more: Any) -> bytes:
        """All but the matrices, in the format of `wire`; then the matrices, column by column."""
        everyone, matrices = self.patients, []
        clinical = None if everyone.clinical is None else _labels_seen(everyone.clinical.iloc[rows])
        parts = {"count": len(rows), "ids": None, "clinical": clinical} | more
        for name in MATRICES:
            table = getattr(everyone, name)
            parts[name] = None if table is None else list(map(str, table.columns))
            if table is not None:
                matrices.append(table.to_numpy().T.take(rows, axis=1).data)
        return b"".join([wire.encode(parts), *matrices])

    def _ids(self, rows: Rows) -> list[str]:
        return list(map(str, self.patients.index[rows]))


def _labels_seen(clinical: pd.DataFrame) -> pd.DataFrame:
    clinical = clinical.copy()
    for name in clinical.select_dtypes("category"):
        if not clinical[name].cat.ordered:
            clinical[name] = clinical[name].cat.remove_unused_categories()
    return clinical
