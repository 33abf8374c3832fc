"""Simulated cohorts whose truth can be measured on any number of new patients."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class World:
    """Genes of which the first `informative` carry the outcome, each by `effect` SDs."""

    kind: str = "binary"
    genes: int = 200
    informative: int = 5
    effect: float = 0.7
    prevalence: float = 0.5
    correlation: float = 0.0  # within blocks of ten genes
    skewed: bool = False
    samples_a_patient: int = 1
    clinical_effect: float | None = None
    censoring: float = 0.5  # its rate, against a baseline hazard of 1

    def draw(self, patients: int, rng: np.random.Generator) -> SimpleNamespace:
        X = self._noise(patients, rng)
        carriers = np.arange(self.informative) * (self.genes // max(self.informative, 1))
        age = rng.normal(size=patients)
        cohort = SimpleNamespace(clinical=None, groups=None)
        if self.kind in ("binary", "classes"):
            count = 3 if self.kind == "classes" else 2
            spaced = (rng.permutation(patients) + 0.5) / patients
            y = (spaced * 3).astype(int) if count == 3 else (spaced < self.prevalence) * 1
            for k, gene in enumerate(carriers):
                X[:, gene] += self.effect * (y == (k % 3 if count == 3 else 1))
            age += (self.clinical_effect or 0) * y
            cohort.y = y
        else:
            signal = self.effect * X[:, carriers].sum(axis=1) + (self.clinical_effect or 0) * age
            cohort.y = signal + rng.normal(size=patients)
            death = rng.exponential(np.exp(-signal))
            end = rng.exponential(1 / self.censoring, patients)
            cohort.time, cohort.event = np.minimum(death, end), death < end
        if self.samples_a_patient > 1:
            cohort.groups = np.arange(patients).repeat(self.samples_a_patient)
            X = X[cohort.groups] + 0.7 * rng.normal(size=(len(cohort.groups), self.genes))
            cohort.y = cohort.y[cohort.groups]
        if self.clinical_effect is not None:
            cohort.clinical = pd.DataFrame({"age": age})
        cohort.X = np.exp(X / 2) if self.skewed else X
        return cohort

    def _noise(self, patients: int, rng: np.random.Generator) -> np.ndarray:
        own = rng.normal(size=(patients, self.genes))
        if not self.correlation:
            return own
        shared = rng.normal(size=(patients, self.genes // 10)).repeat(10, axis=1)
        return np.sqrt(self.correlation) * shared + np.sqrt(1 - self.correlation) * own
