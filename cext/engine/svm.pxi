# C-SVC with a Gaussian kernel, by sequential minimal optimisation of the most violating pair.
# Fits take different paths, so the lanes are solved in turn and vectors run along the samples.
# Each size starts from the one before.
# Settings: gamma, then C. As in libsvm, the kernel is single precision and the tolerance 1e-3.

cdef double SMO_TOLERANCE = 1e-3
cdef float BARRED = -1e15
cdef float[2] BAR = [-0.0, BARRED]  # looked up, since a branch would be mispredicted

# Dropping negligible similarities pays only with more rows than this.
cdef Py_ssize_t FEW_ROWS = 128
# Past this, memory sets the pace, and a second kernel is not worth its room.
cdef Py_ssize_t MOST_PAIRED_ROWS = 512
cdef Py_ssize_t MOST_MOVES = 10_000_000


@cython.final
cdef class Solver(Workspace):
    """One lane's fits, a step at a time."""

    cdef Batch batch
    cdef const double[:, ::1] settings
    cdef Gaussian gaussian
    cdef Py_ssize_t lane, n, n_vectors  # its training rows, and their vectors
    cdef int position_mask
    cdef int32_t* rows
    cdef floats* label  # ±1
    cdef floats* residual  # label − Σ dual × kernel, which at a free dual is the bias
    cdef floats* may_rise  # 0, or BARRED at the bound
    cdef floats* may_fall
    cdef double* duals  # signed as the label is
    cdef double* ceilings
    cdef double* floors
    cdef double slack  # a dual this near to a bound is at it
    cdef float negligible
    cdef float* solutions  # classifier × size × training row
    cdef double* biases  # classifier × size
    cdef floats* sums
    # The fit in hand: its number, the last move (not yet in the residuals), and the likely bias.
    cdef Py_ssize_t fit, attempt
    cdef const floats* row_i
    cdef const floats* row_j
    cdef float move, middle

    def __init__(self, Batch batch, settings):
        cdef Py_ssize_t n = rounded_up(batch.n_train, FLOATS), fits = len(settings) * batch.n_sizes
        self.batch, self.settings = batch, settings
        self.gaussian = Gaussian(batch.n_train, batch.n_test, batch.n_features)
        self.rows = <int32_t*> self.take(n * sizeof(int32_t))
        self.label = <floats*> self.take(n * sizeof(float))
        self.residual = <floats*> self.take(n * sizeof(float))
        self.may_rise = <floats*> self.take(n * sizeof(float))
        self.may_fall = <floats*> self.take(n * sizeof(float))
        self.duals = <double*> self.take(n * sizeof(double))
        self.ceilings = <double*> self.take(n * sizeof(double))
        self.floors = <double*> self.take(n * sizeof(double))
        self.solutions = <float*> self.take(fits * n * sizeof(float))
        self.biases = <double*> self.take(fits * sizeof(double))
        self.sums = <floats*> self.take(fits * sizeof(floats))

    cdef void load(self, Py_ssize_t lane) noexcept nogil:
        cdef Py_ssize_t n = 0, i
        for i in range(self.batch.n_train):
            if each(&self.batch.weight[i])[lane]:
                self.rows[n] = i
                (<float*> self.label)[n] = -1 if i < self.batch.n_negative else 1
                n += 1
        self.gaussian.load(self.batch, lane, self.rows, n)
        self.lane, self.n, self.n_vectors = lane, n, self.gaussian.n_vectors
        self.position_mask = 15
        while self.position_mask < n - 1:
            self.position_mask = 2 * self.position_mask + 1
        for i in range(self.n_vectors):
            self.may_rise[i] = every_float(BARRED)
            self.may_fall[i] = every_float(BARRED)

    cdef void start(self, Py_ssize_t c, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t padded = self.n_vectors * FLOATS
        self.fit = c * self.batch.n_sizes + size
        if not size:
            self.set_bounds(self.settings[c, 1])
            memset(self.solutions + self.fit * padded, 0, padded * sizeof(float))
        memcpy(self.residual, self.label, padded * sizeof(float))
        self.gaussian.add_features(
            self.batch.sizes[size - 1] if size else 0, self.batch.sizes[size], self.settings[c, 0],
            self.negligible, self.solutions + (self.fit - (size > 0)) * padded, self.residual,
        )
        self.attempt, self.move, self.middle = 0, 0, 0
        self.row_i = self.row_j = self.gaussian.kernel

    cdef void set_bounds(self, double cost) noexcept nogil:
        cdef double room, total = 0
        cdef Py_ssize_t i
        self.slack = 1e-12 * cost
        memset(self.duals, 0, self.n_vectors * FLOATS * sizeof(double))
        for i in range(self.n):
            room = cost * each(&self.batch.weight[self.rows[i]])[self.lane]
            self.ceilings[i] = room if (<float*> self.label)[i] > 0 else 0
            self.floors[i] = self.ceilings[i] - room
            self.set_dual(i, 0)
            total += room
        # All such entries of a row together move its residual by under a tenth of the tolerance.
        self.negligible = min(0.1 * SMO_TOLERANCE / total, 1e-6) if self.n > FEW_ROWS else 0

    cdef inline void set_dual(self, Py_ssize_t i, double dual) noexcept nogil:
        self.duals[i] = dual
        (<float*> self.may_rise)[i] = BAR[dual >= self.ceilings[i] - self.slack]
        (<float*> self.may_fall)[i] = BAR[dual <= self.floors[i] + self.slack]

    cdef inline bint step(self) noexcept nogil:
        """Move one pair of duals; or, once none needs it, keep the solution and return False."""
        cdef Py_ssize_t attempt = self.attempt, i, j, v
        cdef floats* residual = self.residual
        cdef const floats* may_rise = self.may_rise
        cdef const floats* may_fall = self.may_fall
        cdef const floats* row_i = self.row_i
        cdef const floats* row_j = self.row_j
        cdef floats move = every_float(self.move), middle = every_float(self.middle), gap
        cdef floats highest = every_float(-INFINITY), lowest = every_float(-INFINITY)
        cdef float top, violation
        cdef double step
        cdef int mask = self.position_mask
        # Tags cost digits, so residuals are compared as offsets from the likely bias.
        for v in range(self.n_vectors):
            residual[v] -= move * (row_i[v] - row_j[v])
            gap = residual[v] - middle
            highest = larger_floats(highest, numbered(may_rise[v] + gap, v * FLOATS, mask))
            lowest = larger_floats(lowest, numbered(may_fall[v] - gap, v * FLOATS, mask))
        i, j = position_of_largest(highest, mask), position_of_largest(lowest, mask)
        top = (<float*> residual)[i]
        violation = top - (<float*> residual)[j]
        self.attempt += 1
        if violation < SMO_TOLERANCE and not attempt:  # look again, now that the bias is known
            self.middle = top
            return True
        if (
            violation < SMO_TOLERANCE
            or attempt == MOST_MOVES
            or (attempt % 1024 == 1023 and self.batch.stopped())
        ):
            self.finish(top - 0.5 * violation)
            return False

        self.row_i = self.gaussian.kernel + i * self.gaussian.stride
        if attempt >= self.n:  # a slow fit repays the extra pass of a better choice
            j = self.best_partner(top, self.row_i)
        self.row_j = self.gaussian.kernel + j * self.gaussian.stride
        self.middle = 0.5 * (top + (<float*> residual)[j])
        step = smaller_double(
            (top - self.middle) / max(1 - (<const float*> self.row_i)[j], 1e-7),
            smaller_double(self.ceilings[i] - self.duals[i], self.duals[j] - self.floors[j]),
        )
        self.move = step
        self.set_dual(i, self.duals[i] + step)
        self.set_dual(j, self.duals[j] - step)
        return True

    cdef void finish(self, double midpoint) noexcept nogil:
        cdef Py_ssize_t padded = self.n_vectors * FLOATS, i
        cdef float* solution = self.solutions + self.fit * padded
        self.biases[self.fit] = self.bias(midpoint)
        for i in range(padded):
            solution[i] = self.duals[i]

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

    cdef double bias(self, double midpoint) noexcept nogil:
        """The mean residual of the free duals; with none, the middle of the feasible range."""
        cdef double totals[FLOATS]
        cdef int counts[FLOATS]
        cdef const float* residual = <float*> self.residual
        cdef const float* may_rise = <float*> self.may_rise
        cdef const float* may_fall = <float*> self.may_fall
        cdef double total = 0, count = 0
        cdef Py_ssize_t v, r, i
        cdef int is_free
        for r in range(FLOATS):
            totals[r], counts[r] = 0, 0
        for v in range(self.n_vectors):
            for r in range(FLOATS):
                i = v * FLOATS + r
                is_free = may_rise[i] + may_fall[i] == 0
                totals[r] += <float> is_free * residual[i]
                counts[r] += is_free
        for r in range(FLOATS):
            total += totals[r]
            count += counts[r]
        return total / count if count else midpoint

    cdef void score(self, const Py_ssize_t[::1] outputs) noexcept nogil:
        cdef Py_ssize_t vector, first, c, size, fit, i
        cdef double* out
        for vector in range(self.gaussian.n_test_vectors):
            self.gaussian.sum_over_training(
                self.batch, vector, self.settings, self.solutions, self.sums
            )
            first = vector * FLOATS
            for c in range(outputs.shape[0]):
                for size in range(self.batch.n_sizes):
                    fit = c * self.batch.n_sizes + size
                    out = each(self.batch.scores_of(outputs[c], size) + first) + self.lane
                    for i in range(min(self.batch.n_test - first, <Py_ssize_t> FLOATS)):
                        out[i * LANES] = self.biases[fit] + (<float*> &self.sums[fit])[i]


@cython.final
cdef class Machines(Family):
    """Two lanes take turns: half of a step is a chain of waits, which the other's step fills."""

    cdef Solver first, second
    cdef Py_ssize_t abreast

    cdef int allocate(self) except -1:
        self.abreast = 2 if self.batch.n_train <= MOST_PAIRED_ROWS else 1
        self.first = Solver(self.batch, self.settings)
        self.second = Solver(self.batch, self.settings) if self.abreast == 2 else self.first
        return 0

    cdef void run(self) noexcept nogil:
        cdef Py_ssize_t lane = 0, c, size
        cdef bint paired, first_busy, second_busy
        while lane < self.batch.n_lanes:
            paired = self.abreast == 2 and lane + 1 < self.batch.n_lanes
            self.first.load(lane)
            if paired:
                self.second.load(lane + 1)
            for c in range(self.count):
                for size in range(self.batch.n_sizes):
                    if self.batch.stopped():
                        return
                    self.first.start(c, size)
                    if paired:
                        self.second.start(c, size)
                    first_busy, second_busy = True, paired
                    while first_busy or second_busy:
                        first_busy = first_busy and self.first.step()
                        second_busy = second_busy and self.second.step()
            self.first.score(self.outputs)
            if paired:
                self.second.score(self.outputs)
            lane += self.abreast

    def parameters(self):
        duals = np.zeros(self.batch.n_samples)
        for i in range(self.first.n):
            sample = <Py_ssize_t> each(&self.batch.sample[self.first.rows[i]])[0]
            duals[sample] = self.first.duals[i]
        return {"duals": duals, "bias": self.first.biases[self.first.fit]}
