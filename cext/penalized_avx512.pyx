"""The solver of penalised paths, compiled for x86-64 with AVX-512."""

include "penalized/penalized.pxi"
