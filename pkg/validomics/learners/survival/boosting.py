"""Gradient-boosted trees on Cox's partial likelihood, from XGBoost."""

from __future__ import annotations

import json
from types import ModuleType
from typing import Any, Self

import numpy as np
from sklearn.model_selection import StratifiedKFold

from validomics.base.extras import install_advice
from validomics.base.inputs import Floats, as_count
from validomics.data.labels import Flags
from validomics.learners.survival.base import RiskModel
from validomics.learners.trees.rule import join_trees

_INNER_FOLDS = 5
_MOST_TREES = 2000
_PATIENCE = 50


def load_xgboost() -> ModuleType:
    try:
        import xgboost
    except ImportError:
        raise ImportError(f"boosted Cox models need XGBoost; {install_advice('boost')}") from None
    return xgboost


class BoostedCox(RiskModel):
    """Boosted Cox model: a sum of small trees that is fitted to Breslow's partial likelihood.

    The risk is the log hazard. It needs the extra `boost`.

    Args:
        trees: Their number, or "auto" for the best under 5-fold CV of the training patients.
        depth: The most splits from root to leaf, and so the order of interactions.
        learning_rate: The share of each tree's fit that is kept.
        subsample: The share of patients that each tree sees.
        seed: Governs the subsamples and the inner folds.

    Attributes:
        trees_: The number of trees that was used.
    """

    def __init__(
        self,
        trees: int | str = "auto",
        depth: int = 2,
        learning_rate: float = 0.03,
        subsample: float = 0.5,
        seed: int = 0,
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.seed = seed

    def fit_matrix(self, matrix: Floats, time: Floats, event: Flags) -> Self:
        xgboost, settings = load_xgboost(), self._settings()
        # The sign of a label marks censoring, so a time of 0 needs a rank from 1.
        rank = np.unique(time, return_inverse=True)[1] + 1
        self._centre = matrix.mean(axis=0)
        data = self._data(matrix, np.where(event, rank, -rank))
        if self.trees == "auto":
            if event.sum() < _INNER_FOLDS:
                raise ValueError(f"choosing the number of trees needs {_INNER_FOLDS} events")
            splitter = StratifiedKFold(_INNER_FOLDS, shuffle=True, random_state=self.seed)
            folds = list(splitter.split(matrix, event))
            curve = xgboost.cv(
                settings, data, _MOST_TREES, folds=folds, early_stopping_rounds=_PATIENCE
            )
            self.trees_ = len(curve)
        else:
            self.trees_ = as_count(self.trees, "trees", 1)
        model = json.loads(xgboost.train(settings, data, self.trees_).save_raw("json"))
        trees: list[tuple[np.ndarray, ...]] = []
        for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
            cuts = np.array(tree["split_conditions"], np.float32)  # a leaf holds its value here
            below = np.nextafter(cuts, -np.inf)
            sides = np.array(tree["left_children"]), np.array(tree["right_children"])
            trees.append((np.array(tree["split_indices"]), below, *sides, cuts.astype(float)))
        self.rule_ = join_trees(trees, self._centre)
        return self

    def _data(self, matrix: Floats, labels: Any = None) -> Any:
        # XGBoost works in single precision, where a large offset would hide the differences.
        return load_xgboost().DMatrix(matrix - self._centre, labels, nthread=1)

    def _settings(self) -> dict[str, Any]:
        for name in ("learning_rate", "subsample"):
            if not 0 < getattr(self, name) <= 1:
                raise ValueError(f"{name} must lie above 0 and at most at 1")
        return {
            "objective": "survival:cox",
            "max_depth": as_count(self.depth, "depth", 1),
            "eta": self.learning_rate,
            "subsample": self.subsample,
            "min_child_weight": 3,  # about the expected events in a leaf
            "max_bin": 32,
            "seed": as_count(self.seed, "seed"),
            "nthread": 1,  # its own threads hang in a forked process
        }
