import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats
from validomics.data.labels import Flags

def from_samples(values: NDArray[np.floating], is_positive: Flags) -> Floats: ...
def from_features(values: NDArray[np.floating], is_positive: Flags) -> Floats: ...
