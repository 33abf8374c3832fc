import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

class Design:
    standard: NDArray[np.float32]
    centre: _Floats
    scale: _Floats
    n: int
    n_genes: int
    n_features: int
    def __init__(
        self, values: _Floats, cases: NDArray[np.intp], weights: _Floats, n_free: int
    ) -> None: ...

class Loss:
    n: int
    n_outputs: int
    def __init__(self, target: _Floats, weights: _Floats) -> None: ...
    def at(self, predictor: _Floats) -> tuple[float, _Floats]: ...

class Gaussian(Loss): ...
class Binomial(Loss): ...
class Multinomial(Loss): ...

class Cox(Loss):
    def __init__(self, time: _Floats, event: _Floats, weights: _Floats, efron: bool) -> None: ...
    def times_hessian(self, directions: _Floats) -> _Floats: ...

class Paths:
    largest_penalty: float
    fold_tolerance: float
    converged: bool
    first_residuals: NDArray[np.float32]
    def __init__(
        self,
        design: Design,
        loss: Loss,
        n_fits: int,
        l1_ratio: float,
        tolerance: float,
        stop: NDArray[np.uint8],
        standardise: bool = True,
    ) -> None: ...
    def follow(
        self, penalties: _Floats, every_fit: bool = False
    ) -> tuple[NDArray[np.void], _Floats]: ...
