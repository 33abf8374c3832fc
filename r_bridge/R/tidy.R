#' Results as tidy tables
#'
#' Methods for `tidy()`, `glance()` and `augment()` of broom or generics. Names of models, genes
#' and samples are columns, and figures have broom's names: `estimate`, `std.error`, `conf.low`,
#' `conf.high`, `statistic` and `p.value`.
#'
#' @param x A result.
#' @param table Any of the result's tables by name, such as `"roc"` or `"survival_curves"`. A study
#'   and a prognosis also have `"coefficients"`, `"metric_table"` and `"added_values"`.
#' @param model,by,metric Which rows a study or a prognosis gives: see [vo_estimate()]. By default,
#'   every model by every source, in the headline's metric.
#' @param conf.level The confidence level, for an estimate and for those rows.
#' @param newdata New samples, as for [vo_predict()].
#' @param ... For `augment()`, the arguments of `predict()`.
#' @return A data frame. `tidy()` has a row for each model, coefficient or figure. `glance()` has
#'   one row. `augment()` has a row for each sample: its predictions, with names that start with a
#'   dot. Without `newdata`, a study or a prognosis gives the held-out ones, by model and repeat,
#'   and an estimate gives each sample's influence.
#' @examples
#' X <- matrix(rnorm(50 * 40), 50) + outer(1:50 <= 5, rep(0:1, 20))
#' study <- vo_study(X, rep(0:1, 20), models = c("lasso", "ridge"), repeats = 2)
#' if (requireNamespace("generics", quietly = TRUE)) {
#'   print(generics::tidy(study, metric = c("auc", "brier")))
#'   print(generics::glance(study))
#'   head(generics::augment(study))
#' }
#' @name vo_tidy
NULL

broom_names <- c(se = "std.error", ci_low = "conf.low", ci_high = "conf.high", pvalue = "p.value",
                 feature = "term", coefficient = "estimate", concordance = "estimate")

tidied <- function(table, rows = NULL) {
  ids <- row_ids(table)
  columns <- c(table)
  if (is.character(attr(table, "row.names")) && !is.null(ids)) {
    columns <- c(stats::setNames(list(ids), c(rows, "name")[1]), columns)
  }
  renamed <- unname(broom_names[names(columns)])
  free <- !is.na(renamed) & !renamed %in% names(columns) & !duplicated(renamed)
  names(columns)[free] <- renamed[free]
  list2DF(lapply(columns, unname), nrow(table))
}

#' @rdname vo_tidy
#' @exportS3Method generics::tidy
tidy.vo_result <- function(x, table = NULL, ...) {
  rows <- attr(x, "python")$rows
  if (is.null(table)) return(tidied(as.data.frame(x), rows$.table))
  tables <- names(x)[vapply(x, is.data.frame, NA)]
  if (!isTRUE(table %in% tables)) fail("table must be one of ", toString(tables))
  tidied(x[[table]], rows[[table]])
}

#' @rdname vo_tidy
#' @exportS3Method generics::tidy
tidy.vo_estimate <- function(x, table = NULL, conf.level = 0.95, ...) {
  if (!is.null(table)) return(tidy.vo_result(x, table))
  row <- as.data.frame(x)
  if (conf.level != 0.95) row[c("ci_low", "ci_high")] <- confint(x, level = conf.level)
  tidied(row, "term")
}

#' @rdname vo_tidy
#' @exportS3Method generics::tidy
tidy.vo_study <- function(x, table = NULL, model = NULL, by = NULL, metric = NULL,
                          conf.level = 0.95, ...) {
  if (is.null(table)) {
    return(tidied(python("estimates", result = x, models = optional_list(model),
                         by = optional_list(by), metrics = optional_list(metric),
                         level = conf.level, strict = FALSE)))
  }
  switch(table,
    coefficients = tidied(vo_coefficients(x, model), "feature"),
    metric_table = , added_values = tidied(ask(x, table)),
    tidy.vo_result(x, table)
  )
}

