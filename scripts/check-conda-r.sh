#!/bin/sh
# Run the R package's check and the rpy2 bridge's tests on conda-forge's current R and reticulate.
# conda-forge has no Bioconductor, so that comes from Debian's site library (scripts/install-r.sh).
# RETICULATE_PYTHON names the Python that has validomics; by default .venv/bin/python.
set -eu
cd "$(dirname "$0")/.."

prefix=${CONDA_R_PREFIX:-$PWD/build/conda-r}
if [ ! -x "$prefix/bin/R" ]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        r-base r-reticulate r-testthat r-survival r-rmarkdown r-generics r-tibble r-glmnet \
        r-ranger r-haven r-bit64 r-data.table
fi

export PATH="$prefix/bin:$PATH" R_HOME="$prefix/lib/R"
export R_LIBS="$R_HOME/library:/usr/lib/R/site-library"
# Python comes from outside conda, and must not load the system's older OpenSSL into this R.
export LD_LIBRARY_PATH="$R_HOME/lib:$prefix/lib"
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
Rscript -e 'cat(R.version.string, "with reticulate", format(packageVersion("reticulate")), "\n")'

# The two halves share nothing, so they run side by side.
scripts/check-r.sh &
check=$!
status=0
# rpy2 was compiled against the other R; in this mode it loads the one in R_HOME.
RPY2_CFFI_MODE=ABI "${RETICULATE_PYTHON:-.venv/bin/python}" -m pytest --quiet \
    tests/bioc tests/arrays tests/from_r/test_sessions.py || status=1
wait $check || status=1
exit $status
