import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats, Ints

def compare(
    sample: Floats, total: float, shares: Floats, log_shares: Floats, variances: Floats, out: Floats
) -> int: ...
def mean_within(
    compared: Floats, n: int, ratios: tuple[float, float], levels: tuple[float, float]
) -> float: ...
def reached(values: Floats, cutoffs: Floats, weights: Ints, enough: int) -> NDArray[np.bool_]: ...
def scaled_logs(
    values: Floats, slopes: Floats, shift: float, kept: NDArray[np.bool_]
) -> Floats: ...
