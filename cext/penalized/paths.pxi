# The paths of all of a resample's fits, advanced together one penalty at a time.

cdef struct Entry:  # a coefficient, on the design's scale
    int32_t step, lane, feature
    double value


ENTRY = np.dtype(
    [("step", np.int32), ("lane", np.int32), ("feature", np.int32), ("value", np.float64)],
    align=True,
)

cdef double LONGEST_STEP = 0.8  # a penalty under this share of the last is reached in stages
cdef double STRONG = 1.5  # a gene is admitted early if its pull could rise this fast
cdef double LEAST_RATIO = 1e-3  # ridge paths start where this mixture would admit a gene


@cython.final
cdef class Paths(Workspace):
    """Fit under each of the loss's first `n_fits` weightings, the unpenalised terms for a start.

    A lane is one output of one fit. `largest_penalty` is the least at which the first fit has no
    gene, and `first_residuals` (cases × lanes) are the weighted residuals with no gene. With
    `standardise` off, the penalty is on the features as they were given to the design.
    """

    cdef readonly double largest_penalty
    cdef public double fold_tolerance  # for all fits but the first
    cdef readonly bint converged
    cdef readonly object first_residuals
    cdef Design design
    cdef Loss loss
    cdef Descent descent
    cdef Screen screen
    cdef const uint8_t[::1] stop
    cdef const double[::1] given_scale
    cdef Py_ssize_t n_fits, n_lanes
    cdef double l1_ratio, tolerance, floor, penalty, last_move
    cdef bint standardise, all_admitted
    cdef WorkingSet* sets  # fit × output
    cdef uint8_t* member  # lane × gene
    cdef uint8_t* unsolved
    cdef double* fit_losses  # each fit's loss under its own weights, and under the last ones
    cdef Entry* entries
    cdef Py_ssize_t n_entries, room

    def __init__(
        self, Design design, Loss loss, Py_ssize_t n_fits, double l1_ratio, double tolerance,
        const uint8_t[::1] stop, bint standardise=True,
    ):
        cdef Py_ssize_t lane, most = design.n_features + 1
        if loss.n != design.n or not 0 < n_fits <= loss.n_weightings:
            raise ValueError("the loss does not suit the design")
        self.design, self.loss, self.stop, self.given_scale = design, loss, stop, design.scale
        self.n_fits, self.n_lanes = n_fits, n_fits * loss.n_outputs
        self.l1_ratio, self.tolerance, self.standardise = l1_ratio, tolerance, standardise
        self.descent, self.screen = Descent(design, loss), Screen(design, loss, n_fits)
        self.descent.stop = &stop[0]
        self.sets = <WorkingSet*> self.take(self.n_lanes * sizeof(WorkingSet))
        cdef Term* terms = <Term*> self.reserve(self.n_lanes * most * sizeof(Term))
        for lane in range(self.n_lanes):
            self.sets[lane].terms = terms + lane * most
        self.member = <uint8_t*> self.take(self.n_lanes * design.n_genes)
        self.unsolved = <uint8_t*> self.take(n_fits)
        self.fit_losses = <double*> self.take(2 * n_fits * sizeof(double))
        self.converged, self.fold_tolerance = True, tolerance
        with nogil:
            self.start()
        lanes_wide = <float[:design.n, :self.screen.groups * FLOATS]> <float*> self.screen.residuals
        self.first_residuals = np.array(lanes_wide)[:, :self.n_lanes]

    def __dealloc__(self):
        free(self.entries)

    def follow(self, const double[::1] penalties, bint every_fit=False):
        """Solve at falling penalties; the results are unfinished if `stop` was set.

        Returns the nonzero coefficients of the first fit or of every fit, with the intercept as
        the feature after the last; and penalties × fits × 2 losses, under a fit's own weights and
        under the last weighting. A later call carries on from the last penalty.
        """
        cdef Py_ssize_t step
        cdef double after
        losses = np.zeros((penalties.shape[0], self.n_fits, 2))
        cdef double[:, :, ::1] out = losses
        self.n_entries = 0
        with nogil:
            for step in range(penalties.shape[0]):
                if (<volatile uint8_t*> &self.stop[0])[0]:
                    break
                after = penalties[min(step + 1, penalties.shape[0] - 1)]
                self.approach(penalties[step], after)
                memcpy(&out[step, 0, 0], self.fit_losses, 2 * self.n_fits * sizeof(double))
                self.record(step, self.n_lanes if every_fit else self.loss.n_outputs)
        entries = np.empty(self.n_entries, ENTRY)
        cdef uint8_t[::1] target = entries.view(np.uint8)
        if self.n_entries:
            memcpy(&target[0], self.entries, self.n_entries * sizeof(Entry))
        return entries, losses

    cdef void start(self) noexcept nogil:
        cdef Py_ssize_t lane, j, fit, block, b, count = self.screen.list_all()
        cdef double pull = 0
        self.loss.choose(0)
        self.floor = 1e-4 * self.loss.evaluate(self.descent.predictor)
        for lane in range(self.n_lanes):
            for j in range(self.design.n_genes, self.design.n_features + self.loss.has_intercept):
                self.admit(lane, j)
        for fit in range(self.n_fits):
            self.loss.choose(fit)
            self.descent.solve(self.sets + fit * self.loss.n_outputs, 1e-13, self.floor)
            self.screen.show(fit, self.loss, 1)
        for block in range(rounded_up(count, BLOCK) // BLOCK):
            self.screen.measure(block * BLOCK, count)
            for b in range(min(BLOCK, count - block * BLOCK)):
                for lane in range(self.loss.n_outputs):
                    pull = max(pull, self.screen.cell(self.screen.pulls, b, lane)[0])
        self.penalty = self.largest_penalty = pull / max(self.l1_ratio, LEAST_RATIO)

    cdef void admit(self, Py_ssize_t lane, Py_ssize_t feature) noexcept nogil:
        cdef Term term = Term(feature, INFINITY, 0, 1, 0, 0)
        cdef const double* share = self.loss.shares + lane // self.loss.n_outputs * self.loss.width
        cdef const float* row = self.design.row(feature)
        cdef lanes sums = every(0), values
        cdef Py_ssize_t i, at
        if feature < self.design.n_features:
            term.scale = self.screen.cell(self.screen.scale, feature, lane)[0]
            if term.scale == 0:
                return
            for i in range(self.loss.length):
                for at in range(LANES):
                    each(&values)[at] = row[i * LANES + at]
                sums += in_lanes(share)[i] * values
            term.mean = total(sums)
        if feature < self.design.n_genes:
            self.member[lane * self.design.n_genes + feature] = True
            if not self.standardise:
                term.scale = 1 / self.given_scale[feature]
        self.sets[lane].terms[self.sets[lane].count] = term
        self.sets[lane].count += 1

    cdef void approach(self, double penalty, double after) noexcept nogil:
        cdef double stage = self.penalty * LONGEST_STEP
        while self.l1_ratio > 0 and stage > max(penalty, 1e-6 * self.largest_penalty):
            self.move_to(stage, max(stage * LONGEST_STEP, penalty))
            stage *= LONGEST_STEP
        self.move_to(penalty, max(penalty * LONGEST_STEP, after))

    cdef void move_to(self, double penalty, double after) noexcept nogil:
        cdef Py_ssize_t fit, lane, j
        cdef double lasso = penalty * self.l1_ratio, move = self.penalty - penalty
        cdef bint pending = True
        if lasso == 0 and not self.all_admitted:
            self.all_admitted = True
            for lane in range(self.n_lanes):
                for j in range(self.design.n_genes):
                    if not self.member[lane * self.design.n_genes + j]:
                        self.admit(lane, j)
        self.extrapolate(
            min(move / self.last_move, 1) if min(move, self.last_move) > 0 else 0,
            lasso - (STRONG - 1) * move * self.l1_ratio if lasso > 0 else -1,
        )
        self.penalty, self.last_move = penalty, move
        self.descent.lasso, self.descent.ridge = lasso, penalty - lasso
        memset(self.unsolved, True, self.n_fits)
        while pending and not (<volatile uint8_t*> &self.stop[0])[0]:
            for fit in range(self.n_fits):
                if self.unsolved[fit]:
                    self.solve(fit)
            pending = lasso > 0 and self.admit_strong(1 - STRONG * (1 - after / penalty))

    cdef void extrapolate(self, double reach, double least_pull) noexcept nogil:
        """Carry each coefficient on along its path, and drop the genes that lie idle."""
        cdef Py_ssize_t lane, j, kept
        cdef Term term
        cdef double ahead
        for lane in range(self.n_lanes):
            kept = 0
            for j in range(self.sets[lane].count):
                term = self.sets[lane].terms[j]
                ahead = term.coefficient + reach * (term.coefficient - term.earlier)
                if term.feature < self.design.n_genes and self.l1_ratio > 0:
                    if term.coefficient == 0 and term.pull < least_pull:
                        self.member[lane * self.design.n_genes + term.feature] = False
                        continue
                    if ahead * term.coefficient <= 0:
                        ahead = 0
                term.earlier, term.coefficient = term.coefficient, ahead
                self.sets[lane].terms[kept] = term
                kept += 1
            self.sets[lane].count = kept

    cdef void solve(self, Py_ssize_t fit) noexcept nogil:
        self.loss.choose(fit)
        self.converged &= self.descent.solve(
            self.sets + fit * self.loss.n_outputs,
            self.fold_tolerance if fit else self.tolerance, self.floor,
        )
        self.unsolved[fit] = False
        if self.descent.lasso > 0:
            self.screen.show(fit, self.loss, self.descent.lasso)
        self.fit_losses[2 * fit] = self.descent.loss_value
        self.loss.choose(self.loss.n_weightings - 1)
        self.fit_losses[2 * fit + 1] = self.loss.evaluate(self.descent.predictor)

    cdef bint admit_strong(self, float least_pull) noexcept nogil:
        """Admit the genes that may be needed next. True if one was needed already."""
        cdef Py_ssize_t count = self.screen.list_due(), block, b, g, lane, gene
        cdef unsigned strong
        cdef bint needed = False
        for block in range(rounded_up(count, BLOCK) // BLOCK):
            self.screen.measure(block * BLOCK, count)
            for b in range(min(BLOCK, count - block * BLOCK)):
                gene = self.screen.due[block * BLOCK + b]
                for g in range(self.screen.groups):
                    strong = floats_above(self.screen.pulls[b * self.screen.groups + g], least_pull)
                    while strong:
                        lane = g * FLOATS + lowest_bit(strong)
                        strong &= strong - 1
                        if not self.member[lane * self.design.n_genes + gene]:
                            self.admit(lane, gene)
                            if self.screen.cell(self.screen.pulls, b, lane)[0] > 1:
                                needed = self.unsolved[lane // self.loss.n_outputs] = True
        return needed

    cdef int record(self, Py_ssize_t step, Py_ssize_t n_lanes) except -1 nogil:
        cdef Py_ssize_t k, j
        cdef Term term
        cdef double offset, value
        cdef void* grown
        for k in range(n_lanes):
            if self.n_entries + self.sets[k].count + 1 > self.room:
                self.room = 2 * (self.n_entries + self.sets[k].count + 1)
                grown = realloc(self.entries, self.room * sizeof(Entry))
                if grown == NULL:
                    with gil:
                        raise MemoryError("no room for the path's coefficients")
                self.entries = <Entry*> grown
            offset = 0
            for j in range(self.sets[k].count):
                term = self.sets[k].terms[j]
                value = term.coefficient * term.scale
                if term.feature == self.design.n_features:
                    offset += value
                elif value != 0:
                    offset -= value * term.mean
                    self.entries[self.n_entries] = Entry(step, k, term.feature, value)
                    self.n_entries += 1
            self.entries[self.n_entries] = Entry(step, k, self.design.n_features, offset)
            self.n_entries += 1
        return 0
