"""Making a user's estimator repeatable."""

from typing import Any


def unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone

    return clone(estimator, safe=False)


def seeded_copy(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with `seed` for each seed that is unset, those of nested estimators too."""
    copy = unfitted_copy(estimator)
    if hasattr(copy, "get_params"):
        unset = [name for name, value in copy.get_params().items() if value is None]
        seeds = [n for n in unset if n.endswith("random_state") or n.rpartition("__")[2] == "seed"]
        copy.set_params(**dict.fromkeys(seeds, seed % 2**32))
    return copy
