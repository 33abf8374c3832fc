import numpy as np
from numpy.typing import NDArray

from validomics.base.inputs import Floats

GENES_PER_BLOCK: int

def pack(
    values: Floats, lowest: Floats, width: Floats, packed: Floats, own_information: Floats
) -> None: ...
def associate(
    packed: Floats,
    own_information: Floats,
    scale: Floats,
    order: NDArray[np.intp],
    offset: Floats,
    starts: NDArray[np.intp],
    target_information: float,
    exponent: float,
    association: Floats,
    metagene: Floats,
) -> None: ...
