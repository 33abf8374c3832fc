"""The course of a challenge: which entries run in which round, and how they are then ranked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from validomics.base.inputs import Floats
from validomics.challenge.leaderboard import leaderboard
from validomics.challenge.phases import checked_manifest, finalists
from validomics.challenge.rerun.entries import Entry
from validomics.challenge.rerun.patients import Patients, Rows
from validomics.challenge.rerun.rounds import Round
from validomics.challenge.rerun.store import Store
from validomics.challenge.result import Leaderboard
from validomics.challenge.submissions import Rejection, enrolled
from validomics.data.splits import Stream, fold_weights, generator
from validomics.survival.concordance import column_concordance

_LOG_LINES = 12
_SUFFIX = r"\.(py|R|r)$"


@dataclass
class Contest:
    """Entries drop out as they fail, or as the final leaves them behind.

    Attributes:
        scoring: The `method`, `horizon` and `n_jobs` of every leaderboard.
        risks: By entry, each patient's risk; missing where it was not run.
        scores: By test set, the C of each entry that was run on it.
    """

    patients: Patients
    entries: list[Entry]
    rejected: list[Rejection]
    store: Store
    scoring: dict[str, Any]
    progress: bool
    manifest: pd.DataFrame | None = None
    risks: dict[str, Floats] = field(default_factory=dict)
    scores: dict[str, pd.Series] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    def enrol(self, manifest: pd.DataFrame) -> None:
        """Run only what the manifest lists: any other entry would escape its team's limit."""
        manifest = manifest.set_index("model") if "model" in manifest else manifest
        manifest = manifest.set_axis(
            manifest.index.astype(str).str.replace(_SUFFIX, "", regex=True)
        )
        listed, rejected, manifest = enrolled(
            pd.DataFrame(columns=self.names), self.rejected, manifest
        )
        self.entries = [entry for entry in self.entries if entry.name in listed]
        self.rejected = [
            replace(r, cause=r.cause.replace("no predictions were", "no entry was"))
            for r in rejected
        ]
        self.manifest = checked_manifest(manifest, pd.Index(self.names))

    def play(self, name: str, known: Rows, scored: Rows) -> None:
        round_ = Round(name, self.patients, known, scored)
        for entry in tqdm(list(self.entries), name, unit="entry", disable=not self.progress):
            run = self.store.run(entry, round_)
            if run.risk is None:
                ending = run.log.splitlines()[-_LOG_LINES:]
                detail = "\n".join([f"in the round {name!r}", *ending])
                self.rejected.append(Rejection(entry.name, run.cause, detail))
                self.entries.remove(entry)
            else:
                blank = np.full(len(self.patients.index), np.nan)
                self.risks.setdefault(entry.name, blank)[scored] = run.risk

    def play_phase(self, name: str, known: Rows) -> None:
        rows, everyone = self.patients.test_sets[name], self.patients
        self.play(name, known, rows)
        if self.entries:
            values = column_concordance(
                everyone.time[rows], everyone.event[rows], self._risks(rows), **self.scoring
            )
            self.scores[name] = pd.Series(np.asarray(values), self.names)

    def cross_validate(self, seed: int) -> None:
        """Each fold's model has its own scale, so risks are kept as ranks within the fold."""
        everyone, rng = self.patients, generator(seed, Stream.CV, 0)
        strata, weights = everyone.event.astype(np.intp), np.ones(len(everyone.index), np.int32)
        for number, trains in enumerate(fold_weights(strata, everyone.groups, weights, 1, rng), 1):
            held_out = np.flatnonzero(trains == 0)
            self.play(f"fold {number}", np.flatnonzero(trains), held_out)
            for name, ranks in self._risks(held_out).rank().items():
                self.risks[name][held_out] = (ranks - 0.5) / len(ranks)

    def choose_finalists(self, limit: int) -> list[str]:
        """Keep each team's chosen entries, and return the names of the others."""
        if self.manifest is None or "team" not in self.manifest or not self.entries:
            return []
        earlier = [*self.scores.values()][-1][self.names].to_numpy() if self.scores else None
        chosen = finalists(self.manifest.loc[self.names], earlier, limit)
        others = [name for name, stays in zip(self.names, chosen, strict=True) if not stays]
        self.entries = [entry for entry in self.entries if entry.name not in others]
        return others

    def board(self, sets: Sequence[str], **settings: Any) -> Leaderboard:
        """The remaining entries on those test sets; with none, on the training patients."""
        if not self.entries:
            causes = "".join(f"\n  {rejection}" for rejection in self.rejected[:5])
            raise ValueError(f"no entry can be scored{causes or ': none was found'}")
        everyone = self.patients
        members = [everyone.test_sets[name] for name in sets] or [everyone.training]
        rows = np.concatenate(members)
        if sets:
            labels = np.repeat(sets, list(map(len, members)))
            settings |= {"test_sets": labels, "phases": list(sets)}
        settings = {"manifest": self.manifest} | self.scoring | settings
        return leaderboard(everyone.time[rows], everyone.event[rows], self._risks(rows), **settings)

    def unlimited_board(self, sets: Sequence[str], **settings: Any) -> Leaderboard:
        """With every entry ranked, however many its team has."""
        manifest = self.manifest
        if manifest is not None:
            manifest = manifest.drop(columns="selected", errors="ignore")
        return self.board(sets, manifest=manifest, models_per_team=len(self.entries), **settings)

    def _risks(self, rows: Rows) -> pd.DataFrame:
        risks = {name: self.risks[name][rows] for name in self.names}
        return pd.DataFrame(risks, self.patients.index[rows])
