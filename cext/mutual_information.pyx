# cython: cpow=True
"""B-spline mutual information (6 bins, order 3) between one vector and many genes.

A vector is scaled to t in [0, 4], with knots at the integers. The six B-splines span the same
space as the powers 1, t, t², (t−1)₊², (t−2)₊², (t−3)₊², which need no branch or table look-up.
So the loops sum products of powers, for LANES genes at once, and a change of basis then turns
those 6 × 6 moments into the joint histogram. Genes are packed as blocks × samples × LANES.
"""

from libc.math cimport fabs
from libc.string cimport memset


cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef extern from "mutual_information.h" nogil:
    void vo_prefetch(const void* address)
    double vo_log(double x)

cdef enum:
    LANES = 8
    BINS = 6
    SPANS = 4
    ORDER = 3

GENES_PER_BLOCK = LANES

ctypedef double Table[BINS][BINS][LANES]

# Row b is B-spline b in the powers above; `beyond` returns four times a truncated power.
cdef double[BINS][BINS] SPLINES = [
    [1, -2, 1, -1 / 4., 0, 0],
    [0, 2, -1.5, 2 / 4., -0.5 / 4, 0],
    [0, 0, 0.5, -1.5 / 4, 1.5 / 4, -0.5 / 4],
    [0, 0, 0, 0.5 / 4, -1.5 / 4, 1.5 / 4],
    [0, 0, 0, 0, 0.5 / 4, -2 / 4.],
    [0, 0, 0, 0, 0, 1 / 4.],
]
# Row k expands, for t = s + u in span s, power k in 1, u and u². It is filled at import.
cdef double[SPANS][BINS][ORDER] POWERS_IN_SPAN


cdef void expand_powers() noexcept:
    cdef int span, knot
    for span in range(SPANS):
        POWERS_IN_SPAN[span][0] = [1, 0, 0]
        POWERS_IN_SPAN[span][1] = [span, 1, 0]
        POWERS_IN_SPAN[span][2] = [span * span, 2 * span, 1]
        for knot in range(1, span + 1):
            POWERS_IN_SPAN[span][2 + knot] = [4 * (span - knot) ** 2, 8 * (span - knot), 4]


expand_powers()


cdef inline double beyond(double t, double knot) noexcept nogil:
    cdef double twice = (t - knot) + fabs(t - knot)
    return twice * twice


cdef inline void fill_powers(double t, double* power) noexcept nogil:
    power[0], power[1], power[2] = 1, t, t * t
    power[3], power[4], power[5] = beyond(t, 1), beyond(t, 2), beyond(t, 3)


cdef inline double surprise(double p) noexcept nogil:
    # Rounding leaves an empty cell at about ±1e-16.
    return -p * vo_log(fabs(p) + 1e-300)


cdef vectorised information(Table moments, double n, double* result) noexcept nogil:
    """Mutual information in nats, from sums of products of powers."""
    cdef Table half, joint
    cdef double[LANES] row, column, total
    cdef int a, b, k, lane
    memset(half, 0, sizeof(Table))
    memset(joint, 0, sizeof(Table))
    memset(total, 0, sizeof(total))
    for a in range(BINS):
        for b in range(BINS):
            for k in range(BINS):
                for lane in range(LANES):
                    half[a][b][lane] += SPLINES[a][k] * moments[k][b][lane]
    for a in range(BINS):
        for b in range(BINS):
            for k in range(BINS):
                for lane in range(LANES):
                    joint[a][b][lane] += SPLINES[b][k] / n * half[a][k][lane]
    for a in range(BINS):
        memset(row, 0, sizeof(row))
        memset(column, 0, sizeof(column))
        for b in range(BINS):
            for lane in range(LANES):
                row[lane] += joint[a][b][lane]
                column[lane] += joint[b][a][lane]
                total[lane] -= surprise(joint[a][b][lane])
        for lane in range(LANES):
            total[lane] += surprise(row[lane]) + surprise(column[lane])
    for lane in range(LANES):
        result[lane] = total[lane]


cdef vectorised own_moments(const double* block, Py_ssize_t n, Table moments) noexcept nogil:
    cdef double[BINS] power
    cdef Table sums
    cdef Py_ssize_t i
    cdef int a, b, lane
    memset(sums, 0, sizeof(Table))
    for i in range(n):
        for lane in range(LANES):
            fill_powers(block[i * LANES + lane], power)
            for a in range(BINS):
                for b in range(BINS):
                    if b <= a:  # a fixed count unrolls, which lets the lanes vectorise
                        sums[a][b][lane] += power[a] * power[b]
    for a in range(BINS):
        for b in range(BINS):
            for lane in range(LANES):
                moments[a][b][lane] = sums[max(a, b)][min(a, b)][lane]


