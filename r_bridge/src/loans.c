/* Large arrays of doubles cross by address; from_r/loans.py is the other side. An address fits a
   double exactly, as no system hands out one above 2^53. */

#include <stdint.h>

#include "bridge.h"

SEXP address_of(SEXP values) {
    return ScalarReal((double)(uintptr_t)REAL_RO(values));
}

SEXP copy_from(SEXP address, SEXP length) {
    const double *source = (const double *)(uintptr_t)asReal(address);
    const R_xlen_t count = (R_xlen_t)asReal(length);
    const double missing = NA_REAL;
    SEXP copy = allocVector(REALSXP, count);
    double *target = REAL(copy);
    for (R_xlen_t i = 0; i < count; i++) target[i] = source[i] == source[i] ? source[i] : missing;
    return copy;
}
