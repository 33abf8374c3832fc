# Trees on bootstrap samples of patients. A row of weight w stands for w copies of a sample.

def grow_forest(
    matrix, codes, const int32_t[::1] weights, const int32_t[::1] patients,
    const double[:, ::1] targets, Py_ssize_t trees, Py_ssize_t leaf_size, Py_ssize_t candidates,
    uint64_t seed, follow_up=None,
):
    """The nodes; by row, the summed values of the trees that left it out; and their number.

    `patients` numbers the rows' patients from 0. A leaf holds its mean target. With `follow_up` it
    holds its Nelson-Aalen cumulative hazard, summed over a grid of times. That is: the rows, latest
    first; their times; and for each, how many of the grid's times its event reaches, if it has one.
    """
    cdef Py_ssize_t n = weights.shape[0], outputs = targets.shape[1]
    cdef Py_ssize_t tree, i, k, row, own, inside, outside
    cdef bint survival = follow_up is not None
    cdef const int32_t[::1] order
    cdef const double[::1] time, reach
    order, time, reach = follow_up or (np.arange(n, dtype=np.int32), None, None)
    cdef int32_t[::1] draws = np.empty(np.max(patients) + 1, np.int32)
    cdef double weight
    cdef int32_t[::1] left_out = np.empty(n, np.int32), leaves = np.empty(n, np.int32)
    cdef int32_t[::1] roots = np.empty(trees, np.int32), votes = np.zeros(n, np.int32)
    cdef double[:, ::1] sums = np.zeros((n, outputs))
    cdef Grower grower = Grower(
        matrix, codes, MOST_BINS, outputs, candidates, n, leaf_size, 0, seed
    )
    grower.make_room(trees, int(np.sum(weights)) // leaf_size)

    with nogil:
        for tree in range(trees):
            memset(&draws[0], 0, draws.shape[0] * sizeof(int32_t))
            for i in range(draws.shape[0]):
                draws[draw_below(&grower.random, draws.shape[0])] += 1
            inside = outside = 0
            for i in range(n):
                row = order[i]
                grower.rows[inside] = left_out[outside] = row
                weight = <double> weights[row] * draws[patients[row]]
                grower.tallies[inside, SIZE], grower.tallies[inside, WEIGHT] = weights[row], weight
                for k in range(outputs):
                    grower.tallies[inside, TARGETS + k] = weight * targets[row, k]
                inside += weight > 0
                outside += (weight == 0) & (weights[row] > 0)

            roots[tree] = grower.grow(inside)
            for i in range(roots[tree], grower.size):
                own = i - roots[tree]
                if grower.columns[i] >= 0:
                    continue
                if survival:
                    grower.values[i, 0] = mortality(grower, own, &time[0], &reach[0])
                    continue
                for k in range(outputs):
                    grower.values[i, k] = (
                        grower.totals[own, TARGETS + k] / grower.totals[own, WEIGHT]
                    )

            grower.walk(roots[tree], &left_out[0], outside, &leaves[0])
            for i in range(outside):
                votes[left_out[i]] += 1
                for k in range(outputs):
                    sums[left_out[i], k] += grower.values[leaves[i], k]
    return grower.nodes(roots), np.asarray(sums), np.asarray(votes)


cdef double mortality(
    Grower grower, Py_ssize_t own, const double* time, const double* reach
) noexcept nogil:
    cdef double at_risk = 0, tied = 0, total = 0
    cdef Py_ssize_t end = grower.ends[own], i, row
    for i in range(grower.starts[own], end):
        row = grower.rows[i]
        at_risk += grower.tallies[i, WEIGHT]
        tied += grower.tallies[i, WEIGHT] * reach[row]
        if i + 1 == end or time[grower.rows[i + 1]] != time[row]:
            total += tied / at_risk
            tied = 0
    return total
