/* Two primitives that Cython cannot spell: a prefetch, and a logarithm that vectorises. */
#ifndef VALIDOMICS_MUTUAL_INFORMATION_H
#define VALIDOMICS_MUTUAL_INFORMATION_H

#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define vo_prefetch(address) __builtin_prefetch(address, 0, 2)
#else
#define vo_prefetch(address) ((void)(address))
#endif

/* log(x) for a normal x > 0, to about 1e-15: x = m 2^e with m near 1, and atanh's series. */
static inline double vo_log(double x) {
    uint64_t bits, exponent_bits;
    double m, e;
    memcpy(&bits, &x, 8);
    exponent_bits = (bits + 0x00095f619980c433u) >> 52; /* rounds up from sqrt(2) */
    bits -= (exponent_bits - 1023) << 52;
    exponent_bits |= 0x4330000000000000u; /* the double 2^52 + exponent */
    memcpy(&m, &bits, 8);
    memcpy(&e, &exponent_bits, 8);
    double s = (m - 1) / (m + 1), q = s * s;
    double series = 1 + q * (1. / 3 + q * (1. / 5 + q * (1. / 7 + q * (1. / 9 + q * (1. / 11
        + q * (1. / 13 + q * (1. / 15 + q * (1. / 17))))))));
    return (e - 4503599627371519.0) * 0.6931471805599453 + 2 * s * series;
}

#endif
