# Minimising one fit's objective over its working set, by preconditioned conjugate gradients
# within an orthant: a coefficient that would change sign stops at 0, and leaves 0 only where its
# gradient beats the penalty. Late in a path, with nearly as many terms as cases, this takes far
# fewer passes than coordinate descent, and it uses the whole Hessian of Cox and multinomial losses.

cdef struct Term:
    int32_t feature
    float pull  # the size of the loss's gradient
    double mean, scale  # the fit's column is (the design's row - mean) × scale
    double coefficient, earlier  # now, and at the penalty before


cdef struct WorkingSet:  # of one output of one fit
    Term* terms
    Py_ssize_t count


cdef enum:
    MOST_STEPS = 20000
    STEPS_A_PRECONDITIONER = 32
    MOST_HALVINGS = 40


@cython.final
cdef class Descent(Workspace):
    cdef Design design
    cdef Loss loss
    cdef const uint8_t* stop
    cdef double lasso, ridge, loss_value, objective
    # The loaded terms of all outputs, end to end; each output's are padded to whole blocks.
    cdef Py_ssize_t* starts
    cdef Py_ssize_t length  # in vectors
    cdef const float** rows
    cdef lanes* mean
    cdef lanes* scale
    cdef lanes* penalised
    cdef lanes* coefficient
    cdef lanes* trial
    cdef lanes* gradient  # of the loss, downhill
    cdef lanes* downhill  # the objective's steepest descent
    cdef lanes* preconditioner
    cdef lanes* direction
    cdef const float** moving_rows
    cdef float* factors
    # Outputs × cases.
    cdef lanes* predictor
    cdef lanes* trial_predictor
    cdef lanes* change
    cdef float* rounded

    def __init__(self, Design design, Loss loss):
        cdef Py_ssize_t most = rounded_up(design.n_features + 1, BLOCK) * loss.n_outputs
        cdef Py_ssize_t size = most // LANES, cases = loss.n_outputs * loss.length
        self.design, self.loss = design, loss
        self.starts = <Py_ssize_t*> self.take((loss.n_outputs + 1) * sizeof(Py_ssize_t))
        self.rows = <const float**> self.reserve(most * sizeof(float*))
        self.moving_rows = <const float**> self.reserve(most * sizeof(float*))
        self.factors = <float*> self.reserve(most * sizeof(float))
        cdef lanes* terms = <lanes*> self.reserve(9 * size * sizeof(lanes))
        self.mean, self.scale, self.penalised = terms, terms + size, terms + 2 * size
        self.coefficient, self.trial = terms + 3 * size, terms + 4 * size
        self.gradient, self.downhill = terms + 5 * size, terms + 6 * size
        self.preconditioner, self.direction = terms + 7 * size, terms + 8 * size
        self.predictor, self.trial_predictor = self.take_lanes(cases), self.take_lanes(cases)
        self.change = self.take_lanes(cases)
        self.rounded = <float*> self.take(loss.width * sizeof(float))

    cdef bint solve(self, WorkingSet* sets, double tolerance, double floor) noexcept nogil:
        """Descend until a step promises less than `tolerance` × the objective, or × `floor`."""
        cdef double promise = 0, before, overlap, slope
        cdef Py_ssize_t step
        cdef bint converged = False, fresh
        self.load(sets)
        self.combine(self.coefficient, self.predictor)
        self.loss_value = self.loss.evaluate(self.predictor)
        self.objective = self.loss_value + self.penalty(self.coefficient)
        for step in range(MOST_STEPS):
            if step % STEPS_A_PRECONDITIONER == 0 and step & (step - 1) == 0:
                self.precondition()
                promise = 0
            before = promise
            promise = self.find_downhill(&overlap)
            converged = promise <= 2 * tolerance * max(self.objective, floor)
            if converged or (<volatile uint8_t*> self.stop)[0]:
                break
            # Polak and Ribière's rule, which starts afresh by itself when the orthant changes.
            fresh = before == 0 or overlap >= promise
            slope = self.turn(0 if fresh else (promise - overlap) / before)
            if slope < 0.1 * promise:
                fresh, slope = True, self.turn(0)
            if not self.advance(slope):
                if fresh:  # rounding hides whatever is left to gain
                    converged = promise <= 1e-7 * max(self.objective, floor)
                    break
                promise = 0
        self.store(sets)
        return converged

    cdef void load(self, const WorkingSet* sets) noexcept nogil:
        cdef Py_ssize_t k, j, at = 0
        cdef Term padding = Term(0, 0, 0, 0, 0, 0)
        cdef const Term* term
        for k in range(self.loss.n_outputs):
            for j in range(rounded_up(sets[k].count, BLOCK)):
                term = &sets[k].terms[j] if j < sets[k].count else &padding
                self.rows[at] = self.design.row(term.feature)
                each(self.mean)[at], each(self.scale)[at] = term.mean, term.scale
                each(self.penalised)[at] = term.feature < self.design.n_genes
                each(self.coefficient)[at] = term.coefficient
                at += 1
            self.starts[k + 1] = at
        self.length = at // LANES
        memset(self.downhill, 0, at * sizeof(double))
        memset(self.direction, 0, at * sizeof(double))

    cdef void store(self, WorkingSet* sets) noexcept nogil:
        cdef Py_ssize_t k, j
        for k in range(self.loss.n_outputs):
            for j in range(sets[k].count):
                sets[k].terms[j].coefficient = each(self.coefficient)[self.starts[k] + j]
                sets[k].terms[j].pull = <float> fabs(each(self.gradient)[self.starts[k] + j])

    cdef void combine(self, const lanes* amounts, lanes* out) noexcept nogil:
        """The linear predictor that these coefficients give."""
        cdef Py_ssize_t k, j, count
        cdef lanes offset
        cdef double factor
        cdef const double* scale = each(self.scale)
        cdef const float** rows = self.rows
        cdef const float** moving_rows = self.moving_rows
        cdef float* factors = self.factors
        for k in range(self.loss.n_outputs):
            count, offset = 0, every(0)
            for j in range(self.starts[k], self.starts[k + 1]):
                factor = each(amounts)[j] * scale[j]
                moving_rows[count], factors[count] = rows[j], <float> factor
                count += factor != 0
            for j in range(self.starts[k] // LANES, self.starts[k + 1] // LANES):
                offset -= amounts[j] * self.scale[j] * self.mean[j]
            add_rows(
                moving_rows, factors, count, self.loss.width, total(offset),
                each(out + k * self.loss.length),
            )

    cdef inline lanes round_cases(self, const lanes* values) noexcept nogil:
        """Copy one output's values to single precision, and return their sum in every lane."""
        cdef lanes sums = every(0)
        cdef float* rounded = self.rounded
        cdef Py_ssize_t i
        for i in range(self.loss.width):
            rounded[i] = <float> each(values)[i]
        for i in range(self.loss.length):
            sums += values[i]
        return every(total(sums))

    cdef inline double penalty(self, const lanes* coefficient) noexcept nogil:
        cdef lanes sums = every(0), size
        cdef Py_ssize_t j
        for j in range(self.length):
            size = magnitude(coefficient[j]) * self.penalised[j]
            sums += size * (every(self.lasso) + every(self.ridge / 2) * size)
        return total(sums)

    cdef void precondition(self) noexcept nogil:
        """One over the objective's curvature along each term."""
        cdef Py_ssize_t k, j, first, count
        cdef lanes weight, mean, curvature
        self.loss.diagonal(self.change)
        for k in range(self.loss.n_outputs):
            first, count = self.starts[k], self.starts[k + 1] - self.starts[k]
            weight = self.round_cases(self.change + k * self.loss.length)
            dot_rows(
                self.rows + first, count, self.rounded, self.loss.width, True,
                each(self.preconditioner) + first,
            )
            for j in range(first // LANES, (first + count) // LANES):
                # As if the design's row had the same mean under these weights: close enough.
                mean = self.mean[j]
                curvature = larger(
                    self.preconditioner[j] - mean * mean * weight,
                    self.preconditioner[j] * every(1e-3),
                ) * self.scale[j] * self.scale[j] + every(self.ridge) * self.penalised[j]
                self.preconditioner[j] = every(1) / (curvature + every(1e-30))

    cdef double find_downhill(self, double* overlap) noexcept nogil:
        """The steepest descent's preconditioned square, and its product with the last one."""
        cdef Py_ssize_t k, j, first, count
        cdef lanes zero = every(0), squares = zero, products = zero
        cdef lanes residual, beta, slope, limit
        for k in range(self.loss.n_outputs):
            first, count = self.starts[k], self.starts[k + 1] - self.starts[k]
            residual = self.round_cases(self.loss.residual + k * self.loss.length)
            dot_rows(
                self.rows + first, count, self.rounded, self.loss.width, False,
                each(self.gradient) + first,
            )
            for j in range(first // LANES, (first + count) // LANES):
                beta, limit = self.coefficient[j], every(self.lasso) * self.penalised[j]
                slope = (self.gradient[j] - self.mean[j] * residual) * self.scale[j]
                self.gradient[j] = slope
                slope -= every(self.ridge) * self.penalised[j] * beta
                slope -= if_above(
                    magnitude(beta), zero, with_sign(limit, beta),
                    larger(smaller(slope, limit), -limit),
                )
                squares += slope * slope * self.preconditioner[j]
                products += slope * self.downhill[j] * self.preconditioner[j]
                self.downhill[j] = slope
        overlap[0] = total(products)
        return total(squares)

    cdef double turn(self, double memory) noexcept nogil:
        """Set the next direction, and return how fast the objective falls along it."""
        cdef lanes zero = every(0), slope = zero, way
        cdef Py_ssize_t j
        for j in range(self.length):
            way = self.downhill[j] * self.preconditioner[j] + every(memory) * self.direction[j]
            way = if_above(
                magnitude(self.coefficient[j]), zero, way,
                if_above(way * self.downhill[j], zero, way, zero),
            )
            self.direction[j] = way
            slope += way * self.downhill[j]
        return total(slope)

    cdef bint advance(self, double slope) noexcept nogil:
        """Take Newton's step along the direction, shortened until the objective falls."""
        cdef Py_ssize_t j
        cdef lanes squares = every(0)
        cdef double step, value, objective
        self.combine(self.direction, self.change)
        for j in range(self.length):
            squares += self.direction[j] * self.direction[j] * self.penalised[j]
        step = slope / max(self.loss.bend(self.change) + self.ridge * total(squares), 1e-6 * slope)
        for _ in range(MOST_HALVINGS):
            self.try_step(step)
            value = self.loss.evaluate(self.trial_predictor)
            objective = value + self.penalty(self.trial)
            if objective < self.objective:
                self.loss_value, self.objective = value, objective
                self.coefficient, self.trial = self.trial, self.coefficient
                self.predictor, self.trial_predictor = self.trial_predictor, self.predictor
                return True
            step /= 2
        self.loss.evaluate(self.predictor)
        return False

    cdef void try_step(self, double step) noexcept nogil:
        cdef Py_ssize_t k, j, i, at, width = self.loss.width
        cdef unsigned crossed
        cdef double excess, mean
        cdef double* predictor
        cdef const float* row
        for i in range(self.loss.n_outputs * self.loss.length):
            self.trial_predictor[i] = self.predictor[i] + every(step) * self.change[i]
        for k in range(self.loss.n_outputs):
            predictor = each(self.trial_predictor) + k * width
            for j in range(self.starts[k] // LANES, self.starts[k + 1] // LANES):
                self.trial[j] = self.coefficient[j] + every(step) * self.direction[j]
                crossed = lanes_above(
                    every(0),
                    self.trial[j] * self.coefficient[j] * self.penalised[j] * every(self.lasso),
                )
                while crossed:
                    at = j * LANES + lowest_bit(crossed)
                    crossed &= crossed - 1
                    excess = each(self.trial)[at] * each(self.scale)[at]
                    row, mean = self.rows[at], each(self.mean)[at]
                    for i in range(width):
                        predictor[i] -= excess * (row[i] - mean)
                    each(self.trial)[at] = 0
