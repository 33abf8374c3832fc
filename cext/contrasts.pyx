"""The largest standardised gap between any two models, in each of many simulated test sets."""

import numpy as np

from libc.math cimport fabsf


cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef enum:
    BLOCK = 64  # draws whose maxima stay in registers


cdef vectorised widest_in_block(
    const float* errors, const float* scales, Py_ssize_t models, float* result
) noexcept nogil:
    cdef Py_ssize_t i, j, k
    cdef float gap
    cdef float widest[BLOCK]
    for k in range(BLOCK):
        widest[k] = 0
    for i in range(models):
        for j in range(i):
            for k in range(BLOCK):
                gap = fabsf(errors[i * BLOCK + k] - errors[j * BLOCK + k]) * scales[i * models + j]
                widest[k] = gap if gap > widest[k] else widest[k]
    for k in range(BLOCK):
        result[k] = widest[k]


def widest_gaps(errors, const float[:, ::1] scales):
    """For each column of models × draws `errors`: the largest |eᵢ − eⱼ| × scales[i, j], j < i."""
    cdef Py_ssize_t start, models = errors.shape[0], draws = errors.shape[1]
    if not models or scales.shape[0] != models or scales.shape[1] != models:
        raise ValueError("scales must have a row and a column for each model")
    block, result = np.zeros((models, BLOCK), np.float32), np.empty(draws + BLOCK, np.float32)
    cdef const float[:, ::1] packed = block
    cdef float[::1] widest = result
    for start in range(0, draws, BLOCK):
        block[:, : draws - start] = errors[:, start : start + BLOCK]
        with nogil:
            widest_in_block(&packed[0, 0], &scales[0, 0], models, &widest[start])
    return result[:draws]
