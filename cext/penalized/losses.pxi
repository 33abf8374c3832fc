# Mean negative log likelihoods, less their least possible value, as functions of the linear
# predictor. Vectors are outputs × width, and padding has weight 0.

cdef class Loss(Workspace):
    """A loss under each row of `weights`. `bend` and `diagonal` refer to the last `evaluate`."""

    cdef readonly Py_ssize_t n, n_outputs, n_weightings
    cdef readonly bint has_intercept
    cdef Py_ssize_t width, length  # in numbers, and in vectors
    cdef double* shares  # the weights, scaled to sum to 1
    cdef lanes* share  # those in use
    cdef lanes* target
    cdef lanes* residual  # minus the gradient
    cdef lanes* fitted
    cdef lanes* given  # a padded copy of a vector from Python

    def __init__(self, const double[:, ::1] target, const double[:, ::1] weights):
        cdef Py_ssize_t row, i
        cdef double weight
        self.n_outputs, self.n = target.shape[0], target.shape[1]
        self.n_weightings, self.has_intercept = weights.shape[0], True
        self.width = rounded_up(self.n, FLOATS)
        self.length = self.width // LANES
        self.shares = each(self.take_lanes(self.n_weightings * self.length))
        self.target = self.take_lanes(self.n_outputs * self.length)
        self.residual = self.take_lanes(self.n_outputs * self.length)
        self.fitted = self.take_lanes(self.n_outputs * self.length)
        self.given = self.take_lanes(self.n_outputs * self.length)
        for row in range(self.n_outputs):
            memcpy(self.target + row * self.length, &target[row, 0], self.n * sizeof(double))
        for row in range(self.n_weightings):
            weight = 0
            for i in range(self.n):
                weight += weights[row, i]
            for i in range(self.n):
                self.shares[row * self.width + i] = weights[row, i] / weight
        self.share = in_lanes(self.shares)

    cdef void choose(self, Py_ssize_t weighting) noexcept nogil:
        self.share = in_lanes(self.shares + weighting * self.width)

    cdef double evaluate(self, const lanes* predictor) noexcept nogil:
        """The loss; also sets `residual`."""
        return 0

    cdef double bend(self, const lanes* direction) noexcept nogil:
        """The second derivative along a direction."""
        return 0

    cdef void diagonal(self, lanes* out) noexcept nogil:
        """The Hessian's diagonal, or something close to it."""
        cdef Py_ssize_t k, i
        cdef lanes p
        for k in range(self.n_outputs):
            for i in range(self.length):
                p = self.fitted[k * self.length + i]
                out[k * self.length + i] = self.share[i] * p * (every(1) - p)

    def at(self, const double[:, ::1] predictor):
        """The loss and the residuals, outputs × cases, under the first row of weights."""
        cdef Py_ssize_t k
        cdef double value
        if predictor.shape[0] != self.n_outputs or predictor.shape[1] != self.n:
            raise ValueError("the predictor must be outputs × cases")
        residuals = np.empty((self.n_outputs, self.n))
        cdef double[:, ::1] out = residuals
        for k in range(self.n_outputs):
            memcpy(self.given + k * self.length, &predictor[k, 0], self.n * sizeof(double))
        self.choose(0)
        value = self.evaluate(self.given)
        for k in range(self.n_outputs):
            memcpy(&out[k, 0], self.residual + k * self.length, self.n * sizeof(double))
        return value, residuals


@cython.final
cdef class Gaussian(Loss):
    cdef double evaluate(self, const lanes* predictor) noexcept nogil:
        cdef lanes squares = every(0), gap
        cdef Py_ssize_t i
        for i in range(self.length):
            gap = self.target[i] - predictor[i]
            self.residual[i] = self.share[i] * gap
            squares += self.share[i] * gap * gap
        return total(squares) / 2

    cdef double bend(self, const lanes* direction) noexcept nogil:
        cdef lanes squares = every(0)
        cdef Py_ssize_t i
        for i in range(self.length):
            squares += self.share[i] * direction[i] * direction[i]
        return total(squares)

    cdef void diagonal(self, lanes* out) noexcept nogil:
        memcpy(out, self.share, self.length * sizeof(lanes))


@cython.final
cdef class Binomial(Loss):
    cdef double evaluate(self, const lanes* predictor) noexcept nogil:
        cdef lanes zero = every(0), one = every(1), loss = zero, x, odds, p
        cdef Py_ssize_t i
        for i in range(self.length):
            x = predictor[i]
            odds = exponential(larger(-magnitude(x), every(-36)))
            p = if_above(x, zero, one, odds) / (one + odds)
            self.fitted[i] = p
            self.residual[i] = self.share[i] * (self.target[i] - p)
            loss += self.share[i] * (
                log_of_positive(one + odds) + (larger(x, zero) - self.target[i] * x)
            )
        return total(loss)

    cdef double bend(self, const lanes* direction) noexcept nogil:
        cdef lanes squares = every(0), p
        cdef Py_ssize_t i
        for i in range(self.length):
            p = self.fitted[i]
            squares += self.share[i] * p * (every(1) - p) * direction[i] * direction[i]
        return total(squares)


@cython.final
cdef class Multinomial(Loss):
    """The target has a row of indicators for each class, and every class has coefficients."""

    cdef double evaluate(self, const lanes* predictor) noexcept nogil:
        cdef lanes loss = every(0), highest, odds, own, inverse
        cdef Py_ssize_t i, k, at
        for i in range(self.length):
            highest, odds, own = predictor[i], every(0), every(0)
            for k in range(1, self.n_outputs):
                highest = larger(highest, predictor[k * self.length + i])
            for k in range(self.n_outputs):
                at = k * self.length + i
                self.fitted[at] = exponential(larger(predictor[at] - highest, every(-36)))
                odds += self.fitted[at]
                own += self.target[at] * (predictor[at] - highest)
            inverse = every(1) / odds
            for k in range(self.n_outputs):
                at = k * self.length + i
                self.fitted[at] *= inverse
                self.residual[at] = self.share[i] * (self.target[at] - self.fitted[at])
            loss += self.share[i] * (log_of_positive(odds) - own)
        return total(loss)

    cdef double bend(self, const lanes* direction) noexcept nogil:
        cdef lanes variance = every(0), mean, squares
        cdef Py_ssize_t i, k, at
        for i in range(self.length):
            mean = squares = every(0)
            for k in range(self.n_outputs):
                at = k * self.length + i
                mean += self.fitted[at] * direction[at]
                squares += self.fitted[at] * direction[at] * direction[at]
            variance += self.share[i] * (squares - mean * mean)
        return total(variance)
