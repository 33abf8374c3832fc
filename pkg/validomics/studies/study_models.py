"""Which models a study runs."""

from __future__ import annotations

from typing import Any

from validomics.base.inputs import as_count
from validomics.data.dataset import Dataset
from validomics.learners.catalogue import make_learner, named_models
from validomics.learners.grid.grid import make_grid
from validomics.learners.grid.learner import BEST, GridLearner
from validomics.learners.learner import CLINICAL, Learner
from validomics.metrics.metric import Scoring
from validomics.studies.recipe import Plan

GRID = "grid"
DEFAULT = GRID


def plan_study(
    data: Dataset, models: Any, selectors: Any, classifiers: Any, sizes: Any, seed: int
) -> Plan:
    """The first model is the headline's. With covariates, it is also run without its genes."""
    outcome = data.training.outcome
    shaped = not (selectors is None and classifiers is None and sizes is None)
    if models is None:
        models = [GRID] if shaped else [DEFAULT]
    named = named_models(models)
    if not named:
        raise ValueError("models is empty; give at least one")
    if shaped and not any(map(_is_grid, named.values())):
        named[GRID] = GRID
    learners: list[Learner] = []
    for name, entry in named.items():
        if _is_grid(entry):
            entry = GridLearner(make_grid(selectors, classifiers, sizes, len(data.features)))
        learners.append(make_learner(name, entry, outcome.kind))
    headline, compared = learners[0].names[-1], None
    if data.covariates:
        grids = [learner for learner in learners[1:] if isinstance(learner, GridLearner)]
        learners.append(learners[0].without_genes())
        learners += [grid.without_genes(f"{CLINICAL}/{BEST}") for grid in grids]
        compared = headline, CLINICAL
    scoring = Scoring(**outcome.request)
    return Plan(data, learners, headline, compared, scoring, as_count(seed, "seed"))


def _is_grid(entry: object) -> bool:
    return isinstance(entry, str) and entry.strip().casefold() == GRID
