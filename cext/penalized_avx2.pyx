"""The solver of penalised paths, compiled for x86-64 with AVX2 and FMA."""

include "penalized/penalized.pxi"
