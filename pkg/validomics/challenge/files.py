"""A whole challenge from its files: outcomes, submissions and a manifest."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from validomics.challenge.leaderboard import leaderboard
from validomics.challenge.outcomes import set_column, with_outcomes
from validomics.challenge.phases import HIDDEN_NAMES, LIVE_NAMES, phase_members
from validomics.challenge.result import Leaderboard
from validomics.challenge.submissions import (
    Rejection,
    Submissions,
    enrolled,
    read_manifest,
    read_submissions,
)
from validomics.data.labels import label_key
from validomics.data.patients import refuse_repeated_patients
from validomics.files import find_column, parse_numbers, read_samples
from validomics.files.layout import UNSTATED, Stated
from validomics.survival.endpoints import (
    EndpointColumns,
    event_flags,
    find_endpoint,
    second_endpoint,
)


@dataclass(frozen=True)
class Challenge:
    """What the files hold. Outcomes and risks are interpreted only for the patients being scored.

    Attributes:
        patients: The table of outcomes.
        phases: Each patient's test set, as an ordered categorical that is missing outside them.
    """

    patients: pd.DataFrame
    endpoint: EndpointColumns
    event_value: str | None
    phases: pd.Series | None
    submissions: Submissions
    manifest: pd.DataFrame | None

    @classmethod
    def read(
        cls,
        outcomes: Path,
        predictions: Path,
        manifest: Path | None,
        *,
        id_column: str | None,
        time: str | None,
        event: str | None,
        event_value: str | None,
        sets: str | None,
        phases: Sequence[str] | None,
        output: Path | None = None,
        stated: Callable[[Path], Stated] = lambda _: UNSTATED,
        not_models: Sequence[str | None] = (),
    ) -> Self:
        """`stated` gives what the user said of a file; `not_models` are further outcome columns."""
        named = [name for name in (time, event) if name]
        patients = read_samples(outcomes, id_column, named, **asdict(stated(outcomes)))
        endpoint = find_endpoint(patients, time, event)
        if sets is None:
            sets = set_column(patients)
        else:
            sets = None if sets == "none" else find_column(patients, sets)
        if phases and not sets:
            raise ValueError("--phases orders the test sets, so name their column with --test-sets")
        membership = _phase_of(patients[sets], phases) if sets else None
        entries = read_manifest(manifest, stated(manifest)) if manifest else None
        skipped = [name for name in (*endpoint.columns, sets, *not_models) if name]
        other_paths = [path for path in (outcomes, manifest, output) if path]
        submissions = read_submissions(predictions, skipped, other_paths, stated(predictions))
        return cls(patients, endpoint, event_value, membership, submissions, entries)

    @property
    def has_live_phase(self) -> bool:
        names = [] if self.phases is None else [*map(label_key, self.phases.cat.categories)]
        if len(names) > 1:
            return names[0] not in HIDDEN_NAMES
        return bool(LIVE_NAMES.intersection(names))

    def live_board(
        self, method: str, horizon: float | None
    ) -> tuple[Leaderboard, list[Rejection], list[str]]:
        """Every model on the first test set, made as if no other patient existed."""
        if self.phases is None:
            raise ValueError("the live page needs --test-sets, the column that says who is hidden")
        if label_key(first := self.phases.cat.categories[0]) in HIDDEN_NAMES:
            raise ValueError(f"the live page shows the first test set, but that is {first!r}")
        patients, notes = self._with_outcomes(self.patients[self.phases.cat.codes == 0])
        risks, rejected, manifest = self._entrants(patients.index)
        board = leaderboard(
            *self._follow_up(patients, self.endpoint, self.event_value),
            risks,
            method=method,
            horizon=horizon,
            manifest=None
            if manifest is None
            else manifest.drop(columns="selected", errors="ignore"),
            models_per_team=risks.shape[1],
            subsamples=0,
            permutations=0,
            communities=0,
        )
        return board, rejected, notes

    def final_board(
        self,
        subgroups: Mapping[str, Sequence[float]],
        second: tuple[str | None, str, str | None] | None,
        **settings: Any,
    ) -> tuple[Leaderboard, list[Rejection], list[str]]:
        """The full evaluation, with the rejected submissions and notes on patients left out.

        Args:
            subgroups: Cut points, if any, by column.
            second: The second endpoint's time column, event column and event value.
            settings: Passed to `leaderboard`.
        """
        tested = self.patients if self.phases is None else self.patients[self.phases.notna()]
        patients, notes = self._with_outcomes(tested)
        notes += self.patients.attrs["notes"]
        if self.phases is not None:
            settings["test_sets"] = self.phases[patients.index]
            settings["phases"] = list(self.phases.cat.categories)
            if unscored := len(self.patients) - len(tested):
                notes.append(
                    f"Patients left out because their {self.phases.name!r} is not "
                    f"{' or '.join(settings['phases'])}: {unscored:,}."
                )
        if second:
            other = second_endpoint(patients, self.endpoint, *second[:2])
            notes += [f"Second endpoint. {other.describe(patients, second[2])}"]
            settings["second_endpoint"] = self._follow_up(patients, other, second[2])
        cuts = {find_column(patients, name): points for name, points in subgroups.items()}
        variables = {n: parse_numbers(patients[n]) if cuts[n] else patients[n] for n in cuts}
        risks, rejected, manifest = self._entrants(patients.index)
        board = leaderboard(
            *self._follow_up(patients, self.endpoint, self.event_value),
            risks,
            manifest=manifest,
            subgroups=variables or None,
            cut_points={name: points for name, points in cuts.items() if points},
            **settings,
        )
        return board, rejected, notes

    def _with_outcomes(self, patients: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        known, notes = with_outcomes(patients, self.endpoint, self.event_value)
        refuse_repeated_patients(known, "and would count as several patients")
        return known, [self.endpoint.describe(known, self.event_value), *notes]

    @staticmethod
    def _follow_up(
        patients: pd.DataFrame, endpoint: EndpointColumns, event_value: str | None
    ) -> tuple[pd.Series, pd.Series]:
        time, labels = endpoint.read(patients, event_value)
        flags = event_flags(labels, event_value)
        return time, flags if flags.hasnans else flags == 1

    def _entrants(
        self, patients: pd.Index
    ) -> tuple[pd.DataFrame, list[Rejection], pd.DataFrame | None]:
        risks, rejected = self.submissions.risks(patients)
        manifest = self.manifest
        if manifest is not None:
            risks, rejected, manifest = enrolled(risks, rejected, manifest)
        if not risks.shape[1]:
            causes = "".join(f"\n  {rejection}" for rejection in rejected[:5])
            raise ValueError(f"no submission can be scored{causes or ': none was found'}")
        return risks, rejected, manifest


def _phase_of(labels: pd.Series, phases: Sequence[str] | None) -> pd.Series:
    labelled = labels.dropna()
    members = phase_members(labelled, phases)
    phase = pd.Series(index=labels.index, dtype=pd.CategoricalDtype(list(members), ordered=True))
    for name, chosen in members.items():
        phase[labelled.index[chosen]] = name
    return phase.rename(labels.name)
