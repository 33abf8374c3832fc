#' Estimates and comparisons within a study or a prognosis
#'
#' Each is for the headline's model unless another is named, and has the interval of the answer.
#'
#' @param study,object A result of [vo_study()] or [vo_prognosis()].
#' @param model,a,b One of `study$names`. A model of the grid is `"selector/classifier"` or
#'   `c(selector, classifier)`, `"best"` is the best of the grid, and `"clinical"` is a study's
#'   model without genes. `b` may be `"chance"`.
#' @param parm Several such models, or `TRUE` for all.
#' @param by `"cv"`, which is the default; `"validation"` or a validation cohort's name;
#'   `"cohorts"`; or `"bootstrap"`, MAQC-II's estimate for models trained on 63% of the patients.
#' @param metric By default the AUC, C or R². `vo_metric_table()` lists the others.
#' @param horizon For survival, one of the run's `horizons`; by default the first.
#' @inheritParams vo_result
#' @inheritParams vo_calibration
#' @return
#'   * `vo_estimate()`: one figure (see [vo_result]); `confint()`: a matrix of intervals.
#'   * `vo_compare()`: an `htest` of `a` less `b`, paired on the same splits.
#'   * `vo_metric_table()`, `vo_added_values()`: every metric, and what the genes add to it.
#'   * `vo_calibration_check()`, `vo_decision_curve()`: see [vo_calibration()].
#'   * `vo_held_out()`: each model's score by repeat, fold and sample.
#'   * `vo_model()`: a frozen model. `vo_coefficients()`: its inputs, with the share of the folds
#'     that chose each gene.
#' @examples
#' X <- matrix(rnorm(50 * 40), 50) + outer(1:50 <= 5, rep(0:1, 20))
#' study <- vo_study(X, rep(0:1, 20), models = c("lasso", "ridge"), repeats = 2)
#' vo_estimate(study, metric = "brier")
#' confint(study, c("lasso", "ridge"), level = 0.9)
#' plot(vo_calibration_check(study))
#' vo_coefficients(study)
#' @export
vo_estimate <- function(study, model = NULL, by = NULL, metric = NULL) {
  ask(study, "estimate", model = model_name(model), by = by, metric = metric)
}

ask <- function(.study, .method, ...) {
  require_class(.study, c("vo_study", "vo_prognosis"))
  call_method(.study, .method, ...)
}

model_name <- function(model) if (!is.null(model)) paste(model, collapse = "/")

#' @rdname vo_estimate
#' @export
vo_compare <- function(study, a, b, by = NULL, metric = NULL) {
  test <- ask(study, "compare", a = model_name(a), b = model_name(b), by = by, metric = metric)
  method <- paste(c("Paired test of two models", metric), collapse = ": ")
  describe_test(test, method, model_name(a), model_name(b))
}

#' @rdname vo_estimate
#' @export
confint.vo_study <- function(object, parm = NULL, level = 0.95, by = NULL, metric = NULL, ...) {
  is_prognosis <- inherits(object, "vo_prognosis")
  # A prognosis of version 0.1.0 gave all its models.
  if (is.null(parm) && is_prognosis && is.null(object[["headline"]])) parm <- TRUE
  if (!is.null(parm) && !is.character(parm)) {
    parm <- (if (is_prognosis) rownames(object$table) else object[["names"]])[parm]
  }
  table <- python("estimates", result = object, models = optional_list(parm),
                  by = optional_list(by[1]), metrics = optional_list(metric[1]), level = level)
  interval_matrix(table[c("ci_low", "ci_high")], table$model, level)
}

#' @rdname vo_estimate
#' @export
confint.vo_prognosis <- confint.vo_study

#' @rdname vo_estimate
#' @export
vo_metric_table <- function(study) ask(study, "metric_table")

#' @rdname vo_estimate
#' @export
vo_added_values <- function(study) ask(study, "added_values")

#' @rdname vo_estimate
#' @export
vo_calibration_check <- function(study, model = NULL, by = NULL, horizon = NULL) {
  ask(study, "calibration_check", model = model_name(model), by = by, horizon = horizon)
}

#' @rdname vo_estimate
#' @export
vo_decision_curve <- function(study, model = NULL, by = NULL, horizon = NULL, thresholds = NULL) {
  ask(study, "decision_curve", model = model_name(model), by = by, horizon = horizon,
      thresholds = optional_list(thresholds))
}

#' @rdname vo_estimate
#' @export
vo_held_out <- function(study) {
  require_class(study, c("vo_study", "vo_prognosis"))
  table <- python("attribute", result = study, name = "held_out")
  if (is.null(table)) fail("this result holds no held-out predictions from cross-validation")
  table
}

#' @rdname vo_estimate
#' @export
vo_model <- function(study, model = NULL) {
  require_class(study, c("vo_study", "vo_prognosis", "vo_frozen_model"))
  if (inherits(study, "vo_frozen_model")) {
    if (!is.null(model)) fail("a frozen model is one model; name another in its study")
    return(study)
  }
  if (is.null(model) && !is.null(study[["model"]])) return(study[["model"]])
  found <- python("final_model", result = study, model = model_name(model))
  structure(found, inputs = attr(study, "inputs"))
}

#' @rdname vo_estimate
#' @export
vo_coefficients <- function(study, model = NULL) {
  ask(study, "coefficients", model = model_name(model))
}

name_tests <- function(result) {
  tests <- c(added_value = "Added value under resampling",
             validation_added_value = "Added value in the validation cohort")
  for (name in names(tests)[lengths(result[names(tests)]) > 0]) {
    result[[name]] <- describe_test(result[[name]], tests[[name]], result$compared[1],
                                    result$compared[2])
  }
  result
}
