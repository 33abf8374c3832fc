"""What is done to an analysis's expression values: settled once, and kept in its frozen models."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from validomics.base.inputs import Floats, listing
from validomics.preparation.harmonize import ComBat, MatchGroups, Ranks, Standardized
from validomics.preparation.scales import SCALES, step_for
from validomics.preparation.steps import FittedStep, Origins, Step, fit_steps

HARMONIZATIONS = {
    "standardize": "standardised to the training set's mean and SD of each gene",
    "combat": "adjusted by ComBat towards the training set",
    "ranks": "replaced by their ranks within each sample",
}
WAY_ON = (
    "Give both in the same units, or set harmonize to 'standardize' or 'combat' to bring each "
    "cohort to the training cohort's scale"
)


@dataclass(frozen=True)
class Treatment:
    """The scale of the values, and how cohorts are made comparable.

    Attributes:
        scale: One of `SCALES`, or `auto` until it has been recognised.
        harmonize: A key of `HARMONIZATIONS`, or None.
    """

    scale: str = "auto"
    harmonize: str | None = None

    def __post_init__(self) -> None:
        for name, known in (("scale", ["auto", *SCALES]), ("harmonize", [None, *HARMONIZATIONS])):
            if (given := getattr(self, name)) not in known:
                raise ValueError(f"{name} must be one of {listing(known, 9)}; got {given!r}")

    @property
    def needs_cohort(self) -> bool:
        """Whether a new sample can only be prepared together with the rest of its cohort."""
        return self.harmonize in ("standardize", "combat")

    def steps(self) -> list[Step]:
        if self.harmonize == "ranks":
            return [Ranks(reads=self.scale == "counts")]
        steps = [step] if (step := step_for(self.scale)) else []
        if self.needs_cohort:
            steps.append(MatchGroups(ComBat if self.harmonize == "combat" else Standardized))
        return steps


def fit_alone(values: Floats, scale: str) -> tuple[tuple[FittedStep, ...], Floats]:
    """The steps that normalise one cohort's features × samples among themselves, and its logs."""
    everyone = np.ones(values.shape[1], np.int32)
    return fit_steps(Treatment(scale).steps(), values, everyone, Origins(everyone.astype(np.intp)))
