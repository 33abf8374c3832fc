# Gaussian discriminants. Sizes are prefixes, so one Cholesky factor serves them all.
# Settings: the form, then the ridge. Scores are log odds.

cdef enum:
    DIAGONAL, POOLED, SEPARATE


@cython.final
cdef class Discriminants(Family):
    cdef Py_ssize_t stride
    cdef lanes* counts  # negatives, positives, log of the prior odds
    cdef lanes* mean[2]
    cdef lanes* scatter[2]
    cdef lanes* factor[2]
    cdef lanes* whitened[2]
    cdef lanes* log_ratio
    cdef lanes* coefficients
    cdef bint needs_covariance

    cdef int allocate(self) except -1:
        cdef Py_ssize_t k = self.batch.n_features
        self.stride = k + BLOCK
        self.needs_covariance = any(form != DIAGONAL for form in self.settings[:, 0])
        self.counts = self.take_lanes(3)
        self.log_ratio = self.take_lanes(k)
        self.coefficients = self.take_lanes(k + 1)
        for label in range(2):
            self.mean[label] = self.take_lanes(k)
            self.whitened[label] = self.take_lanes(k)
            self.scatter[label] = self.take_lanes(self.stride * self.stride)
            self.factor[label] = self.take_lanes(self.stride * self.stride)
        return 0

    cdef void run(self) noexcept nogil:
        cdef Py_ssize_t c
        self.class_moments(0, 0, self.batch.n_negative)
        self.class_moments(1, self.batch.n_negative, self.batch.n_train - self.batch.n_negative)
        self.counts[2] = logarithm(self.counts[1] / self.counts[0])
        for c in range(self.count):
            if self.settings[c, 0] == SEPARATE:
                self.quadratic(self.outputs[c], self.settings[c, 1])
            else:
                self.linear(self.outputs[c], self.settings[c, 1], self.settings[c, 0] == DIAGONAL)

    cdef void class_moments(self, int label, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
        cdef const lanes* weight = self.batch.weight + first
        cdef const lanes* x
        cdef lanes* mean = self.mean[label]
        cdef lanes* scatter = self.scatter[label]
        cdef lanes total = dot(weight, self.batch.ones, n), squares, gap
        cdef Py_ssize_t k = self.batch.n_features, i, j
        self.counts[label] = total
        if self.needs_covariance:
            cross_products(
                self.batch.features + first, self.batch.n_rows, n, k, weight, scatter, self.stride
            )
        for j in range(k):
            x = self.batch.feature(j) + first
            mean[j] = dot(x, weight, n) / total
            squares = every(0)
            for i in range(n):
                gap = x[i] - mean[j]
                squares += weight[i] * gap * gap
            scatter[j * self.stride + j] = squares
            for i in range(j if self.needs_covariance else 0):
                scatter[j * self.stride + i] -= total * mean[j] * mean[i]

    cdef void factor_covariance(
        self, int label, lanes share0, lanes share1, double ridge
    ) noexcept nogil:
        cdef Py_ssize_t i, j
        for j in range(self.batch.n_features):
            for i in range(j * self.stride, j * self.stride + j + 1):
                self.factor[label][i] = self.scatter[0][i] * share0 + self.scatter[1][i] * share1
            self.factor[label][j * self.stride + j] += every(ridge)
        cholesky(self.factor[label], self.batch.n_features, self.stride)

    cdef void linear(self, Py_ssize_t output, double ridge, bint diagonal) noexcept nogil:
        cdef lanes share = every(1) / larger(self.counts[0] + self.counts[1] - every(2), every(1))
        cdef lanes* gap = self.whitened[0]
        cdef lanes* slopes = self.coefficients + 1
        cdef lanes variance, midpoint
        cdef Py_ssize_t j, k, size
        for j in range(self.batch.n_features):
            gap[j] = self.mean[1][j] - self.mean[0][j]
            if diagonal:
                k = j * self.stride + j
                variance = (self.scatter[0][k] + self.scatter[1][k]) * share
                gap[j] /= larger(variance, every(LEAST_VARIANCE))
        if not diagonal:
            self.factor_covariance(0, share, share, ridge)
            solve_forward(self.factor[0], self.batch.n_features, self.stride, gap)
        for size in range(self.batch.n_sizes):
            k = self.batch.sizes[size]
            memcpy(slopes, gap, k * sizeof(lanes))
            if not diagonal:
                solve_backward(self.factor[0], k, self.stride, slopes)
            midpoint = (dot(slopes, self.mean[0], k) + dot(slopes, self.mean[1], k)) * every(0.5)
            self.coefficients[0] = self.counts[2] - midpoint
            score_linearly(self.batch, output, size, self.coefficients)

    cdef void quadratic(self, Py_ssize_t output, double ridge) noexcept nogil:
        cdef lanes one = every(1), zero = every(0), total, gap0, gap1
        cdef lanes* white0 = self.whitened[0]
        cdef lanes* white1 = self.whitened[1]
        cdef const lanes* row0
        cdef const lanes* row1
        cdef Py_ssize_t case, i, j, size
        self.factor_covariance(0, one / larger(self.counts[0] - one, one), zero, ridge)
        self.factor_covariance(1, zero, one / larger(self.counts[1] - one, one), ridge)
        for j in range(self.batch.n_features):
            i = j * self.stride + j
            self.log_ratio[j] = logarithm(self.factor[1][i] / self.factor[0][i])
        for case in range(self.batch.n_test):
            total = self.counts[2]
            for size in range(self.batch.n_sizes):
                for j in range(self.batch.sizes[size - 1] if size else 0, self.batch.sizes[size]):
                    row0, row1 = self.factor[0] + j * self.stride, self.factor[1] + j * self.stride
                    gap0 = self.batch.feature(j)[self.batch.n_train + case] - self.mean[0][j]
                    gap1 = self.batch.feature(j)[self.batch.n_train + case] - self.mean[1][j]
                    for i in range(j):
                        gap0 -= row0[i] * white0[i]
                        gap1 -= row1[i] * white1[i]
                    gap0 *= row0[j]
                    gap1 *= row1[j]
                    white0[j], white1[j] = gap0, gap1
                    total += self.log_ratio[j] + (gap0 - gap1) * (gap0 + gap1) * every(0.5)
                self.batch.scores_of(output, size)[case] = total

    def parameters(self):
        cdef Py_ssize_t k = self.batch.n_features
        if self.settings[self.count - 1, 0] != SEPARATE:
            return {"coefficients": first_lane(self.coefficients, k + 1)}
        factors = np.tril([
            first_lane(self.factor[label], k * self.stride).reshape(k, -1)[:, :k]
            for label in range(2)
        ])
        factors[:, range(k), range(k)] **= -1
        return {
            "offset": first_lane(self.counts + 2, 1)[0] + first_lane(self.log_ratio, k).sum(),
            "means": np.array([first_lane(self.mean[label], k) for label in range(2)]),
            "factors": factors,
        }
