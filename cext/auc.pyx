"""The AUC and each case's influence on it, from one sort.

Sorting plain integers is several times quicker than an argsort. So each key holds the leading bits
of a score, the case's position and its class; keys that agree in those leading bits are then
sorted again by the remaining ones.
"""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy


cdef enum:
    SHORT_RUN = 32  # up to here an insertion sort beats a call to NumPy


cdef inline uint64_t ordered_bits(double score) noexcept nogil:
    """An integer that orders as the score does."""
    cdef uint64_t bits
    score += 0.0  # turns −0 into 0
    memcpy(&bits, &score, sizeof(bits))
    return bits ^ (<uint64_t>(<int64_t>bits >> 63) | (<uint64_t>1 << 63))


cdef struct Tally:
    int64_t negatives, positives  # all cases of each class
    int64_t negatives_below, positives_below
    int64_t half_wins


cdef inline void place_tied(
    const uint64_t[::1] keys, Py_ssize_t start, Py_ssize_t stop, uint64_t case_mask, Tally* tally,
    double[::1] half_wins,
) noexcept nogil:
    """Give each of a run of equal scores twice the number of its pairs that are rightly ordered."""
    cdef Py_ssize_t k
    cdef int64_t positives = 0, negatives
    cdef int64_t by_class[2]
    for k in range(start, stop):
        positives += keys[k] & 1
    negatives = stop - start - positives
    by_class[0] = 2 * (tally.positives - tally.positives_below) - positives
    by_class[1] = 2 * tally.negatives_below + negatives
    for k in range(start, stop):
        half_wins[(keys[k] & case_mask) >> 1] = by_class[keys[k] & 1]
    tally.half_wins += positives * by_class[1]
    tally.negatives_below += negatives
    tally.positives_below += positives


cdef inline Py_ssize_t end_of_run(
    const uint64_t[::1] keys, Py_ssize_t start, Py_ssize_t limit, uint64_t case_mask
) noexcept nogil:
    cdef Py_ssize_t stop = start + 1
    while stop < limit and (keys[stop] ^ keys[start]) <= case_mask:
        stop += 1
    return stop


cdef int sort_run(uint64_t[::1] keys, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    cdef Py_ssize_t i, k
    cdef uint64_t key
    if stop - start > SHORT_RUN:
        with gil:
            np.asarray(keys[start:stop]).sort()
        return 0
    for i in range(start + 1, stop):
        key, k = keys[i], i
        while k > start and keys[k - 1] > key:
            keys[k] = keys[k - 1]
            k -= 1
        keys[k] = key
    return 0


def auc_and_influence(const uint8_t[::1] is_positive, const double[::1] scores):
    """The AUC, and each case's share of rightly ordered pairs less the AUC. No score is NaN."""
    cdef Py_ssize_t i, start = 0, stop, tie_end, n = scores.shape[0]
    if n >= 2**31:
        raise ValueError("the AUC takes fewer than 2,147,483,648 cases")
    cdef int case_bits = int(n).bit_length() + 1
    cdef uint64_t case_mask = (<uint64_t>1 << case_bits) - 1, case
    cdef Tally tally = Tally(0, 0, 0, 0, 0)
    cdef bint in_order
    cdef double auc
    cdef double half_pairs[2]
    key_array, result = np.empty(n, dtype=np.uint64), np.empty(n)
    cdef uint64_t[::1] keys = key_array
    cdef double[::1] influence = result

    with nogil:
        for i in range(n):
            keys[i] = ordered_bits(scores[i]) & ~case_mask | <uint64_t>i << 1 | is_positive[i]
            tally.positives += is_positive[i]
        tally.negatives = n - tally.positives
    key_array.sort()
    with nogil:
        while start < n:
            stop = end_of_run(keys, start, n, case_mask)
            if stop - start > 1:
                in_order = True
                for i in range(start, stop):
                    case = keys[i] & case_mask
                    keys[i] = (ordered_bits(scores[case >> 1]) & case_mask) << case_bits | case
                    in_order &= i == start or keys[i - 1] < keys[i]
                if not in_order:
                    sort_run(keys, start, stop)
            while start < stop:
                tie_end = end_of_run(keys, start, stop, case_mask)
                place_tied(keys, start, tie_end, case_mask, &tally, influence)
                start = tie_end
        auc = tally.half_wins / (2.0 * tally.positives * tally.negatives)
        half_pairs[0], half_pairs[1] = 2 * tally.positives, 2 * tally.negatives
        for i in range(n):
            influence[i] = influence[i] / half_pairs[is_positive[i]] - auc
    return auc, result
