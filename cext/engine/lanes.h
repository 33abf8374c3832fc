/* The widest vectors of the instruction set being compiled for, and what C's operators lack. */
#ifndef VALIDOMICS_LANES_H
#define VALIDOMICS_LANES_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define VO_LANES 8
#define VO_X86(name) _mm512_##name
#elif defined(__AVX2__)
#define VO_LANES 4
#define VO_X86(name) _mm256_##name
#else
#define VO_LANES 2
#define VO_X86(name) _mm_##name
#endif
#define VO_FLOATS (2 * VO_LANES)

typedef double vo_lanes __attribute__((vector_size(8 * VO_LANES)));
typedef int64_t vo_longs __attribute__((vector_size(8 * VO_LANES)));
typedef uint64_t vo_bits __attribute__((vector_size(8 * VO_LANES)));
typedef float vo_floats __attribute__((vector_size(8 * VO_LANES)));
typedef int32_t vo_ints __attribute__((vector_size(8 * VO_LANES)));

#define VO_INLINE static inline __attribute__((always_inline))

VO_INLINE vo_lanes vo_all(double x) { return x - (vo_lanes){0}; }
VO_INLINE vo_floats vo_all_floats(float x) { return x - (vo_floats){0}; }

VO_INLINE vo_lanes vo_if_above(vo_lanes a, vo_lanes b, vo_lanes yes, vo_lanes no) {
    vo_longs above = (vo_longs)(a > b);
    return (vo_lanes)((above & (vo_longs)yes) | (~above & (vo_longs)no));
}

#if defined(__x86_64__)
#include <immintrin.h>
#define vo_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define vo_has_avx512() (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") \
                         && __builtin_cpu_supports("avx512vl"))
#define vo_min VO_X86(min_pd)
#define vo_max VO_X86(max_pd)
#define vo_sqrt VO_X86(sqrt_pd)
#define vo_min_double(a, b) _mm_min_sd((__m128d){a}, (__m128d){b})[0] /* never a branch */
#define vo_max_floats VO_X86(max_ps)

/* Bit i is set where lane i of a exceeds that of b. */
VO_INLINE unsigned vo_above(vo_lanes a, vo_lanes b) {
#if VO_LANES == 8
    return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ);
#else
    return VO_X86(movemask_pd)((vo_lanes)(a > b));
#endif
}

VO_INLINE float vo_largest(vo_floats x) {
#if VO_LANES == 8
    return _mm512_reduce_max_ps(x);
#else
    __m128 half[VO_LANES / 2];
    memcpy(half, &x, sizeof x);
    __m128 m = _mm_max_ps(half[0], half[VO_LANES / 2 - 1]);
    m = _mm_max_ps(m, _mm_movehl_ps(m, m));
    return _mm_max_ss(m, _mm_shuffle_ps(m, m, 1))[0];
#endif
}
#else
#define vo_has_avx2() 0
#define vo_has_avx512() 0
#define vo_min_double fmin
VO_INLINE vo_lanes vo_min(vo_lanes a, vo_lanes b) { return vo_if_above(b, a, a, b); }
VO_INLINE vo_lanes vo_max(vo_lanes a, vo_lanes b) { return vo_if_above(a, b, a, b); }
VO_INLINE vo_lanes vo_sqrt(vo_lanes x) { return (vo_lanes){sqrt(x[0]), sqrt(x[1])}; }
VO_INLINE unsigned vo_above(vo_lanes a, vo_lanes b) { return (a[0] > b[0]) | (a[1] > b[1]) << 1; }
VO_INLINE float vo_largest(vo_floats x) { return fmaxf(fmaxf(x[0], x[1]), fmaxf(x[2], x[3])); }
VO_INLINE vo_floats vo_max_floats(vo_floats a, vo_floats b) {
    vo_ints above = a > b;
    return (vo_floats)((above & (vo_ints)a) | (~above & (vo_ints)b));
}
#endif

/* vo_min for numbers from 0 up, which order as integers do, on units that vo_max leaves idle. */
#if VO_LANES == 8
#define vo_min_positive(a, b) ((vo_lanes)_mm512_min_epi64((__m512i)(a), (__m512i)(b)))
#else
#define vo_min_positive vo_min
#endif

VO_INLINE vo_lanes vo_abs(vo_lanes x) { return vo_max(x, -x); }

VO_INLINE vo_lanes vo_log(vo_lanes x) {
    for (int i = 0; i < VO_LANES; i++) x[i] = log(x[i]);
    return x;
}

