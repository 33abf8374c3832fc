# Ridge logistic regression by Newton's method; each size starts from the one before.
# Settings: C, the inverse penalty. The intercept is not penalised.

cdef enum:
    BOLD_STEPS = 12
    MOST_STEPS = 5000

# Converged: the last step moved no training case's log odds by more than this.
cdef double NEWTON_TOLERANCE = 1e-5


@cython.final
cdef class Logistic(Family):
    cdef Py_ssize_t stride
    cdef lanes* coefficients
    cdef lanes* step
    cdef lanes* products  # X'WX, with the weights in `curvature`
    cdef Py_ssize_t n_known  # how many of its rows are filled
    cdef lanes* hessian
    cdef lanes* log_odds
    cdef lanes* change
    cdef lanes* residual
    cdef lanes* curvature

    cdef int allocate(self) except -1:
        self.stride = self.batch.n_features + 1 + BLOCK
        self.coefficients = self.take_lanes(self.stride)
        self.step = self.take_lanes(self.stride)
        self.products = self.take_lanes(self.stride * self.stride)
        self.hessian = self.take_lanes(self.stride * self.stride)
        self.log_odds = self.take_lanes(self.batch.n_train)
        self.change = self.take_lanes(self.batch.n_train)
        self.residual = self.take_lanes(self.batch.n_train)
        self.curvature = self.take_lanes(self.batch.n_train)
        return 0

    cdef void run(self) noexcept nogil:
        cdef Py_ssize_t c, size
        for c in range(self.count):
            memset(self.coefficients, 0, self.stride * sizeof(lanes))
            memset(self.log_odds, 0, self.batch.n_train * sizeof(lanes))
            self.n_known = 0
            for size in range(self.batch.n_sizes):
                self.fit(self.batch.sizes[size] + 1, 1 / self.settings[c, 0])
                score_linearly(self.batch, self.outputs[c], size, self.coefficients)

    cdef void fit(self, Py_ssize_t k, double penalty) noexcept nogil:
        cdef lanes zero = every(0), one = every(1), active = one, reach, length
        cdef Py_ssize_t n = self.batch.n_train, attempt, i, j
        cdef bint renew
        for attempt in range(MOST_STEPS):
            # The Hessian costs most of a step. The first step only extends the last size's, and
            # near the answer it hardly changes.
            renew = not self.n_known or attempt % 4 == 1 or attempt >= BOLD_STEPS
            self.gradient(k, penalty, renew)
            if renew or not attempt:
                self.factor_hessian(k, penalty, 0 if renew else self.n_known)
            solve_forward(self.hessian, k, self.stride, self.step)
            solve_backward(self.hessian, k, self.stride, self.step)
            combine(self.batch.ones, self.batch.n_rows, n, k, self.step, self.change)
            reach = zero
            for i in range(n):
                reach = larger(reach, magnitude(self.change[i]))
            if attempt < BOLD_STEPS:
                length = active * (every(8) / larger(reach, every(8)))
            else:  # this length always lowers the loss, whose third derivative is bounded
                length = active * every(2) / (every(2) + reach)
            for j in range(k):
                self.coefficients[j] += length * self.step[j]
            for i in range(n):
                self.log_odds[i] += length * self.change[i]
            active = if_above(reach, every(NEWTON_TOLERANCE), active, zero)
            if not lanes_above(active, zero) or self.batch.stopped():
                return

    cdef void gradient(self, Py_ssize_t k, double penalty, bint with_curvature) noexcept nogil:
        cdef const lanes* x = self.batch.ones
        cdef const lanes* weight = self.batch.weight
        cdef lanes sums[BLOCK]
        cdef lanes odds, likelier, margin, sign
        cdef Py_ssize_t n = self.batch.n_train, stride = self.batch.n_rows, i, j, r
        for i in range(n):
            sign = every(-1 if i < self.batch.n_negative else 1)
            margin = sign * self.log_odds[i]
            odds = exp_of_negative(-magnitude(margin))
            likelier = every(1) / (every(1) + odds)
            odds *= likelier
            self.residual[i] = sign * weight[i] * if_above(margin, every(0), odds, likelier)
            if with_curvature:
                self.curvature[i] = weight[i] * odds * likelier
        for j in range(0, k, 3):
            for r in range(BLOCK):
                sums[r] = self.coefficients[j + r] * every(-penalty if j + r else 0)
            for i in range(n):
                for r in range(BLOCK):
                    sums[r] += x[(j + r) * stride + i] * self.residual[i]
            for r in range(BLOCK):
                self.step[j + r] = sums[r]

    cdef void factor_hessian(self, Py_ssize_t k, double penalty, Py_ssize_t known) noexcept nogil:
        cdef Py_ssize_t j
        cross_products(
            self.batch.ones, self.batch.n_rows, self.batch.n_train, k, self.curvature,
            self.products, self.stride, known,
        )
        self.n_known = k
        for j in range(k):
            memcpy(
                self.hessian + j * self.stride, self.products + j * self.stride,
                (j + 1) * sizeof(lanes),
            )
        for j in range(1, k):
            self.hessian[j * self.stride + j] += every(penalty)
        cholesky(self.hessian, k, self.stride)

    def parameters(self):
        return {"coefficients": first_lane(self.coefficients, self.batch.n_features + 1)}
