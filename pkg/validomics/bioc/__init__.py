"""The bridge to R and Bioconductor. R starts only when a function here needs it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
