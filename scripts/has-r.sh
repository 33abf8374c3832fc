#!/bin/sh
# Succeed if R has the packages that the tests need; otherwise say, in a line, how to get them.
needed='affy makecdfenv limma org.Hs.eg.db GO.db ALL SummarizedExperiment
survival pROC reticulate testthat rmarkdown'
# shellcheck disable=SC2086
Rscript -e 'for (name in commandArgs(TRUE)) find.package(name)' $needed >/dev/null 2>&1 && exit
echo "The R tests need R and Bioconductor: run 'sudo scripts/install-r.sh'."
exit 1
