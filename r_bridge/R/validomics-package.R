#' validomics: build genomic predictors and find out honestly how good they are
#'
#' Run [vo_setup()] once. Then start from [vo_study()] for a yes/no outcome, or [vo_prognosis()]
#' for survival. `vignette("leukaemia", "validomics")` is a worked analysis.
#'
#' @section Inputs:
#' Expression has **genes in rows**: a matrix, a data frame of numbers, an `ExpressionSet` or a
#' `SummarizedExperiment` with one assay. With the last two, an outcome or any other variable may
#' be given as the name of a column of the sample data.
#'
#' Inputs with sample names are matched by name, and those without by position.
#'
#' @section Results:
#' Results are plain R objects, which survive [saveRDS()] and work in [parallel::mclapply()].
#' See [vo_result] for their methods. An undefined figure is `NA`, with a `reason`.
#'
#' Errors have the class `validomics_error`, and warnings `validomics_warning`.
#'
#' @useDynLib validomics, .registration = TRUE, .fixes = "C_"
#' @importFrom methods setOldClass
#' @importFrom stats coef confint predict
#' @importFrom utils globalVariables packageDescription
#' @name validomics-package
#' @aliases validomics
NULL
