"""The passes over bootstrap replicates behind the leave-pair-out AUC.

They work on `held_out`, a replicates × cases matrix with the positives first, in which a drawn case
is NaN. Every comparison with NaN is false, so a whole row of negatives is handled without a branch.
"""

import numpy as np

from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t, int64_t


cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef enum:
    BLOCK = 32  # replicates that share one trip through the tables of pairs
    LANES = 8  # independent partial sums, which the compiler may keep in one vector


def hide_drawn(
    const double[:, :] scores, const int32_t[:, ::1] counts, const Py_ssize_t[::1] order
):
    """Make `held_out`; also say whether a case that was not drawn lacks a score."""
    cdef Py_ssize_t b, k
    cdef bint lacking = False, drawn
    cdef double choices[2]  # a table, because a branch on a random draw is mispredicted
    choices[1] = NAN
    result = np.empty((scores.shape[0], order.shape[0]))
    cdef double[:, ::1] held_out = result
    with nogil:
        for b in range(scores.shape[0]):
            for k in range(order.shape[0]):
                choices[0] = scores[b, order[k]]
                drawn = counts[b, order[k]] != 0
                held_out[b, k] = choices[drawn]
                lacking |= (isnan(choices[0]) != 0) & (not drawn)
    return result, lacking


cdef inline Py_ssize_t replicates_without(
    const double[:, ::1] held_out, Py_ssize_t case, Py_ssize_t start, Py_ssize_t* found
) noexcept nogil:
    """List the replicates of a block that did not draw a case, and return their number."""
    cdef Py_ssize_t b, count = 0
    for b in range(start, min(start + BLOCK, held_out.shape[0])):
        found[count] = b
        count += not isnan(held_out[b, case])
    return count


cdef vectorised count_pairs(
    double positive, const double* negatives, Py_ssize_t n0, int64_t* half_wins, int64_t* meetings
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n0):
        half_wins[j] += <int64_t>(positive > negatives[j]) + <int64_t>(positive >= negatives[j])
        meetings[j] += negatives[j] == negatives[j]


def pair_totals(const double[:, ::1] held_out, Py_ssize_t n1, Py_ssize_t first, Py_ssize_t rows):
    """For each pair of some positives: twice its wins, and the replicates that drew neither."""
    cdef Py_ssize_t block, i, k, n0 = held_out.shape[1] - n1
    cdef Py_ssize_t found[BLOCK]
    totals = np.zeros((2, rows, n0), dtype=np.int64)
    cdef int64_t[:, ::1] half_wins = totals[0], meetings = totals[1]
    with nogil:
        for block in range((held_out.shape[0] + BLOCK - 1) // BLOCK):
            for i in range(rows):
                for k in range(replicates_without(held_out, first + i, block * BLOCK, found)):
                    count_pairs(
                        held_out[found[k], first + i], &held_out[found[k], n1], n0,
                        &half_wins[i, 0], &meetings[i, 0],
                    )
    return totals[0], totals[1]


cdef vectorised add_residuals(
    double positive, const double* negatives, Py_ssize_t n0, const double* means,
    const double* weights, double* residuals, double* by_negative, double* by_positive,
) noexcept nogil:
    """`residuals` is scratch, padded with zeros to whole lanes."""
    cdef Py_ssize_t j, k
    cdef double lanes[LANES]
    cdef int half_wins, met
    for j in range(n0):
        half_wins = <int>(positive > negatives[j]) + <int>(positive >= negatives[j])
        met = negatives[j] == negatives[j]
        residuals[j] = (0.5 * half_wins - met * means[j]) * weights[j]
        by_negative[j] += residuals[j]
    for k in range(LANES):
        lanes[k] = 0
    for j in range((n0 + LANES - 1) // LANES):
        for k in range(LANES):
            lanes[k] += residuals[j * LANES + k]
    for k in range(LANES):
        by_positive[0] += lanes[k]


def sum_residuals(
    const double[:, ::1] held_out, Py_ssize_t first, const double[:, ::1] means,
    const double[:, ::1] weights, double[:, ::1] sums,
):
    """Add weight × (outcome − the pair's mean) to the `sums` of both cases of each pair.

    `means` and `weights` have a row for each of some positives, from `first` on.
    """
    cdef Py_ssize_t block, b, i, k, n0 = means.shape[1], n1 = held_out.shape[1] - n0
    cdef Py_ssize_t found[BLOCK]
    cdef double[::1] residuals = np.zeros(n0 + LANES)
    with nogil:
        for block in range((held_out.shape[0] + BLOCK - 1) // BLOCK):
            for i in range(means.shape[0]):
                for k in range(replicates_without(held_out, first + i, block * BLOCK, found)):
                    b = found[k]
                    add_residuals(
                        held_out[b, first + i], &held_out[b, n1], n0, &means[i, 0], &weights[i, 0],
                        &residuals[0], &sums[b, n1], &sums[b, first + i],
                    )


def replicate_terms(
    const double[:, ::1] residuals, const Py_ssize_t[::1] group, const int32_t[:, ::1] draws,
    const Py_ssize_t[::1] stratum_edges,
):
    """Reduce the residuals to what the variance needs.

    `group` gives each column's group. `draws` is replicates × groups, with the groups of a stratum
    side by side. Returns, by group, its influence through the training sets and the Monte Carlo
    variance of its whole influence; then the Monte Carlo variance of the estimate.
    """
    cdef Py_ssize_t b, k, s, g, first, last, groups = draws.shape[1]
    cdef double shift, mean_own, mean_draws, term, monte_carlo = 0
    cdef int64_t total_draws
    cdef double[::1] own = np.empty(groups)
    results = np.zeros((2, groups))
    cdef double[::1] training = results[0], noise = results[1]
    with nogil:
        for b in range(residuals.shape[0]):
            own[:] = 0
            shift = 0
            for k in range(residuals.shape[1]):
                own[group[k]] += residuals[b, k]
                shift += residuals[b, k]
            shift /= 2  # each pair is in the sums of both its cases
            monte_carlo += shift * shift
            for s in range(stratum_edges.shape[0] - 1):
                first, last = stratum_edges[s], stratum_edges[s + 1]
                mean_own, total_draws = 0, 0
                for g in range(first, last):
                    mean_own += own[g]
                    total_draws += draws[b, g]
                mean_own /= last - first
                mean_draws = <double>total_draws / (last - first)
                for g in range(first, last):
                    term = (draws[b, g] - mean_draws) * shift
                    training[g] += term
                    term += own[g] - mean_own
                    noise[g] += term * term
    return results[0], results[1], monte_carlo
