"""Sums of pair outcomes over many models scored on one cohort.

A pair counts 2 if the positive scores higher, 1 if equal and 0 if lower, so the sums are integers.
"""

import numpy as np

from libc.stdint cimport int64_t


cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef enum:
    BLOCK = 64  # models compared at once, one to a vector lane


cdef vectorised compare_positive(
    const double* positive, const double* negatives, Py_ssize_t n0, int64_t* by_pair,
    int64_t* by_positive, int64_t* by_negative, int64_t* outright_wins,
) noexcept nogil:
    """Add one positive's pairs with every negative, under a block of models."""
    cdef Py_ssize_t j, b
    cdef int64_t above, outcome, total
    cdef double own[BLOCK]  # local copies cannot overlap the outputs, which lets the loop vectorise
    cdef int64_t own_sums[BLOCK]
    cdef int64_t wins = 0
    for b in range(BLOCK):
        own[b], own_sums[b] = positive[b], 0
    for j in range(n0):
        total = 0
        for b in range(BLOCK):
            above = own[b] > negatives[j * BLOCK + b]
            outcome = above + (own[b] >= negatives[j * BLOCK + b])
            own_sums[b] += outcome
            by_negative[j * BLOCK + b] += outcome
            total += outcome
            wins += above
        by_pair[j] += total
    for b in range(BLOCK):
        by_positive[b] = own_sums[b]
    outright_wins[0] += wins


def pair_sums(
    const double[:, :] scores, const Py_ssize_t[::1] positives, const Py_ssize_t[::1] negatives
):
    """Sum the outcomes of a models × cases matrix without NaN.

    Returns the totals by model and by pair, and the sum over models of the squares of: single
    outcomes, each positive's total, each negative's total.
    """
    cdef Py_ssize_t models = scores.shape[0], n1 = positives.shape[0], n0 = negatives.shape[0]
    cdef Py_ssize_t block, start, width, b, i, j
    cdef int64_t outright_wins = 0
    cdef double positive_squares = 0, negative_squares = 0
    model_array = np.zeros(models, dtype=np.int64)
    pair_array = np.zeros((n1, n0), dtype=np.int64)
    cdef int64_t[::1] by_model = model_array, by_positive = np.empty(BLOCK, dtype=np.int64)
    cdef int64_t[:, ::1] by_pair = pair_array, by_negative = np.empty((n0, BLOCK), dtype=np.int64)
    cdef double[:, ::1] high = np.empty((n1, BLOCK)), low = np.empty((n0, BLOCK))
    with nogil:
        for block in range((models + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            width = min(<Py_ssize_t>BLOCK, models - start)
            if width < BLOCK:  # spare lanes lose every pair, and so add nothing
                high[:, :] = 0
                low[:, :] = 1
            for b in range(width):
                for i in range(n1):
                    high[i, b] = scores[start + b, positives[i]]
                for j in range(n0):
                    low[j, b] = scores[start + b, negatives[j]]
            by_negative[:, :] = 0
            for i in range(n1):
                compare_positive(
                    &high[i, 0], &low[0, 0], n0, &by_pair[i, 0], &by_positive[0],
                    &by_negative[0, 0], &outright_wins,
                )
                for b in range(width):
                    by_model[start + b] += by_positive[b]
                positive_squares += sum_of_squares(by_positive)
            for j in range(n0):
                negative_squares += sum_of_squares(by_negative[j])
    outcome_squares = float(model_array.sum() + 2 * outright_wins)
    return model_array, pair_array, (outcome_squares, positive_squares, negative_squares)


cdef inline int64_t sum_of_squares(const int64_t[::1] values) noexcept nogil:
    cdef Py_ssize_t k
    cdef int64_t total = 0
    for k in range(values.shape[0]):
        total += values[k] * values[k]
    return total
