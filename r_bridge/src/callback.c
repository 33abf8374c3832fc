/* How Python calls Bioconductor in this R. reticulate can call R too, but an interrupt that lands
   in its conversions crashes the session. Here nothing can jump over Python's frames. */

#include <stdint.h>
#include <string.h>

#include "bridge.h"

static SEXP kept; /* the R function, and its last reply */

typedef struct {
    const char *data;
    size_t size;
} Request;

static void evaluate(void *given) {
    const Request *request = given;
    SEXP bytes = PROTECT(allocVector(RAWSXP, request->size));
    memcpy(RAW(bytes), request->data, request->size);
    SEXP call = PROTECT(lang2(VECTOR_ELT(kept, 0), bytes));
    SET_VECTOR_ELT(kept, 1, eval(call, R_BaseEnv));
    UNPROTECT(2);
}

/* The reply, which lasts until the next one; or NULL if R was interrupted. */
static const void *answer(const char *data, size_t *size) {
    Request request = {data, *size};
    if (!R_ToplevelExec(evaluate, &request) || TYPEOF(VECTOR_ELT(kept, 1)) != RAWSXP) return NULL;
    *size = XLENGTH(VECTOR_ELT(kept, 1));
    return RAW(VECTOR_ELT(kept, 1));
}

SEXP callback_for(SEXP function) {
    if (kept == NULL) R_PreserveObject(kept = allocVector(VECSXP, 2));
    SET_VECTOR_ELT(kept, 0, function);
    return ScalarReal((double)(uintptr_t)&answer);
}
