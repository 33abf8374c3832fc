library(testthat)
library(validomics)

test_check("validomics")
