#include <R.h>
#include <Rinternals.h>

SEXP address_of(SEXP values);
SEXP copy_from(SEXP address, SEXP length);
SEXP callback_for(SEXP function);
