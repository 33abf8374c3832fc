"""The build of the solver that suits this processor."""

from importlib import import_module
from typing import TYPE_CHECKING

from validomics.learners.grid.kernels import INSTRUCTION_SET

if TYPE_CHECKING:
    from validomics._core import penalized_portable as compiled
else:
    compiled = import_module(f"validomics._core.penalized_{INSTRUCTION_SET}")

__all__ = ["compiled"]
