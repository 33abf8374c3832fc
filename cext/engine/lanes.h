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

/* 2^x for x <= 0, to single precision; never below 2^-90, for the same reason. */
VO_INLINE vo_floats vo_exp2_floats(vo_floats x) {
    x = vo_max_floats(x, vo_all_floats(-90));
    vo_floats rounded = x + 0x1.8p23f;
    vo_floats r = x - (rounded - 0x1.8p23f);
    vo_floats sum = r * 0.0013264727f + 0.0096715131f;
    sum = (((sum * r + 0.055507337f) * r + 0.24022242f) * r + 0.69314698f) * r + 1;
    return (vo_floats)((vo_ints)sum + ((vo_ints)rounded << 23));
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
