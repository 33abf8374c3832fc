"""`run_challenge`: train each entry's code, score it on patients it never saw, and rank them."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from time import sleep
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import as_count, listing
from validomics.challenge.phases import HIDDEN_NAMES, LIVE_NAMES
from validomics.challenge.ranking import Endpoint
from validomics.challenge.rerun.contest import Contest
from validomics.challenge.rerun.entries import fingerprint, read_entries
from validomics.challenge.rerun.patients import Patients, gather
from validomics.challenge.rerun.process import Limits, Runner
from validomics.challenge.rerun.public import publish
from validomics.challenge.rerun.result import ChallengeResult
from validomics.challenge.rerun.store import Store
from validomics.challenge.result import Leaderboard
from validomics.challenge.submissions import read_manifest
from validomics.data.labels import label_key
from validomics.files.writing import FilePath, holding_folder
from validomics.survival.concordance import NO_PAIRS

_RUNS = ".runs"
_WATCH_SECONDS = 1.0


def run_challenge(
    time: Any,
    event: Any,
    entries: FilePath,
    *,
    expression: Any = None,
    clinical: Any = None,
    copy_number: Any = None,
    split: Any = None,
    training: Any = None,
    phases: Sequence[Any] | None = None,
    final: Any = None,
    manifest: pd.DataFrame | FilePath | None = None,
    models_per_team: int = 5,
    live: bool = False,
    watch: bool = False,
    cross_validate: bool = False,
    timeout: float = 600,
    memory: float = 4,
    trusted: bool = False,
    private: Iterable[FilePath] = (),
    output: FilePath | None = None,
    overwrite: bool = False,
    method: str = "harrell",
    horizon: float | None = None,
    event_value: Any = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> ChallengeResult | None:
    """Run entries' code in a sandbox, phase by phase, and rank them as `leaderboard` does.

    An entry defines `train(expression, clinical, copy_number, time, event)`, which returns a model,
    and `predict(model, expression, clinical, copy_number)`, which returns a risk for each patient.

    Args:
        time: Follow-up times. Labelled inputs are matched by index.
        event: True or 1 where the event was seen.
        entries: A folder of entries, each a `.py` or `.R` file or a folder that holds one; or one
            such file.
        expression: Patients × genes.
        clinical: Patients × the variables that entries may see.
        copy_number: Patients × genes or regions.
        split: The name of each patient's set.
        training: The name of the training set, unless it is `train` or `training`.
        phases: The test sets, earliest first, as in `leaderboard`.
        final: The last of them, if entries are to be retrained for it on all earlier patients.
            A set called `new` is treated so unasked.
        manifest: As in `leaderboard`, or its file. Only the entries that it lists are run.
        models_per_team: How many of a team's entries run in the last phase.
        live: Run the first phase only.
        watch: Run the first phase whenever the entries or the manifest's file change, until
            interrupted. It needs `output`.
        cross_validate: Run no phase, but 5-fold cross-validation on the training patients.
        timeout: Seconds that an entry has to start, train and predict, in each phase.
        memory: Gigabytes that it may use.
        trusted: If the sandbox cannot start, run the entries with your own rights.
        private: Files to hide that lie among installed software. Nothing elsewhere is visible.
        output: A folder for the report, the entrants' site `public`, and finished runs, which are
            not repeated.
        overwrite: Use that folder though it holds files other than a challenge's.
        method: As in `concordance`.
        horizon: As in `concordance`.
        event_value: As in `concordance`.
        seed: Of each entry's global random generators, the folds and the leaderboard.
        n_jobs: Threads for the leaderboard. Entries run one at a time.
        progress: Show the time left.

    Returns:
        The result; or None from a watch that ended before any entry was scored.
    """
    live = live or watch
    if live and cross_validate:
        raise ValueError("cross-validation scores no test set, so it goes without live and watch")
    if watch and output is None:
        raise ValueError("watching keeps a page current, so it needs an output folder")
    given = {"time": time, "event": event, "split": split}
    given |= {"expression": expression, "clinical": clinical, "copy_number": copy_number}
    sets_used = 0 if cross_validate else 1 if live else None
    patients = gather(given, event_value, training, phases, sets_used)
    _require_pairs(patients, method, horizon)
    folder = None if output is None else _path(output)
    plan = _Plan(
        patients=patients,
        entries=_path(entries),
        manifest=_path(manifest) if isinstance(manifest, str | os.PathLike) else manifest,
        output=folder,
        private=[_path(path) for path in ([private] if isinstance(private, str) else private)],
        limits=Limits(timeout, memory),
        trusted=trusted,
        live=live,
        has_page=_has_live_page(list(patients.test_sets), live),
        final=None if sets_used is not None else _final_set(list(patients.test_sets), final),
        models_per_team=as_count(models_per_team, "models_per_team", 1),
        scoring={"method": method, "horizon": horizon, "n_jobs": n_jobs},
        seed=as_count(seed, "seed"),
        progress=progress,
    )
    plan.check_folders()
    resumes = folder is not None and (folder / _RUNS).is_dir()
    with holding_folder(folder, overwrite or resumes) if folder else nullcontext():
        return _watch(plan) if watch else plan.run()


def _path(path: FilePath) -> Path:
    return Path(path).expanduser().resolve()


def _require_pairs(patients: Patients, method: str, horizon: float | None) -> None:
    for name, rows in (patients.test_sets or {"training": patients.training}).items():
        if not Endpoint(patients.time[rows], patients.event[rows], method, horizon).timeline.pairs:
            raise ValueError(f"entries cannot be ranked on the {name} set, because {NO_PAIRS}")


def _has_live_page(sets: list[str], asked: bool) -> bool:
    if not sets:
        return False
    if (first := label_key(sets[0])) in HIDDEN_NAMES | {"new"}:
        if asked:
            raise ValueError(f"the live page shows the first test set, but that is {sets[0]!r}")
        return False
    return asked or len(sets) > 1 or first in LIVE_NAMES


def _final_set(sets: list[str], stated: Any) -> str | None:
    if label_key(sets[-1]) == ("new" if stated is None else label_key(stated)):
        return sets[-1]
    if stated is not None:
        raise ValueError(f"the final must be the last of the test sets {listing(sets)}")
    return None


@dataclass(frozen=True)
class _Plan:
    patients: Patients
    entries: Path
    manifest: pd.DataFrame | Path | None
    output: Path | None
    private: list[Path]
    limits: Limits
    trusted: bool
    live: bool
    has_page: bool
    final: str | None
    models_per_team: int
    scoring: dict[str, Any]
    seed: int
    progress: bool

    @property
    def sources(self) -> list[Path]:
        """What may change while a challenge runs."""
        return [path for path in (self.entries, self.manifest) if isinstance(path, Path)]

    @property
    def own_paths(self) -> list[Path]:
        return [*self.private, *([self.output] if self.output else [])]

    def check_folders(self) -> None:
        if inside := [path for path in self.own_paths if path.is_relative_to(self.entries)]:
            raise ValueError(
                f"{inside[0]} lies among the entries, whose files are run and published; keep "
                "the entries in a folder of their own"
            )

    def start(self) -> Contest:
        entries, rejected = read_entries(self.entries, self.sources[1:])
        private = [*self.sources, *self.own_paths, Path.cwd(), Path.home()]
        with_r = any(entry.language == "R" for entry in entries)
        runner = Runner(self.limits, private, with_r, self.trusted)
        store = Store(self.output and self.output / _RUNS, runner, self.seed)
        contest = Contest(self.patients, entries, rejected, store, self.scoring, self.progress)
        if (manifest := self.manifest) is not None:
            contest.enrol(read_manifest(manifest) if isinstance(manifest, Path) else manifest)
        return contest

    def run(self) -> ChallengeResult:
        contest = self.start()
        notes = list(self.patients.notes)
        if fault := contest.store.runner.fault:
            notes.append(f"Entries were run on trust, as the sandbox could not start: {fault}.")
        if self.patients.test_sets:
            left_behind = self._play_phases(contest, notes)
        else:
            left_behind = []
            contest.cross_validate(self.seed)
            notes.append(
                "Scores are of held-out ranks under 5-fold cross-validation on the training "
                "patients. The SEs treat those ranks as fixed, so they are too small."
            )
        board = contest.unlimited_board(list(self.patients.test_sets), seed=self.seed)
        result = self._result(contest, board, left_behind, notes)
        if self.output:
            result.write_report(self.output, overwrite=True)
        return result

    def _play_phases(self, contest: Contest, notes: list[str]) -> list[str]:
        """Returns the entries that the limit on each team keeps out of the last phase."""
        sets, known = self.patients.test_sets, self.patients.training
        first, last = next(iter(sets)), next(reversed(sets))
        left_behind = []
        for name in sets:
            is_public = self.has_page and name == first
            if name == last and not is_public:
                left_behind = contest.choose_finalists(self.models_per_team)
            if name == self.final:
                known = np.setdiff1d(np.arange(len(self.patients.index)), sets[name])
                notes.append(
                    f"For the {name} set, entries were retrained on all {len(known):,} earlier "
                    "patients."
                )
            contest.play_phase(name, known)
            if is_public and self.output:
                publish(self.output / "public", contest, name)
        if left_behind:
            notes.append(
                f"At most {self.models_per_team} of a team's entries run on the {last} set. That "
                f"leaves out {listing(left_behind)}."
            )
        return left_behind

    def _result(
        self, contest: Contest, board: Leaderboard, left_behind: list[str], notes: list[str]
    ) -> ChallengeResult:
        settings = {
            "timeout": self.limits.seconds,
            "memory": self.limits.gigabytes,
            "models_per_team": self.models_per_team,
        }
        parts: dict[str, Any] = vars(board) | {
            "over_limit": left_behind,
            "notes": notes + board.notes,
            "settings": board.settings | settings,
        }
        rows = sorted((r.model, r.cause, r.detail) for r in contest.rejected)
        predictions = pd.DataFrame(contest.risks, self.patients.index).dropna(how="all")
        return ChallengeResult(
            **parts,
            entry_scores=pd.DataFrame(contest.scores).rename_axis("model")
            if contest.scores
            else None,
            predictions=predictions,
            rejected=pd.DataFrame(rows, columns=["model", "cause", "detail"]).set_index("model"),
        )


def _watch(plan: _Plan) -> ChallengeResult | None:
    plan.start()  # whatever is wrong from the outset is an error
    result, handled, previous = None, None, None
    with suppress(KeyboardInterrupt):
        while True:
            current = fingerprint(*plan.sources)
            # An entry that is still being copied in has not stood still for a moment.
            if current != handled and previous in (None, current):
                handled = current
                try:
                    result = plan.run()
                    print(result.summary(), file=sys.stderr)
                except (ValueError, OSError) as error:
                    print(f"Still watching, but {error}", file=sys.stderr)
            previous = current
            sleep(_WATCH_SECONDS)
    return result
