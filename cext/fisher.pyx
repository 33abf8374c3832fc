"""Fisher scores in one pass over a matrix in either memory order.

Each class is summed about its own first sample. That keeps the digits of values far from zero, and
gives a class without spread a variance of exactly 0.
"""

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY, NAN, isfinite


cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef extern from *:
    """
    #ifdef __GNUC__
    #define vo_prefetch(address, bytes) __builtin_prefetch((void*)((size_t)(address) + (bytes)))
    #else
    #define vo_prefetch(address, bytes)
    #endif
    """
    void prefetch "vo_prefetch"(const void* address, size_t bytes_ahead) noexcept nogil

cdef enum:
    AHEAD = 8192  # bytes; one stream of reads leaves memory idle unless it is asked early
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
    const floating* d, Py_ssize_t width, double* totals,
) noexcept nogil:
    """`totals` is a tile of sums, then one of squares: with two pointers GCC does not vectorise."""
    cdef Py_ssize_t j
    cdef double centre, da, db, dc, dd
    for j in range(width):
        centre = origin[j]
        da, db, dc, dd = a[j] - centre, b[j] - centre, c[j] - centre, d[j] - centre
        totals[j] += (da + db) + (dc + dd)
        totals[TILE + j] += (da * da + db * db) + (dc * dc + dd * dd)


cdef void sum_class(
    const floating[:, ::1] values, const Py_ssize_t[::1] rows, Py_ssize_t start, Py_ssize_t width,
    double[:, ::1] totals,
) noexcept nogil:
    cdef Py_ssize_t i, k, n = rows.shape[0]
    cdef const floating* origin = &values[rows[0], start]
    cdef const floating* four[4]
    for k in range(width):
        totals[0, k] = totals[1, k] = 0
    for i in range(1, n, 4):
        for k in range(4):  # the origin adds nothing, so it pads the last four
            four[k] = &values[rows[i + k], start] if i + k < n else origin
        add_four_samples(origin, four[0], four[1], four[2], four[3], width, &totals[0, 0])


def from_samples(const floating[:, ::1] values, is_positive):
    """Scores from a samples × features matrix."""
    cdef const Py_ssize_t[::1] rows0 = np.flatnonzero(~is_positive)
    cdef const Py_ssize_t[::1] rows1 = np.flatnonzero(is_positive)
    cdef Py_ssize_t tile, start, width, j, features = values.shape[1]
    cdef double[:, ::1] totals0 = np.empty((2, TILE)), totals1 = np.empty((2, TILE))
    result = np.empty(features)
    cdef double[::1] scores = result
    with nogil:
        for tile in range((features + TILE - 1) // TILE):
            start = tile * TILE
            width = min(<Py_ssize_t>TILE, features - start)
            sum_class(values, rows0, start, width, totals0)
            sum_class(values, rows1, start, width, totals1)
            for j in range(width):
                scores[start + j] = score(
                    <double>values[rows1[0], start + j] - values[rows0[0], start + j],
                    totals0[0, j], totals0[1, j], rows0.shape[0],
                    totals1[0, j], totals1[1, j], rows1.shape[0],
                )
    return result


cdef inline void add_value(
    double value, double in_class1, double origin0, double origin1, double* sums, Py_ssize_t step
) noexcept nogil:
    cdef double d0 = (value - origin0) * (1 - in_class1), d1 = (value - origin1) * in_class1
    sums[0] += d0
    sums[step] += d0 * d0
    sums[2 * step] += d1
    sums[3 * step] += d1 * d1


cdef vectorised sum_feature(
    const floating* values, const double* in_class1, Py_ssize_t n, double origin0, double origin1,
    double* totals,
) noexcept nogil:
    """Write the sum and the sum of squares of class 0, then those of class 1."""
    cdef double lanes[4 * LANES]
    cdef double rest[4]
    cdef double* part
    cdef Py_ssize_t block, i, k
    for k in range(4 * LANES):
        lanes[k] = 0
    rest[:] = [0, 0, 0, 0]
    for block in range(n // LANES):
        prefetch(values + block * LANES, AHEAD)
        for k in range(LANES):
            i = block * LANES + k
            add_value(values[i], in_class1[i], origin0, origin1, &lanes[k], LANES)
    for i in range(n - n % LANES, n):
        add_value(values[i], in_class1[i], origin0, origin1, rest, 1)
    for k in range(4):
        part = &lanes[k * LANES]
        totals[k] = rest[k]
        for i in range(LANES // 2):
            totals[k] += part[i] + part[i + LANES // 2]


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
