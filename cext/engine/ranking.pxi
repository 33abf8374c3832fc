# The top of three univariate rankings, for a training set and all its inner folds in one pass
# over the matrix. A fold's class moments are the whole set's less those of its held-out rows.

cdef enum:
    WELCH, BSS_WSS, MEAN_DIFFERENCE, N_RANKINGS

cdef enum:
    MOMENTS = 2 * TILE_VECTORS

# A spread below this share of the raw sum of squares is rounding error.
cdef double ROUNDING = 1e-13

cdef struct Candidate:
    double score
    Py_ssize_t column

cdef struct Shortlist:
    Candidate* entries
    Py_ssize_t count, depth
    double bar  # a feature scoring below this cannot make the list


cdef inline bint outranks(Candidate a, Candidate b) noexcept nogil:
    return (a.score > b.score) | ((a.score == b.score) & (a.column < b.column))


cdef void bring_forward(
    Candidate* entries, Py_ssize_t count, Py_ssize_t top, bint in_order
) noexcept nogil:
    """Partial quicksort: put the best `top` entries first, the last of them in its place."""
    cdef Candidate pivot, entry
    cdef Py_ssize_t i, ahead
    while count > 1 and top > 0:
        pivot = entries[count // 2]
        entries[count // 2] = entries[count - 1]
        ahead = 0
        for i in range(count - 1):  # no branch here: it would be mispredicted half the time
            entry = entries[i]
            entries[i] = entries[ahead]
            entries[ahead] = entry
            ahead += outranks(entry, pivot)
        entries[count - 1] = entries[ahead]
        entries[ahead] = pivot
        if ahead >= top:
            count = ahead
            continue
        if in_order:
            bring_forward(entries, ahead, ahead, True)
        entries += ahead + 1
        count -= ahead + 1
        top -= ahead + 1


cdef inline void nominate(
    Shortlist* shortlist, lanes signal, lanes noise, unsigned varying, Py_ssize_t first_column
) noexcept nogil:
    """Add the lanes whose signal / noise passes the bar; raise the bar when the list is full."""
    cdef unsigned passing = varying & lanes_above(signal, noise * every(shortlist.bar))
    cdef lanes score
    cdef int lane
    if not passing:
        return
    score = signal / noise
    while passing:
        lane = lowest_bit(passing)
        passing &= passing - 1
        shortlist.entries[shortlist.count] = Candidate(each(&score)[lane], first_column + lane)
        shortlist.count += 1
    if shortlist.count >= 2 * shortlist.depth:
        bring_forward(shortlist.entries, shortlist.count, shortlist.depth, False)
        shortlist.count = shortlist.depth
        shortlist.bar = shortlist.entries[shortlist.depth - 1].score * (1 - 1e-12)


cdef inline void rank_tile(
    const lanes* whole, const lanes* held_out, double n0, double n1,
    Shortlist* shortlists, Py_ssize_t first_column, Py_ssize_t n_features,
) noexcept nogil:
    """Score one fold, up to constant factors. Whole-number data stay exact, so ties stay ties."""
    cdef lanes zero = every(0)
    cdef lanes welch0 = every(1 / (n0 * n0 * max(n0 - 1, 1))), pooled0 = every(1 / n0)
    cdef lanes welch1 = every(1 / (n1 * n1 * max(n1 - 1, 1))), pooled1 = every(1 / n1)
    cdef lanes sum0, sum1, squares0, squares1, spread0, spread1, signal, floor
    cdef Py_ssize_t v, column
    cdef unsigned varying
    for v in range(TILE_VECTORS):
        column = first_column + v * LANES
        if column >= n_features:
            return
        squares0 = whole[TILE_VECTORS + v]
        squares1 = whole[MOMENTS + TILE_VECTORS + v]
        floor = (squares0 + squares1) * every(ROUNDING * (n0 + n1))
        sum0 = whole[v] - held_out[v]
        sum1 = whole[MOMENTS + v] - held_out[MOMENTS + v]
        spread0 = (squares0 - held_out[TILE_VECTORS + v]) * every(n0) - sum0 * sum0
        spread1 = (squares1 - held_out[MOMENTS + TILE_VECTORS + v]) * every(n1) - sum1 * sum1
        spread0 = if_above(spread0, floor, spread0, zero)
        spread1 = if_above(spread1, floor, spread1, zero)
        signal = sum1 * every(n0) - sum0 * every(n1)
        signal = signal * signal
        varying = lanes_above(signal + spread0 + spread1, floor)
        varying &= (1 << min(n_features - column, <Py_ssize_t> LANES)) - 1
        nominate(&shortlists[WELCH], signal, spread0 * welch0 + spread1 * welch1, varying, column)
        nominate(
            &shortlists[BSS_WSS], signal, spread0 * pooled0 + spread1 * pooled1, varying, column
        )
        nominate(&shortlists[MEAN_DIFFERENCE], signal, every(1), varying, column)


def rank_features(
    const double[:, ::1] values,
    const uint8_t[::1] positive,
    const int32_t[::1] weights,
    const int32_t[:, ::1] fold_weights,
    const Py_ssize_t[::1] depths,
):
    """The best columns by Welch's t, BSS/WSS and mean difference: ranking × fold × place.

    Each row of `fold_weights` is `weights` with some cases zeroed. A ranking holds its first
    `depths[ranking]` places, and -1 where the varying features run out.
    """
    cdef Py_ssize_t n_features = values.shape[0], n_folds = fold_weights.shape[0]
    cdef Py_ssize_t deepest = max(depths), n_rows = 0, end = 0
    cdef Py_ssize_t i, fold, label, cell, ranking, first
    cdef Workspace space = Workspace()
    cdef int32_t* rows = <int32_t*> space.take(weights.shape[0] * sizeof(int32_t))
    cdef double* weight = <double*> space.take(weights.shape[0] * sizeof(double))
    for i in range(weights.shape[0]):
        if weights[i]:
            rows[n_rows], weight[n_rows] = i, weights[i]
            n_rows += 1

    # A cell is one class of a fold's held-out rows; the last two cells are the whole classes.
    cdef int32_t[::1] members = np.empty((n_folds + 1) * n_rows + 1, np.int32)
    cdef Py_ssize_t[::1] starts = np.zeros(2 * n_folds + 3, np.intp)
    cdef double[::1] n_training = np.zeros(2 * n_folds + 2)
    cdef Shortlist* shortlists = <Shortlist*> space.take(n_folds * N_RANKINGS * sizeof(Shortlist))
    cdef Candidate* entries = <Candidate*> space.take(
        n_folds * (2 * sum(depths) + N_RANKINGS * LANES) * sizeof(Candidate)
    )
    cdef lanes* tile = space.take_lanes(n_rows * TILE_VECTORS)
    cdef lanes* moments = space.take_lanes((2 * n_folds + 2) * MOMENTS)
    cdef int32_t columns[TILE]
    cdef Shortlist* shortlist
    result = np.full((N_RANKINGS, n_folds, deepest), -1, np.int32)
    cdef int32_t[:, :, ::1] best = result

    with nogil:
        for cell in range(2 * n_folds + 2):
            fold, label = cell // 2, cell % 2
            for i in range(n_rows):
                if positive[rows[i]] != label:
                    continue
                if fold < n_folds and fold_weights[fold, rows[i]]:
                    n_training[cell] += weight[i]
                else:
                    members[end] = i
                    end += 1
            starts[cell + 1] = end
        for i in range(n_folds * N_RANKINGS):
            ranking = i % N_RANKINGS
            shortlists[i] = Shortlist(
                entries, 0, depths[ranking], -1 if depths[ranking] else INFINITY
            )
            entries += 2 * depths[ranking] + LANES

        first = 0
        while first < n_features:
            for i in range(TILE):
                columns[i] = first + i
            load_tile(values, columns, n_features - first, rows, n_rows, tile)
            for cell in range(2 * n_folds + 2):
                tile_moments(
                    tile, &members[starts[cell]], starts[cell + 1] - starts[cell], weight,
                    &moments[cell * MOMENTS],
                )
            for fold in range(n_folds):
                for i in range(fold * TILE // n_folds, (fold + 1) * TILE // n_folds):
                    request(values, min(first + TILE + i, n_features - 1), rows[n_rows - 1])
                rank_tile(
                    &moments[2 * n_folds * MOMENTS], &moments[2 * fold * MOMENTS],
                    n_training[2 * fold], n_training[2 * fold + 1],
                    &shortlists[fold * N_RANKINGS], first, n_features,
                )
            first += TILE

        for fold in range(n_folds):
            for ranking in range(N_RANKINGS):
                shortlist = &shortlists[fold * N_RANKINGS + ranking]
                end = min(shortlist.count, shortlist.depth)
                bring_forward(shortlist.entries, shortlist.count, end, True)
                for i in range(end):
                    best[ranking, fold, i] = shortlist.entries[i].column
    return result
