"""Sort the columns of a matrix exactly, into the entries that concordance_entry.pxd describes.

NumPy sorts integers several times faster than it argsorts. So each value's leading bits and its
row share one integer, and the few values that agree in those bits are put right afterwards.
"""

import numpy as np

from concordance_entry cimport patient_of, same_value
from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memcpy

cdef extern from "concordance_tally.h":
    void prefetch(const void *address) noexcept nogil

cdef enum:
    ROWS_A_TILE = 16
    VALUES_A_CACHE_LINE = 8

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
    cdef uint32_t *last_bits = <uint32_t *>malloc((keys.shape[0] * n + 1) * sizeof(uint32_t))
    if last_bits == NULL:
        raise MemoryError
    try:
        with nogil:
            finite = _pack(values, row_mask, keys, last_bits)
        entries.sort()
        with nogil:
            for column in range(keys.shape[0]):
                _settle(last_bits + column * n, row_mask, keys[column])
    finally:
        free(last_bits)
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
    const double[:, :] values, uint64_t row_mask, uint64_t[:, ::1] keys, uint32_t *last_bits
) noexcept nogil:
    # Tiles of rows keep both reads and writes in the cache, unless the columns are contiguous.
    cdef Py_ssize_t n = values.shape[0], first = 0, last, column, row
    cdef Py_ssize_t tile = n if values.strides[0] == sizeof(double) else ROWS_A_TILE
    cdef bint finite = True
    cdef double value
    cdef uint64_t bits = 0
    while first < n:
        last = min(first + tile, n)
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
                last_bits[column * n + row] = bits & row_mask
        first = last
    return finite


cdef void _settle(const uint32_t *last_bits, uint64_t row_mask, uint64_t[::1] keys) noexcept nogil:
    """Turn sorted keys into entries, with no branch on ties: in rounded data it would mislead."""
    cdef Py_ssize_t k = 0, start = 0, in_run
    cdef uint64_t key, previous = ~keys[0] if keys.shape[0] else 0
    cdef uint32_t bits, previous_bits = 0
    while k < keys.shape[0]:
        key = keys[k]
        bits = last_bits[key & row_mask]
        in_run = -<Py_ssize_t>((key ^ previous) <= row_mask)
        if (bits ^ previous_bits) & in_run:
            k = _sort_exactly(last_bits, row_mask, keys, start, k)
            continue
        start = k + ((start - k) & in_run)
        keys[k] = <uint64_t>start << 32 | (key & row_mask)
        previous, previous_bits = key, bits
        k += 1


cdef Py_ssize_t _sort_exactly(
    const uint32_t *last_bits,
    uint64_t row_mask,
    uint64_t[::1] keys,
    Py_ssize_t start,
    Py_ssize_t reached,
) noexcept nogil:
    """Settle a run whose values differ only in their last bits, and return where it stops."""
    cdef Py_ssize_t k, row, stop = reached + 1, level = start
    cdef uint64_t previous, key
    while stop < keys.shape[0] and (keys[stop] ^ keys[reached]) <= row_mask:
        stop += 1
    for k in range(start, stop):
        row = keys[k] & row_mask
        keys[k] = <uint64_t>last_bits[row] << 32 | row
    qsort(&keys[start], stop - start, sizeof(uint64_t), _rising)
    previous = keys[start]
    for k in range(start, stop):
        key = keys[k]
        level = level if same_value(key, previous) else k
        keys[k], previous = <uint64_t>level << 32 | patient_of(key), key
    return stop


cdef int _rising(const void *first, const void *second) noexcept nogil:
    cdef uint64_t a = (<const uint64_t *>first)[0], b = (<const uint64_t *>second)[0]
    return (a > b) - (a < b)
