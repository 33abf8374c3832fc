# A batch: the standardised data of several fits, one in each lane, and room for their scores.

@cython.final
cdef class Batch(Workspace):
    # Rows run: negatives, positives, test cases. Lanes with fewer rows are padded at weight 0.
    cdef Py_ssize_t n_negative, n_train, n_test, n_rows
    cdef Py_ssize_t n_features, n_sizes, n_lanes
    cdef const Py_ssize_t* sizes  # rising numbers of features, covariates included
    cdef lanes* ones  # the intercept's column, which lies just before the first feature
    cdef lanes* features  # feature × row
    cdef lanes* weight
    cdef lanes* sample  # each row's number in the whole matrix
    cdef lanes* centre
    cdef lanes* scale  # 1 / SD, and 0 for a feature that is constant or absent
    cdef lanes* scores  # classifier × size × test case
    cdef Py_ssize_t n_samples
    cdef int32_t* rows
    cdef double* combined
    cdef const uint8_t* stop

    def __init__(
        self, Py_ssize_t n_negative, Py_ssize_t n_positive, Py_ssize_t n_test,
        Py_ssize_t n_samples, Py_ssize_t n_classifiers, const Py_ssize_t[::1] sizes,
    ):
        self.n_negative, self.n_train, self.n_test = n_negative, n_negative + n_positive, n_test
        self.n_rows, self.n_samples = self.n_train + n_test, n_samples
        self.sizes, self.n_sizes = &sizes[0], sizes.shape[0]
        self.n_features = sizes[self.n_sizes - 1]
        self.ones = self.take_lanes((self.n_features + BLOCK) * self.n_rows)
        self.features = self.ones + self.n_rows
        for i in range(self.n_rows):
            self.ones[i] = every(1)
        self.weight = self.take_lanes(self.n_train)
        self.sample = self.take_lanes(self.n_train)
        self.centre = self.take_lanes(self.n_features)
        self.scale = self.take_lanes(self.n_features)
        self.scores = self.take_lanes(n_classifiers * self.n_sizes * n_test)
        self.rows = <int32_t*> self.take(self.n_rows * sizeof(int32_t))
        self.combined = <double*> self.take(self.n_features * n_samples * sizeof(double))

    cdef inline lanes* feature(self, Py_ssize_t j) noexcept nogil:
        return self.features + j * self.n_rows

    cdef inline lanes* scores_of(self, Py_ssize_t classifier, Py_ssize_t size) noexcept nogil:
        return self.scores + (classifier * self.n_sizes + size) * self.n_test

    cdef inline bint stopped(self) noexcept nogil:
        return (<volatile uint8_t*> self.stop)[0]

    cdef void choose_rows(
        self, Py_ssize_t lane, const uint8_t[::1] positive, const int32_t[::1] weights,
        const int32_t[::1] test_rows,
    ) noexcept nogil:
        cdef Py_ssize_t i, at, filler = 0
        cdef Py_ssize_t[2] next_row = [0, self.n_negative]
        while not weights[filler]:
            filler += 1
        for at in range(self.n_train):
            self.rows[at] = filler
            each(&self.weight[at])[lane] = 0
        for i in range(weights.shape[0]):
            if weights[i]:
                at = next_row[positive[i]]
                next_row[positive[i]] += 1
                self.rows[at] = i
                each(&self.weight[at])[lane] = weights[i]
                each(&self.sample[at])[lane] = i
        for i in range(self.n_test):
            self.rows[self.n_train + i] = test_rows[i] if test_rows[i] >= 0 else filler

    cdef void fill(
        self, Py_ssize_t lane, const double[:, ::1] values, Py_ssize_t n_covariates,
        const int32_t[::1] columns, const int32_t[::1] slots, const double[::1] coefficients,
    ) noexcept nogil:
        """Build one signature's features for the chosen rows, after the covariates."""
        cdef Py_ssize_t n = self.n_samples, term, i, j
        cdef const int32_t* rows = self.rows
        cdef const double* source
        cdef double* target
        cdef double coefficient
        memset(self.combined, 0, self.n_features * n * sizeof(double))
        for j in range(n_covariates):
            source = &values[values.shape[0] - n_covariates + j, 0]
            memcpy(self.combined + j * n, source, n * sizeof(double))
        for term in range(columns.shape[0]):
            if columns[term] < 0:
                break
            j = n_covariates + slots[term]
            if j < self.n_features:
                source, target = &values[columns[term], 0], self.combined + j * n
                coefficient = coefficients[term]
                for i in range(n):
                    target[i] += coefficient * source[i]
        for j in range(self.n_features):
            source, target = self.combined + j * n, each(self.feature(j)) + lane
            for i in range(self.n_rows):
                target[i * LANES] = source[rows[i]]

    cdef void standardise(self) noexcept nogil:
        cdef lanes zero = every(0), total = dot(self.weight, self.ones, self.n_train)
        cdef lanes origin, mean, squares, gap, scale
        cdef lanes* x
        cdef Py_ssize_t i, j
        for j in range(self.n_features):
            x = self.feature(j)
            origin, mean, squares = x[0], zero, zero  # a constant feature becomes exactly 0
            for i in range(self.n_train):
                gap = x[i] - origin
                mean += self.weight[i] * gap
                squares += self.weight[i] * gap * gap
            squares -= mean * mean / total
            mean = origin + mean / total
            scale = if_above(squares, zero, root((total - every(1)) / squares), zero)
            for i in range(self.n_rows):
                x[i] = (x[i] - mean) * scale
            self.centre[j], self.scale[j] = mean, scale


cdef class Family(Workspace):
    """Classifiers of one kind, which share work. Each has an output and two parameters."""

    cdef Batch batch
    cdef Py_ssize_t count
    cdef Py_ssize_t[::1] outputs
    cdef double[:, ::1] settings

    def __init__(self, Batch batch, outputs, settings):
        self.batch, self.count = batch, len(outputs)
        self.outputs = np.array(outputs, np.intp)
        self.settings = np.array(settings, np.float64)
        self.allocate()

    cdef int allocate(self) except -1:
        raise NotImplementedError

    cdef void run(self) noexcept nogil:
        """Write the batch's scores for every classifier of the family, at every size."""

    def parameters(self):
        """The last classifier's fit in the first lane, at the largest size."""
        return {}


cdef first_lane(const lanes* vectors, Py_ssize_t count):
    return np.array([each(&vectors[i])[0] for i in range(count)])
