#' The AUC of fixed scores
#'
#' `vo_auc()` is the chance that a positive case scores above a negative one, with DeLong's
#' standard error, or Obuchowski's with `cluster`. A higher score always means the positive class:
#' an AUC below 0.5 is never flipped. The scores are taken as fixed, which suits a model that was
#' not trained on these cases. `vo_compare_auc()` is DeLong's paired test of `a` less `b`.
#'
#' @param y The class of each case: logical, 0 and 1, text or a factor. Or a formula,
#'   `y ~ score` or `y ~ a + b`, and then the scores are left out.
#' @param score,a,b The score of each case.
#' @param positive The label of the positive class, where the labels do not make it certain. The
#'   order of a factor's levels is not taken as a statement of it.
#' @param cluster The patient of each case, where a patient gave several samples. By default, the
#'   one that a TCGA, TARGET or GTEx barcode, or a repeated name, shows.
#' @param data A data frame with the variables of the formula.
#' @param id The column of `data` that holds the sample names, by which other inputs are matched.
#' @param na.rm Leave out the cases that lack any value, which are otherwise an error.
#' @return An estimate (see [vo_result]) with `positives`, `negatives` and each case's `influence`;
#'   an `htest`; or a data frame of `threshold`, `false_positive_rate` and `true_positive_rate`.
#' @examples
#' y <- c(0, 0, 0, 0, 1, 1, 1, 1)
#' old <- c(1, 6, 3, 7, 2, 4, 5, 8)
#' new <- c(1, 2, 3, 5, 4, 6, 7, 8)
#' vo_auc(y, new)
#' vo_compare_auc(y, new, old)
#' vo_auc(er ~ age, data = vo_load_gse1992()$samples, na.rm = TRUE)
#' plot(true_positive_rate ~ false_positive_rate, vo_roc_curve(y, new), type = "l")
#' @export
vo_auc <- function(y, score, positive = NULL, cluster = NULL, data = NULL, id = NULL,
                   na.rm = FALSE) {
  given <- variables("y", "score", "cluster")
  with_influence(forward("auc", given), given)
}

#' @rdname vo_auc
#' @export
vo_compare_auc <- function(y, a, b, positive = NULL, cluster = NULL, data = NULL, id = NULL,
                           na.rm = FALSE) {
  test <- forward("compare_auc", variables("y", c("a", "b"), "cluster"))
  describe_pair(test, "DeLong's paired test of two AUCs", y, substitute(a), substitute(b))
}

#' @rdname vo_auc
#' @export
vo_roc_curve <- function(y, score, positive = NULL, data = NULL, id = NULL, na.rm = FALSE) {
  forward("roc_curve", variables("y", "score"))
}

#' How hard an endpoint is
#'
#' A gene's Fisher score is the squared difference of the class means over the sum of the class
#' variances. The cumulative information sums the j highest scores, for each j up to the number of
#' samples; an easier endpoint has the higher curve.
#'
#' @param X Expression, with genes in rows. See [validomics-package] for its forms.
#' @param y The class of each sample, or the name of a column of `X`'s sample data.
#' @inheritParams vo_auc
#' @return A numeric vector: by gene, or by j.
#' @examples
#' cohort <- vo_load_gse1992()
#' known <- !is.na(cohort$samples$er)
#' scores <- vo_fisher_scores(cohort$expression[, known], cohort$samples$er[known])
#' head(sort(scores, decreasing = TRUE))
#' plot(vo_cumulative_information(cohort$expression[, known], cohort$samples$er[known]))
#' @export
vo_fisher_scores <- function(X, y, positive = NULL) {
  stats::setNames(by_gene("fisher_scores", X, y, positive), rownames(X))
}

#' @rdname vo_fisher_scores
#' @export
vo_cumulative_information <- function(X, y, positive = NULL) {
  unname(by_gene("cumulative_information", X, y, positive))
}

