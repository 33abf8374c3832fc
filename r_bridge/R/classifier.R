#' Fit one signature, for use in your own resampling
#'
#' Selects genes and fits one classifier, choosing the size by inner cross-validation. It estimates
#' no performance: [vo_study()] does that.
#'
#' @param y The class of each sample, or a column's name. A higher score means `positive`, or
#'   else the second of the two labels in sorted order; `classes` has it last.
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
                                    groups = NULL, seed = NULL, positive = NULL) {
  python("signature_classifier", selector = as_selector(selector), classifier = classifier,
         sizes = unname(sizes), random_state = draw_seed(seed), positive = positive,
         .arguments = cohort(X = per_sample_matrix(X), y = per_outcome(y, X, positive),
                             groups = per_sample(groups, X)))
}

#' @rdname vo_signature_classifier
#' @export
predict.vo_fitted_classifier <- function(object, newdata, ...) {
  refuse_more(...)
  table <- call_method(object, "predict", .arguments = cohort(X = per_sample_matrix(newdata)))
  with_class_levels(table, object$classes)
}
