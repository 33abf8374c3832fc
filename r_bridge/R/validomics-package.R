#' validomics: build genomic predictors and find out honestly how good they are
#'
#' Run [vo_setup()] once. Then start from [vo_study()] for classes or a measurement, or
#' [vo_prognosis()] for survival. The vignettes `"leukaemia"` and `"relapse"` are worked analyses.
#'
#' @section Inputs:
#' Expression has **genes in rows**: a matrix, a data frame of numbers, or a container, which is an
#' `ExpressionSet`, a `SummarizedExperiment` or a `DGEList`. With a container or `data`, an outcome
#' or any other variable may be given as the name of a column of the sample data.
#'
#' Inputs with sample names are matched by name; `id` says which column of a table holds them. An
#' input without names goes by position, and is refused if the named ones differ in order.
#'
#' haven's user-defined missing values are missing. A labelled outcome is read by its labels, and
#' any other labelled column as numbers, so make categories with `haven::as_factor()`.
#'
#' @section Formulas:
#' Transformations, factors, splines and interactions work, and `predict()` applies them to new
#' data. A spline's knots come from the whole training cohort, without its outcome. A factor's
#' reference level is its commonest. A gap takes the training median or the commonest level.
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
#' @importFrom utils globalVariables packageDescription packageVersion
#' @name validomics-package
#' @aliases validomics
NULL
