# k nearest neighbours. Distances grow a feature at a time, and one search serves every k.
# Settings: k. A distance is tagged with its row, copies and class, in that order, so equal
# distances (to about 10 digits) go to the lower row, and the vote needs no look-up.

cdef double FAR = 1e300


@cython.final
cdef class Neighbours(Family):
    cdef Py_ssize_t most
    cdef uint64_t tag_mask, copies_mask
    cdef lanes* distance
    cdef lanes* tags
    cdef lanes* nearest

    cdef int allocate(self) except -1:
        self.most = min(int(max(self.settings[:, 0])), self.batch.n_train)
        copies_bits = int(max(self.settings[:, 0])).bit_length() + 1
        self.copies_mask = (1 << copies_bits) - 2
        self.tag_mask = (1 << max(copies_bits + int(self.batch.n_samples).bit_length(), 18)) - 1
        self.distance = self.take_lanes(self.batch.n_train)
        self.tags = self.take_lanes(self.batch.n_train)
        self.nearest = self.take_lanes(self.most)
        return 0

    cdef void run(self) noexcept nogil:
        cdef Py_ssize_t n = self.batch.n_train, case, size, i, j, c
        cdef lanes* distance = self.distance
        cdef const lanes* x
        cdef lanes own, gap
        for i in range(n):
            self.tags[i] = (
                self.batch.sample[i] * every(self.copies_mask + 2)
                + smaller(self.batch.weight[i] * every(2), every(self.copies_mask))
                + every(i >= self.batch.n_negative)
            )
        for case in range(self.batch.n_test):
            if self.batch.stopped():
                return
            for i in range(n):
                distance[i] = if_above(self.batch.weight[i], every(0), every(0), every(FAR))
            for size in range(self.batch.n_sizes):
                for j in range(self.batch.sizes[size - 1] if size else 0, self.batch.sizes[size]):
                    x = self.batch.feature(j)
                    own = x[n + case]
                    for i in range(n):
                        gap = x[i] - own
                        distance[i] += gap * gap
                if self.most <= 11:
                    self.search_few()
                else:
                    self.search(self.nearest, self.most)
                for c in range(self.count):
                    self.batch.scores_of(self.outputs[c], size)[case] = self.vote(
                        self.settings[c, 0]
                    )

    cdef inline void search(self, lanes* nearest, Py_ssize_t count) noexcept nogil:
        """Keep the smallest tagged distances in order, by insertion without branches."""
        cdef const lanes* distance = self.distance
        cdef const lanes* tags = self.tags
        cdef lanes key
        cdef Py_ssize_t i, j
        for j in range(count):
            nearest[j] = every(INFINITY)
        for i in range(self.batch.n_train):
            key = tagged(distance[i], tags[i], self.tag_mask)
            for j in range(count - 1, 0, -1):
                nearest[j] = larger(nearest[j - 1], smaller(key, nearest[j]))
            nearest[0] = smaller(key, nearest[0])

    cdef void search_few(self) noexcept nogil:
        """A fixed count lets the compiler keep the list in registers."""
        cdef lanes nearest[11]
        cdef Py_ssize_t j
        self.search(nearest, 11)
        for j in range(11):
            if j < self.most:
                self.nearest[j] = nearest[j]

    cdef inline lanes vote(self, double k) noexcept nogil:
        cdef lanes seats = every(k), positives = every(0), taken
        cdef Py_ssize_t j
        for j in range(min(<Py_ssize_t> k, self.most)):
            taken = smaller(seats, tag_bits(self.nearest[j], self.copies_mask) * every(0.5))
            positives += taken * tag_bits(self.nearest[j], 1)
            seats -= taken
        return positives / (every(k) - seats)
