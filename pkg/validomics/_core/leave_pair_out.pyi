import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats

def hide_drawn(
    scores: Floats, counts: NDArray[np.int32], order: NDArray[np.intp]
) -> tuple[Floats, bool]: ...
def pair_totals(
    held_out: Floats, n1: int, first: int, rows: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
def sum_residuals(
    held_out: Floats, first: int, means: Floats, weights: Floats, sums: Floats
) -> None: ...
def replicate_terms(
    residuals: Floats,
    group: NDArray[np.intp],
    draws: NDArray[np.int32],
    stratum_edges: NDArray[np.intp],
) -> tuple[Floats, Floats, float]: ...
