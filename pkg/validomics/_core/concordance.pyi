import numpy as np
from numpy.typing import NDArray

class Timeline:
    @property
    def pairs(self) -> float: ...
    @property
    def earliest(self) -> float: ...
    def __init__(
        self,
        time: NDArray[np.float64],
        time_order: NDArray[np.uint64],
        event: NDArray[np.bool_],
        weights: NDArray[np.float64] | None,
        strata: NDArray[np.intp] | None,
        method: str,
        horizon: float,
    ) -> None: ...
    def scores(self, entries: NDArray[np.uint64]) -> NDArray[np.float64]: ...
    def share_moments(
        self, clusters: NDArray[np.intp] | None = None
    ) -> tuple[float, float, float]: ...
    def fit(
        self, entries: NDArray[np.uint64], column: int
    ) -> tuple[float, NDArray[np.float64], float, list[float]]: ...
