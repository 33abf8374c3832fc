import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats

def compare(
    sample: Floats, total: float, shares: Floats, log_shares: Floats, variances: Floats, out: Floats
) -> int: ...
def mean_within(
    compared: Floats, n: int, ratios: tuple[float, float], levels: tuple[float, float]
) -> float: ...
def reached(
    values: Floats, cutoffs: Floats, weights: Floats, enough: float
) -> NDArray[np.bool_]: ...
