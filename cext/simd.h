/* Run-time choice of vector instructions over a portable baseline. */
#ifndef VALIDOMICS_SIMD_H
#define VALIDOMICS_SIMD_H

#include <limits.h> /* defines __GLIBC__, whose loader picks among the clones */

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12
#define VO_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VO_CLONES
#endif

/* The return type of a Cython function that is to be compiled once for each instruction set. */
#define vo_vectorised VO_CLONES void

#endif
