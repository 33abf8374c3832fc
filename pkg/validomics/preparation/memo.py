"""Work on a matrix that no training set changes, kept from one fold to the next."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from validomics.base.inputs import Floats

Result = TypeVar("Result")


class Memo:
    """Results for the last matrix seen, which nobody may write to meanwhile.

    Threads need no lock: at worst two compute the same result. A copy sent to a worker is empty.
    """

    def __init__(self) -> None:
        self._state: tuple[Floats | None, dict[Hashable, Any]] = (None, {})

    def get(self, values: Floats, key: Hashable, compute: Callable[[], Result]) -> Result:
        owner, results = self._state
        if owner is not values:
            results = {}
            self._state = (values, results)
        if key not in results:
            results[key] = compute()
        return results[key]

    def __reduce__(self) -> tuple[type[Memo], tuple[()]]:
        return Memo, ()
