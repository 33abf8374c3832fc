"""What is predicted. A new kind of outcome is a file here and a line in `OUTCOMES`."""

from validomics.data.outcomes.binary import BinaryOutcome
from validomics.data.outcomes.classes import ClassOutcome
from validomics.data.outcomes.continuous import ContinuousOutcome
from validomics.data.outcomes.outcome import Outcome
from validomics.data.outcomes.survival import SurvivalOutcome

OUTCOMES: dict[str, type[Outcome]] = {
    "binary": BinaryOutcome,
    "classes": ClassOutcome,
    "continuous": ContinuousOutcome,
    "survival": SurvivalOutcome,
}

__all__ = [
    "OUTCOMES",
    "BinaryOutcome",
    "ClassOutcome",
    "ContinuousOutcome",
    "Outcome",
    "SurvivalOutcome",
]
