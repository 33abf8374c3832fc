"""Which software produced a result."""

import platform
from functools import cache
from importlib import metadata

_LIBRARIES = ("validomics", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels")


@cache
def versions() -> dict[str, str]:
    """The software that a reviewer needs to repeat a run."""
    return {"Python": platform.python_version()} | {n: metadata.version(n) for n in _LIBRARIES}
