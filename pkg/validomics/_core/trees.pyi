import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int32]
_Nodes = tuple[_Ints, _Ints, _Floats, _Ints, _Floats]

def sum_leaves(
    matrix: _Floats,
    roots: _Ints,
    columns: _Ints,
    thresholds: _Floats,
    children: _Ints,
    values: _Floats,
) -> _Floats: ...
def bin_columns(entries: NDArray[np.uint64], weights: _Ints, bins: int) -> NDArray[np.uint8]: ...
def grow_forest(
    matrix: _Floats,
    codes: NDArray[np.uint8],
    weights: _Ints,
    patients: _Ints,
    targets: _Floats,
    trees: int,
    leaf_size: int,
    candidates: int,
    seed: int,
    follow_up: tuple[_Ints, _Floats, _Floats] | None = None,
) -> tuple[_Nodes, _Floats, _Ints]: ...

class CoxBooster:
    def __init__(
        self,
        matrix: _Floats,
        codes: NDArray[np.uint8],
        bins: int,
        time: _Floats,
        event: NDArray[np.bool_],
        training: NDArray[np.bool_],
        depth: int,
        rate: float,
        subsample: float,
        seed: int,
    ) -> None: ...
    def add(self, trees: int) -> tuple[_Nodes, _Floats]: ...
