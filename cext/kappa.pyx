"""Cohen's kappa: tally two raters' labels, score a table, and score all pairs of many lists."""

import numpy as np

from cpython.ref cimport PyObject
from libc.math cimport NAN, fabs, sqrt
from libc.stdint cimport INT64_MAX, INT64_MIN, int8_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

ctypedef fused label_t:
    int64_t
    int8_t
    int32_t
    double

cdef enum:
    BLOCK = 2048
    NARROW = 16  # labels this close together differ in their last four bits
    WIDE = 1024
    LANES = 4  # copies of the table, so that a run of equal labels does not wait on one counter

cdef struct Range:
    int64_t low
    int64_t high
    int64_t fractions

cdef struct Score:
    double kappa
    double se
    double observed  # mean disagreement
    double expected


cdef inline int64_t whole(label_t label, int64_t* fractions) noexcept nogil:
    """The label as an integer, by steps that vectorise.

    Adding 1.5 × 2^52 leaves a float's value in its low bits. One too large for that stays large.
    """
    cdef double shifted
    cdef uint64_t bits
    if label_t is double:
        shifted = label + 6755399441055744.0
        fractions[0] |= shifted - 6755399441055744.0 != label
        memcpy(&bits, &shifted, 8)
        return <int64_t> (bits - 0x4338000000000000ULL)
    else:
        return label


cdef vectorised pack(
    const label_t* a, const label_t* b, int count, uint8_t* cells, Range* seen
) noexcept nogil:
    """Put the last four bits of both labels in one byte, and find the block's range."""
    cdef int64_t x, y, low = INT64_MAX, high = INT64_MIN, fractions = 0
    cdef int i
    for i in range(count):
        x = whole(a[i], &fractions)
        y = whole(b[i], &fractions)
        low = min(low, min(x, y))
        high = max(high, max(x, y))
        cells[i] = <uint8_t> ((x & 15) << 4 | (y & 15))
    seen[0] = Range(low, high, fractions)


cdef vectorised count_binary(const uint8_t* cells, int count, int64_t* table) noexcept nogil:
    cdef unsigned short first = 0, second = 0, both = 0
    cdef int i
    for i in range(count):
        first += cells[i] >> 4
        second += cells[i] & 1
        both += cells[i] == 17
    table[0] += count - first - second + both
    table[1] += second - both
    table[16] += first - both
    table[17] += both


