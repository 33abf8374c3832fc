"""Which models a study runs."""

from __future__ import annotations

from dataclasses import replace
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
DEFAULT = "blend"
_MOST_FOR_GRID = 500  # training samples; its neighbours and SVMs grow with their square


def plan_study(
    data: Dataset, models: Any, selectors: Any, classifiers: Any, sizes: Any, seed: int
) -> Plan:
    """The first model is the headline's. With covariates, it is also run without its genes."""
    outcome = data.training.outcome
    shaped = not (selectors is None and classifiers is None and sizes is None)
    if models is None and shaped:
        models = [GRID]
    elif models is None:
        beside = outcome.kind == "binary" and len(outcome) <= _MOST_FOR_GRID
        models = [DEFAULT, GRID] if beside else [DEFAULT]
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


def default_bootstraps(plan: Plan) -> int:
    """The bootstrap belongs to MAQC-II's tables, and takes most of a study's time."""
    if BEST not in plan.names or plan.data.training.outcome.kind != "binary":
        return 0
    return 1000 if plan.headline == BEST else 200


def with_grid_note(plan: Plan) -> Plan:
    """The default plan, which says so where the cohort's size has left out the grid."""
    if BEST in plan.names or plan.data.training.outcome.kind != "binary":
        return plan
    note = (
        f"With over {_MOST_FOR_GRID} training samples MAQC-II's grid is slow, and was not run. "
        f"To add it, ask for the models {DEFAULT} and {GRID}."
    )
    return replace(plan, data=replace(plan.data, notes=(*plan.data.notes, note)))


def _is_grid(entry: object) -> bool:
    return isinstance(entry, str) and entry.strip().casefold() == GRID
