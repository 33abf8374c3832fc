from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int32]

def instruction_sets() -> list[str]: ...
def rank_features(
    values: _Floats,
    positive: NDArray[np.bool_],
    weights: _Ints,
    fold_weights: _Ints,
    depths: NDArray[np.intp],
) -> _Ints: ...
def decorrelate(
    values: _Floats, fold_weights: _Ints, ranking: _Ints, n_seeds: int, pool: int, limit: float
) -> tuple[_Ints, _Ints, _Ints, _Floats]: ...
def score_folds(
    values: _Floats,
    n_covariates: int,
    positive: NDArray[np.bool_],
    fold_weights: _Ints,
    test_rows: _Ints,
    signatures: tuple[_Ints, _Ints, _Floats],
    sizes: NDArray[np.intp],
    classifiers: Mapping[int, tuple[str, float, float]],
    out: _Floats,
    stop: NDArray[np.uint8],
    export: bool = False,
) -> dict[str, Any]: ...
def fold_aucs(scores: _Floats, signed_copies: _Ints) -> _Floats: ...
