"""The classifier engine, compiled for x86-64 with AVX-512."""

include "engine/engine.pxi"
