# Linear algebra on a small matrix in each lane. Matrices are symmetric or triangular; only
# the lower half is used, in rows `stride` apart.

cdef enum:
    BLOCK = 3  # 3 × 3 sums fit AVX2's 16 registers; Cython wants it spelled out as a loop's step

# Keeps a fit finite where a feature separates the classes with no spread.
cdef double LEAST_VARIANCE = 1e-12


cdef inline void cross_products(
    const lanes* x, Py_ssize_t x_stride, Py_ssize_t n_rows, Py_ssize_t k, const lanes* weight,
    lanes* out, Py_ssize_t stride, Py_ssize_t known=0,
) noexcept nogil:
    """out = X'WX, for k rounded up to whole blocks. Its first `known` rows are there already."""
    cdef lanes sums[BLOCK * BLOCK]
    cdef lanes weighted[BLOCK]
    cdef lanes other
    cdef Py_ssize_t first, a, b, i, r, c
    for first in range(0, max(n_rows, 1), 64):  # few enough rows to stay in the nearest cache
        for a in range(known - known % 3, k, 3):
            for b in range(0, a + 1, 3):
                for r in range(BLOCK):
                    for c in range(BLOCK):
                        sums[r * BLOCK + c] = out[(a + r) * stride + b + c] if first else every(0)
                for i in range(first, min(first + 64, n_rows)):
                    for r in range(BLOCK):
                        weighted[r] = x[(a + r) * x_stride + i] * weight[i]
                    for c in range(BLOCK):
                        other = x[(b + c) * x_stride + i]
                        for r in range(BLOCK):
                            sums[r * BLOCK + c] += weighted[r] * other
                for r in range(BLOCK):
                    for c in range(BLOCK):
                        out[(a + r) * stride + b + c] = sums[r * BLOCK + c]


cdef void cholesky(lanes* matrix, Py_ssize_t k, Py_ssize_t stride) noexcept nogil:
    """Factor in place, leaving reciprocals on the diagonal. A leading block factors its own."""
    cdef lanes sums[BLOCK]
    cdef lanes reciprocal
    cdef lanes* row
    cdef Py_ssize_t i, j, m, r
    for j in range(k):
        row = matrix + j * stride
        reciprocal = every(1) / root(larger(row[j] - dot(row, row, j), every(LEAST_VARIANCE)))
        row[j] = reciprocal
        for i in range(j + 1, k, 3):  # may spill into the spare rows below the matrix
            for r in range(BLOCK):
                sums[r] = matrix[(i + r) * stride + j]
            for m in range(j):
                for r in range(BLOCK):
                    sums[r] -= matrix[(i + r) * stride + m] * row[m]
            for r in range(BLOCK):
                matrix[(i + r) * stride + j] = sums[r] * reciprocal if i + r < k else every(0)


cdef inline void solve_forward(
    const lanes* factor, Py_ssize_t k, Py_ssize_t stride, lanes* x
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(k):
        x[j] = (x[j] - dot(factor + j * stride, x, j)) * factor[j * stride + j]


cdef inline void solve_backward(
    const lanes* factor, Py_ssize_t k, Py_ssize_t stride, lanes* x
) noexcept nogil:
    cdef lanes value
    cdef Py_ssize_t i, j
    for j in range(k - 1, -1, -1):
        value = x[j] * factor[j * stride + j]
        x[j] = value
        for i in range(j):
            x[i] -= factor[j * stride + i] * value


cdef inline void combine(
    const lanes* x, Py_ssize_t x_stride, Py_ssize_t n_rows, Py_ssize_t k,
    const lanes* coefficients, lanes* out,
) noexcept nogil:
    """out = X coefficients."""
    cdef lanes sums[4]
    cdef Py_ssize_t i, j, r, whole = n_rows - n_rows % 4
    for i in range(0, whole, 4):
        for r in range(4):
            sums[r] = every(0)
        for j in range(k):
            for r in range(4):
                sums[r] += x[j * x_stride + i + r] * coefficients[j]
        for r in range(4):
            out[i + r] = sums[r]
    for i in range(whole, n_rows):
        sums[0] = every(0)
        for j in range(k):
            sums[0] += x[j * x_stride + i] * coefficients[j]
        out[i] = sums[0]


cdef inline void score_linearly(
    Batch batch, Py_ssize_t output, Py_ssize_t size, const lanes* coefficients
) noexcept nogil:
    """Score the test cases with an intercept and one coefficient for each feature."""
    combine(
        batch.ones + batch.n_train, batch.n_rows, batch.n_test, batch.sizes[size] + 1,
        coefficients, batch.scores_of(output, size),
    )
