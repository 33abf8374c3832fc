import numpy as np
from numpy.typing import NDArray

LANES: int
TAU: float
SATURATED_ABOVE: float

def summarize(
    intensity: NDArray[np.float64],
    columns: int,
    background: NDArray[np.float64],
    noise: NDArray[np.float64],
    pm_cells: NDArray[np.int32],
    mm_cells: NDArray[np.int32],
    starts: NDArray[np.intp],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
