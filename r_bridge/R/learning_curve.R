#' How many patients are needed
#'
#' `vo_learning_curve()` cross-validates a study's whole procedure on subsamples of growing size,
#' and fits AUC = a + b / training size. `vo_patients_needed()` is the training size from which that
#' curve stays at or above a target; it is infinite if the curve never gets there.
#'
#' @param sample_sizes The numbers of patients to draw, of whom four fifths train each model. By
#'   default, eight even steps up to the whole cohort.
#' @param subsamples How many subsamples to draw at each size.
#' @param y The outcome, as for [vo_study()]; or a `Surv` object, or a formula with one.
#' @param kind As for [vo_study()]. A `Surv` outcome needs none.
#' @param groups Each sample's patient, or a column's name.
#' @param covariates Clinical variables that are in every model, as for [vo_study()].
#' @param batches,cohorts What `harmonize` adjusts.
#' @param curve,object A learning curve.
#' @param target An AUC.
#' @param training_sizes Where to read the fitted curve.
#' @param level The confidence level of its band.
#' @param ... Ignored.
#' @inheritParams vo_study
#' @inheritParams vo_concordance
#' @return A result (see [vo_result]) with `table`, `subsamples`, `a`, `b` and their `covariance`;
#'   one with `patients`, `low`, `high` and `extrapolated`; or a data frame.
#' @examples
#' cohort <- vo_load_gse1992()
#' curve <- vo_learning_curve(cohort$expression, cohort$samples$er, c(40, 60, 90, 120),
#'                            selectors = "welch", classifiers = "dlda", subsamples = 3)
#' coef(curve)
#' predict(curve, c(100, 200))
#' vo_patients_needed(curve, 0.85)
#' @export
vo_learning_curve <- function(X, y, sample_sizes = NULL, positive = NULL, selectors = NULL,
                              classifiers = NULL, sizes = NULL, subsamples = 10, groups = NULL,
                              covariates = NULL, log2 = FALSE, seed = NULL, n_jobs = -1,
                              progress = interactive(), data = NULL, id = NULL, kind = "binary",
                              models = NULL, event_value = NULL, batches = NULL, cohorts = NULL,
                              assay = NULL, scale = "auto", harmonize = NULL, annotation = NULL,
                              checkpoint = NULL) {
  outcome <- list(y = called(y, substitute(y)))
  if (inherits(y, "Surv")) outcome <- surv_argument("y", event_value)
  stated <- stated_label(kind == "continuous", c(positive, event_value))
  plan <- sample_plan(X, outcome, covariates, stated, find_batch = FALSE)
  given <- training_cohort(plan, c("X", "y", "covariates"))
  if (is.null(given$y)) kind <- "survival"
  forward("learning_curve", with_one_outcome(given, event_value), scale = scale_of(X, scale),
          sample_sizes = optional_list(sample_sizes))
}

#' @rdname vo_learning_curve
#' @export
vo_patients_needed <- function(curve, target) {
  require_class(curve, "vo_learning_curve")
  call_method(curve, "patients_needed", target = target)
}

#' @rdname vo_learning_curve
#' @export
predict.vo_learning_curve <- function(object, training_sizes = object$table$training_size,
                                      level = 0.95, ...) {
  refuse_more(...)
  call_method(object, "predict", training_sizes = list_node(training_sizes), level = level)
}

#' @rdname vo_learning_curve
#' @export
coef.vo_learning_curve <- function(object, ...) c(a = object$a, b = object$b)
