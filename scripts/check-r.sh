#!/bin/sh
# Build the R package and run R CMD check, failing on any error or warning. Or, with `lint`, run
# lintr and check that man/ and NAMESPACE are what roxygen2 makes. Or, with `setup`, follow the
# manual's set-up in a clean library and environment, and run every help page's example there.
# RETICULATE_PYTHON names the Python that has validomics; by default .venv/bin/python.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
if ! "$root/scripts/has-r.sh"; then
    [ -z "${CI:-}" ]
    exit
fi

python=${RETICULATE_PYTHON:-$root/.venv/bin/python}
# The folder is resolved but not the link, which would lead out of the virtual environment.
RETICULATE_PYTHON=$(cd "$(dirname "$python")" && pwd)/$(basename "$python")
export RETICULATE_PYTHON LC_ALL=C.UTF-8

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root/r_bridge" "$work"
cd "$work"

if [ "${1:-}" = lint ]; then
    # Loading the package lets lintr see what one file takes from another.
    mkdir library
    R CMD INSTALL --no-docs --no-byte-compile --no-test-load -l library r_bridge >install.log 2>&1 ||
        { cat install.log; exit 1; }
    R_LIBS=$work/library${R_LIBS:+:$R_LIBS} Rscript -e '
        found <- lintr::lint_package("r_bridge")
        print(found)
        suppressMessages(roxygen2::roxygenise("r_bridge", load_code = "installed"))
        quit(status = length(found) > 0)'
    diff -r "$root/r_bridge/man" r_bridge/man
    diff "$root/r_bridge/NAMESPACE" r_bridge/NAMESPACE
    exit
fi

if [ "${1:-}" = setup ]; then
    # Without cext/ nothing is compiled, and the wheel takes the kernels that `make` has built.
    mkdir -p source/build/lib/validomics/_core library
    (cd "$root" && cp -R pkg pyproject.toml setup.py README.md LICENSE* "$work/source")
    rm -rf source/pkg/*.egg-info
    mv source/pkg/validomics/_core/*.so source/build/lib/validomics/_core
    "$RETICULATE_PYTHON" -m pip wheel --quiet --no-deps ./source
    # reticulate, and the two packages that ?vo_mas5 asks for, with what they need.
    Rscript -e '
        wanted <- c("reticulate", "affy", "makecdfenv")
        needed <- tools::package_dependencies(wanted, installed.packages(), c("Depends", "Imports"),
                                              recursive = TRUE)
        places <- find.package(unique(c(wanted, unlist(needed))))
        stopifnot(file.symlink(places[dirname(places) != .Library], "library"))'
    unset RETICULATE_PYTHON PYTHONPATH
    export R_ENVIRON=/dev/null PIP_COMPILE=false
    export R_LIBS="$work/library" R_LIBS_SITE="$work/library" R_LIBS_USER="$work/library"
    export R_USER_DATA_DIR="$work/data" R_USER_CONFIG_DIR="$work/config"
    R CMD INSTALL --no-byte-compile r_bridge >install.log 2>&1 || { cat install.log; exit 1; }
    Rscript -e 'validomics::vo_setup(Sys.glob("validomics-*.whl"))'
    XDG_CACHE_HOME=$work/cache Rscript -e '
        stopifnot(length(.libPaths()) == 2)
        library(validomics)
        pages <- sub("[.]Rd$", "", list.files("r_bridge/man"))
        pages <- setdiff(pages, "validomics-package")
        for (page in pages) example(page, "validomics", character.only = TRUE)
        stopifnot(startsWith(reticulate::py_config()$python, Sys.getenv("R_USER_DATA_DIR")))
        message("The examples of ", length(pages), " help pages ran.")' >examples.log
    exit
fi

# R CMD build has just run the vignettes, so the check does not run them again. An empty repository
# keeps the check off the network.
mkdir -p repository/src/contrib
: >repository/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$work/repository'))" >profile.R
export R_PROFILE_USER="$work/profile.R" _R_CHECK_TESTS_NLINES_=0
R CMD build r_bridge
R CMD check --no-manual --no-vignettes validomics_*.tar.gz
tail -n 12 validomics.Rcheck/tests/testthat.Rout | grep FAIL | uniq
! grep -E '^Status:.*(ERROR|WARNING)' validomics.Rcheck/00check.log
