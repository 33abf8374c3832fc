"""Sort the columns of a matrix exactly, into the entries that concordance_entry.pxd describes.

NumPy sorts integers several times faster than it argsorts. So each value's leading bits and its
row share one integer, and the few values that agree in those bits are put right afterwards.
"""

import numpy as np

from concordance_entry cimport patient_of, same_value
from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, int64_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memcpy

cdef extern from "concordance_tally.h":
    void prefetch(const void *address) noexcept nogil

cdef enum:
    ROWS_A_TILE = 16
    VALUES_A_CACHE_LINE = 8

cdef struct Valued:
    double value
    uint64_t row

cdef object empty = np.empty
cdef object UINT64 = np.dtype(np.uint64)


def sort_columns(const double[:, :] values):
    """Return one row of entries for each column, and whether every value is finite."""
    cdef Py_ssize_t n = values.shape[0], column
    if n >= INT32_MAX:
        raise ValueError(f"at most {INT32_MAX - 1:,} patients can be compared")
    entries = empty((values.shape[1], n), UINT64)
    cdef uint64_t[:, ::1] keys = entries
    cdef uint64_t row_mask = 0
    cdef bint finite
    while row_mask < <uint64_t>n:
        row_mask = 2 * row_mask + 1
    with nogil:
        finite = _pack(values, row_mask, keys)
    entries.sort()
    with nogil:
        for column in range(keys.shape[0]):
            _settle(values[:, column], row_mask, keys[column])
    return entries, finite


def mean_ranks(const uint64_t[:, ::1] entries):
    """Each patient's rank in each sorted column, from 1; equal values share their mean rank."""
    result = empty((entries.shape[0], entries.shape[1]))
    cdef double[:, ::1] ranks = result
    cdef Py_ssize_t n = entries.shape[1], column, start, stop, k
    with nogil:
        for column in range(entries.shape[0]):
            start = 0
            while start < n:
                stop = start + 1
                while stop < n and same_value(entries[column, start], entries[column, stop]):
                    stop += 1
                for k in range(start, stop):
                    ranks[column, patient_of(entries[column, k])] = (start + stop + 1) / 2.0
                start = stop
    return result


cdef bint _pack(
    const double[:, :] values, uint64_t row_mask, uint64_t[:, ::1] keys
) noexcept nogil:
    # Tiles of rows keep both reads and writes in the cache, in either memory order.
    cdef Py_ssize_t n = values.shape[0], first = 0, last, column, row
    cdef bint finite = True
    cdef double value
    cdef uint64_t bits = 0
    while first < n:
        last = min(first + ROWS_A_TILE, n)
        for column in range(values.shape[1]):
            if column % VALUES_A_CACHE_LINE == 0 or column == values.shape[1] - 1:
                for row in range(last, min(last + ROWS_A_TILE, n)):
                    prefetch(&values[row, column])
            for row in range(first, last):
                value = values[row, column] + 0.0  # makes -0 equal to 0
                finite &= isfinite(value) != 0
                memcpy(&bits, &value, sizeof(bits))
                # As unsigned integers, these are in the order of the values.
                bits ^= <uint64_t>(<int64_t>bits >> 63) | (<uint64_t>1 << 63)
                keys[column, row] = (bits & ~row_mask) | <uint64_t>row
        first = last
    return finite


cdef int _settle(const double[:] values, uint64_t row_mask, uint64_t[::1] keys) except -1 nogil:
    """Turn sorted keys into entries."""
    cdef Py_ssize_t n = keys.shape[0], start = 0, stop
    cdef uint64_t key
    cdef bint all_equal
    while start < n:
        key = keys[start]
        keys[start] = <uint64_t>start << 32 | (key & row_mask)
        stop = start + 1
        all_equal = True
        while stop < n and (keys[stop] ^ key) <= row_mask:
            all_equal &= values[keys[stop] & row_mask] == values[key & row_mask]
            keys[stop] = <uint64_t>start << 32 | (keys[stop] & row_mask)
            stop += 1
        if not all_equal:
            _sort_exactly(values, keys, start, stop)
        start = stop
    return 0


cdef int _sort_exactly(
    const double[:] values, uint64_t[::1] entries, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    cdef Py_ssize_t count = stop - start, k, level = start
    cdef Valued *run = <Valued *>malloc(count * sizeof(Valued))
    if run == NULL:
        raise MemoryError
    for k in range(count):
        run[k].row = patient_of(entries[start + k])
        run[k].value = values[run[k].row]
    qsort(run, count, sizeof(Valued), _by_value)
    for k in range(count):
        if k and run[k].value != run[k - 1].value:
            level = start + k
        entries[start + k] = <uint64_t>level << 32 | run[k].row
    free(run)
    return 0


cdef int _by_value(const void *first, const void *second) noexcept nogil:
    cdef const Valued *a = <const Valued *>first
    cdef const Valued *b = <const Valued *>second
    if a.value < b.value or a.value > b.value:
        return 1 if a.value > b.value else -1
    return (a.row > b.row) - (a.row < b.row)
