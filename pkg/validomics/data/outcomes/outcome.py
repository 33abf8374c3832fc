"""What every kind of outcome can tell the loop."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats, Ints
from validomics.data.labels import Flags, is_missing

Columns = Mapping[str, Any]  # the user's own vectors, under the names of their arguments
_INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Outcome:
    """One cohort's outcome, read and checked. Each array field has a value for each sample.

    Attributes:
        name: What the user called it.
    """

    name: str

    kind: ClassVar[str]
    has_classes: ClassVar[bool] = False  # whether the strata are what is predicted

    @classmethod
    def unusable(cls, given: Columns, whose: str, stated: object) -> dict[str, Flags]:
        """By reason, the samples that must be left out."""
        return {"no outcome": is_missing(given["y"], f"{whose}outcome")}

    @classmethod
    def read(cls, given: Columns, whose: str, stated: object, training: Self | None) -> Self:
        """Read the values of the other samples.

        Args:
            whose: Starts their name in messages, as in "the validation ".
            stated: The label that the user named as positive, or as the event.
            training: The outcome whose coding these must follow.
        """
        raise NotImplementedError

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The values as the columns of a table."""
        raise NotImplementedError

    @property
    def strata(self) -> Codes:
        """Numbers from 0 that splits keep in proportion."""
        raise NotImplementedError

    @property
    def response(self) -> Floats:
        """Samples × columns of numbers that any predictor of this outcome correlates with."""
        raise NotImplementedError

    @property
    def target(self) -> NDArray[Any]:
        """The `y` that a scikit-learn estimator is fitted to."""
        raise NotImplementedError

    @property
    def reading(self) -> str:
        """A sentence on how the values were understood."""
        raise NotImplementedError

    @property
    def score_shape(self) -> tuple[int, ...]:
        """The shape of one sample's score."""
        return ()

    @property
    def request(self) -> dict[str, Any]:
        """What predictions of it need to know: fields of `learners.links.Request`."""
        return {}

    @property
    def counts(self) -> dict[str, int]:
        """What a table says of these samples, besides their number."""
        return {}

    def usable(self, weights: Ints) -> Flags:
        """For each row of weights, whether those cases can be trained on and scored."""
        raise NotImplementedError

    def scarcest(self, groups: Codes, weights: Ints | int = 1) -> int:
        """How many weighted groups hold the kind of case that folds would first run out of."""
        raise NotImplementedError

    def require_size(self, groups: Codes, folds: int, nested: bool, purpose: str) -> None:
        """Refuse a cohort that cannot fill `folds` folds, and if `nested` the folds inside them."""
        raise NotImplementedError

    def take(self, rows: Codes | Flags) -> Self:
        arrays: dict[str, Any] = {
            k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        return replace(self, **arrays)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


def groups_with(members: Flags, groups: Codes, weights: Ints | int = 1) -> int:
    """How many groups hold such a sample."""
    return len(np.unique(groups[members & (weights > 0)]))


def unit_of(groups: Codes) -> str:
    return "cases" if groups.max() + 1 == len(groups) else "groups"


def fewest_for(folds: int, nested: bool) -> int:
    """An outer training set must still be able to put one into each inner fold."""
    return max(folds, _INNER_FOLDS + -(-_INNER_FOLDS // (folds - 1))) if nested else folds
