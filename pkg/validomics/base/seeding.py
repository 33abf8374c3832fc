"""Making a user's estimator repeatable."""

from typing import Any


def seed_unseeded(estimator: Any, seed: int) -> None:
    """Give `seed` to each `random_state` or `seed` that is unset, in nested estimators too."""
    given = estimator.get_params()
    seeds = [k for k in given if k.endswith("random_state") or k.rpartition("__")[2] == "seed"]
    unseeded = [k for k in seeds if given[k] is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
