# One tree by least squares. Each row brings a tally: its size, which a leaf needs enough of; its
# weight; and its weighted targets. A split maximises Σ target² / (weight + ridge) over its sides.

cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(uint64_t)

cdef enum:
    SIZE, WEIGHT, TARGETS

cdef enum:
    MOST_BINS = 256

# A split must beat its parent's gain by more than rounding.
cdef double LEAST_GAIN = 1 + 1e-12

cdef struct Split:
    double gain
    int32_t column, last_bin  # the last bin of the first child


def bin_columns(const uint64_t[:, ::1] entries, const int32_t[::1] weights, int bins):
    """Column × row: each value's rank, or its quantile if there are over `bins` distinct ones."""
    result = np.empty((entries.shape[0], entries.shape[1]), np.uint8)
    cdef uint8_t[:, ::1] codes = result
    cdef double share = min(bins, MOST_BINS) / np.sum(weights, dtype=float), below
    cdef Py_ssize_t column
    cdef const uint64_t* entry
    cdef uint64_t last
    cdef Py_ssize_t k, row, code
    with nogil:
        for column in range(entries.shape[0]):
            entry, code, last = &entries[column, 0], -1, ~(<uint64_t> 0)
            for k in range(entries.shape[1]):
                row = patient_of(entry[k])
                if weights[row]:
                    code += not same_value(entry[k], last)
                    last = entry[k]
                codes[column, row] = <uint8_t> code
                if code == bins:
                    break
            if code < bins:
                continue
            below = 0
            for k in range(entries.shape[1]):
                row = patient_of(entry[k])
                code = code if k and same_value(entry[k], entry[k - 1]) else <int> (below * share)
                codes[column, row] = <uint8_t> code
                below += weights[row]
    return result


