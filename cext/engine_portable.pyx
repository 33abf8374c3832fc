"""The classifier engine, compiled for any processor."""

include "engine/engine.pxi"

cdef extern from "engine/lanes.h":
    bint vo_has_avx2()
    bint vo_has_avx512()


def instruction_sets():
    """The builds of the engine that this processor can run, fastest first."""
    return ["avx512"] * vo_has_avx512() + ["avx2"] * vo_has_avx2() + ["portable"]
