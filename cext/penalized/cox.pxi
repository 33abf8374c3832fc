# Cox's partial likelihood. Cases come in order of time, events first within a time, so a risk
# set is a tail of the cases. Efron's rule takes the k-th of d tied events against a mixture of
# two tails: the one that starts with the tied events and, by k / d, the one that follows them.

# Hazards from exp(-600) to 1 are lifted by 2^432, near exp(300), so that their squares are finite.
cdef double LOWEST_LOG_HAZARD = -600
cdef double LIFT = 2.0 ** 432


@cython.final
cdef class Cox(Loss):
    """Tied events share their mean weight, as in R's `coxph`."""

    cdef Py_ssize_t n_events, event_length
    cdef int32_t* first_tied  # for each event
    cdef int32_t* after_tied
    cdef double* settings  # for each weighting: the events' masses, mixtures, and the least loss
    cdef double* mass
    cdef double* mixture
    cdef double least
    cdef lanes* hazard  # weighted; `fitted` holds each case's expected events
    cdef lanes* by_case
    cdef lanes* inverse  # of each event's total hazard at risk
    cdef lanes* by_event
    cdef double* running

    def __init__(
        self, const double[::1] time, const double[:, ::1] event, const double[:, ::1] weights,
        bint efron,
    ):
        Loss.__init__(self, event, weights)
        cdef Py_ssize_t i = 0, end, tied, row
        self.has_intercept = False
        self.first_tied = <int32_t*> self.take(self.n * sizeof(int32_t))
        self.after_tied = <int32_t*> self.take(self.n * sizeof(int32_t))
        while i < self.n:
            end = i
            while end < self.n and event[0, end] and time[end] == time[i]:
                end += 1
            for tied in range(i, end):
                self.first_tied[self.n_events], self.after_tied[self.n_events] = i, end
                self.n_events += 1
            i = max(end, i + 1)
        self.event_length = rounded_up(self.n_events, LANES) // LANES
        self.settings = each(self.take_lanes(self.n_weightings * (2 * self.event_length + 1)))
        self.hazard, self.by_case = self.take_lanes(self.length), self.take_lanes(self.length)
        self.inverse = self.take_lanes(self.event_length)
        self.by_event = self.take_lanes(self.event_length)
        self.running = each(self.take_lanes(self.length + 1))
        for row in range(self.n_weightings):
            self.choose(row)
            self.share_ties(efron)

    cdef void choose(self, Py_ssize_t weighting) noexcept nogil:
        Loss.choose(self, weighting)
        self.mass = self.settings + weighting * (2 * self.event_length + 1) * LANES
        self.mixture = self.mass + self.event_length * LANES
        self.least = self.mixture[self.event_length * LANES]

    cdef void share_ties(self, bint efron) noexcept nogil:
        cdef const double* share = each(self.share)
        cdef Py_ssize_t e = 0, i, count, rank, first, after
        cdef double weight, least = 0
        while e < self.n_events:
            first, after = self.first_tied[e], self.after_tied[e]
            weight, count, rank = 0, 0, 0
            for i in range(first, after):
                weight += share[i]
                count += share[i] > 0
            for i in range(first, after):
                if share[i] > 0:
                    self.mass[e] = weight / count
                    self.mixture[e] = <double> rank / count if efron else 0
                    least += self.mass[e] * log(weight * (1 - self.mixture[e]))
                    rank += 1
                e += 1
        self.mixture[self.event_length * LANES] = least

    cdef inline void sum_at_risk(self, const lanes* by_case, lanes* by_event) noexcept nogil:
        cdef double* tails = self.running
        cdef double tail = 0
        cdef Py_ssize_t i, e
        tails[self.n] = 0
        for i in range(self.n - 1, -1, -1):
            tail += each(by_case)[i]
            tails[i] = tail
        for e in range(self.n_events):
            tail = tails[self.first_tied[e]]
            each(by_event)[e] = tail + self.mixture[e] * (tails[self.after_tied[e]] - tail)

    cdef inline void sum_while_at_risk(self, const lanes* by_event, lanes* by_case) noexcept nogil:
        """The transpose of `sum_at_risk`."""
        cdef double* steps = self.running
        cdef double later, head = 0
        cdef Py_ssize_t i, e
        memset(steps, 0, (self.n + 1) * sizeof(double))
        for e in range(self.n_events):
            later = self.mixture[e] * each(by_event)[e]
            steps[self.first_tied[e]] += each(by_event)[e] - later
            steps[self.after_tied[e]] += later
        for i in range(self.n):
            head += steps[i]
            each(by_case)[i] = head

    cdef double evaluate(self, const lanes* predictor) noexcept nogil:
        cdef lanes zero = every(0), highest = every(-INFINITY), loss = zero, x, mass
        cdef double shift = -INFINITY
        cdef Py_ssize_t i
        for i in range(self.length):
            highest = larger(highest, if_above(self.share[i], zero, predictor[i], highest))
        for i in range(LANES):
            shift = max(shift, each(&highest)[i])
        for i in range(self.length):
            x = smaller(predictor[i] - every(shift), zero)
            self.hazard[i] = (
                self.share[i] * exponential(larger(x, every(LOWEST_LOG_HAZARD))) * every(LIFT)
            )
            loss -= self.share[i] * self.target[i] * x
        self.sum_at_risk(self.hazard, self.by_event)
        for i in range(self.event_length):
            mass = in_lanes(self.mass)[i]
            x = if_above(mass, zero, self.by_event[i], every(1))
            loss += mass * log_of_positive(x * every(1 / LIFT))
            self.inverse[i] = every(1) / x
            self.by_event[i] = mass * self.inverse[i]
        self.sum_while_at_risk(self.by_event, self.by_case)
        for i in range(self.length):
            self.fitted[i] = self.hazard[i] * self.by_case[i]
            self.residual[i] = self.share[i] * self.target[i] - self.fitted[i]
        return total(loss) - self.least

    cdef inline void average_at_risk(self, const lanes* direction) noexcept nogil:
        """Leave in `by_event` the hazard-weighted mean of the direction over each risk set."""
        cdef Py_ssize_t i
        for i in range(self.length):
            self.by_case[i] = self.hazard[i] * direction[i]
        self.sum_at_risk(self.by_case, self.by_event)
        for i in range(self.event_length):
            self.by_event[i] *= self.inverse[i]

    cdef double bend(self, const lanes* direction) noexcept nogil:
        cdef lanes variance = every(0)
        cdef Py_ssize_t i
        self.average_at_risk(direction)
        for i in range(self.length):
            variance += self.fitted[i] * direction[i] * direction[i]
        for i in range(self.event_length):
            variance -= in_lanes(self.mass)[i] * self.by_event[i] * self.by_event[i]
        return total(variance)

    cdef void diagonal(self, lanes* out) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.event_length):
            self.by_event[i] = in_lanes(self.mass)[i] * self.inverse[i] * self.inverse[i]
        self.sum_while_at_risk(self.by_event, self.by_case)
        for i in range(self.length):
            out[i] = larger(
                self.fitted[i] - self.hazard[i] * self.by_case[i] * self.hazard[i],
                self.fitted[i] * every(1e-3),
            )

    def times_hessian(self, const double[:, ::1] directions):
        """Each row of `directions` times the Hessian at the predictor last given to `at`."""
        cdef lanes* direction = self.given
        cdef Py_ssize_t row, i
        if directions.shape[1] != self.n:
            raise ValueError("a direction must have one value for each case")
        products = np.empty((directions.shape[0], self.n))
        cdef double[:, ::1] out = products
        with nogil:
            for row in range(directions.shape[0]):
                memcpy(direction, &directions[row, 0], self.n * sizeof(double))
                self.average_at_risk(direction)
                for i in range(self.event_length):
                    self.by_event[i] *= in_lanes(self.mass)[i] * self.inverse[i]
                self.sum_while_at_risk(self.by_event, self.by_case)
                for i in range(self.length):
                    direction[i] = self.fitted[i] * direction[i] - self.hazard[i] * self.by_case[i]
                memcpy(&out[row, 0], direction, self.n * sizeof(double))
        return products
