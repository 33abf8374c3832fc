"""Each feature's mean and spread within groups of samples, and moving the groups. NaN is a gap."""

import numpy as np

from libc.math cimport NAN


cdef inline void summarise(
    const double* row, const Py_ssize_t* samples, const double* weights, Py_ssize_t n,
    double* count, double* mean, double* squares,
) noexcept nogil:
    """Sums are about the first value, which gives a feature without spread exactly 0."""
    cdef Py_ssize_t at
    cdef double origin = NAN, gap, seen = 0, first = 0, second = 0
    for at in range(n):
        origin = row[samples[at]]
        if origin == origin:
            break
    for at in range(n):
        gap = row[samples[at]] - origin
        if gap == gap:
            seen += weights[at]
            first += weights[at] * gap
            second += weights[at] * gap * gap
    count[0] = seen
    mean[0] = origin + first / seen if seen else NAN
    squares[0] = max(second - first * first / seen, 0) if seen else 0


def moments(
    const double[:, ::1] values,
    const Py_ssize_t[::1] samples,
    const double[::1] weights,
    const Py_ssize_t[::1] starts,
):
    """Summed weights, means and sums of squares about them: 3 × groups × features.

    Group g is `samples[starts[g]:starts[g + 1]]`, with that stretch of `weights`, and not empty.
    """
    cdef Py_ssize_t feature, group, start, groups = starts.shape[0] - 1
    result = np.empty((3, groups, values.shape[0]))
    cdef double[:, :, ::1] out = result
    with nogil:
        for feature in range(values.shape[0]):
            for group in range(groups):
                start = starts[group]
                summarise(
                    &values[feature, 0], &samples[start], &weights[start],
                    starts[group + 1] - start,
                    &out[0, group, feature], &out[1, group, feature], &out[2, group, feature],
                )
    return result


def move(
    const double[:, ::1] values,
    const Py_ssize_t[::1] groups,
    const double[:, ::1] slopes,
    const double[:, ::1] shifts,
):
    """Each value times its group's slope, plus its shift. Both are features × groups."""
    result = np.empty((values.shape[0], values.shape[1]))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t feature, sample
    cdef const double* slope
    cdef const double* shift
    with nogil:
        for feature in range(values.shape[0]):
            slope, shift = &slopes[feature, 0], &shifts[feature, 0]
            for sample in range(values.shape[1]):
                out[feature, sample] = (
                    values[feature, sample] * slope[groups[sample]] + shift[groups[sample]]
                )
    return result
