"""Fisher scores in one pass over a matrix in either memory order.

Each class is summed about its own first sample. That keeps the digits of values far from zero, and
gives a class without spread a variance of exactly 0.
"""

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY, NAN, isfinite


cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef enum:
    LANES = 8  # independent partial sums, which the compiler may keep in one vector
    TILE = 4096  # features whose running sums stay in the cache


cdef inline double score(
    double origin_gap, double sum0, double squares0, double n0,
    double sum1, double squares1, double n1,
) noexcept nogil:
    """NaN tells the caller that a value was not finite or its square overflowed."""
    cdef double mean0 = sum0 / n0, mean1 = sum1 / n1
    cdef double gap = origin_gap + (mean1 - mean0)
    cdef double spread = (squares0 - sum0 * mean0) / (n0 - 1) + (squares1 - sum1 * mean1) / (n1 - 1)
    if not isfinite(spread + gap):
        return NAN
    if spread > 0:
        return gap * gap / spread
    return INFINITY if gap != 0 else 0


cdef vectorised add_four_samples(
    const floating* origin, const floating* a, const floating* b, const floating* c,
    const floating* d, Py_ssize_t width, double* sums, double* squares,
) noexcept nogil:
    cdef Py_ssize_t j
    cdef double centre, da, db, dc, dd
    for j in range(width):
        centre = origin[j]
        da, db, dc, dd = a[j] - centre, b[j] - centre, c[j] - centre, d[j] - centre
        sums[j] += (da + db) + (dc + dd)
        squares[j] += (da * da + db * db) + (dc * dc + dd * dd)


cdef void sum_class(
    const floating[:, ::1] values, const Py_ssize_t[::1] rows, Py_ssize_t start, Py_ssize_t width,
    double[::1] sums, double[::1] squares,
) noexcept nogil:
    cdef Py_ssize_t i, k, n = rows.shape[0]
    cdef const floating* origin = &values[rows[0], start]
    cdef const floating* four[4]
    sums[:width] = 0
    squares[:width] = 0
    for i in range(1, n, 4):
        for k in range(4):  # the origin adds nothing, so it pads the last four
            four[k] = &values[rows[i + k], start] if i + k < n else origin
        add_four_samples(origin, four[0], four[1], four[2], four[3], width, &sums[0], &squares[0])


def from_samples(const floating[:, ::1] values, is_positive):
    """Scores from a samples × features matrix."""
    cdef const Py_ssize_t[::1] rows0 = np.flatnonzero(~is_positive)
    cdef const Py_ssize_t[::1] rows1 = np.flatnonzero(is_positive)
    cdef Py_ssize_t tile, start, width, j, features = values.shape[1]
    cdef double[:, ::1] sums = np.empty((2, TILE)), squares = np.empty((2, TILE))
    result = np.empty(features)
    cdef double[::1] scores = result
    with nogil:
        for tile in range((features + TILE - 1) // TILE):
            start = tile * TILE
            width = min(<Py_ssize_t>TILE, features - start)
            sum_class(values, rows0, start, width, sums[0], squares[0])
            sum_class(values, rows1, start, width, sums[1], squares[1])
            for j in range(width):
                scores[start + j] = score(
                    <double>values[rows1[0], start + j] - values[rows0[0], start + j],
                    sums[0, j], squares[0, j], rows0.shape[0],
                    sums[1, j], squares[1, j], rows1.shape[0],
                )
    return result


cdef vectorised sum_feature(
    const floating* values, const double* in_class1, Py_ssize_t n, double origin0, double origin1,
    double* totals,
) noexcept nogil:
    """Write the sum and the sum of squares of class 0, then those of class 1."""
    cdef double lanes[4][LANES]
    cdef Py_ssize_t block, k, t, whole = n - n % LANES
    for t in range(4):
        for k in range(LANES):
            lanes[t][k] = 0
    for block in range(n // LANES):
        for k in range(LANES):
            add_value(
                values[block * LANES + k], in_class1[block * LANES + k], origin0, origin1, lanes, k
            )
    for k in range(whole, n):
        add_value(values[k], in_class1[k], origin0, origin1, lanes, 0)
    for t in range(4):
        totals[t] = 0
        for k in range(LANES):
            totals[t] += lanes[t][k]


cdef inline void add_value(
    double value, double in_class1, double origin0, double origin1, double[4][LANES] lanes,
    Py_ssize_t lane,
) noexcept nogil:
    cdef double d0 = (value - origin0) * (1 - in_class1), d1 = (value - origin1) * in_class1
    lanes[0][lane] += d0
    lanes[1][lane] += d0 * d0
    lanes[2][lane] += d1
    lanes[3][lane] += d1 * d1


def from_features(const floating[:, ::1] values, is_positive):
    """Scores from a features × samples matrix."""
    cdef const double[::1] in_class1 = is_positive.astype(np.float64)
    cdef Py_ssize_t j, n = values.shape[1], n1 = np.count_nonzero(is_positive)
    cdef Py_ssize_t first0 = is_positive.argmin(), first1 = is_positive.argmax()
    cdef double origin0, origin1
    cdef double totals[4]
    result = np.empty(values.shape[0])
    cdef double[::1] scores = result
    with nogil:
        for j in range(values.shape[0]):
            origin0, origin1 = values[j, first0], values[j, first1]
            sum_feature(&values[j, 0], &in_class1[0], n, origin0, origin1, totals)
            scores[j] = score(
                origin1 - origin0, totals[0], totals[1], n - n1, totals[2], totals[3], n1
            )
    return result
