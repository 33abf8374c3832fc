"""The solver of penalised paths, compiled for any processor."""

include "penalized/penalized.pxi"
