from importlib import import_module

import pytest

from validomics._core.engine_portable import instruction_sets
from validomics.learners.penalized import kernels


@pytest.fixture(params=instruction_sets())
def build(request, monkeypatch):
    module = import_module(f"validomics._core.penalized_{request.param}")
    monkeypatch.setattr(kernels, "compiled", module)
