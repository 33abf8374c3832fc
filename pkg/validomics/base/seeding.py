"""Making a user's estimator repeatable."""

from typing import Any


def seed_unseeded(estimator: Any, seed: int) -> None:
    """Give `seed` to each `random_state` that is unset, those of nested estimators too."""
    given = estimator.get_params()
    unseeded = [k for k, v in given.items() if k.endswith("random_state") and v is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