cdef inline uint64_t draw_below(uint64_t* state, uint64_t bound) noexcept nogil:
    """SplitMix64, scaled to a bound of at most 2³²."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return ((z ^ (z >> 31)) >> 32) * bound >> 32


cdef inline void try_column(
    const uint8_t* codes, const int32_t* rows, Py_ssize_t count, const double* tallies,
    const double* total, Py_ssize_t width, Py_ssize_t bins, double least, double ridge,
    double* histogram, double* left, int32_t column, Split* best,
) noexcept nogil:
    """Improve `best` if this column can. The histogram is zero before and after."""
    cdef uint64_t filled[MOST_BINS >> 6]
    cdef uint64_t waiting
    cdef Py_ssize_t i, k, code, word
    cdef double* cell
    cdef double size = 0, weight = 0, own, other, gain
    cdef double row_size, row_weight
    cdef bint sparse = count < 2 * bins  # else most bins fill, and marking them is wasted
    memset(filled, 0, sizeof(filled))
    for i in range(count):
        code = codes[rows[i]]
        cell = histogram + code * width
        row_size, row_weight = tallies[i * width + SIZE], tallies[i * width + WEIGHT]
        cell[SIZE] += row_size
        cell[WEIGHT] += row_weight
        for k in range(<Py_ssize_t> TARGETS, width):
            cell[k] += tallies[i * width + k]
        if sparse:
            filled[code >> 6] |= <uint64_t> 1 << (code & 63)
    for k in range(<Py_ssize_t> TARGETS, width):
        left[k] = 0
    for word in range((bins + 63) >> 6):
        waiting = filled[word] if sparse else ~(<uint64_t> 0) >> max(64 * (word + 1) - bins, 0)
        while waiting:
            code = 64 * word + lowest_bit(waiting)
            waiting &= waiting - 1
            cell = histogram + code * width
            size += cell[SIZE]
            weight += cell[WEIGHT]
            cell[SIZE] = cell[WEIGHT] = own = other = 0
            for k in range(<Py_ssize_t> TARGETS, width):
                left[k] += cell[k]
                cell[k] = 0
                own += left[k] * left[k]
                other += (total[k] - left[k]) * (total[k] - left[k])
            gain = own / (weight + ridge) + other / (total[WEIGHT] - weight + ridge)
            if (gain > best.gain) & (size >= least) & (total[SIZE] - size >= least):
                best[0] = Split(gain, column, code)


@cython.final
cdef class Grower:
    """Adds trees to arrays of nodes. Fill `rows` and `tallies`, call `grow`, then set `values`."""

    cdef const double[:, :] matrix
    cdef const uint8_t[:, ::1] codes
    cdef Py_ssize_t bins, width, candidates, depth, size
    cdef double least, ridge
    cdef uint64_t random
    cdef int32_t[::1] rows, spare_rows, shuffled
    cdef double[:, ::1] tallies, spare_tallies, histogram
    cdef double[::1] left
    # By node of the newest tree, from its root: where its rows lie, its depth, its summed tallies.
    cdef int32_t[::1] starts, ends, depths
    cdef double[:, ::1] totals
    cdef int32_t[::1] columns, children
    cdef double[::1] thresholds
    cdef double[:, ::1] values

    def __init__(self, matrix, codes, bins, outputs, candidates, depth, least, ridge, seed):
        n, self.width = len(matrix), TARGETS + outputs
        self.matrix, self.codes, self.bins = matrix, codes, bins
        self.candidates, self.depth = min(candidates, len(codes)), min(depth, n)
        self.least, self.ridge, self.random = least, ridge, seed
        self.rows, self.spare_rows = np.empty((2, n + 1), np.int32)
        self.tallies, self.spare_tallies = np.empty((2, n + 1, self.width))
        self.shuffled = np.arange(len(codes), dtype=np.int32)
        self.histogram, self.left = np.zeros((MOST_BINS, self.width)), np.empty(self.width)
        self.starts, self.ends, self.depths = np.empty((3, 2 * n), np.int32)
        self.totals = np.empty((2 * n, self.width))

    cdef int make_room(self, trees, leaves) except -1:
        """Drop the trees so far, for some of at most this many leaves each."""
        nodes = 2 * trees * max(min(leaves, self.matrix.shape[0]), 1)
        if nodes > INT32_MAX:
            raise ValueError("the trees would be too large; use larger leaves")
        self.columns, self.children = np.empty((2, nodes), np.int32)
        self.thresholds, self.size = np.empty(nodes), 0
        self.values = np.zeros((nodes, self.width - TARGETS))
        return 0

    cdef tuple nodes(self, roots):
        parts = [self.columns, self.thresholds, self.children, self.values]
        return (np.asarray(roots), *[np.array(part[: self.size]) for part in parts])

    cdef int32_t grow(self, Py_ssize_t count) noexcept nogil:
        """Grow a tree on the first `count` rows, level by level, and return its root."""
        cdef Py_ssize_t root = self.size, own = 0, made = 1, middle, side
        cdef Split split
        self.starts[0], self.ends[0], self.depths[0] = 0, count, 0
        while own < made:
            split = self.best_split(own)
            self.columns[root + own] = split.column
            self.children[root + own], self.thresholds[root + own] = 0, 0
            if split.column >= 0:
                middle = self.divide(own, split, &self.thresholds[root + own])
                self.children[root + own] = root + made
                self.starts[made], self.ends[made] = self.starts[own], middle
                self.starts[made + 1], self.ends[made + 1] = middle, self.ends[own]
                for side in range(2):
                    self.depths[made + side] = self.depths[own] + 1
                made += 2
            own += 1
        self.size += made
        return root

    cdef Split best_split(self, Py_ssize_t own) noexcept nogil:
        """Also sums the node's tallies. A column of −1 means that it is a leaf."""
        cdef Py_ssize_t count = self.ends[own] - self.starts[own], width = self.width, i, k
        cdef const int32_t* rows = &self.rows[self.starts[own]]
        cdef const double* tallies = &self.tallies[self.starts[own], 0]
        cdef double* total = &self.totals[own, 0]
        cdef double left[TARGETS + 1]
        cdef double summed
        cdef Split best = Split(0, -1, 0)
        cdef int32_t column
        cdef bint mixed = False
        for k in range(width):
            summed = 0
            for i in range(count):
                summed += tallies[i * width + k]
            total[k] = summed
        if total[SIZE] < 2 * self.least or self.depths[own] == self.depth:
            return best
        for k in range(<Py_ssize_t> TARGETS, width):
            best.gain += LEAST_GAIN * total[k] * total[k] / (total[WEIGHT] + self.ridge)
            i = 0
            while i < count and not mixed:
                mixed = (
                    tallies[i * width + k] * total[WEIGHT] != total[k] * tallies[i * width + WEIGHT]
                )
                i += 1
        for i in range(self.candidates if mixed else 0):
            k = i + draw_below(&self.random, self.shuffled.shape[0] - i)
            column = self.shuffled[k]
            self.shuffled[k], self.shuffled[i] = self.shuffled[i], column
        for i in range(self.candidates if mixed else 0):
            column = self.shuffled[i]
            if width == TARGETS + 1:  # a fixed width keeps the sums in registers
                try_column(
                    &self.codes[column, 0], rows, count, tallies, total, TARGETS + 1, self.bins,
                    self.least, self.ridge, &self.histogram[0, 0], left, column, &best,
                )
            else:
                try_column(
                    &self.codes[column, 0], rows, count, tallies, total, width, self.bins,
                    self.least, self.ridge, &self.histogram[0, 0], &self.left[0], column, &best,
                )
        return best

    cdef Py_ssize_t divide(self, Py_ssize_t own, Split split, double* threshold) noexcept nogil:
        """Put the first child's rows first, each side in its order, and return where they end."""
        cdef const uint8_t* codes = &self.codes[split.column, 0]
        cdef Py_ssize_t middle = self.starts[own], moved = 0, width = self.width, i, k
        cdef int32_t* rows = &self.rows[0]
        cdef int32_t* spare_rows = &self.spare_rows[0]
        cdef double* tallies = &self.tallies[0, 0]
        cdef double* spare = &self.spare_tallies[0, 0]
        cdef double highest = -INFINITY, lowest = INFINITY
        cdef int32_t row, second
        for i in range(self.starts[own], self.ends[own]):  # write to both sides, and keep one
            row = rows[i]
            second = codes[row] > split.last_bin
            rows[middle] = spare_rows[moved] = row
            for k in range(width):
                tallies[middle * width + k] = spare[moved * width + k] = tallies[i * width + k]
            middle += 1 - second
            moved += second
        memcpy(rows + middle, spare_rows, moved * sizeof(int32_t))
        memcpy(tallies + middle * width, spare, moved * width * sizeof(double))
        for i in range(self.starts[own], middle):
            highest = max(highest, self.matrix[rows[i], split.column])
        for i in range(middle, self.ends[own]):
            lowest = min(lowest, self.matrix[rows[i], split.column])
        threshold[0] = highest / 2 + lowest / 2
        if not threshold[0] < lowest:  # no number lies between them
            threshold[0] = highest
        return middle

    cdef inline void walk(
        self, int32_t root, const int32_t* rows, Py_ssize_t count, int32_t* leaves
    ) noexcept nogil:
        find_leaves(
            self.matrix, &self.columns[0], &self.thresholds[0], &self.children[0], root, rows,
            count, leaves,
        )