def tally(const label_t[::1] a, const label_t[::1] b):
    """The labels in use and their table of counts; None unless they are close whole numbers."""
    cdef int64_t lanes[LANES][256]
    cdef uint8_t cells[BLOCK]
    cdef Range block, seen = Range(INT64_MAX, INT64_MIN, 0)
    cdef Py_ssize_t start = 0, n = a.shape[0]
    cdef int i, lane, count
    memset(lanes, 0, sizeof(lanes))
    with nogil:
        while start < n and not seen.fractions:
            count = min(n - start, <Py_ssize_t> BLOCK)
            pack(&a[start], &b[start], count, cells, &block)
            seen = Range(min(seen.low, block.low), max(seen.high, block.high), block.fractions)
            if block.low >= 0 and block.high <= 1:
                count_binary(cells, count, lanes[0])
            elif <double> seen.high - seen.low < NARROW:
                for i in range(count // LANES):
                    for lane in range(LANES):
                        lanes[lane][cells[LANES * i + lane]] += 1
                for i in range(count - count % LANES, count):
                    lanes[0][cells[i]] += 1
            start += count
    if n == 0 or seen.fractions or seen.low < -1e15 or seen.high > 1e15:
        return None
    cdef Py_ssize_t row, column, span = seen.high - seen.low + 1
    if span > WIDE:
        return None

    counts = np.zeros((span, span), dtype=np.int64)
    cdef int64_t[:, ::1] table = counts
    if span <= NARROW:
        for row in range(span):
            for column in range(span):
                i = ((row + seen.low) & 15) << 4 | ((column + seen.low) & 15)
                for lane in range(LANES):
                    table[row, column] += lanes[lane][i]
    else:
        with nogil:
            for row in range(n):
                table[<int64_t> a[row] - seen.low, <int64_t> b[row] - seen.low] += 1

    used = []
    for row in range(span):
        for column in range(span):
            if table[row, column] or table[column, row]:
                used.append(row)
                break
    if len(used) < span:
        counts = counts.take(used, 0).take(used, 1)
    return [seen.low + offset for offset in used], counts


def number_labels(list labels):
    """A code for each label, in order of first appearance, and the label of each code."""
    code_array = np.empty(len(labels), dtype=np.int32)
    cdef int32_t[::1] codes = code_array
    cdef dict known = {}
    # A column of text is mostly the same few objects, which their addresses find without hashing.
    cdef size_t addresses[256]
    cdef int32_t recent[256]
    cdef size_t address, slot
    cdef Py_ssize_t i
    memset(addresses, 0, sizeof(addresses))
    for i, label in enumerate(labels):
        address = <size_t> <PyObject*> label
        slot = (address >> 4) % 251
        if addresses[slot] != address:
            addresses[slot], recent[slot] = address, known.setdefault(label, len(known))
        codes[i] = recent[slot]
    return code_array, list(known)


cdef inline double disagreement(Py_ssize_t i, Py_ssize_t j, Py_ssize_t k, int power) noexcept nogil:
    if power == 0 or i == j:
        return i != j
    cdef double distance = fabs(<double> (i - j)) / (k - 1)
    return distance if power == 1 else distance * distance


cdef inline Score score(
    const int64_t* table, Py_ssize_t k, int power, double* scratch
) noexcept nogil:
    """Kappa and its delta-method SE, for a k × k table and 4k numbers of scratch."""
    cdef double* rows = scratch
    cdef double* columns = scratch + k
    cdef double* row_means = scratch + 2 * k
    cdef double* column_means = scratch + 3 * k
    cdef double n = 0, observed = 0, expected = 0, variance = 0, ratio, influence
    cdef Py_ssize_t i, j
    memset(scratch, 0, 4 * k * sizeof(double))
    for i in range(k):
        for j in range(k):
            rows[i] += table[i * k + j]
            columns[j] += table[i * k + j]
            observed += table[i * k + j] * disagreement(i, j, k, power)
        n += rows[i]
    observed /= n
    for i in range(k):
        rows[i] /= n
        columns[i] /= n
    for i in range(k):
        for j in range(k):
            row_means[i] += columns[j] * disagreement(i, j, k, power)
            column_means[j] += rows[i] * disagreement(i, j, k, power)
        expected += rows[i] * row_means[i]
    if expected == 0:
        return Score(NAN, NAN, observed, expected)
    ratio = observed / expected
    for i in range(k):
        for j in range(k):
            influence = (
                disagreement(i, j, k, power) - ratio * (row_means[i] + column_means[j]) + observed
            )
            variance += table[i * k + j] * influence * influence
    return Score(1 - ratio, sqrt(variance) / (n * expected), observed, expected)


def score_table(const int64_t[:, ::1] table, int power):
    """Kappa, its SE, and observed and chance agreement. Weights fall with distance ** power."""
    cdef Py_ssize_t k = table.shape[0]
    cdef bytearray scratch = bytearray(4 * k * sizeof(double))
    cdef Score result = score(&table[0, 0], k, power, <double*> <char*> scratch)
    return result.kappa, result.se, 1 - result.observed, 1 - result.expected


def score_pairs(const int64_t[::1] offsets, const int32_t[::1] members, Py_ssize_t universe):
    """Overlap, kappa and SE of all pairs of lists, list i being members[offsets[i]:offsets[i + 1]].

    Members are distinct within a list, and lie in range(universe).
    """
    cdef Py_ssize_t lists = offsets.shape[0] - 1
    overlaps = np.zeros((lists, lists), dtype=np.int64)
    kappas, errors = np.empty((lists, lists)), np.empty((lists, lists))
    cdef int64_t[:, ::1] overlap = overlaps
    cdef double[:, ::1] kappa = kappas, se = errors

    # Each member keeps the lists seen so far that hold it, so only real overlaps cost time.
    uses = np.bincount(members, minlength=universe).astype(np.int64)
    cdef int64_t[::1] first = uses.cumsum() - uses
    cdef int64_t[::1] last = first.copy()
    cdef int32_t[::1] holders = np.empty(members.shape[0], dtype=np.int32)
    cdef Py_ssize_t i, j, at, member
    cdef int64_t table[4]
    cdef double scratch[8]
    cdef Score result
    with nogil:
        for i in range(lists):
            for at in range(offsets[i], offsets[i + 1]):
                member = members[at]
                holders[last[member]] = i
                last[member] += 1
                for j in range(first[member], last[member]):
                    overlap[i, holders[j]] += 1
            for j in range(i + 1):
                table[3] = overlap[j, i] = overlap[i, j]
                table[2] = offsets[i + 1] - offsets[i] - table[3]
                table[1] = offsets[j + 1] - offsets[j] - table[3]
                table[0] = universe - table[1] - table[2] - table[3]
                result = score(table, 2, 0, scratch)
                kappa[i, j] = kappa[j, i] = result.kappa
                se[i, j] = se[j, i] = result.se
    return overlaps, kappas, errors
