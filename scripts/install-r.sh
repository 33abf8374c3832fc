#!/bin/sh
# Install the R and Bioconductor packages that the tests need, on Debian or Ubuntu.
set -eu

packages="r-base-core r-base-dev pandoc bubblewrap
r-bioc-affy r-bioc-affyio r-bioc-makecdfenv r-bioc-biobase r-bioc-summarizedexperiment
r-bioc-limma r-bioc-genefilter r-bioc-org.hs.eg.db r-bioc-go.db r-bioc-all r-bioc-bladderbatch
r-cran-reticulate r-cran-survival r-cran-proc r-cran-psych r-cran-ranger r-cran-gbm
r-cran-glmnet r-cran-riskregression r-cran-rms r-bioc-edger r-bioc-sva
r-cran-generics r-cran-tibble r-cran-data.table r-cran-haven r-cran-bit64
r-cran-testthat r-cran-roxygen2 r-cran-lintr r-cran-knitr r-cran-rmarkdown"

if ! command -v apt-get >/dev/null; then
    echo "Without apt-get, install R and the packages listed in $0 yourself to run the R tests."
    exit 0
fi

# shellcheck disable=SC2086
installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package}\n' $packages 2>/dev/null || true)
missing=""
for package in $packages; do
    echo "$installed" | grep -qxF "installed:$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" -ne 0 ]; then
    echo "The R tests need packages that only root can install: run 'sudo $0'."
    exit 0
fi

echo "Installing with apt-get, for the R tests:$missing"
apt-get update -qq
# shellcheck disable=SC2086
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