/* exp(x) for |x| < 700, to 1e-13, as 2^n exp(r). */
VO_INLINE vo_lanes vo_exp_in_range(vo_lanes x) {
    vo_lanes rounded = x * 1.4426950408889634 + 0x1.8p52;
    vo_lanes r = x - (rounded - 0x1.8p52) * 0.6931471805599453;
    vo_lanes sum = vo_all(1 / 39916800.);
    const double terms[] = {1 / 3628800., 1 / 362880., 1 / 40320., 1 / 5040., 1 / 720., 1 / 120.,
                            1 / 24.,      1 / 6.,      1 / 2.,     1,         1};
    for (int i = 0; i < 11; i++) sum = sum * r + terms[i];
    return (vo_lanes)((vo_bits)sum + ((vo_bits)rounded << 52));
}

/* exp(x) for x <= 0; never below exp(-80), since denormals are slow. */
VO_INLINE vo_lanes vo_exp(vo_lanes x) { return vo_exp_in_range(vo_max(x, vo_all(-80))); }

/* 2^(rate × x) <= 1 for a square of vectors, to single precision; never below 2^-90, for the same
   reason. Four vectors go in step, as one alone would wait on itself. */
VO_INLINE void vo_exp2_square(const vo_floats *rows, vo_floats rate, vo_floats *out) {
    const float terms[] = {0.055507337f, 0.24022242f, 0.69314698f, 1};
    _Pragma("GCC unroll 4") for (int first = 0; first < VO_FLOATS; first += 4) {
        vo_floats r[4], whole[4], sum[4];
        for (int i = 0; i < 4; i++) r[i] = vo_max_floats(rows[first + i] * rate, vo_all_floats(-90));
#if VO_LANES == 8
        for (int i = 0; i < 4; i++) whole[i] = _mm512_roundscale_ps(r[i], _MM_FROUND_NO_EXC);
        for (int i = 0; i < 4; i++) r[i] -= whole[i];
#else
        for (int i = 0; i < 4; i++) whole[i] = r[i] + 0x1.8p23f;
        for (int i = 0; i < 4; i++) r[i] -= whole[i] - 0x1.8p23f;
#endif
        for (int i = 0; i < 4; i++) sum[i] = r[i] * 0.0013264727f + 0.0096715131f;
        for (int term = 0; term < 4; term++)
            for (int i = 0; i < 4; i++) sum[i] = sum[i] * r[i] + terms[term];
        for (int i = 0; i < 4; i++) {
#if VO_LANES == 8
            out[first + i] = _mm512_scalef_ps(sum[i], whole[i]);
#else
            out[first + i] = (vo_floats)((vo_ints)sum[i] + ((vo_ints)whole[i] << 23));
#endif
        }
    }
}

/* Transpose a square of vectors. Interleaving its halves, log2(side) times over, does that. */
VO_INLINE void vo_transpose(vo_floats *rows) {
    vo_floats next[VO_FLOATS];
#if VO_LANES == 8
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#endif
    _Pragma("GCC unroll 4") for (int side = VO_FLOATS; side > 1; side /= 2) {
        for (int i = 0; i < VO_LANES; i++) {
            vo_floats a = rows[i], b = rows[i + VO_LANES];
#if VO_LANES == 8
            next[2 * i] = _mm512_permutex2var_ps(a, low, b);
            next[2 * i + 1] = _mm512_permutex2var_ps(a, high, b);
#elif VO_LANES == 4
            __m256 low = _mm256_unpacklo_ps(a, b), high = _mm256_unpackhi_ps(a, b);
            next[2 * i] = _mm256_permute2f128_ps(low, high, 0x20);
            next[2 * i + 1] = _mm256_permute2f128_ps(low, high, 0x31);
#else
            next[2 * i] = (vo_floats){a[0], b[0], a[1], b[1]};
            next[2 * i + 1] = (vo_floats){a[2], b[2], a[3], b[3]};
#endif
        }
        for (int i = 0; i < VO_FLOATS; i++) rows[i] = next[i];
    }
}

/* Tags: a small whole number in a value's lowest bits rides along through min and max. */
VO_INLINE vo_lanes vo_tag(vo_lanes x, vo_lanes tag, uint64_t mask) {
    return (vo_lanes)((((vo_bits)x + mask / 2) & ~mask) | ((vo_bits)(tag + 0x1p52) & mask));
}

VO_INLINE vo_lanes vo_tag_bits(vo_lanes x, uint64_t mask) {
    return (vo_lanes)(((vo_bits)x & mask) | (vo_bits)vo_all(0x1p52)) - 0x1p52;
}

VO_INLINE vo_floats vo_tag_positions(vo_floats x, int first, int mask) {
    vo_ints positions;
    for (int i = 0; i < VO_FLOATS; i++) positions[i] = i;
    return (vo_floats)(((vo_ints)x & ~mask) | (positions + first));
}

VO_INLINE int vo_position_of_largest(vo_floats tagged, int mask) {
    float largest = vo_largest(tagged);
    int32_t bits;
    memcpy(&bits, &largest, sizeof bits);
    return bits & mask;
}

#endif
