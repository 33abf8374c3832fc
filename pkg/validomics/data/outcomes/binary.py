"""A yes/no outcome."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validomics.base.containers import name_of
from validomics.base.inputs import Codes, Floats, Ints, listing
from validomics.data.labels import Flags, binary_outcome, label_key, label_vector, plain_label
from validomics.data.outcomes.outcome import Columns, Outcome, fewest_for, groups_with, unit_of


@dataclass(frozen=True, eq=False)
class BinaryOutcome(Outcome):
    """Two classes.

    Attributes:
        positive: Whether each sample is in the positive class.
        labels: The negative and the positive class.
    """

    positive: Flags
    labels: tuple[Any, Any] = (False, True)

    kind: ClassVar[str] = "binary"
    has_classes: ClassVar[bool] = True

    @classmethod
    def read(cls, given: Columns, whose: str, stated: object, training: Self | None) -> Self:
        found = pd.unique(label_vector(given["y"], f"{whose}outcome"))
        if len({label_key(label) for label in found}) > 2 and training is None:
            raise ValueError(
                f"{whose}outcome must have two classes, but has the values {listing(found)}; if "
                "that is meant, set `kind` to 'classes' or 'continuous'"
            )
        flags = binary_outcome(given["y"], stated, f"{whose}outcome").copy()
        no, yes = label_vector(given["y"], "y")[[flags.argmin(), flags.argmax()]]
        labels = plain_label(no), plain_label(yes)
        if training is not None and stated is not None:
            require_same_coding(labels, training.labels, f"{whose}outcome")
        return cls(name_of(given["y"]) or "the outcome", flags, labels)

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {"positive": self.positive}

    @property
    def strata(self) -> Codes:
        return self.positive.astype(np.intp)

    @property
    def response(self) -> Floats:
        return self.positive[:, None].astype(float)

    @property
    def target(self) -> NDArray[Any]:
        return self.positive.astype(int)

    @property
    def reading(self) -> str:
        no, yes = self.labels
        count = int(self.positive.sum())
        return f"The positive class is {yes!r} ({count:,}), against {no!r} ({len(self) - count:,})."

    @property
    def request(self) -> dict[str, Any]:
        return {"labels": self.labels, "threshold": float(self.positive.mean())}

    @property
    def counts(self) -> dict[str, int]:
        return {"positives": int(self.positive.sum())}

    def usable(self, weights: Ints) -> Flags:
        drawn = weights > 0
        return np.asarray((drawn & self.positive).any(-1) & (drawn & ~self.positive).any(-1))

    def scarcest(self, groups: Codes, weights: Ints | int = 1) -> int:
        return min(groups_with(side, groups, weights) for side in (self.positive, ~self.positive))

    def require_size(self, groups: Codes, folds: int, nested: bool, purpose: str) -> None:
        found, unit = self.scarcest(groups), unit_of(groups)
        if found < (fewest := fewest_for(folds, nested)):
            raise ValueError(
                f"the smaller class is too small for the folds: it has {found} training {unit}, "
                f"and {purpose} needs at least {fewest}"
            )


def require_same_coding(labels: tuple[Any, ...], training: tuple[Any, ...], name: str) -> None:
    """One named label says nothing of a cohort whose other label differs: 1 in 0/1 and in 1/2."""
    ours, theirs = (
        {label_key(int(label) if isinstance(label, bool) else label) for label in side}
        for side in (labels, training)
    )
    if len(ours | theirs) > 2:
        raise ValueError(
            f"{name} has the values {listing(labels)}, but in training it has "
            f"{listing(training)}; code both cohorts alike"
        )
