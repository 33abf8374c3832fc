"""MAS5 signals and detection p-values (Affymetrix, Statistical Algorithms Description Document).

Probe sets of one size are taken LANES at a time. Each work array has a row for each probe pair and
a column for each set, so sorting and ranking run without branches, across sets.
"""

import numpy as np

from libc.math cimport exp, exp2, fabs, log2, sqrt
from libc.string cimport memcpy

cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef enum:
    WIDTH = 16
    GRID = 4  # zones along each side

cdef double SMOOTHING = 100
cdef double NOISE_FRACTION = 0.5
cdef double CONTRAST_TAU = 0.03
cdef double SCALE_TAU = 10
cdef double SMALLEST_VALUE = 2.0 ** -20
cdef double DETECTION_TAU = 0.015
cdef double SATURATION = 46000

LANES, TAU, SATURATED_ABOVE = WIDTH, DETECTION_TAU, SATURATION

ctypedef double[WIDTH] Row

cdef struct Zones:
    int columns
    double x[GRID]
    double y[GRID]
    double background[GRID * GRID]
    double noise[GRID * GRID]


def summarize(
    const double[::1] intensity,
    int columns,
    const double[::1] background,
    const double[::1] noise,
    const int[:, ::1] pm_cells,
    const int[:, ::1] mm_cells,
    const Py_ssize_t[::1] starts,
):
    """Unscaled signals and detection p-values of one array, each blocks × LANES.

    Block b is rows starts[b] to starts[b + 1] of the cell tables, whose cells the caller has
    checked against the chip's size. Zones are listed by x, then y.
    """
    cdef Py_ssize_t blocks = starts.shape[0] - 1, block, first, n, i, lane
    signals, pvalues = np.empty((2, blocks, WIDTH))
    cdef double[:, ::1] signal = signals, pvalue = pvalues
    cdef double[:, :, ::1] work = np.empty((4, np.diff(starts).max(initial=1), WIDTH))
    cdef Row* pm = <Row*> &work[0, 0, 0]
    cdef Row* mm = <Row*> &work[1, 0, 0]
    cdef Row* values = <Row*> &work[2, 0, 0]
    cdef Row* scratch = <Row*> &work[3, 0, 0]

    cdef Zones zones
    zones.columns = columns
    for i in range(GRID):
        zones.x[i] = (i + 0.5) * columns / GRID - 0.5
        zones.y[i] = (i + 0.5) * (intensity.shape[0] // columns) / GRID - 0.5
    for i in range(GRID * GRID):
        zones.background[i], zones.noise[i] = background[i], noise[i]

    with nogil:
        for block in range(blocks):
            first = starts[block]
            n = starts[block + 1] - first
            for i in range(n):
                for lane in range(WIDTH):
                    work[0, i, lane] = intensity[pm_cells[first + i, lane]]
                    work[1, i, lane] = intensity[mm_cells[first + i, lane]]
            discriminate(pm, mm, n, values)
            signed_rank_test(values, n, &pvalue[block, 0])
            for i in range(n):
                remove_background(pm[i], &pm_cells[first + i, 0], &zones)
                remove_background(mm[i], &mm_cells[first + i, 0], &zones)
            robust_signal(pm, mm, n, values, scratch, &signal[block, 0])
    return signals, pvalues


cdef vectorised remove_background(
    double* value, const int* cell, const Zones* zones
) noexcept nogil:
    """Subtract the zones' backgrounds, weighted by nearness, down to a floor set by the noise."""
    cdef Row x, y, total, background, noise
    cdef double weight, dx, dy
    cdef int lane, zone
    for lane in range(WIDTH):
        y[lane] = <int> (<double> cell[lane] / zones.columns)
        x[lane] = cell[lane] - y[lane] * zones.columns
        total[lane] = background[lane] = noise[lane] = 0
    for zone in range(GRID * GRID):
        for lane in range(WIDTH):
            dx, dy = x[lane] - zones.x[zone // GRID], y[lane] - zones.y[zone % GRID]
            weight = 1 / (dx * dx + dy * dy + SMOOTHING)
            total[lane] += weight
            background[lane] += weight * zones.background[zone]
            noise[lane] += weight * zones.noise[zone]
    for lane in range(WIDTH):
        value[lane] = max(
            value[lane] - background[lane] / total[lane], NOISE_FRACTION * noise[lane] / total[lane]
        )


cdef vectorised robust_signal(
    Row* pm, Row* mm, Py_ssize_t n, Row* values, Row* scratch, double* signal
) noexcept nogil:
    """The biweight of log2(PM − ideal mismatch); an MM that is too bright is imputed."""
    cdef Row contrast, ideal_ratio
    cdef Py_ssize_t i, lane
    cdef double ideal
    for i in range(n):
        for lane in range(WIDTH):
            values[i][lane] = pm[i][lane] / mm[i][lane]
    take_logs(values, n)
    biweight(values, n, scratch, contrast)
    for lane in range(WIDTH):
        if contrast[lane] <= CONTRAST_TAU:
            contrast[lane] = CONTRAST_TAU / (1 + (CONTRAST_TAU - contrast[lane]) / SCALE_TAU)
        ideal_ratio[lane] = exp2(contrast[lane])
    for i in range(n):
        for lane in range(WIDTH):
            scratch[i][lane] = pm[i][lane] / ideal_ratio[lane]
    for i in range(n):
        for lane in range(WIDTH):
            ideal = scratch[i][lane]
            ideal = mm[i][lane] if mm[i][lane] < pm[i][lane] else ideal
            values[i][lane] = max(pm[i][lane] - ideal, SMALLEST_VALUE)
    take_logs(values, n)
    biweight(values, n, scratch, signal)
    for lane in range(WIDTH):
        signal[lane] = exp2(signal[lane])


cdef void take_logs(Row* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, lane
    for i in range(n):
        for lane in range(WIDTH):
            values[i][lane] = log2(values[i][lane])


cdef vectorised biweight(Row* values, Py_ssize_t n, Row* scratch, double* mean) noexcept nogil:
    """Tukey's one-step biweight mean, with c = 5 and ε = 0.0001."""
    cdef Row centre, spread, total, weighted
    cdef Py_ssize_t i, lane
    cdef double u
    memcpy(scratch, values, n * sizeof(Row))
    median(scratch, n, centre)
    for i in range(n):
        for lane in range(WIDTH):
            scratch[i][lane] = fabs(values[i][lane] - centre[lane])
    median(scratch, n, spread)
    for lane in range(WIDTH):
        total[lane] = weighted[lane] = 0
    for i in range(n):
        for lane in range(WIDTH):
            u = (values[i][lane] - centre[lane]) / (5 * spread[lane] + 1e-4)
            u = 1 - u * u
            u = (u + fabs(u)) / 2  # max(u, 0), in a form that compilers vectorise
            total[lane] += u * u
            weighted[lane] += u * u * values[i][lane]
    for lane in range(WIDTH):
        mean[lane] = weighted[lane] / total[lane]


cdef vectorised median(Row* values, Py_ssize_t n, double* middle) noexcept nogil:
    """Sink the smaller half of each column into place, which reorders `values`."""
    cdef Py_ssize_t i, j, lane
    cdef Row least
    cdef double a, b
    for i in range(n // 2 + 1):
        memcpy(least, values[i], sizeof(Row))
        for j in range(i + 1, n):
            for lane in range(WIDTH):
                a, b = least[lane], values[j][lane]
                least[lane] = a if a < b else b
                values[j][lane] = a if a > b else b
        memcpy(values[i], least, sizeof(Row))
    for lane in range(WIDTH):
        middle[lane] = (values[(n - 1) // 2][lane] + values[n // 2][lane]) / 2


cdef vectorised discriminate(Row* pm, Row* mm, Py_ssize_t n, Row* scores) noexcept nogil:
    """Each pair's score less τ; 0, which the test leaves out, where its MM is saturated."""
    cdef Row dimmest
    cdef Py_ssize_t i, lane
    memcpy(dimmest, mm[0], sizeof(Row))
    for i in range(n):
        for lane in range(WIDTH):
            dimmest[lane] = min(dimmest[lane], mm[i][lane])
            scores[i][lane] = (
                (pm[i][lane] - mm[i][lane]) / (pm[i][lane] + mm[i][lane]) - DETECTION_TAU
            )
    for i in range(n):
        for lane in range(WIDTH):
            # A set that is saturated throughout keeps all its pairs.
            if mm[i][lane] > SATURATION and dimmest[lane] <= SATURATION:
                scores[i][lane] = 0


cdef vectorised signed_rank_test(Row* scores, Py_ssize_t n, double* pvalue) noexcept nogil:
    """Wilcoxon's one-sided test of the non-zero scores, by the normal approximation."""
    cdef long long[WIDTH] used, signed_ranks, triples, smaller, equal
    cdef long long nonzero
    cdef Py_ssize_t i, j, lane
    cdef double size, other, m, variance
    for lane in range(WIDTH):
        used[lane] = signed_ranks[lane] = triples[lane] = 0
    for i in range(n):
        for lane in range(WIDTH):
            used[lane] += scores[i][lane] != 0
    for i in range(n):
        for lane in range(WIDTH):
            smaller[lane], equal[lane] = used[lane] - n, 0  # the zeros hold no rank
        for j in range(n):
            for lane in range(WIDTH):
                size, other = fabs(scores[i][lane]), fabs(scores[j][lane])
                smaller[lane] += other < size
                equal[lane] += other == size
        for lane in range(WIDTH):
            nonzero = scores[i][lane] != 0
            signed_ranks[lane] += (
                (2 * (scores[i][lane] > 0) - nonzero) * (2 * smaller[lane] + equal[lane] + 1)
            )
            triples[lane] += nonzero * (equal[lane] > 2)
    for lane in range(WIDTH):
        m = used[lane]
        variance = m * (m + 1) * (2 * m + 1) / 24
        if triples[lane]:
            variance -= tie_correction(scores, n, lane) / 48
        pvalue[lane] = upper_tail(signed_ranks[lane] / 4.0 / sqrt(variance) if m else 0)


cdef double tie_correction(Row* scores, Py_ssize_t n, Py_ssize_t lane) noexcept nogil:
    """affy's: t(t − 1)(t − 2), not t³ − t, over runs of t equal scores once sorted by size.

    Which scores of opposite sign end up side by side depends on the sort, so this is Shell's with
    Knuth's gaps, as R uses there. The column is overwritten.
    """
    cdef Py_ssize_t used = 0, gap = 1, run = 0, i, j
    cdef double total = 0
    for i in range(n):
        scores[used][lane] = scores[i][lane]
        used += scores[i][lane] != 0
    while gap <= used // 9:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, used):
            j = i
            while j >= gap and fabs(scores[j - gap][lane]) > fabs(scores[j][lane]):
                scores[j][lane], scores[j - gap][lane] = scores[j - gap][lane], scores[j][lane]
                j -= gap
        gap //= 3
    for i in range(1, used):
        run = run + 1 if scores[i][lane] == scores[i - 1][lane] else 0
        total += 3 * run * (run - 1)
    return total


cdef double upper_tail(double z) noexcept nogil:
    """Abramowitz and Stegun's 26.2.17, rounded and cut off as in affy, so that calls agree."""
    if fabs(z) > 6:
        return z < 0
    cdef double t = 1 / (1 + 0.2316419 * fabs(z))
    cdef double series = 1.781477937 + t * (-1.821255978 + t * 1.330274429)
    series = t * (0.31938153 + t * (-0.356563782 + t * series))
    cdef double tail = 0.3989423 * exp(-z * z / 2) * series
    return tail if z >= 0 else 1 - tail
