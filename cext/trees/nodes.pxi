# Trees as arrays of nodes, laid out as in `TreeRule`, and the walk from a root to a leaf.

cdef enum:
    WALKERS = 8  # rows that descend together, so that no load waits for the one before


cdef inline void find_leaves(
    const double[:, :] matrix, const int32_t* columns, const double* thresholds,
    const int32_t* children, int32_t root, const int32_t* rows, Py_ssize_t count, int32_t* leaves,
) noexcept nogil:
    cdef int32_t at[WALKERS]
    cdef Py_ssize_t row[WALKERS]
    cdef Py_ssize_t first = 0, k
    cdef int32_t node, splits, moving, child
    while first < count:
        for k in range(WALKERS):
            at[k], row[k] = root, rows[min(first + k, count - 1)]
        moving = True
        while moving:
            moving = False
            for k in range(WALKERS):
                node = at[k]
                splits = ~(columns[node] >> 31)  # a mask: a branch would be mispredicted
                child = children[node] + (matrix[row[k], columns[node] & splits] > thresholds[node])
                at[k] = node + ((child - node) & splits)
                moving |= splits
        for k in range(min(count - first, <Py_ssize_t> WALKERS)):
            leaves[first + k] = at[k]
        first += WALKERS


def sum_leaves(
    const double[:, :] matrix, const int32_t[::1] roots, const int32_t[::1] columns,
    const double[::1] thresholds, const int32_t[::1] children, const double[:, ::1] values,
):
    """Samples × outputs. The trees may come from a file, so they are checked first."""
    cdef Py_ssize_t n = matrix.shape[0], size = columns.shape[0], tree, i, k
    cdef bint sound = thresholds.shape[0] == children.shape[0] == values.shape[0] == size
    cdef int32_t widest = 0
    for i in range(size if sound else 0):
        sound &= columns[i] < 0 or i < children[i] < size - 1
        widest = max(widest, columns[i])
    for tree in range(roots.shape[0]):
        sound &= 0 <= roots[tree] < size
    if not sound:
        raise ValueError("the model's trees are damaged; use another copy of the model")
    if widest >= matrix.shape[1]:
        raise ValueError(f"the trees use input {widest + 1:,}, but got {matrix.shape[1]:,} inputs")
    result = np.zeros((n, values.shape[1]))
    cdef double[:, ::1] total = result
    cdef int32_t[::1] rows = np.arange(n, dtype=np.int32), leaves = np.empty(n, np.int32)
    with nogil:
        for tree in range(roots.shape[0] if n else 0):
            find_leaves(
                matrix, &columns[0], &thresholds[0], &children[0], roots[tree], &rows[0], n,
                &leaves[0],
            )
            for k in range(values.shape[1]):
                for i in range(n):
                    total[i, k] += values[leaves[i], k]
    return result
