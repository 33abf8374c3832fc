# Newton boosting of Breslow's partial likelihood, in which tied patients share one risk set.

cdef double LEAST_CURVATURE = 3  # in a leaf: about its expected events
cdef double LEAF_RIDGE = 1
cdef double MOST_HAZARD = 1e100  # keeps sums finite where a column orders the events


@cython.final
cdef class CoxBooster:
    """Learns from the `training` rows, and scores the others. Rows come in rising order of time."""

    cdef Grower grower
    cdef const double[::1] time
    cdef const uint8_t[::1] event
    cdef const int32_t[::1] training, held_out, everyone
    cdef int32_t[::1] leaves
    cdef double[::1] hazard, at_risk, factors
    cdef double rate
    cdef uint64_t sampled  # in 2³²

    def __init__(self, matrix, codes, bins, time, event, training, depth, rate, subsample, seed):
        n = len(matrix)
        self.grower = Grower(
            matrix, codes, bins, 1, len(codes), depth, LEAST_CURVATURE, LEAF_RIDGE, seed
        )
        self.time, self.event = time, event
        self.everyone, self.leaves = np.arange(n, dtype=np.int32), np.empty(n, np.int32)
        self.training = np.flatnonzero(training).astype(np.int32)
        self.held_out = np.flatnonzero(~training).astype(np.int32)
        self.hazard, self.at_risk, self.factors = np.ones(n), np.empty(n), np.empty(2 * n)
        self.rate, self.sampled = rate, round(subsample * 2.0 ** 32)

    def add(self, Py_ssize_t trees):
        """More trees' nodes, and after each, minus the held-out log likelihood for each event."""
        cdef Grower grower = self.grower
        cdef int32_t[::1] roots = np.empty(trees, np.int32)
        cdef double[::1] losses = np.empty(trees)
        cdef Py_ssize_t n = self.time.shape[0], tree, root, own, i
        grower.make_room(trees, 1 << min(grower.depth, 30))
        with nogil:
            for tree in range(trees):
                root = roots[tree] = grower.grow(self.draw_sample())
                for own in range(grower.size - root):
                    if grower.columns[root + own] < 0:
                        grower.values[root + own, 0] = self.rate * (
                            grower.totals[own, TARGETS] / (grower.totals[own, WEIGHT] + LEAF_RIDGE)
                        )
                        self.factors[own] = exp(grower.values[root + own, 0])
                grower.walk(root, &self.everyone[0], n, &self.leaves[0])
                for i in range(n):
                    self.hazard[i] = min(
                        max(self.hazard[i] * self.factors[self.leaves[i] - root], 1 / MOST_HAZARD),
                        MOST_HAZARD,
                    )
                losses[tree] = self.held_out_loss()
        return grower.nodes(roots), np.asarray(losses)

    cdef void sum_risk_sets(self, const int32_t[::1] rows) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t i
        for i in range(rows.shape[0] - 1, -1, -1):
            total += self.hazard[rows[i]]
            self.at_risk[i] = total
        for i in range(1, rows.shape[0]):
            if self.time[rows[i]] == self.time[rows[i - 1]]:
                self.at_risk[i] = self.at_risk[i - 1]

    cdef Py_ssize_t draw_sample(self) noexcept nogil:
        """Hand a subsample's derivatives to the grower, and return its size."""
        cdef const int32_t[::1] rows = self.training
        cdef Py_ssize_t n = rows.shape[0], count = 0, reached = 0, i, row
        cdef double baseline = 0, squares = 0, step, expected, curvature
        self.sum_risk_sets(rows)
        for i in range(n):
            row = rows[i]
            while reached < n and self.time[rows[reached]] == self.time[row]:
                step = self.event[rows[reached]] / self.at_risk[reached]
                baseline += step
                squares += step * step
                reached += 1
            expected = self.hazard[row] * baseline
            curvature = max(expected - self.hazard[row] * self.hazard[row] * squares, 0)
            self.grower.rows[count] = row
            self.grower.tallies[count, SIZE] = self.grower.tallies[count, WEIGHT] = curvature
            self.grower.tallies[count, TARGETS] = self.event[row] - expected
            count += draw_below(&self.grower.random, <uint64_t> 1 << 32) < self.sampled
        return count

    cdef double held_out_loss(self) noexcept nogil:
        cdef double total = 0, product = 1, events = 0, ratio
        cdef Py_ssize_t i, row
        self.sum_risk_sets(self.held_out)
        for i in range(self.held_out.shape[0]):
            row = self.held_out[i]
            ratio = self.at_risk[i] / self.hazard[row]
            product *= 1 + self.event[row] * (ratio - 1)
            events += self.event[row]
            if product > 1e50:  # one logarithm serves many events
                total += log(product)
                product = 1
        return (total + log(product)) / max(events, 1)
