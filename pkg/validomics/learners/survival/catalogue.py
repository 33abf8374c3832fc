"""The models that a prognosis can fit, named as `learner:features+features`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from validomics.base.inputs import listing
from validomics.learners.survival.boosting import load_xgboost
from validomics.learners.survival.ensembles import WinnerEnsemble

LEARNERS = ("cox", "boosting", "forest", "knn")
# Each kind of feature, and what it is made from.
FEATURES = {
    "clinical": "`clinical`",
    "genes": "`expression`",
    "top_genes": "`expression`",
    "metagenes": "`expression` with the genes of each list",
    "attractors": "`expression`",
    "signature": "`expression` and a `profile`",
    "instability": "`copy_number`",
}
SCORES = ("signature", "instability")
MEAN_RANK = "mean_rank"
CHANCE = "chance"

_DEFAULTS = (
    "cox:clinical",
    "cox:genes",
    "cox:clinical+genes",
    "cox:clinical+metagenes",
    "cox:clinical+signature",
    "cox:clinical+instability",
    "forest:clinical",
    "forest:clinical+top_genes",
    "forest:clinical+instability",
    *SCORES,
)


@dataclass(frozen=True)
class Model:
    """A learner's name or an estimator, and its features. None: the feature is the risk."""

    learner: Any
    features: tuple[str, ...]


def choose_models(
    models: Any, compare: Any, available: set[str]
) -> tuple[dict[str, Model], tuple[str, str]]:
    """The models by name, among them the two of the headline comparison, and that pair."""
    if models is None:
        models = _default_names(available)
    if not isinstance(models, Mapping):
        names = [models] if isinstance(models, str) else list(models)
        if not all(isinstance(name, str) for name in names):
            raise ValueError("give estimators names: pass models as a dict of name to estimator")
        models = {name: name for name in names}
    pair = _default_pair(available) if compare is None else tuple(compare)
    if len(pair) != 2 or pair[0] == pair[1] or pair[0] == CHANCE:
        raise ValueError("compare must name two models: first with the genes, then without")
    wanted = {name: name for name in reversed(pair) if name != CHANCE} | dict(models)
    chosen = {str(name): _parse(str(name), entry, available) for name, entry in wanted.items()}
    if all(model.learner == MEAN_RANK for model in chosen.values()):
        raise ValueError("mean_rank needs other models to combine")
    return chosen, (pair[0], pair[1])


def _default_names(available: set[str]) -> list[str]:
    names = list(_DEFAULTS)
    if "clinical" not in available:
        names = [name.replace("clinical+", "") for name in names]
        names = [name for name in dict.fromkeys(names) if name.rpartition(":")[2] not in SCORES]
        names += SCORES
    names = [name for name in names if set(name.rpartition(":")[2].split("+")) <= available]
    return [*names, MEAN_RANK] if len(names) > 1 else names


def _default_pair(available: set[str]) -> tuple[str, ...]:
    molecular = next((name for name in ("genes", "instability") if name in available), None)
    if molecular is None:
        return "cox:clinical", CHANCE
    if "clinical" not in available:
        return ("cox:genes" if molecular == "genes" else molecular), CHANCE
    return f"cox:clinical+{molecular}", "cox:clinical"


def _parse(name: str, entry: Any, available: set[str]) -> Model:
    if isinstance(entry, str):
        model = _named(entry.replace(" ", "").casefold())
    elif isinstance(entry, tuple):
        model = Model(entry[0], tuple(entry[1].split("+")))
    elif isinstance(entry, WinnerEnsemble):
        model = Model(entry, ("clinical", "genes"))
    else:
        model = Model(entry, tuple(part for part in ("clinical", "genes") if part in available))
    if not isinstance(entry, str) and not all(
        hasattr(model.learner, m) for m in ("fit", "predict")
    ):
        raise ValueError(f"the model {name!r} must be an estimator with fit and predict")
    for feature in model.features:
        if feature not in FEATURES:
            raise ValueError(f"{feature!r}, in {name!r}, is not among {listing(FEATURES, 10)}")
        if feature not in available:
            raise ValueError(f"the model {name!r} needs {FEATURES[feature]}")
    if model.learner == "boosting" or isinstance(model.learner, WinnerEnsemble):
        load_xgboost()
    return model


def _named(name: str) -> Model:
    learner, _, features = name.partition(":")
    if name == MEAN_RANK:
        return Model(MEAN_RANK, ())
    if name == "winner":
        return Model(WinnerEnsemble(), ("clinical", "genes"))
    if name in SCORES:
        return Model(None, (name,))
    if learner not in LEARNERS or not features:
        raise ValueError(
            f"there is no model {name!r}. Name a learner ({', '.join(LEARNERS)}) and its features, "
            f"as in 'cox:clinical+genes', or one of {', '.join(SCORES)}, winner and {MEAN_RANK}"
        )
    return Model(learner, tuple(dict.fromkeys(features.split("+"))))
