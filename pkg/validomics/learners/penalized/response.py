"""An outcome as the solver's losses take it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.learners.penalized import kernels

Family = Literal["binomial", "gaussian", "multinomial", "cox"]
Cases = NDArray[np.intp]


@dataclass(frozen=True)
class Response:
    """`target` is outputs × cases: values, or indicators of the class, each class or the event."""

    family: Family
    target: Floats
    time: Floats | None = None
    efron: bool = True

    @classmethod
    def of_classes(cls, codes: NDArray[np.integer], n_classes: int) -> Response:
        return cls("multinomial", np.eye(n_classes)[:, codes])

    @classmethod
    def of_vector(
        cls, family: Family, values: NDArray, time: Floats | None = None, efron: bool = True
    ) -> Response:
        return cls(family, np.asarray(values, np.float64)[None], time, efron)

    @property
    def indicators(self) -> Floats:
        """Classes × cases, for two classes as for more."""
        return np.vstack([1 - self.target, self.target]) if len(self.target) == 1 else self.target

    def varies(self, weights: NDArray) -> bool:
        """Whether the cases that have weight give every output something to fit."""
        seen = self.target[:, weights > 0]
        return bool(seen.any() if self.family == "cox" else (seen != seen[:, :1]).any(axis=1).all())

    def cases(self, weights: NDArray) -> Cases:
        """The cases that have weight, in the order that the loss needs."""
        cases = np.flatnonzero(weights)
        if self.time is None:
            return cases
        return cases[np.lexsort((-self.target[0, cases], self.time[cases]))]

    def loss(self, cases: Cases, weights: Floats, origin: float = 0.0) -> kernels.compiled.Loss:
        """The loss of `cases` under each row of `weights`, with `origin` taken off the target."""
        compiled, target = kernels.compiled, self.target.take(cases, axis=1) - origin
        if self.time is not None:
            return compiled.Cox(self.time[cases], target, weights, self.efron)
        losses = {"binomial": compiled.Binomial, "multinomial": compiled.Multinomial}
        return losses.get(self.family, compiled.Gaussian)(target, weights)
