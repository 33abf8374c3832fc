#include "bridge.h"

#include <R_ext/Rdynload.h>

static const R_CallMethodDef routines[] = {
    {"address_of", (DL_FUNC)&address_of, 1},
    {"copy_from", (DL_FUNC)&copy_from, 2},
    {"callback_for", (DL_FUNC)&callback_for, 1},
    {NULL, NULL, 0},
};

void R_init_validomics(DllInfo *library) {
    R_registerRoutines(library, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
