"""R functions as learners and selectors. `r_bridge/R/learners.R` runs them.

Functions and fitted models stay in R, under keys. So no file of Python's ever holds R code.
"""

from __future__ import annotations

import uuid
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from validomics.base.inputs import Floats, Ints
from validomics.bioc import session, wire
from validomics.data.labels import Flags
from validomics.data.outcomes import SurvivalOutcome
from validomics.from_r import host, loans
from validomics.learners.grid.selection import FoldSelector
from validomics.learners.learner import Fitted, Inputs, OneModel, Predictor, TrainingSet
from validomics.learners.links import Calibration, Link

_LEAST_PROBABILITY = 1e-6  # a forest's vote of 0 would otherwise decide a calibration alone
_alive: weakref.WeakSet[RPredictor] = weakref.WeakSet()


def keys_in_use() -> list[str]:
    """R may forget every fitted model but these."""
    return [predictor.key for predictor in _alive]


def _call(name: str, /, **arguments: Any) -> Any:
    """Run a function of the R package, which has made itself known as a script."""
    try:
        request = wire.encode({"script": "validomics", "name": name, "arguments": arguments})
        return session.value_of(host.call_r(request))
    finally:
        loans.recall()


@dataclass(frozen=True, eq=False)
class RPredictor(Predictor):
    """Stands for the model that R keeps under `key`."""

    key: str
    kind: str

    def __post_init__(self) -> None:
        _alive.add(self)

    def scores(self, inputs: Inputs) -> Floats:
        values = np.vstack([inputs.genes.T, inputs.covariates.T])
        return self.as_scores(_call("predict_kept", key=self.key, ticket=loans.lend(values)))

    def as_scores(self, predictions: Floats) -> Floats:
        """R's predictions, which for classes are class × sample."""
        if self.kind != "classes":
            return predictions
        return np.log(np.maximum(predictions.T, _LEAST_PROBABILITY))

    @property
    def is_storable(self) -> bool:
        return False


@dataclass(frozen=True)
class ProbabilityCalibration(Calibration):
    """For a model whose scores are probabilities."""

    def log_odds(self, scores: Floats) -> Floats:
        return super().log_odds(logit(scores.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)))


class _FittedInR(Fitted):
    def __init__(self, training: TrainingSet, key: str, test: Floats, own: Floats | None) -> None:
        predictor = RPredictor(np.arange(len(training.genes)), key, training.outcome.kind)
        super().__init__(training, predictor, predictor.as_scores(test))
        self._own = own

    def training_scores(self) -> Floats:
        return super().training_scores() if self._own is None else self._own

    def link(self) -> Link | None:
        """Scores from 0 to 1 are probabilities, unless they fit better as log odds."""
        outcome, own = self.training.outcome, self._own
        if outcome.kind == "binary" and own is not None and own.min() >= 0 and own.max() <= 1:
            y = outcome.target[self.training.cases]
            if np.square(own - y).sum() <= np.square(expit(own) - y).sum():
                return ProbabilityCalibration()
        return super().link()


@dataclass(frozen=True, eq=False)
class RLearner(OneModel):
    """`vo_learner`. A batch of training sets crosses in one call, and a shared matrix once."""

    key: int

    @property
    def inline(self) -> bool:
        return True

    def fit(self, training: TrainingSet) -> Sequence[Fitted]:
        return self.fit_many([training])[0]

    def fit_many(self, sets: Sequence[TrainingSet]) -> list[Sequence[Fitted]]:
        splits = [_split(new, old) for new, old in zip(sets, [None, *sets], strict=False)]
        replies = _call("fit_splits", key=self.key, name=self.name, splits=splits)
        return [
            [_FittedInR(training, split["key"], *reply)]
            for training, split, reply in zip(sets, splits, replies, strict=True)
        ]


def _split(training: TrainingSet, previous: TrainingSet | None) -> dict[str, Any]:
    outcome = training.outcome.take(training.cases)
    split: dict[str, Any] = {
        "key": uuid.uuid4().hex,
        "cases": training.cases + 1,
        "test": training.test_rows + 1,
        "seed": training.own_seed,
        "label": training.label,
        "kind": outcome.kind,
    }
    if outcome.kind == "survival":
        survival = cast(SurvivalOutcome, outcome)
        split["y"] = [survival.time, survival.event]
    elif outcome.kind == "classes":
        split["y"] = pd.Categorical.from_codes(outcome.target, outcome.request["labels"])
    else:
        split["y"] = outcome.target
    if previous is None:
        split["in_use"] = keys_in_use()
    if (
        previous is None
        or previous.values.__array_interface__ != training.values.__array_interface__
    ):
        split["ticket"] = loans.lend(training.values)
        split["genes"] = list(map(str, training.genes.tolist()))
        split["covariates"] = training.covariates
    return split


@dataclass(frozen=True, eq=False)
class RSelector(FoldSelector):
    """A function in `selectors`. All the folds of a resample cross in one call."""

    key: int
    genes: pd.Index | None = None
    seed: int = 0
    label: str = "the fit"

    def within(self, genes: pd.Index, seed: int, label: str) -> RSelector:
        return replace(self, genes=genes, seed=seed, label=label)

    def __call__(self, genes: Floats, positive: Flags, fold_weights: Ints) -> Floats:
        scores: Floats = _call(
            "score_folds",
            key=self.key,
            ticket=loans.lend(genes),
            genes=None if self.genes is None else list(map(str, self.genes.tolist())),
            y=positive.astype(int),
            copies=fold_weights,
            seed=self.seed,
            label=self.label,
        )
        return scores
