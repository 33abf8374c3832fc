"""What a step is: something learnt from a training set's values, never from its outcome."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Codes, Floats, Ints


@dataclass(frozen=True, eq=False)
class Origins:
    """Where each sample comes from.

    Attributes:
        cohorts: Its cohort's number. A cohort is one hospital or platform.
        batches: Its batch's label as text, where batches are known.
    """

    cohorts: Codes
    batches: NDArray[np.str_] | None = None


class FittedStep:
    """A fitted step: a frozen dataclass of plain data. Matrices are features × samples.

    Attributes:
        needs_all_features: Whether one feature's result depends on the sample's other features.
        needs_cohort: Whether one sample's result depends on the other samples of its cohort.
    """

    needs_all_features: ClassVar[bool] = False
    needs_cohort: ClassVar[bool] = False

    def apply(self, values: Floats, origins: Origins) -> Floats:
        """A matrix of the same shape; `values` is not written to.

        A feature that is filtered out becomes constant, which no learner uses.
        """
        raise NotImplementedError

    def subset(self, features: Codes) -> Self:
        """The same step for these features alone. Not asked of one that needs them all."""
        raise NotImplementedError


class Step:
    """A step before it is fitted."""

    def fit(self, values: Floats, weights: Ints, origins: Origins) -> FittedStep:
        """Learn from features × samples, where a sample counts `weights` times: 0 if held out."""
        raise NotImplementedError

    def fit_apply(
        self, values: Floats, weights: Ints, origins: Origins
    ) -> tuple[FittedStep, Floats]:
        """`fit` and then `apply`, which a step may hasten with what it kept from other folds."""
        fitted = self.fit(values, weights, origins)
        return fitted, fitted.apply(values, origins)


def fit_steps(
    steps: Iterable[Step], values: Floats, weights: Ints, origins: Origins
) -> tuple[tuple[FittedStep, ...], Floats]:
    """Fit each step to the result of the one before. Returns them, and every sample's values."""
    fitted = []
    for step in steps:
        learnt, values = step.fit_apply(values, weights, origins)
        fitted.append(learnt)
    return tuple(fitted), values
