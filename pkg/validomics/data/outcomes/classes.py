"""An outcome with several classes, such as subtypes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.containers import name_of
from validomics.base.inputs import Codes, Floats, Ints, listing
from validomics.data.labels import Flags, label_key, label_vector, plain_label
from validomics.data.outcomes.outcome import Columns, Outcome, fewest_for, groups_with, unit_of


@dataclass(frozen=True, eq=False)
class ClassOutcome(Outcome):
    """Unordered classes. A validation cohort has the training cohort's `labels`, or some of them.

    Attributes:
        codes: Each sample's position among the labels.
        labels: The classes, sorted.
    """

    codes: Codes
    labels: tuple[Any, ...]

    kind: ClassVar[str] = "classes"
    has_classes: ClassVar[bool] = True

    @classmethod
    def read(cls, given: Columns, whose: str, stated: object, training: Self | None) -> Self:
        if stated is not None:
            raise ValueError("`positive` is for yes/no outcomes; with classes, leave it out")
        codes, found = pd.factorize(label_vector(given["y"], f"{whose}outcome"))
        spellings: dict[str, Any] = {}
        for label in sorted(map(plain_label, found), key=_sort_key):
            spellings.setdefault(label_key(label), label)
        if len(spellings) < 2:
            raise ValueError(f"{whose}outcome has only one class, {listing(spellings.values())}")
        labels = tuple(spellings.values()) if training is None else training.labels
        positions = {label_key(label): position for position, label in enumerate(labels)}
        if unknown := [label for key, label in spellings.items() if key not in positions]:
            raise ValueError(
                f"{whose}outcome has the classes {listing(unknown)}, but in training it has "
                f"{listing(labels, 12)}; code both cohorts alike, or leave those samples out"
            )
        codes = np.array([positions[label_key(plain_label(label))] for label in found])[codes]
        return cls(name_of(given["y"]) or "the outcome", codes, labels)

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {"class": self.codes}

    @property
    def strata(self) -> Codes:
        return self.codes

    @property
    def response(self) -> Floats:
        return np.eye(len(self.labels))[self.codes]

    @property
    def target(self) -> NDArray[Any]:
        return self.codes

    @property
    def sizes(self) -> Codes:
        return np.bincount(self.codes, minlength=len(self.labels))

    @property
    def reading(self) -> str:
        pairs = zip(self.labels, self.sizes, strict=True)
        return f"The classes are {', '.join(f'{label!r} ({size:,})' for label, size in pairs)}."

    @property
    def score_shape(self) -> tuple[int, ...]:
        return (len(self.labels),)

    @property
    def request(self) -> dict[str, Any]:
        return {"labels": self.labels}

    def usable(self, weights: Ints) -> Flags:
        return np.asarray((weights @ self.response > 0).all(axis=-1))

    def scarcest(self, groups: Codes, weights: Ints | int = 1) -> int:
        return min(self._groups_by_class(groups, weights))

    def require_size(self, groups: Codes, folds: int, nested: bool, purpose: str) -> None:
        fewest, counts = fewest_for(folds, nested), self._groups_by_class(groups)
        small = {label: n for label, n in zip(self.labels, counts, strict=True) if n < fewest}
        if small:
            raise ValueError(
                f"the classes {listing(small)} are too small for the folds: they have "
                f"{listing(small.values())} training {unit_of(groups)}, and {purpose} needs at "
                f"least {fewest} of each. Merge them, or leave those samples out"
            )

    def _groups_by_class(self, groups: Codes, weights: Ints | int = 1) -> list[int]:
        return [groups_with(self.codes == k, groups, weights) for k in range(len(self.labels))]


def _sort_key(label: Any) -> tuple[float, str, str]:
    number = float(label) if isinstance(label, int | float) else np.inf
    return number, label_key(label), str(label)
