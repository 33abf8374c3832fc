# C-SVC with a Gaussian kernel, by sequential minimal optimisation of the most violating pair.
# Fits take different paths, so the lanes are solved in turn and vectors run along the samples.
# Each size starts from the one before.
# Settings: gamma, then C. As in libsvm, the kernel is single precision and the tolerance 1e-3.

cdef double SMO_TOLERANCE = 1e-3
cdef float BARRED = -1e15


@cython.final
cdef class Machines(Family):
    cdef Py_ssize_t n, n_vectors, width  # this lane's training rows; their vectors; with tests
    cdef int position_mask
    cdef int32_t* rows
    cdef floats* points  # feature × (training rows, test cases)
    cdef floats* distance  # training row × (training rows, test cases)
    cdef floats* kernel  # training row × training rows
    cdef floats* sums
    cdef floats* label  # ±1
    cdef floats* residual  # label − Σ dual × kernel, which at a free dual is the bias
    cdef floats* may_rise  # 0, or BARRED at the bound
    cdef floats* may_fall
    cdef double* duals  # classifier × training row; signed as the label is
    cdef double* copies
    cdef double bias

    cdef int allocate(self) except -1:
        cdef Py_ssize_t n = self.batch.n_train
        cdef Py_ssize_t row = (rounded_up(n, FLOATS) + rounded_up(self.batch.n_test, FLOATS)) * 4
        self.rows = <int32_t*> self.take(n * sizeof(int32_t))
        self.points = <floats*> self.take((self.batch.n_features + 1) * row)
        self.distance = <floats*> self.take(n * row)
        self.kernel = <floats*> self.take(n * rounded_up(n, FLOATS) * 4)
        self.sums = <floats*> self.take(row)
        self.label = <floats*> self.take(row)
        self.residual = <floats*> self.take(row)
        self.may_rise = <floats*> self.take(row)
        self.may_fall = <floats*> self.take(row)
        self.duals = <double*> self.take(self.count * n * sizeof(double))
        self.copies = <double*> self.take(n * sizeof(double))
        return 0

    cdef void run(self) noexcept nogil:
        cdef Py_ssize_t lane, size, c, added
        cdef double* duals
        for lane in range(self.batch.n_lanes):
            self.load(lane)
            added = 0
            for size in range(self.batch.n_sizes):
                for c in range(self.count):
                    if self.batch.stopped():
                        return
                    duals = self.duals + c * self.n
                    self.fill_kernel(added, self.batch.sizes[size], self.settings[c, 0], duals)
                    added = self.batch.sizes[size]
                    self.optimise(duals, self.settings[c, 1])
                    self.score(
                        self.settings[c, 0], duals,
                        each(self.batch.scores_of(self.outputs[c], size)) + lane,
                    )

    cdef void load(self, Py_ssize_t lane) noexcept nogil:
        cdef Py_ssize_t n = 0, i, j
        cdef const double* x
        cdef float* points
        for i in range(self.batch.n_train):
            if each(&self.batch.weight[i])[lane]:
                self.rows[n], self.copies[n] = i, each(&self.batch.weight[i])[lane]
                (<float*> self.label)[n] = -1 if i < self.batch.n_negative else 1
                n += 1
        self.n, self.n_vectors = n, rounded_up(n, FLOATS) // FLOATS
        self.width = self.n_vectors + rounded_up(self.batch.n_test, FLOATS) // FLOATS
        self.position_mask = 15
        while self.position_mask < n - 1:
            self.position_mask = 2 * self.position_mask + 1
        memset(self.duals, 0, self.count * n * sizeof(double))
        memset(self.distance, 0, n * self.width * sizeof(floats))
        memset(self.points, 0, (self.batch.n_features + 1) * self.width * sizeof(floats))
        for i in range(self.n_vectors):
            self.may_rise[i] = every_float(BARRED)
            self.may_fall[i] = every_float(BARRED)
        for j in range(self.batch.n_features):
            x = each(self.batch.feature(j)) + lane
            points = <float*> &self.points[j * self.width]
            for i in range(n):
                points[i] = x[self.rows[i] * LANES]
            for i in range(self.batch.n_test):
                points[self.n_vectors * FLOATS + i] = x[(self.batch.n_train + i) * LANES]

    cdef void fill_kernel(
        self, Py_ssize_t first, Py_ssize_t end, double gamma, const double* duals
    ) noexcept nogil:
        """Add features to the distances, and make the kernel and residuals, in one pass."""
        cdef Py_ssize_t n_vectors = self.n_vectors, i, v
        cdef floats* residual = self.residual
        cdef floats* kernel
        cdef floats rate = every_float(-gamma * M_LOG2E), dual, similarity
        cdef const floats* distance
        memcpy(residual, self.label, n_vectors * sizeof(floats))
        for i in range(self.n):
            distance, kernel = self.add_features(i, first, end), self.kernel + i * n_vectors
            dual = every_float(duals[i])
            for v in range(n_vectors):
                similarity = exp2_of_negative(distance[v] * rate)
                kernel[v] = similarity
                residual[v] -= dual * similarity

    cdef inline const floats* add_features(
        self, Py_ssize_t i, Py_ssize_t first, Py_ssize_t end
    ) noexcept nogil:
        cdef Py_ssize_t width = self.width, j, v, r
        cdef floats* distance = self.distance + i * width
        cdef const floats* x[3]
        cdef floats own[3]
        cdef floats total, gap
        for j in range(first, end, 3):  # a row of zeros after the features makes up the last three
            for r in range(3):
                x[r] = self.points + (j + r if j + r < end else self.batch.n_features) * width
                own[r] = every_float((<const float*> x[r])[i])
            for v in range(width):
                total = distance[v]
                for r in range(3):
                    gap = x[r][v] - own[r]
                    total += gap * gap
                distance[v] = total
        return distance

    cdef void score(self, double gamma, const double* duals, double* out) noexcept nogil:
        cdef Py_ssize_t n_tests = self.width - self.n_vectors, i, v
        cdef floats* sums = self.sums
        cdef floats rate = every_float(-gamma * M_LOG2E), dual
        cdef const floats* distance
        memset(sums, 0, n_tests * sizeof(floats))
        for i in range(self.n):
            dual, distance = every_float(duals[i]), self.distance + i * self.width + self.n_vectors
            for v in range(n_tests):
                sums[v] += dual * exp2_of_negative(distance[v] * rate)
        for i in range(self.batch.n_test):
            out[i * LANES] = self.bias + (<float*> sums)[i]

    cdef inline double ceiling(self, Py_ssize_t i, double cost) noexcept nogil:
        return cost * self.copies[i] * (0.5 + 0.5 * (<float*> self.label)[i])

    cdef inline double floor(self, Py_ssize_t i, double cost) noexcept nogil:
        return cost * self.copies[i] * (0.5 * (<float*> self.label)[i] - 0.5)

    cdef inline void mark_bounds(self, Py_ssize_t i, double dual, double cost) noexcept nogil:
        (<float*> self.may_rise)[i] = BARRED * (dual >= self.ceiling(i, cost) - 1e-12 * cost)
        (<float*> self.may_fall)[i] = BARRED * (dual <= self.floor(i, cost) + 1e-12 * cost)

    cdef void optimise(self, double* duals, double cost) noexcept nogil:
        cdef Py_ssize_t n_vectors = self.n_vectors, i, j, v, attempt
        cdef floats* residual = self.residual
        cdef const floats* may_rise = self.may_rise
        cdef const floats* may_fall = self.may_fall
        cdef const floats* row_i = self.kernel
        cdef const floats* row_j = self.kernel
        cdef floats highest, lowest, gap
        cdef float top = 0, violation = 0, middle = 0
        cdef double step = 0
        cdef int mask = self.position_mask
        for i in range(self.n):
            self.mark_bounds(i, duals[i], cost)

        for attempt in range(10_000_000):
            # Tags cost digits, so residuals are compared as offsets from the likely bias.
            highest, lowest = every_float(-INFINITY), every_float(-INFINITY)
            for v in range(n_vectors):
                residual[v] -= every_float(step) * (row_i[v] - row_j[v])
                gap = residual[v] - every_float(middle)
                highest = larger_floats(highest, numbered(may_rise[v] + gap, v * FLOATS, mask))
                lowest = larger_floats(lowest, numbered(may_fall[v] - gap, v * FLOATS, mask))
            i, j = position_of_largest(highest, mask), position_of_largest(lowest, mask)
            top = (<float*> residual)[i]
            violation = top - (<float*> residual)[j]
            if violation < SMO_TOLERANCE and attempt:
                break
            if violation < SMO_TOLERANCE:  # look again, now that the bias is known
                middle, step = top, 0
                continue
            if attempt % 1024 == 1023 and self.batch.stopped():
                return

            row_i = self.kernel + i * n_vectors
            if attempt >= self.n:  # a slow fit repays the extra pass of a better choice
                j = self.best_partner(top, row_i)
            row_j = self.kernel + j * n_vectors
            middle = 0.5 * (top + (<float*> residual)[j])
            step = (top - middle) / max(1 - (<const float*> row_i)[j], 1e-7)
            step = min(step, self.ceiling(i, cost) - duals[i], duals[j] - self.floor(j, cost))
            duals[i] += step
            duals[j] -= step
            self.mark_bounds(i, duals[i], cost)
            self.mark_bounds(j, duals[j], cost)
        self.set_bias(top - 0.5 * violation)

    cdef inline Py_ssize_t best_partner(self, float top, const floats* row) noexcept nogil:
        """The dual whose fall would gain the most (Fan, Chen and Lin 2005)."""
        cdef floats zero = every_float(0), best = zero, gap, curvature
        cdef int mask = self.position_mask
        cdef Py_ssize_t v
        for v in range(self.n_vectors):
            gap = larger_floats(every_float(top) - self.residual[v] + self.may_fall[v], zero)
            curvature = larger_floats(every_float(1) - row[v], every_float(1e-7))
            best = larger_floats(best, numbered(gap * gap / curvature, v * FLOATS, mask))
        return position_of_largest(best, mask)

    cdef void set_bias(self, double midpoint) noexcept nogil:
        """The mean residual of the free duals; with none, the middle of the feasible range."""
        cdef double total = 0, count = 0
        cdef Py_ssize_t i
        cdef bint is_free
        for i in range(self.n):
            is_free = (<float*> self.may_rise)[i] + (<float*> self.may_fall)[i] == 0
            total += is_free * (<float*> self.residual)[i]
            count += is_free
        self.bias = total / count if count else midpoint

    def parameters(self):
        duals = np.zeros(self.batch.n_samples)
        for i in range(self.n):
            sample = <Py_ssize_t> each(&self.batch.sample[self.rows[i]])[0]
            duals[sample] = self.duals[(self.count - 1) * self.n + i]
        return {"duals": duals, "bias": self.bias}
