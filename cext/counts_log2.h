/* A log2 that compilers can vectorise, as they cannot the C library's. */
#ifndef VALIDOMICS_COUNTS_LOG2_H
#define VALIDOMICS_COUNTS_LOG2_H

#include <stdint.h>
#include <string.h>

/* For positive normal numbers, to within 1e-14; NaN gives NaN. */
static inline double vo_log2(double x) {
    const uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
    uint64_t bits, exponent;
    double mantissa, power;
    memcpy(&bits, &x, sizeof bits);
    /* x = mantissa * 2^power, with the mantissa between 1/sqrt(2) and sqrt(2). */
    exponent = (bits + (one - root_half)) >> 52;
    bits += one - (exponent << 52);
    memcpy(&mantissa, &bits, sizeof bits);
    exponent |= 0x4330000000000000; /* 2^52 + exponent: AVX2 cannot convert 64-bit integers */
    memcpy(&power, &exponent, sizeof exponent);
    power -= 0x1p52 + 1023;
    /* ln m = 2 atanh s */
    const double s = (mantissa - 1) / (mantissa + 1), q = s * s;
    const double tail = 1. / 9 + q * (1. / 11 + q * (1. / 13 + q * (1. / 15 + q * (1. / 17))));
    const double series = 1 + q * (1. / 3 + q * (1. / 5 + q * (1. / 7 + q * tail)));
    return power + s * series * 2.8853900817779268 + (x - x);
}

#endif
