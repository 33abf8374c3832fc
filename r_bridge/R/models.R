#' Apply a frozen model to new samples
#'
#' A study's `model` is its best of the grid, trained on the whole training cohort, with nothing
#' left to fit. Genes are matched by name and others are ignored. Gaps take the training cohort's
#' median, and a message says so.
#'
#' @param model,object A study or its `model`. `vo_predict()` also takes a model file's path.
#' @param X,newdata Expression, with genes in rows.
#' @param covariates The clinical variables, if the model has any. By default they are looked for
#'   in the sample data of `X`.
#' @param threshold A probability to use in place of the model's own threshold.
#' @param ... Ignored.
#' @return A data frame of each sample's `score`, calibrated `probability` and `predicted` class.
#'   `coef()` gives the change in log odds for one unit of each input, or `NA` where the classifier
#'   is not linear.
#' @examples
#' X <- matrix(rnorm(50 * 45), 50) + outer(1:50 <= 5, rep_len(0:1, 45))
#' study <- vo_study(X[, 1:40], rep(0:1, 20), classifiers = "dlda", repeats = 1, bootstraps = 0)
#' vo_predict(study$model, X[, 41:45])
#' @export
vo_predict <- function(model, X, covariates = NULL, threshold = NULL) {
  if (is.character(model)) model <- vo_load_model(model)
  if (inherits(model, "vo_study")) model <- model$model
  require_class(model, "vo_frozen_model")
  if (is.null(covariates) && is_container(X) && length(model$covariates) > 0) {
    covariates <- model$covariates
  }
  data <- cohort(X = per_sample_matrix(X), covariates = per_sample_table(covariates, X))
  table <- python("predict", model = model, threshold = threshold, .arguments = data)
  for (note in attr(table, "notes")) message(note)
  with_class_levels(table, model$labels)
}

with_class_levels <- function(table, labels) {
  if (is.character(labels)) table$predicted <- factor(table$predicted, labels)
  table
}

#' @rdname vo_predict
#' @export
predict.vo_frozen_model <- function(object, newdata, covariates = NULL, threshold = NULL, ...) {
  refuse_more(...)
  vo_predict(object, newdata, covariates, threshold)
}

#' @rdname vo_predict
#' @export
predict.vo_study <- predict.vo_frozen_model

#' @rdname vo_predict
#' @export
coef.vo_frozen_model <- function(object, ...) {
  column_by_row(as.data.frame(object), "coefficient")
}

column_by_row <- function(table, column) stats::setNames(table[[column]], rownames(table))

#' @rdname vo_predict
#' @export
coef.vo_study <- function(object, ...) coef(object$model)

#' Files that Python and the command line share
#'
#' [saveRDS()] keeps any result for R. These files are for passing a study or a model to and from
#' Python and the `validomics` command.
#'
#' @param x A study, or its `model`.
#' @param path The file.
#' @param overwrite Replace a file that exists.
#' @return The path, invisibly; a study; or a model.
#' @examples
#' X <- matrix(rnorm(50 * 40), 50)
#' study <- vo_study(X, rep(0:1, 20), classifiers = "dlda", repeats = 1, bootstraps = 0)
#' vo_load_model(vo_save(study$model, tempfile()))
#' @export
vo_save <- function(x, path, overwrite = FALSE) {
  require_class(x, c("vo_study", "vo_frozen_model"))
  call_method(x, "save", path = file_path(path), overwrite = overwrite)
  invisible(path)
}

#' @rdname vo_save
#' @export
vo_load_study <- function(path) name_study_tests(python("load_study", source = file_path(path)))

#' @rdname vo_save
#' @export
vo_load_model <- function(path) python("load_model", source = file_path(path))

#' Fit one signature, for use in your own resampling
#'
#' Selects genes and fits one classifier, choosing the size by inner cross-validation. It estimates
#' no performance: [vo_study()] does that.
#'
#' @param y The class of each sample, or a column's name. A higher score means the second of the
#'   two labels in sorted order, which `classes` shows.
#' @param selector,classifier One of each, as for [vo_study()].
#' @param groups Each sample's patient, or a column's name.
#' @param object A fitted classifier.
#' @param newdata Expression, with genes in rows.
#' @param ... Ignored.
#' @inheritParams vo_study
#' @return A result with `classes`, `size`, the `selected` genes and `inner_auc` by size.
#'   `predict()` gives each sample's `score` and `predicted` class.
#' @examples
#' X <- matrix(rnorm(50 * 45), 50) + outer(1:50 <= 5, rep_len(0:1, 45))
#' fit <- vo_signature_classifier(X[, 1:40], rep(0:1, 20), sizes = 5)
#' predict(fit, X[, 41:45])
#' @export
vo_signature_classifier <- function(X, y, selector = "welch", classifier = "dlda", sizes = NULL,
                                    groups = NULL, seed = NULL) {
  python("signature_classifier", selector = selector, classifier = classifier,
         sizes = unname(sizes), random_state = draw_seed(seed),
         .arguments = labelled_cohort(X, y, groups))
}

#' @rdname vo_signature_classifier
#' @export
predict.vo_fitted_classifier <- function(object, newdata, ...) {
  refuse_more(...)
  table <- call_method(object, "predict", .arguments = cohort(X = per_sample_matrix(newdata)))
  with_class_levels(table, object$classes)
}
