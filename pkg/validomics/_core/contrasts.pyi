import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats

def widest_gaps(errors: Floats, scales: NDArray[np.float32]) -> NDArray[np.float32]: ...