#' @rdname vo_tidy
#' @exportS3Method generics::tidy
tidy.vo_prognosis <- tidy.vo_study

#' @exportS3Method generics::tidy
tidy.vo_enrichment <- function(x, ...) tidied(x, "set")

#' @exportS3Method generics::tidy
tidy.vo_gene_sets <- function(x, ...) as.data.frame(x)

#' @rdname vo_tidy
#' @exportS3Method generics::glance
glance.vo_result <- function(x, ...) {
  if (inherits(x, "vo_estimate")) return(tidy.vo_estimate(x)[-1])
  fields <- lapply(unclass(x), function(field) {
    if (inherits(field, "vo_estimate")) unname(field$estimate) else field
  })
  single <- vapply(fields, function(f) is.atomic(f) && length(f) == 1 && is.null(names(f)), NA)
  sizes <- list(rows = nrow(attr(x, "table")))
  list2DF(c(fields[single & !names(fields) %in% c("answer", "verdict", "notes", "faults")],
            Filter(Negate(is.null), sizes)), 1)
}

#' @exportS3Method generics::glance
glance.vo_study <- function(x, ...) {
  row <- tidied(python("estimates", result = x))
  row$judged_by <- NULL
  row$nobs <- c(x$settings[["training samples"]], x$settings[["patients"]])[1]
  if (!is.null(gain <- x[["added_value"]])) {
    row[c("added_value", "added_value.p.value")] <- list(unname(gain$estimate), gain$pvalue)
  }
  row
}

#' @exportS3Method generics::glance
glance.vo_prognosis <- glance.vo_study

#' @exportS3Method generics::glance
glance.vo_enrichment <- function(x, ...) data.frame(sets = nrow(x))

#' @rdname vo_tidy
#' @exportS3Method generics::augment
augment.vo_result <- function(x, newdata = NULL, ...) {
  if (inherits(x, c("vo_study", "vo_prognosis")) && is.null(newdata) && ...length() == 0) {
    return(held_out_rows(x))
  }
  if (inherits(x, c("vo_study", "vo_prognosis", "vo_frozen_model", "vo_fitted_classifier"))) {
    return(new_rows(predict(x, newdata, ...), newdata))
  }
  for (name in c("influence", "metagene")) {
    if (is.null(values <- x[[name]])) next
    table <- data.frame(sample = names_or_numbers(names(values), length(values)))
    return(`[[<-`(table, paste0(".", name), value = unname(values)))
  }
  fail("this result holds nothing for each sample; tidy() gives its tables")
}

new_rows <- function(predictions, newdata) {
  table <- tidied(predictions, "sample")
  names(table) <- ifelse(names(table) == "sample", "sample", paste0(".", names(table)))
  # A table of patients keeps its columns, if it is certain which row is whose.
  if (!is.data.frame(newdata) || nrow(newdata) != nrow(table)) return(table)
  keys <- c(list(rownames(newdata)), lapply(Filter(is.atomic, as.list(newdata)), as_ids))
  if (is.numeric(table$sample)) keys <- list(table$sample)
  key <- Find(function(ids) !anyDuplicated(ids) && setequal(ids, table$sample), keys)
  if (is.null(key)) return(table)
  newdata[setdiff(names(table), "sample")] <- table[match(key, table$sample), -1]
  newdata
}

held_out_rows <- function(x) {
  wide <- vo_held_out(x)
  outcome <- python("outcomes", result = x)
  scores <- wide[-(1:3)]
  rows <- rep(seq_len(nrow(wide)), length(scores))
  models <- x[["names"]]
  classes <- if (length(scores) > length(models)) {
    list(class = rep(x$model$labels, each = nrow(wide), length.out = length(rows)))
  }
  list2DF(c(
    list(model = rep(models, each = length(rows) / length(models))), lapply(wide[1:3], `[`, rows),
    lapply(outcome, rep_len, length(rows)), classes,
    list(.score = unlist(scores, use.names = FALSE))
  ))
}
