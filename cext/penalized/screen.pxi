# Which genes outside a working set should enter it. A gene stays out while its pull (its product
# with the residuals, over the lasso penalty) is at most 1. Every output of every fit has a lane.
#
# Most genes are far below 1, and by Cauchy and Schwarz a pull moves no further than the scaled
# residuals do. So a gene is looked at again only when they have drifted by more than its slack.

cdef enum:
    HISTORY = 32  # how many earlier residuals are kept


@cython.final
cdef class Screen(Workspace):
    cdef Design design
    cdef Py_ssize_t groups, n_checks
    cdef floats* scale  # feature × group: what standardises the design's row for each lane
    cdef floats* inverse_share  # case × group
    cdef floats* residuals  # case × group
    cdef floats* history
    cdef float drift[HISTORY]
    cdef float* slack
    cdef uint8_t* seen_at  # the place in the history of each gene's last check
    cdef int32_t* due
    cdef floats* pulls  # of one block of genes

    def __init__(self, Design design, Loss loss, Py_ssize_t n_fits):
        cdef Py_ssize_t lane, i, genes = rounded_up(design.n_features, BLOCK)
        cdef double share
        self.design = design
        self.groups = rounded_up(n_fits * loss.n_outputs, FLOATS) // FLOATS
        cdef Py_ssize_t size = design.n * self.groups * sizeof(floats)
        self.scale = <floats*> self.reserve(genes * self.groups * sizeof(floats))
        self.inverse_share, self.residuals = <floats*> self.take(size), <floats*> self.take(size)
        self.history = <floats*> self.reserve(HISTORY * size)
        self.slack = <float*> self.take(genes * sizeof(float))
        self.seen_at = <uint8_t*> self.take(genes)
        self.due = <int32_t*> self.take((genes + BLOCK) * sizeof(int32_t))
        self.pulls = <floats*> self.take(BLOCK * self.groups * sizeof(floats))
        with nogil:
            for lane in range(n_fits * loss.n_outputs):
                for i in range(design.n):
                    share = loss.shares[lane // loss.n_outputs * loss.width + i]
                    self.cell(self.residuals, i, lane)[0] = share
                    self.cell(self.inverse_share, i, lane)[0] = 1 / share if share > 0 else 0
            self.find_scales()

    cdef inline float* cell(self, floats* matrix, Py_ssize_t row, Py_ssize_t lane) noexcept nogil:
        return <float*> (matrix + row * self.groups) + lane

    cdef void find_scales(self) noexcept nogil:
        """Standardise for each lane, whose weights are for now in `residuals`."""
        cdef const float* rows[BLOCK]
        cdef Py_ssize_t block, b, n = self.design.n
        cdef floats* scale
        for block in range(rounded_up(self.design.n_features, BLOCK) // BLOCK):
            for b in range(BLOCK):
                rows[b] = self.design.row(min(block * BLOCK + b, self.design.n_features))
            scale = self.scale + block * BLOCK * self.groups
            multiply_block(rows, self.residuals, n, self.groups, False, self.pulls)
            multiply_block(rows, self.residuals, n, self.groups, True, scale)
            for b in range(BLOCK * self.groups):
                scale[b] = inverse_sd(self.pulls[b], scale[b])

    cdef void show(self, Py_ssize_t fit, Loss loss, double lasso) noexcept nogil:
        """Take a fit's residuals. Centring them is the same as centring every gene."""
        cdef Py_ssize_t k, i, stride = self.groups * FLOATS
        cdef const double* residual
        cdef lanes sums
        cdef double excess, inverse = 1 / lasso
        cdef float* column
        for k in range(loss.n_outputs):
            residual, sums = each(loss.residual + k * loss.length), every(0)
            for i in range(loss.length):
                sums += in_lanes(residual)[i]
            excess, column = total(sums), self.cell(self.residuals, 0, fit * loss.n_outputs + k)
            for i in range(loss.n):
                column[i * stride] = (residual[i] - excess * each(loss.share)[i]) * inverse

    cdef Py_ssize_t list_all(self) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.design.n_genes):
            self.due[j] = j
        return self.design.n_genes

    cdef Py_ssize_t list_due(self) noexcept nogil:
        """Put in `due` the genes whose pull may have passed 1, and count them."""
        cdef Py_ssize_t size = self.design.n * self.groups, now = self.n_checks % HISTORY
        cdef Py_ssize_t past, g, i, j, count = 0
        cdef floats squares, gap, worst
        cdef const floats* earlier
        cdef const float* slack = self.slack
        cdef uint8_t* seen_at = self.seen_at
        cdef int32_t* due = self.due
        for past in range(min(self.n_checks, HISTORY)):
            earlier, worst = self.history + past * size, every_float(0)
            for g in range(self.groups):
                squares = every_float(0)
                for i in range(self.design.n):
                    j = i * self.groups + g
                    gap = self.residuals[j] - earlier[j]
                    squares += gap * gap * self.inverse_share[j]
                worst = larger_floats(worst, squares)
            self.drift[past] = sqrt(largest(worst))
        self.drift[now] = INFINITY  # about to be overwritten
        memcpy(self.history + now * size, self.residuals, size * sizeof(floats))
        self.n_checks += 1
        for j in range(self.design.n_genes):
            due[count] = j
            count += slack[j] < self.drift[seen_at[j]]
        for j in range(count):
            seen_at[due[j]] = now
        return count

    cdef inline void measure(self, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
        """Leave in `pulls` those of the block of due genes from `first`, and note their slack."""
        cdef const float* rows[BLOCK]
        cdef Py_ssize_t b, g, at, gene
        cdef floats worst
        for b in range(BLOCK):
            rows[b] = self.design.row(self.due[first + b])
            gene = self.due[min(first + BLOCK + b, count - 1)]
            prefetch(self.scale + gene * self.groups, 0, 3)
            for at in range(min(self.design.width // 16, 8)):
                prefetch(self.design.row(gene) + 16 * at, 0, 3)
        multiply_block(rows, self.residuals, self.design.n, self.groups, False, self.pulls)
        for b in range(min(BLOCK, count - first)):
            gene, worst = self.due[first + b], every_float(0)
            for g in range(self.groups):
                at = b * self.groups + g
                self.pulls[at] = (
                    float_magnitude(self.pulls[at]) * self.scale[gene * self.groups + g]
                )
                worst = larger_floats(worst, self.pulls[at])
            self.slack[gene] = 1 - largest(worst)
