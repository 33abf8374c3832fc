import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats

def weight_below(
    scores: Floats, order: NDArray[np.intp], weights: Floats, tie: float
) -> Floats: ...
def cumulative_incidence(hazards: Floats, relative: Floats, stops: NDArray[np.intp]) -> Floats: ...
