import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats

def pair_sums(
    scores: Floats, positives: NDArray[np.intp], negatives: NDArray[np.intp]
) -> tuple[NDArray[np.int64], NDArray[np.int64], tuple[float, float, float]]: ...
