"""The build of the engine that suits this processor."""

from importlib import import_module
from typing import TYPE_CHECKING

from validomics._core import engine_portable

INSTRUCTION_SET = engine_portable.instruction_sets()[0]

if TYPE_CHECKING:
    compiled = engine_portable
else:
    compiled = import_module(f"validomics._core.engine_{INSTRUCTION_SET}")
