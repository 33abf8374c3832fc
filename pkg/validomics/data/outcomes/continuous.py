"""An outcome that is a number, such as a drug's effect."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from validomics.base.containers import name_of
from validomics.base.inputs import Codes, Floats, Ints, as_vector, listing
from validomics.data.labels import Flags
from validomics.data.outcomes.outcome import Columns, Outcome, groups_with, unit_of

_STRATA = 5
_CASES_PER_FOLD = 3
_OTHER_UNITS = 8  # a spread so many times the training cohort's, or a mean so many SDs away


@dataclass(frozen=True, eq=False)
class ContinuousOutcome(Outcome):
    values: Floats

    kind: ClassVar[str] = "continuous"

    @classmethod
    def read(cls, given: Columns, whose: str, stated: object, training: Self | None) -> Self:
        if stated is not None:
            raise ValueError("`positive` is for yes/no outcomes; with a number, leave it out")
        values = as_vector(given["y"], f"{whose}outcome").copy()
        if len(distinct := np.unique(values)) <= 1 + (training is None):
            raise ValueError(
                f"{whose}outcome has only the values {listing(distinct)}, so it is not "
                "continuous; two classes are of the kind 'binary'"
            )
        if training is not None and len(values) >= _OTHER_UNITS:
            centre, spread = training.values.mean(), training.values.std()
            ratio = values.std() / spread
            if max(ratio, 1 / ratio, abs(values.mean() - centre) / spread) > _OTHER_UNITS:
                raise ValueError(
                    f"{whose}outcome has the mean {values.mean():.3g} and the SD "
                    f"{values.std():.3g}, against {centre:.3g} and {spread:.3g} in training; "
                    "give both in the same units"
                )
        return cls(name_of(given["y"]) or "the outcome", values)

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {"observed": self.values}

    @property
    def strata(self) -> Codes:
        """Fifths, so that every fold spans the range."""
        return np.searchsorted(np.sort(self.values), self.values) * _STRATA // len(self.values)

    @property
    def response(self) -> Floats:
        return self.values[:, None]

    @property
    def target(self) -> NDArray[Any]:
        return self.values

    @property
    def reading(self) -> str:
        low, high = self.values.min(), self.values.max()
        return (
            f"The outcome runs from {low:.3g} to {high:.3g}, with the SD {self.values.std():.3g}."
        )

    def usable(self, weights: Ints) -> Flags:
        return np.asarray(np.count_nonzero(weights, axis=-1) >= 2)

    def scarcest(self, groups: Codes, weights: Ints | int = 1) -> int:
        return groups_with(np.ones(len(groups), bool), groups, weights) // _CASES_PER_FOLD

    def require_size(self, groups: Codes, folds: int, nested: bool, purpose: str) -> None:
        if (found := int(groups.max()) + 1) < (fewest := _CASES_PER_FOLD * max(folds, _STRATA)):
            raise ValueError(
                f"the training cohort is too small for the folds: it has {found} "
                f"{unit_of(groups)}, and {purpose} needs at least {fewest}"
            )
