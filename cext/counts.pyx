"""The passes over a matrix of counts that TMM and the low-count filter need. NaN is a gap."""

import numpy as np

from libc.math cimport INFINITY, log2


cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef extern from "counts_log2.h":
    double vo_log2(double x) noexcept nogil


def compare(
    const double[::1] sample,
    double total,
    const double[::1] shares,
    const double[::1] log_shares,
    const double[::1] variances,
    double[:, ::1] out,
):
    """Fill `out` with the log ratio, mean log share and weight of each gene that both samples hold.

    The other sample is the reference, given by its shares of its total. Returns how many genes
    were written. Small counts tie often, and which ties survive rounding decides what is trimmed,
    so the order of these operations and the C library's log2 are needed to agree with edgeR.
    """
    cdef Py_ssize_t gene, at, n = 0
    cdef double count, share
    with nogil:
        for gene in range(sample.shape[0]):
            out[0, n], out[1, n] = sample[gene], gene
            n += (sample[gene] > 0) & (shares[gene] > 0)
        for at in range(n):
            count, gene = out[0, at], <Py_ssize_t>out[1, at]
            share = count / total
            out[0, at] = log2(share / shares[gene])
            out[1, at] = (log2(share) + log_shares[gene]) / 2
            out[2, at] = 1 / ((total - count) / total / count + variances[gene])
    return n


def mean_within(const double[:, ::1] compared, Py_ssize_t n, ratios, levels):
    """The weighted mean log ratio of the genes inside both closed ranges; 0 if there is none."""
    cdef double low = ratios[0], high = ratios[1], faintest = levels[0], brightest = levels[1]
    cdef double total = 0, weights = 0, weight
    cdef Py_ssize_t at
    with nogil:
        for at in range(n):
            weight = compared[2, at] * (
                (compared[0, at] >= low) & (compared[0, at] <= high)
                & (compared[1, at] >= faintest) & (compared[1, at] <= brightest)
            )
            total += weight * compared[0, at]
            weights += weight
    return total / weights if 0 < weights < INFINITY else 0.0


cdef vectorised weigh(
    const double* values, const double* cutoffs, const int* weights, Py_ssize_t n, int* total
) noexcept nogil:
    cdef Py_ssize_t sample
    cdef int weight = 0
    for sample in range(n):
        weight += weights[sample] * (values[sample] >= cutoffs[sample])
    total[0] += weight


def reached(
    const double[:, ::1] values, const double[::1] cutoffs, const int[::1] weights, int enough
):
    """Which genes are at or above each sample's cutoff in samples that weigh `enough` together."""
    passed = np.zeros(values.shape[0], np.bool_)
    cdef unsigned char[::1] flags = passed.view(np.uint8)
    cdef Py_ssize_t gene, n = values.shape[1], some = (n + 3) // 4
    cdef int weight
    with nogil:
        for gene in range(values.shape[0]):
            weight = 0
            weigh(&values[gene, 0], &cutoffs[0], &weights[0], some, &weight)
            if weight < enough and some < n:  # most genes have passed by now
                weigh(&values[gene, some], &cutoffs[some], &weights[some], n - some, &weight)
            flags[gene] = weight >= enough
    return passed


cdef vectorised log_row(
    const double* values, const double* slopes, double shift, Py_ssize_t n, double* out
) noexcept nogil:
    cdef Py_ssize_t sample
    for sample in range(n):
        out[sample] = vo_log2(values[sample] * slopes[sample] + shift)


def scaled_logs(const double[:, ::1] values, const double[::1] slopes, double shift, kept):
    """log2(value × its sample's slope + `shift`) for the genes that are `kept`, and else 0."""
    result = np.empty((values.shape[0], values.shape[1]))
    cdef double[:, ::1] out = result
    cdef const unsigned char[::1] flags = kept.view(np.uint8)
    cdef Py_ssize_t gene
    with nogil:
        for gene in range(values.shape[0]):
            if flags[gene]:
                log_row(&values[gene, 0], &slopes[0], shift, values.shape[1], &out[gene, 0])
            else:
                out[gene, :] = 0
    return result
