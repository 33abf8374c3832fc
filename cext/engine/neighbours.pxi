# k nearest neighbours. Distances grow a feature at a time, and one search serves every k.
# Settings: k. A distance is tagged with its row, copies and class, in that order, so equal
# distances (to about 10 digits) go to the lower row, and the vote needs no look-up.

cdef double FAR = 1e300


cdef inline void insert(lanes* nearest, Py_ssize_t count, lanes key) noexcept nogil:
    """Keep the smallest keys in order, without branches."""
    cdef Py_ssize_t j
    for j in range(count - 1, 0, -1):
        nearest[j] = larger(nearest[j - 1], smaller_positive(key, nearest[j]))
    nearest[0] = smaller_positive(key, nearest[0])


cdef inline void put_in_order(lanes* keys, Py_ssize_t first, Py_ssize_t second) noexcept nogil:
    keys[first], keys[second] = (
        smaller_positive(keys[first], keys[second]), larger(keys[first], keys[second])
    )


cdef inline lanes lengthen(
    lanes* distance, Py_ssize_t i, const lanes** x, const lanes* own
) noexcept nogil:
    cdef lanes total = distance[i], gap
    cdef Py_ssize_t r
    for r in range(3):
        gap = x[r][i] - own[r]
        total += gap * gap
    distance[i] = total
    return total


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
        cdef Py_ssize_t n = self.batch.n_train, case, size, first, last, end, i, c
        cdef lanes* distance = self.distance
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
                first, end = self.batch.sizes[size - 1] if size else 0, self.batch.sizes[size]
                last = max(first, end - 3) if self.most <= 11 else end
                for i in range(first, last):
                    self.add_feature(case, self.batch.feature(i))
                if self.most <= 11:
                    self.search_few(case, last, end)
                else:
                    self.search()
                for c in range(self.count):
                    self.batch.scores_of(self.outputs[c], size)[case] = self.vote(
                        self.settings[c, 0]
                    )

    cdef inline void add_feature(self, Py_ssize_t case, const lanes* x) noexcept nogil:
        cdef Py_ssize_t n = self.batch.n_train, i
        cdef lanes* distance = self.distance
        cdef lanes own = x[n + case], gap
        for i in range(n):
            gap = x[i] - own
            distance[i] += gap * gap

    cdef void search(self) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.most):
            self.nearest[i] = every(INFINITY)
        for i in range(self.batch.n_train):
            insert(self.nearest, self.most, tagged(self.distance[i], self.tags[i], self.tag_mask))

    cdef void search_few(self, Py_ssize_t case, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        """Add up to three features, and in the same pass keep the nearest 11 in registers.

        Rows are sorted in fours. Of those that come second in theirs, only 5 can be among the 11,
        since each brings its first along; of the thirds only 3, and of the fourths 2.
        """
        cdef lanes* distance = self.distance
        cdef const lanes* tags = self.tags
        cdef uint64_t mask = self.tag_mask
        cdef lanes lists[21]
        cdef lanes keys[4]
        cdef Py_ssize_t n = self.batch.n_train, i, r
        cdef const lanes* x[3]
        cdef lanes own[3]
        for r in range(3):  # a constant stands in for a missing feature
            x[r] = self.batch.feature(first + r) if first + r < end else self.batch.ones
            own[r] = x[r][n + case]
        for r in range(21):
            lists[r] = every(INFINITY)
        for i in range(0, n - 3, 4):
            for r in range(4):
                keys[r] = tagged(lengthen(distance, i + r, x, own), tags[i + r], mask)
            put_in_order(keys, 0, 1)
            put_in_order(keys, 2, 3)
            put_in_order(keys, 0, 2)
            put_in_order(keys, 1, 3)
            put_in_order(keys, 1, 2)
            insert(lists, 11, keys[0])
            insert(lists + 11, 5, keys[1])
            insert(lists + 16, 3, keys[2])
            insert(lists + 19, 2, keys[3])
        for r in range(11, 21):
            insert(lists, 11, lists[r])
        for i in range(n - n % 4, n):
            insert(lists, 11, tagged(lengthen(distance, i, x, own), tags[i], mask))
        for r in range(11):
            if r < self.most:
                self.nearest[r] = lists[r]

    cdef inline lanes vote(self, double k) noexcept nogil:
        cdef lanes seats = every(k), positives = every(0), taken
        cdef Py_ssize_t j
        for j in range(min(<Py_ssize_t> k, self.most)):
            taken = smaller(seats, tag_bits(self.nearest[j], self.copies_mask) * every(0.5))
            positives += taken * tag_bits(self.nearest[j], 1)
            seats -= taken
        return positives / (every(k) - seats)
