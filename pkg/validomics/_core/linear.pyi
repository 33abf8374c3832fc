import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def add_terms(matrix: _Floats, centre: _Floats, slopes: _Floats, scores: _Floats) -> None: ...
