"""The learners by name. A new one is a file in this package and a line in `LEARNERS`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from validomics.base.inputs import listing
from validomics.learners.estimator import EstimatorLearner
from validomics.learners.learner import Learner, OneModel

# Each name with the module and the class, or function, that makes its learner from that name.
# Modules load on first use.
LEARNERS: dict[str, str] = {
    "blend": "penalized.learners:BlendLearner",
    "lasso": "penalized.learners:path_learner",
    "elastic_net": "penalized.learners:path_learner",
    "ridge": "penalized.learners:path_learner",
    "centroids": "penalized.learners:CentroidLearner",
    "cox": "survival.learners:RiskModelLearner",
    "boosting": "survival.learners:RiskModelLearner",
    "forest": "trees.learner:ForestLearner",
    "knn": "survival.learners:RiskModelLearner",
}


def make_learner(name: str, entry: Any, kind: str) -> Learner:
    """The learner for a name of `LEARNERS`, a `Learner`, or an estimator."""
    if isinstance(entry, str):
        if (key := entry.strip().casefold()) not in LEARNERS:
            raise ValueError(f"there is no model {entry!r}; there are {listing(LEARNERS, 20)}")
        module, _, maker = LEARNERS[key].partition(":")
        entry = getattr(import_module(f"validomics.learners.{module}"), maker)(key)
    if not isinstance(entry, Learner):
        if isinstance(entry, type) or not all(hasattr(entry, m) for m in ("fit", "predict")):
            raise ValueError(f"the model {name!r} must be an estimator with fit and predict")
        entry = EstimatorLearner(name, entry)
    if kind not in entry.kinds:
        raise ValueError(f"the model {name!r} is for {' or '.join(entry.kinds)} outcomes only")
    return replace(entry, name=name) if isinstance(entry, OneModel) else entry


def named_models(models: Any) -> dict[str, Any]:
    """The user's `models`: a name, several, or a dict from names of their own."""
    if isinstance(models, Mapping):
        named = {str(name): entry for name, entry in models.items()}
    else:
        several = isinstance(models, Iterable) and not isinstance(models, str)
        entries = list(models) if several else [models]
        if not all(isinstance(entry, str) for entry in entries):
            raise ValueError("give estimators names: pass models as a dict of name to estimator")
        named = {entry: entry for entry in entries}
    return named