# The genes' names take longer to cross than the scores to compute, and only an error needs them.
by_gene <- function(name, X, y, positive) {
  run <- function(row_names) {
    genes <- per_sample_matrix(X, row_names = row_names, complete = !row_names)
    python(name, positive = positive,
           .arguments = cohort(X = genes, y = per_outcome(y, X, positive)))
  }
  tryCatch(run(FALSE), validomics_error = function(condition) run(TRUE))
}

#' The AUC of a training procedure, from its resamples
#'
#' `vo_lpo_auc()` judges each pair of a positive and a negative case only by the bootstrap
#' replicates that drew neither. Its standard error covers both the training and the test cases.
#' `vo_compare_lpo_auc()` tests `a` less `b` on the same replicates. `vo_variance_components()`
#' splits the variance of a validation AUC into a training and a testing part.
#'
#' @param scores,a,b A row for each replicate's model, and a column for each case. For the
#'   leave-pair-out AUC, the scores of drawn cases are ignored and may be `NA`.
#' @param counts How often each replicate drew each case, in the shape of `scores`. A replicate
#'   draws as many cases from each class as the class has.
#' @param groups The patient of each case, where the bootstrap drew whole patients.
#' @inheritParams vo_auc
#' @return An estimate (see [vo_result]) with `se_uncorrected`, `monte_carlo_se` and `influence`;
#'   an `htest`; or a result with the `mean` AUC and the `training`, `testing` and `total` variance.
#' @examples
#' y <- rep(0:1, each = 10)
#' counts <- t(replicate(200, c(rmultinom(2, 10, rep(1, 10)))))
#' scores <- t(y + rnorm(20) + matrix(rnorm(20 * 200, sd = 0.5), 20))
#' vo_lpo_auc(y, scores, counts)
#' vo_compare_lpo_auc(y, scores, round(scores), counts)
#' vo_variance_components(y, scores)
#' @export
vo_lpo_auc <- function(y, scores, counts, groups = NULL, positive = NULL) {
  python("lpo_auc", positive = positive,
         .arguments = replicates(y, groups, scores = scores, counts = counts))
}

# Replicates are matched by name only if every matrix names them.
replicates <- function(y, groups, ...) {
  named <- all(vapply(list(...), function(x) !is.null(rownames(x)), NA))
  matrices <- lapply(list(...), per_sample_matrix, transpose = FALSE, row_names = named)
  do.call(cohort, c(list(y = per_sample(y)), matrices, list(groups = per_sample(groups))))
}

#' @rdname vo_lpo_auc
#' @export
vo_compare_lpo_auc <- function(y, a, b, counts, groups = NULL, positive = NULL) {
  test <- python("compare_lpo_auc", positive = positive,
                 .arguments = replicates(y, groups, a = a, b = b, counts = counts))
  describe_test(test, "Paired test of two leave-pair-out AUCs", substitute(a), substitute(b))
}

#' @rdname vo_lpo_auc
#' @export
vo_variance_components <- function(y, scores, positive = NULL) {
  python("variance_components", positive = positive,
         .arguments = replicates(y, NULL, scores = scores))
}

#' Cohen's kappa
#'
#' How far two raters agree beyond chance, with the standard error of Fleiss, Cohen and Everitt.
#'
#' @param a,b Each rater's label for each case.
#' @param weights `NULL` counts only exact agreement; `"linear"` and `"quadratic"` give credit to
#'   near misses on an ordered scale.
#' @param labels The whole scale, in order. By default, an ordered factor's levels, or else the
#'   sorted labels in use.
#' @inheritParams vo_auc
#' @return An estimate (see [vo_result]) with the `observed` and `expected` agreement and the
#'   `table` of counts.
#' @examples
#' vo_cohen_kappa(c(1, 2, 3, 3, 2, 1), c(1, 2, 3, 2, 2, 2), weights = "quadratic")
#' @export
vo_cohen_kappa <- function(a, b, weights = NULL, labels = NULL, na.rm = FALSE) {
  result <- python("cohen_kappa", weights = weights, labels = optional_list(labels),
                   .arguments = vectors(a = a, b = b, .complete = na.rm))
  result$counts <- t(result$counts)
  result$table <- as.table(structure(result$counts, dimnames = list(a = result$labels,
                                                                    b = result$labels)))
  result
}
