"""The models that a prognosis can fit, named as `learner:features+features`."""

from __future__ import annotations

from typing import Any

from validomics.base.inputs import listing
from validomics.base.seeding import unfitted_copy
from validomics.learners.catalogue import LEARNERS, make_learner, named_models
from validomics.learners.features.learner import AsRisk, FeatureSettings, OnFeatures
from validomics.learners.learner import Learner
from validomics.learners.mean_rank import WithMeanRank
from validomics.learners.survival.ensembles import WinnerEnsemble
from validomics.learners.survival.learners import WinnerLearner
from validomics.studies.evaluation import CHANCE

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


def choose_models(
    models: Any, compare: Any, available: set[str], options: FeatureSettings
) -> tuple[list[Learner], tuple[str, str]]:
    """The learners, among them those of the headline comparison; and that pair of models."""
    named = named_models(_default_names(available) if models is None else models)
    pair = _default_pair(available, named) if compare is None else tuple(compare)
    if len(pair) != 2 or pair[0] == pair[1] or pair[0] == CHANCE:
        raise ValueError("compare must name two models: first with the genes, then without")
    wanted = {name: name for name in reversed(pair) if name != CHANCE} | named
    ranks = [name for name, entry in wanted.items() if _key(entry) == MEAN_RANK]
    learners = [
        _learner(name, entry, available, options)
        for name, entry in wanted.items()
        if name not in ranks
    ]
    if len(ranks) > 1 or not learners:
        raise ValueError("mean_rank needs other models to combine, and can be named only once")
    return [WithMeanRank(tuple(learners), *ranks)] if ranks else learners, (pair[0], pair[1])


def _key(entry: object) -> str | None:
    return entry.replace(" ", "").casefold() if isinstance(entry, str) else None


def _default_names(available: set[str]) -> list[str]:
    names = list(_DEFAULTS)
    if "clinical" not in available:
        names = [name.replace("clinical+", "") for name in names]
        names = [name for name in dict.fromkeys(names) if name.rpartition(":")[2] not in SCORES]
        names += SCORES
    names = [name for name in names if set(name.rpartition(":")[2].split("+")) <= available]
    return [*names, MEAN_RANK] if len(names) > 1 else names


def _default_pair(available: set[str], named: dict[str, Any]) -> tuple[str, ...]:
    """A learner that is named first, and without features, takes the place of Cox with genes."""
    molecular = next((name for name in ("genes", "instability") if name in available), None)
    if molecular is None:
        return "cox:clinical", CHANCE
    first = list(named.items())[:1]
    own = [name for name, entry in first if _key(entry) in LEARNERS or isinstance(entry, Learner)]
    if "clinical" not in available:
        return (*own, "cox:genes" if molecular == "genes" else molecular)[0], CHANCE
    return (*own, f"cox:clinical+{molecular}")[0], "cox:clinical"


def _learner(name: str, entry: Any, available: set[str], options: FeatureSettings) -> Learner:
    if _key(entry) == "winner" or isinstance(entry, WinnerEnsemble):
        _require(name, ("clinical", "genes"), available)
        winner = WinnerEnsemble() if isinstance(entry, str) else unfitted_copy(entry)
        winner.gene_lists = winner.gene_lists or options.gene_lists
        return WinnerLearner(name, winner)
    features = ""
    if (key := _key(entry)) in SCORES:
        entry, features = AsRisk(name), str(key)
    elif key is not None:
        entry, _, features = key.partition(":")
        if entry not in LEARNERS:
            raise ValueError(
                f"there is no model {key!r}. Name a learner ({', '.join(LEARNERS)}) and its "
                f"features, as in 'cox:clinical+genes', or one of {', '.join(SCORES)}, winner and "
                f"{MEAN_RANK}"
            )
    elif isinstance(entry, tuple):
        entry, features = entry
    usual: list[str] = [part for part in ("clinical", "genes") if part in available] or [
        "instability"
    ]
    kinds = tuple(dict.fromkeys(features.split("+") if features else usual))
    _require(name, kinds, available)
    return OnFeatures(name, make_learner(name, entry, "survival"), kinds, options)


def _require(name: str, features: tuple[str, ...], available: set[str]) -> None:
    for feature in features:
        if feature not in FEATURES:
            raise ValueError(f"{feature!r}, in {name!r}, is not among {listing(FEATURES, 10)}")
        if feature not in available:
            raise ValueError(f"the model {name!r} needs {FEATURES[feature]}")
