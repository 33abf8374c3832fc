# The training cases of one resample, standardised. Held-out cases are never read.

@cython.final
cdef class Design(Workspace):
    """Standardise `values[:, cases]`, whose last `n_free` rows are never penalised.

    `standard` is features × cases in single precision; `scale` is 1 / SD, and 0 for a constant.
    """

    cdef readonly object standard, centre, scale
    cdef readonly Py_ssize_t n, n_genes, n_features
    cdef Py_ssize_t width
    cdef float* first_row  # after the features comes a row of ones, for the intercept

    def __init__(
        self, const double[:, ::1] values, const Py_ssize_t[::1] cases,
        const double[::1] weights, Py_ssize_t n_free,
    ):
        cdef Py_ssize_t i, j
        self.n, self.n_features = cases.shape[0], values.shape[0]
        self.n_genes, self.width = self.n_features - n_free, rounded_up(self.n, FLOATS)
        # NumPy asks for huge pages, which halves the cost of first touching a large matrix.
        size = (self.n_features + 1) * self.width
        memory = np.empty(size + 16, np.float32)
        memory = memory[-memory.ctypes.data % 64 // 4:][:size].reshape(-1, self.width)
        memory[self.n_features] = 1
        self.standard = memory[:self.n_features, :self.n]
        self.centre, self.scale = np.empty((2, self.n_features))
        cdef float[:, ::1] rows = memory
        cdef double[::1] centre = self.centre, scale = self.scale
        cdef double* share = <double*> self.take(self.width * sizeof(double))
        cdef double* gaps = <double*> self.take(self.width * sizeof(double))
        cdef double weight = np.sum(weights)
        self.first_row = &rows[0, 0]
        with nogil:
            for i in range(self.n):
                share[i] = weights[i] / weight
            for j in range(self.n_features):
                self.fill(j, &values[j, 0], &cases[0], share, gaps, &centre[j], &scale[j])

    cdef inline float* row(self, Py_ssize_t j) noexcept nogil:
        return self.first_row + j * self.width

    cdef inline void fill(
        self, Py_ssize_t j, const double* source, const Py_ssize_t* cases, const double* share,
        double* gaps, double* centre, double* scale,
    ) noexcept nogil:
        cdef double origin = source[cases[0]]  # a constant feature becomes exactly 0
        cdef Py_ssize_t i, n = self.n, width = self.width
        cdef lanes squares = every(0), gap
        cdef float* row = self.row(j)
        for i in range(n):
            gaps[i] = source[cases[i]] - origin
        cdef double mean = total(dot(in_lanes(share), in_lanes(gaps), width // LANES))
        for i in range(width // LANES):
            gap = in_lanes(gaps)[i] - every(mean)
            squares += in_lanes(share)[i] * gap * gap
        cdef double variance = total(squares)
        cdef double factor = 1 / sqrt(variance) if variance > 0 else 0
        for i in range(width):
            row[i] = <float> ((gaps[i] - mean) * factor)
        centre[0], scale[0] = origin + mean, factor