cdef vectorised add_span(
    const double* block, const double* upcoming, const Py_ssize_t* order, const double* offset,
    Py_ssize_t first, Py_ssize_t last, int span, Table moments,
) noexcept nogil:
    """Add the samples whose target value lies in one span, where three sums serve all six."""
    cdef double[BINS][ORDER][LANES] sums
    cdef double[BINS] power
    cdef const double* row
    cdef Py_ssize_t i
    cdef int a, b, k, lane
    cdef double u
    memset(sums, 0, sizeof(sums))
    for i in range(first, last):
        vo_prefetch(upcoming + i * LANES)
        row, u = block + order[i] * LANES, offset[i]
        for lane in range(LANES):
            fill_powers(row[lane], power)
            for a in range(BINS):
                sums[a][0][lane] += power[a]
                sums[a][1][lane] += power[a] * u
                sums[a][2][lane] += power[a] * (u * u)
    for a in range(BINS):
        for b in range(BINS):
            for k in range(ORDER):
                for lane in range(LANES):
                    moments[a][b][lane] += POWERS_IN_SPAN[span][b][k] * sums[a][k][lane]


cdef vectorised add_weighted(
    const double* block, const double* weights, Py_ssize_t n, double* total
) noexcept nogil:
    cdef double[LANES] weight, row
    cdef Py_ssize_t i
    cdef int lane
    for lane in range(LANES):
        weight[lane] = weights[lane]
    for i in range(n):
        for lane in range(LANES):
            row[lane] = total[i * LANES + lane] + weight[lane] * block[i * LANES + lane]
        for lane in range(LANES):
            total[i * LANES + lane] = row[lane]


def pack(
    const double[:, :] values, const double[::1] lowest, const double[::1] width,
    double[:, :, ::1] packed, double[:, ::1] own_information,
):
    """Scale each column of `values` into `packed`, and find its information about itself."""
    cdef Py_ssize_t n = values.shape[0], genes = values.shape[1], block, i, gene, tile
    cdef int lane
    cdef Table moments
    with nogil:
        for tile in range((n + 31) // 32):  # a few rows at a time suits either memory order
            for block in range(packed.shape[0]):
                for i in range(32 * tile, min(32 * tile + 32, n)):
                    for lane in range(LANES):
                        gene = min(block * LANES + lane, genes - 1)
                        packed[block, i, lane] = (values[i, gene] - lowest[gene]) / width[gene]
        for block in range(packed.shape[0]):
            own_moments(&packed[block, 0, 0], n, moments)
            information(moments, n, &own_information[block, 0])


def associate(
    const double[:, :, ::1] packed, const double[:, ::1] own_information,
    const double[:, ::1] scale, const Py_ssize_t[::1] order, const double[::1] offset,
    const Py_ssize_t[::1] starts, double target_information, double exponent,
    double[:, ::1] association, double[:, ::1] metagene,
):
    """Fill `association` with a target, and add the genes, so weighted, to `metagene`.

    `order` lists the samples by the target's span, `starts` says where each span begins in that
    list, and `offset` is each listed sample's place within its span. `scale` undoes the packing's
    scaling, and is 0 for a constant gene or padding. `metagene` is samples × LANES, to be summed.
    """
    cdef Py_ssize_t blocks = packed.shape[0], n = packed.shape[1], block
    cdef int span, lane
    cdef Table moments
    cdef double[LANES] shared, weights
    cdef double value
    with nogil:
        for block in range(blocks):
            memset(moments, 0, sizeof(Table))
            for span in range(SPANS):
                add_span(
                    &packed[block, 0, 0], &packed[min(block + 1, blocks - 1), 0, 0], &order[0],
                    &offset[0], starts[span], starts[span + 1], span, moments,
                )
            information(moments, n, shared)
            for lane in range(LANES):
                value = max(shared[lane], 0) / max(own_information[block, lane], target_information)
                if scale[block, lane] == 0:
                    value = 0
                elif n * moments[1][1][lane] < moments[1][0][lane] * moments[0][1][lane]:
                    value = -value
                association[block, lane] = value
                weights[lane] = scale[block, lane] * value ** exponent if value > 0 else 0
            add_weighted(&packed[block, 0, 0], weights, n, &metagene[0, 0])
