#' The lasso, the elastic net and the ridge at every penalty
#'
#' It fits the path and estimates no performance: [vo_study()] and [vo_prognosis()] do that. Genes
#' are standardised for the penalty, as in glmnet, and coefficients are on the scale of `X`.
#'
#' @param X Genes in rows, with no gaps. See [validomics-package] for its forms.
#' @param y Two classes, numbers, several classes or a `Surv` object; or a column's name.
#' @param family `"binomial"`, `"gaussian"`, `"multinomial"` or `"cox"`, to match `y`.
#' @param l1_ratio From 0, the ridge, to 1, the lasso.
#' @param lambdas The penalties. By default 100, from the least that admits no gene.
#' @param weights One for each sample.
#' @param unpenalized Rows that are never shrunk: names, numbers, or `TRUE` or `FALSE` for each.
#' @param ties `"efron"` or `"breslow"`, for tied event times.
#' @param object A path.
#' @param ... Ignored.
#' @inheritParams vo_auc
#' @return A result (see [vo_result]) with `lambdas`, `intercept` and `coef`, which is gene by
#'   penalty, or gene by class by penalty. `as.data.frame()` lists the coefficients that are not 0.
#' @examples
#' X <- matrix(rnorm(50 * 40), 50) + outer(1:50 <= 5, rep(0:1, 20))
#' path <- vo_penalized_path(X, rep(0:1, 20))
#' head(coef(path)[, 20])
#' plot(path)
#' @export
vo_penalized_path <- function(X, y, family = "binomial", l1_ratio = 1, lambdas = NULL,
                              weights = NULL, unpenalized = NULL, positive = NULL, ties = "efron") {
  if (is.numeric(unpenalized)) {
    unpenalized <- replace(logical(nrow(X)), unpenalized, TRUE)
  }
  outcome <- if (inherits(y, "Surv")) surv_argument("y") else list(y = y)
  outcome <- lapply(outcome, per_outcome, X, stated_label(family == "gaussian", positive))
  given <- do.call(cohort, c(list(X = per_sample_matrix(X)), outcome,
                             list(weights = per_sample(weights, X))))
  path <- forward("penalized_path", with_one_outcome(given), lambdas = optional_list(lambdas),
                  unpenalized = optional_list(unpenalized))
  classes <- if (!is.null(path$classes)) list(as.character(path$classes))
  dimnames(path$coef) <- c(list(path$features), classes, list(NULL))
  path
}

#' @rdname vo_penalized_path
#' @export
coef.vo_penalized_path <- function(object, ...) object$coef
