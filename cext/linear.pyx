"""Linear scores that have the same bits for equal samples, in any memory order or company."""

cdef enum:
    SAMPLES_ABREAST = 16  # of a matrix whose rows are contiguous


def add_terms(
    const double[:, :] matrix, const double[:] centre, const double[:] slopes, double[::1] scores
):
    """Add (value − centre) × slope to each sample's score, one column after another."""
    cdef Py_ssize_t n = matrix.shape[0], first = 0, i, j
    cdef bint by_column = matrix.strides[0] == sizeof(double)
    cdef const double* column
    cdef double origin, slope
    if not matrix.shape[1] == centre.shape[0] == slopes.shape[0] or scores.shape[0] != n:
        raise ValueError(f"the model has {slopes.shape[0]:,} inputs, but got {matrix.shape[1]:,}")
    with nogil:
        while first < n:
            for j in range(matrix.shape[1]):
                origin, slope = centre[j], slopes[j]
                if by_column:
                    column = &matrix[0, j]
                    for i in range(n):
                        scores[i] += (column[i] - origin) * slope
                else:
                    for i in range(first, min(first + SAMPLES_ABREAST, n)):
                        scores[i] += (matrix[i, j] - origin) * slope
            first += n if by_column else SAMPLES_ABREAST
