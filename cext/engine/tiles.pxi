# A tile holds a few features of the training rows, a feature in each lane.

cdef enum:
    TILE_VECTORS = 4
    TILE = 4 * LANES


cdef inline void request(
    const double[:, ::1] values, Py_ssize_t column, Py_ssize_t last_row
) noexcept nogil:
    """Have a feature fetched from memory while other work goes on."""
    cdef Py_ssize_t row
    for row in range(0, last_row + 1, 8):
        prefetch(&values[column, row], 0, 2)


cdef void load_tile(
    const double[:, ::1] values, const int32_t* columns, Py_ssize_t n_columns,
    const int32_t* rows, Py_ssize_t n_rows, lanes* tile,
) noexcept nogil:
    """Fill tile[row, feature], less the first row, so that a large offset costs no digits."""
    cdef const double* source[LANES]
    cdef double* target
    cdef Py_ssize_t v, lane, i, row
    for v in range(TILE_VECTORS):
        for lane in range(LANES):
            source[lane] = &values[columns[min(v * LANES + lane, n_columns - 1)], 0]
        for i in range(n_rows):
            row = rows[i]
            target = each(&tile[i * TILE_VECTORS + v])
            for lane in range(LANES):
                target[lane] = source[lane][row]
    for i in range(n_rows - 1, -1, -1):
        for v in range(TILE_VECTORS):
            tile[i * TILE_VECTORS + v] -= tile[v]


cdef inline void tile_moments(
    const lanes* tile, const int32_t* members, Py_ssize_t count, const double* weight, lanes* out
) noexcept nogil:
    """Weighted sums, then weighted sums of squares, over some of a tile's rows."""
    cdef lanes sums[TILE_VECTORS]
    cdef lanes squares[TILE_VECTORS]
    cdef lanes x, weighted
    cdef Py_ssize_t v, i, row
    for v in range(TILE_VECTORS):
        sums[v] = every(0)
        squares[v] = every(0)
    for i in range(count):
        row = members[i]
        for v in range(TILE_VECTORS):
            x = tile[row * TILE_VECTORS + v]
            weighted = x * every(weight[row])
            sums[v] += weighted
            squares[v] += weighted * x
    for v in range(TILE_VECTORS):
        out[v] = sums[v]
        out[TILE_VECTORS + v] = squares[v]
