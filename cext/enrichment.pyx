"""Gene sets as runs of integers, their overlaps with a list, and hypergeometric tails."""

import numpy as np

from cpython.dict cimport PyDict_GetItemWithError
from cpython.ref cimport PyObject
from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_READ_CHAR
from libc.math cimport INFINITY, exp, log, log1p
from libc.stdint cimport int32_t, int64_t, uint8_t


cdef inline object canonical(value, spell):
    """Plain text with no space around it is already an identifier; `spell` does the rest."""
    cdef Py_ssize_t length
    if type(value) is str:
        length = len(<str> value)
        if length and not (
            Py_UNICODE_ISSPACE(PyUnicode_READ_CHAR(value, 0))
            or Py_UNICODE_ISSPACE(PyUnicode_READ_CHAR(value, length - 1))
        ):
            return value
    elif type(value) is int:
        return str(value)
    return spell(value)


def spell_all(list values, spell):
    """Each value as an identifier, or None where it is missing."""
    return [canonical(value, spell) for value in values]


def distinct(list values, spell):
    """The identifiers as the keys of a dict: in order, once each, without missing values."""
    cdef dict found = {}
    for value in values:
        found[canonical(value, spell)] = None
    found.pop(None, None)
    return found


def punctuated(names):
    """The names with a hyphen or a slash, among which to look for dates."""
    cdef list found = []
    cdef Py_UCS4 letter
    for name in names:
        for letter in <str?> name:
            if letter in "-/":
                found.append(name)
                break
    return found


def encode(list sets, spell):
    """Number the genes of many lists: (position of each gene, offsets, members).

    Missing values and repeats within a list are left out.
    """
    cdef Py_ssize_t total = sum(map(len, sets)), filled = 0, i, code
    offset_array = np.zeros(len(sets) + 1, dtype=np.int64)
    member_array = np.empty(total, dtype=np.int32)
    cdef int64_t[::1] offsets = offset_array
    cdef int32_t[::1] members = member_array
    cdef int32_t[::1] last_set = np.empty(total, dtype=np.int32)
    cdef dict positions = {}, respelled = {}
    cdef PyObject* known
    for i in range(len(sets)):
        for value in <list?> sets[i]:
            known = PyDict_GetItemWithError(positions if type(value) is str else respelled, value)
            if known != NULL:
                code = <object> known
            else:
                gene = canonical(value, spell)
                if gene is None:
                    continue
                if gene not in positions:
                    last_set[len(positions)] = -1
                    positions[gene] = len(positions)
                code = positions[gene]
                if type(value) is not str:
                    respelled[value] = code
            if last_set[code] != i:
                last_set[code] = i
                members[filled] = code
                filled += 1
        offsets[i + 1] = filled
    return positions, offset_array, member_array[:filled]


def mark(genes, dict positions):
    """A flag for each position: whether its gene is among `genes`."""
    flag_array = np.zeros(len(positions), dtype=np.uint8)
    cdef uint8_t[::1] flags = flag_array
    cdef PyObject* known
    for gene in genes:
        known = PyDict_GetItemWithError(positions, gene)
        if known != NULL:
            flags[<Py_ssize_t> <object> known] = 1
    return flag_array


def among(list genes, dict universe):
    """A flag for each gene: whether it is in the universe."""
    flag_array = np.empty(len(genes), dtype=np.uint8)
    cdef uint8_t[::1] flags = flag_array
    cdef Py_ssize_t i
    for i, gene in enumerate(genes):
        flags[i] = gene in universe
    return flag_array


def count_marked(const int64_t[::1] offsets, const int32_t[::1] members, const uint8_t[::1] flags):
    """The number of flagged members of each set."""
    count_array = np.empty(offsets.shape[0] - 1, dtype=np.int64)
    cdef int64_t[::1] counts = count_array
    cdef Py_ssize_t i, at
    cdef int64_t count
    with nogil:
        for i in range(counts.shape[0]):
            count = 0
            for at in range(offsets[i], offsets[i + 1]):
                count += flags[members[at]]
            counts[i] = count
    return count_array


def name_marked(
    const int64_t[::1] offsets,
    const int32_t[::1] members,
    const uint8_t[::1] flags,
    const int64_t[::1] sets,
    list names,
):
    """The flagged members of each of `sets`, by name and joined by semicolons."""
    cdef list joined = [], found
    cdef Py_ssize_t i, at
    for i in range(sets.shape[0]):
        found = []
        for at in range(offsets[sets[i]], offsets[sets[i] + 1]):
            if flags[members[at]]:
                found.append(names[members[at]])
        found.sort()
        joined.append(";".join(found))
    return joined


cdef double log_mass(int64_t r, int64_t size, int64_t n, int64_t total) noexcept nogil:
    """log P(X = r), as a product of ratios: differences of log-gammas would lose five digits."""
    cdef int64_t i, few = min(size, n), many = max(size, n)
    cdef double product = 1, logarithm = 0
    for i in range(few):
        if i < r:
            product *= <double> (few - i) * (many - i) / (<double> (i + 1) * (total - i))
        else:
            product *= <double> (total - many - (i - r)) / (total - i)
        if not 1e-200 < product < 1e200:
            logarithm += log(product)
            product = 1
    return logarithm + log(product)


cdef double log_upper_tail(int64_t r, int64_t size, int64_t n, int64_t total) noexcept nogil:
    """log P(X ≥ r), summed from r outwards on whichever side of the mean the terms fall."""
    if r <= max(0, size + n - total):
        return 0
    if r > min(size, n):
        return -INFINITY
    cdef bint complement = r * total <= size * n
    if complement:
        # Fewer than r of the set in the list is more than size − r of it outside the list.
        r, n = size - r + 1, total - n
    cdef double term = 1, terms = 1
    cdef int64_t x
    for x in range(r, min(size, n)):
        term *= <double> (size - x) * (n - x) / (<double> (x + 1) * (total - size - n + x + 1))
        terms += term
        if term < 1e-17 * terms:
            break
    cdef double tail = log_mass(r, size, n, total) + log(terms)
    return log1p(-exp(tail)) if complement else tail


def log_upper_tails(
    const int64_t[::1] overlaps, const int64_t[::1] sizes, int64_t n, int64_t total
):
    """Natural log of P(X ≥ overlap) for each set, when n of `total` genes are drawn."""
    tail_array = np.empty(sizes.shape[0])
    cdef double[::1] tails = tail_array
    cdef Py_ssize_t i
    with nogil:
        for i in range(sizes.shape[0]):
            tails[i] = log_upper_tail(overlaps[i], sizes[i], n, total)
    return tail_array
