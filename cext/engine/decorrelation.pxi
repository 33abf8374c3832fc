# The walk down a ranking that keeps uncorrelated features (seeds) and notes who follows which.

@cython.final
cdef class Walk(Workspace):
    cdef Py_ssize_t n_rows
    cdef int32_t* rows
    cdef int32_t* in_order
    cdef double* weight
    cdef double* seeds  # seed × row: weight × centred value, over the seed's norm
    cdef lanes* tile
    cdef lanes* norm

    def __init__(self, Py_ssize_t n_samples, Py_ssize_t n_seeds):
        self.rows = <int32_t*> self.take(n_samples * sizeof(int32_t))
        self.in_order = <int32_t*> self.take(n_samples * sizeof(int32_t))
        self.weight = <double*> self.take(n_samples * sizeof(double))
        self.seeds = <double*> self.take(n_seeds * n_samples * sizeof(double))
        self.tile = self.take_lanes(n_samples * TILE_VECTORS)
        self.norm = self.take_lanes(TILE_VECTORS)

    cdef void start(self, const int32_t[::1] weights) noexcept nogil:
        cdef Py_ssize_t i
        self.n_rows = 0
        for i in range(weights.shape[0]):
            self.in_order[i] = i
            if weights[i]:
                self.rows[self.n_rows], self.weight[self.n_rows] = i, weights[i]
                self.n_rows += 1

    cdef void centre_tile(self) noexcept nogil:
        cdef lanes moments[MOMENTS]
        cdef lanes mean
        cdef double total = 0
        cdef Py_ssize_t i, v
        for i in range(self.n_rows):
            total += self.weight[i]
        tile_moments(self.tile, self.in_order, self.n_rows, self.weight, moments)
        for v in range(TILE_VECTORS):
            mean = moments[v] / every(total)
            self.norm[v] = root(moments[TILE_VECTORS + v] - mean * moments[v])
            for i in range(self.n_rows):
                self.tile[i * TILE_VECTORS + v] -= mean

    cdef void add_seed(self, Py_ssize_t seed, Py_ssize_t lane) noexcept nogil:
        cdef double scale = 1 / each(self.norm)[lane]
        cdef Py_ssize_t i
        for i in range(self.n_rows):
            self.seeds[seed * self.n_rows + i] = (
                each(self.tile)[i * TILE + lane] * self.weight[i] * scale
            )

    cdef unsigned followers(self, Py_ssize_t seed, double limit, lanes* products) noexcept nogil:
        """The tile's features whose absolute correlation with the seed exceeds the limit."""
        cdef const double* x = &self.seeds[seed * self.n_rows]
        cdef const lanes* tile = self.tile
        cdef lanes sums[2 * TILE_VECTORS]  # even and odd rows apart, to keep the adders busy
        cdef Py_ssize_t i, v, last = self.n_rows - 1
        cdef unsigned found = 0
        for v in range(2 * TILE_VECTORS):
            sums[v] = every(0)
        for i in range(0, last, 2):
            for v in range(2 * TILE_VECTORS):
                sums[v] += tile[i * TILE_VECTORS + v] * every(x[i + v // TILE_VECTORS])
        for v in range(TILE_VECTORS):
            products[v] = sums[v] + sums[TILE_VECTORS + v]
            if self.n_rows % 2:
                products[v] += tile[last * TILE_VECTORS + v] * every(x[last])
            found |= lanes_above(magnitude(products[v]), self.norm[v] * every(limit)) << v * LANES
        return found


def decorrelate(
    const double[:, ::1] values,
    const int32_t[:, ::1] fold_weights,
    const int32_t[:, ::1] ranking,
    Py_ssize_t n_seeds,
    Py_ssize_t pool,
    double limit,
):
    """Find each fold's first `n_seeds` seeds, and their followers among the top `pool`.

    Returns the seeds' columns (fold × seed, -1 where the ranking ran out), and each metagene's
    terms as columns, slots and coefficients (fold × term; a column of -1 ends the list).
    """
    cdef Py_ssize_t n_folds = ranking.shape[0], n_terms = pool + n_seeds
    results = (
        np.full((n_folds, n_seeds), -1, np.int32),
        np.full((n_folds, n_terms), -1, np.int32),
        np.zeros((n_folds, n_terms), np.int32),
        np.zeros((n_folds, n_terms)),
    )
    cdef int32_t[:, ::1] seed_columns = results[0], columns = results[1], slots = results[2]
    cdef double[:, ::1] coefficients = results[3]
    cdef double[::1] family_size = np.empty(n_seeds)
    cdef Walk walk = Walk(fold_weights.shape[1], n_seeds)
    cdef lanes products[TILE_VECTORS]
    cdef Py_ssize_t fold, ranked, first, count, kept, seed, lane, term, own
    cdef Py_ssize_t last_row = fold_weights.shape[1] - 1
    cdef unsigned waiting, following

    with nogil:
        for fold in range(n_folds):
            walk.start(fold_weights[fold])
            family_size[:] = 0
            ranked = ranking.shape[1]
            while ranked and ranking[fold, ranked - 1] < 0:
                ranked -= 1
            first = kept = term = 0
            while first < ranked and (kept < n_seeds or first < pool):
                count = min(ranked - first, <Py_ssize_t> TILE)
                load_tile(values, &ranking[fold, first], count, walk.rows, walk.n_rows, walk.tile)
                walk.centre_tile()
                waiting = (<uint64_t> 1 << count) - 1
                for seed in range(n_seeds):
                    if not waiting:
                        break
                    if seed < TILE and first + TILE + seed < ranked:
                        request(values, ranking[fold, first + TILE + seed], last_row)
                    own = -1
                    following = 0
                    if seed == kept:
                        own = lowest_bit(waiting)
                        following = 1u << own
                        walk.add_seed(seed, own)
                        seed_columns[fold, seed] = ranking[fold, first + own]
                        kept += 1
                    following |= waiting & walk.followers(seed, limit, products)
                    waiting &= ~following
                    while following:
                        lane = lowest_bit(following)
                        following &= following - 1
                        if first + lane < pool or lane == own:
                            columns[fold, term] = ranking[fold, first + lane]
                            slots[fold, term] = seed
                            coefficients[fold, term] = copysign(1, each(products)[lane])
                            family_size[seed] += 1
                            term += 1
                first += TILE
            for count in range(term):
                coefficients[fold, count] /= family_size[slots[fold, count]]
    return results
