"""Steps that ready a matrix for a model. None of them sees an outcome."""

from validomics.preparation.matrix import prepare

__all__ = ["prepare"]
