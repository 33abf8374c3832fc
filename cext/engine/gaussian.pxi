# The Gaussian kernel of one fit, in single precision, with vectors along the samples.

@cython.final
cdef class Gaussian(Workspace):
    # Training rows; their vectors; the vectors from one row of the kernel to the next.
    cdef Py_ssize_t n, n_vectors, stride
    cdef Py_ssize_t n_test_vectors, n_features
    cdef floats* points  # feature × training row
    cdef floats* tests  # feature × test case
    cdef floats* kernel  # training row × training row
    cdef floats* distance  # square tiles of the lower triangle
    cdef uint8_t* is_zero  # by tile

    def __init__(self, Py_ssize_t n_train, Py_ssize_t n_test, Py_ssize_t n_features):
        cdef Py_ssize_t vectors = rounded_up(n_train, FLOATS) // FLOATS
        self.n_test_vectors, self.n_features = rounded_up(n_test, FLOATS) // FLOATS, n_features
        self.points = <floats*> self.take(n_features * vectors * sizeof(floats))
        self.tests = <floats*> self.take(n_features * self.n_test_vectors * sizeof(floats))
        self.kernel = <floats*> self.take(vectors * FLOATS * (vectors | 1) * sizeof(floats))
        self.distance = <floats*> self.take(vectors * (vectors + 1) // 2 * FLOATS * sizeof(floats))
        self.is_zero = <uint8_t*> self.take(vectors * (vectors + 1) // 2)

    cdef void load(
        self, Batch batch, Py_ssize_t lane, const int32_t* rows, Py_ssize_t n
    ) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef const double* x
        cdef float* target
        self.n, self.n_vectors = n, rounded_up(n, FLOATS) // FLOATS
        self.stride = self.n_vectors | 1  # an even one would crowd a column into few cache sets
        for j in range(self.n_features):
            x, target = each(batch.feature(j)) + lane, <float*> &self.points[j * self.n_vectors]
            for i in range(n):
                target[i] = x[rows[i] * LANES]
            for i in range(n, self.n_vectors * FLOATS):
                target[i] = 1e4  # padding is near to no row
            target = <float*> &self.tests[j * self.n_test_vectors]
            for i in range(batch.n_test):
                target[i] = x[(batch.n_train + i) * LANES]

    cdef void add_features(
        self, Py_ssize_t first, Py_ssize_t end, double gamma, float negligible,
        const float* duals, floats* residual,
    ) noexcept nogil:
        """Bring the kernel from `first` features to `end`, and take kernel × duals off `residual`.

        Features only add distance, so a tile that has become negligible is zero from then on.
        """
        cdef floats tile[FLOATS]
        cdef floats rate = every_float(-gamma * M_LOG2E), gap, largest
        cdef floats* distance
        cdef const floats* x
        cdef Py_ssize_t down, across, number = -1, j, r
        for down in range(self.n_vectors):
            for across in range(down + 1):
                number += 1
                if first and self.is_zero[number]:
                    continue
                distance = self.distance + number * FLOATS
                if not first:
                    memset(distance, 0, sizeof(tile))
                for r in range(FLOATS):
                    tile[r] = distance[r]
                for j in range(first, end):
                    x = self.points + j * self.n_vectors
                    for r in range(FLOATS):
                        gap = x[across] - every_float((<const float*> &x[down])[r])
                        tile[r] += gap * gap
                for r in range(FLOATS):
                    distance[r] = tile[r]
                exp2_of_square(tile, rate, tile)
                largest = tile[0]
                for r in range(1, FLOATS):
                    largest = larger_floats(largest, tile[r])
                self.is_zero[number] = largest_float(largest) < negligible
                if self.is_zero[number]:
                    for r in range(FLOATS):
                        tile[r] = every_float(0)
                self.put(tile, down, across, duals, residual)
                if across < down:
                    transpose(tile)
                    self.put(tile, across, down, duals, residual)

    cdef inline void put(
        self, const floats* tile, Py_ssize_t down, Py_ssize_t across, const float* duals,
        floats* residual,
    ) noexcept nogil:
        cdef Py_ssize_t stride = self.stride, r
        cdef floats* target = self.kernel + down * FLOATS * stride + across
        cdef floats total = residual[across]
        for r in range(FLOATS):
            target[r * stride] = tile[r]
            total -= every_float(duals[down * FLOATS + r]) * tile[r]
        residual[across] = total

    cdef void sum_over_training(
        self, Batch batch, Py_ssize_t vector, const double[:, ::1] settings, const float* duals,
        floats* sums,
    ) noexcept nogil:
        """Σ dual × kernel for one vector of test cases. Duals and sums run by machine and size."""
        cdef Py_ssize_t n_sizes = batch.n_sizes, padded = self.n_vectors * FLOATS
        cdef Py_ssize_t first = 0, size, c, j, r
        cdef floats tile[FLOATS]
        cdef floats similarity[FLOATS]
        cdef floats rate, gap, total
        cdef const float* own
        memset(sums, 0, settings.shape[0] * n_sizes * sizeof(floats))
        while first < self.n:
            for r in range(FLOATS):
                tile[r] = every_float(0)
            for size in range(n_sizes):
                for j in range(batch.sizes[size - 1] if size else 0, batch.sizes[size]):
                    own = <const float*> self.points + j * padded + first
                    for r in range(FLOATS):
                        gap = self.tests[j * self.n_test_vectors + vector] - every_float(own[r])
                        tile[r] += gap * gap
                for c in range(settings.shape[0]):
                    rate, total = every_float(-settings[c, 0] * M_LOG2E), sums[c * n_sizes + size]
                    own = duals + (c * n_sizes + size) * padded + first
                    exp2_of_square(tile, rate, similarity)
                    for r in range(FLOATS):
                        total += every_float(own[r]) * similarity[r]
                    sums[c * n_sizes + size] = total
            first += FLOATS
