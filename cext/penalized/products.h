/* The solver's three matrix products, over rows that are aligned and padded to whole vectors. */
#ifndef VALIDOMICS_PRODUCTS_H
#define VALIDOMICS_PRODUCTS_H

#include <stddef.h>

#include "engine/lanes.h"

#define VO_BLOCK 8 /* rows at a time: enough sums in flight to keep the multipliers busy */

typedef float vo_four __attribute__((vector_size(16)));
typedef float vo_eight __attribute__((vector_size(32)));

VO_INLINE double vo_total(vo_lanes x) {
#if VO_LANES == 8
    return _mm512_reduce_add_pd(x);
#elif VO_LANES == 4
    return (x[0] + x[2]) + (x[1] + x[3]);
#else
    return x[0] + x[1];
#endif
}

VO_INLINE vo_lanes vo_with_sign(vo_lanes size, vo_lanes sign) {
    return (vo_lanes)((vo_bits)size | ((vo_bits)sign & (1ull << 63)));
}

VO_INLINE vo_floats vo_abs_floats(vo_floats x) { return (vo_floats)((vo_ints)x & INT32_MAX); }

/* Bit i is set where lane i exceeds the limit. */
VO_INLINE unsigned vo_floats_above(vo_floats x, float limit) {
#if VO_LANES == 8
    return _mm512_cmp_ps_mask(x, vo_all_floats(limit), _CMP_GT_OQ);
#elif defined(__x86_64__)
    return VO_X86(movemask_ps)((vo_floats)(x > limit));
#else
    return (x[0] > limit) | (x[1] > limit) << 1 | (x[2] > limit) << 2 | (x[3] > limit) << 3;
#endif
}

/* 1 / SD, and 0 where single precision cannot tell the variance from rounding. */
VO_INLINE vo_floats vo_inverse_sd(vo_floats mean, vo_floats mean_square) {
    vo_floats variance = mean_square - mean * mean, sd;
    vo_ints varies = variance > 1e-4f * mean_square;
    for (int i = 0; i < VO_FLOATS; i++) sd[i] = sqrtf(variance[i]);
    return (vo_floats)((vo_ints)(1 / sd) & varies);
}

/* log(x) to 1e-15, as k log 2 + 2 atanh((m - 1) / (m + 1)) with x = 2^k m and m near 1. */
VO_INLINE vo_lanes vo_log_of_positive(vo_lanes x) {
    const uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
    vo_bits exponent = ((vo_bits)x + (one - root_half)) >> 52;
    vo_lanes m = (vo_lanes)((vo_bits)x + one - (exponent << 52));
    vo_lanes k = (vo_lanes)(exponent | (vo_bits)vo_all(0x1p52)) - (0x1p52 + 1023);
    vo_lanes s = (m - 1) / (m + 1), sum = vo_all(2 / 17.);
    for (int odd = 15; odd > 0; odd -= 2) sum = sum * (s * s) + 2. / odd;
    return k * 0.6931471805599453 + s * sum;
}

VO_INLINE vo_four vo_fold(vo_floats x) {
#if VO_LANES == 8
    vo_eight half = _mm512_castps512_ps256(x) + _mm512_extractf32x8_ps(x, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
#elif VO_LANES == 4
    return _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
#else
    return x;
#endif
}

VO_INLINE vo_four vo_add_pairs(vo_four a, vo_four b) {
    return (vo_four){a[0], a[2], b[0], b[2]} + (vo_four){a[1], a[3], b[1], b[3]};
}

/* out[j] = rows[j] . vector, or with the row squared. Reads and writes up to a whole block. */
VO_INLINE void vo_dot_rows(const float **rows, ptrdiff_t count, const float *vector,
                           ptrdiff_t width, int squared, double *out) {
    for (ptrdiff_t j = 0; j < count; j += VO_BLOCK) {
        vo_floats sums[VO_BLOCK] = {0};
        for (ptrdiff_t i = 0; i < width; i += VO_FLOATS) {
            vo_floats v = *(const vo_floats *)(vector + i);
            for (int b = 0; b < VO_BLOCK; b++) {
                vo_floats x = *(const vo_floats *)(rows[j + b] + i);
                sums[b] += (squared ? x * x : x) * v;
            }
        }
        for (int b = 0; b < VO_BLOCK; b += 4) {
            vo_four four = vo_add_pairs(vo_add_pairs(vo_fold(sums[b]), vo_fold(sums[b + 1])),
                                        vo_add_pairs(vo_fold(sums[b + 2]), vo_fold(sums[b + 3])));
            for (int c = 0; c < 4; c++) out[j + b + c] = four[c];
        }
    }
}

VO_INLINE void vo_add_strip(const float **rows, const float *factors, ptrdiff_t count,
                            ptrdiff_t first, int vectors, double offset, double *out) {
    vo_floats sums[VO_BLOCK] = {0};
    for (ptrdiff_t j = 0; j < count; j++)
        for (int v = 0; v < vectors; v++)
            sums[v] += ((const vo_floats *)(rows[j] + first))[v] * factors[j];
    for (int v = 0; v < vectors; v++) {
        vo_floats sum = sums[v];
        for (int i = 0; i < VO_FLOATS; i++) out[first + v * VO_FLOATS + i] = sum[i] + offset;
    }
}

/* out = offset + the sum of factors[j] * rows[j]. A strip of fixed length stays in registers. */
static void vo_add_rows(const float **rows, const float *factors, ptrdiff_t count,
                        ptrdiff_t width, double offset, double *out) {
    for (ptrdiff_t first = 0; first < width; first += VO_BLOCK * VO_FLOATS) {
#define VO_STRIP(vectors) vo_add_strip(rows, factors, count, first, vectors, offset, out); break
        switch ((width - first) / VO_FLOATS) {
            case 1: VO_STRIP(1);
            case 2: VO_STRIP(2);
            case 3: VO_STRIP(3);
            case 4: VO_STRIP(4);
            case 5: VO_STRIP(5);
            case 6: VO_STRIP(6);
            case 7: VO_STRIP(7);
            default: VO_STRIP(VO_BLOCK);
        }
    }
}

VO_INLINE void vo_multiply_tile(const float **rows, int height, const vo_floats *columns,
                                ptrdiff_t n, ptrdiff_t groups, int squared, vo_floats *out) {
    const int across = VO_BLOCK / height;
    vo_floats sums[VO_BLOCK] = {0};
    for (ptrdiff_t i = 0; i < n; i++)
        for (int b = 0; b < height; b++) {
            vo_floats x = vo_all_floats(rows[b][i]);
            for (int g = 0; g < across; g++)
                sums[b * across + g] += (squared ? x * x : x) * columns[i * groups + g];
        }
    for (int b = 0; b < height; b++)
        for (int g = 0; g < across; g++) out[b * groups + g] = sums[b * across + g];
}

/* A block of rows times an n x groups matrix of vectors, which has one column in each lane. */
VO_INLINE void vo_multiply_block(const float **rows, const vo_floats *columns, ptrdiff_t n,
                                 ptrdiff_t groups, int squared, vo_floats *out) {
    ptrdiff_t g = 0;
    for (; g + 2 <= groups; g += 2)
        for (int b = 0; b < VO_BLOCK; b += VO_BLOCK / 2)
            vo_multiply_tile(rows + b, VO_BLOCK / 2, columns + g, n, groups, squared,
                             out + b * groups + g);
    if (g < groups) vo_multiply_tile(rows, VO_BLOCK, columns + g, n, groups, squared, out + g);
}

#endif
