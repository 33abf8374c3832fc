"""The two sweeps behind absolute risks: weighted ranks, and the cumulative incidence."""

import numpy as np


def weight_below(
    const double[:, ::1] scores, const Py_ssize_t[:, ::1] order, const double[:, ::1] weights,
    double tie,
):
    """In each row, the summed weights of lower scores, and `tie` times those of equal ones.

    `order` sorts each row of `scores`. `weights` has one row for all, or one for each.
    """
    cdef Py_ssize_t row, own, start, stop, k, n = scores.shape[1]
    cdef double lower, equal
    result = np.empty((scores.shape[0], n))
    cdef double[:, ::1] sums = result
    with nogil:
        for row in range(scores.shape[0]):
            own = row if weights.shape[0] > 1 else 0
            start, lower = 0, 0
            while start < n:
                stop, equal = start + 1, weights[own, order[row, start]]
                while stop < n and scores[row, order[row, stop]] == scores[row, order[row, start]]:
                    equal += weights[own, order[row, stop]]
                    stop += 1
                for k in range(start, stop):
                    sums[row, order[row, k]] = lower + tie * equal
                start, lower = stop, lower + equal
    return result


def cumulative_incidence(
    const double[:, ::1] hazards, const double[:, ::1] relative, const Py_ssize_t[::1] stops
):
    """Each patient's chance of the first cause, after each of the rising numbers of steps.

    `hazards` is causes × times and `relative` causes × patients. Where a patient's hazards at one
    time sum to over 1, the causes share what is left of that patient's survival.
    """
    cdef Py_ssize_t row, step, cause, i, start = 0, n = relative.shape[1]
    cdef double hazard, bound
    cdef const double[::1] largest = np.fmax.reduce(relative, axis=1, initial=0)
    cdef double[::1] free = np.ones(n), total = np.empty(n), risk = np.zeros(n)
    result = np.empty((stops.shape[0], n))
    cdef double[:, ::1] risks = result
    with nogil:
        for row in range(stops.shape[0]):
            for step in range(start, stops[row]):
                hazard = hazards[0, step]
                bound = hazard * largest[0]
                for i in range(n):
                    total[i] = hazard * relative[0, i]
                for cause in range(1, hazards.shape[0]):
                    if hazards[cause, step] > 0:
                        bound += hazards[cause, step] * largest[cause]
                        for i in range(n):
                            total[i] += hazards[cause, step] * relative[cause, i]
                if bound > 1:
                    for i in range(n):
                        risk[i] += free[i] * hazard * relative[0, i] / max(total[i], 1.0)
                        free[i] *= max(1 - total[i], 0.0)
                else:
                    for i in range(n):
                        risk[i] += free[i] * hazard * relative[0, i]
                        free[i] *= 1 - total[i]
            start = stops[row]
            risks[row, :] = risk
    return result
