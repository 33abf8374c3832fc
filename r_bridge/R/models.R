#' Apply a frozen model to new samples
#'
#' A result's `model` is its first model, trained on the whole training cohort, with nothing left to
#' fit. Genes are matched by name and others are ignored. Gaps take the training cohort's median,
#' and a message says so. A sample that is unlike the training samples gets `NA`, and a `reason`.
#'
#' @param model A study, a prognosis or a frozen model; `vo_predict()` also takes a model file's
#'   path. For `predict()` and `coef()`, the name of another of a result's models.
#' @param object A study, a prognosis or a frozen model.
#' @param X,expression Genes in rows; `NULL` for a model without genes.
#' @param newdata Expression, with genes in rows. Or a data frame of patients, with any genes in its
#'   columns or in `expression`.
#' @param covariates,data The clinical variables, to which a formula's terms are applied. By default
#'   they are looked for in the sample data of `X`.
#' @param threshold A probability to use in place of the model's own threshold.
#' @param type `NULL` for the whole table, or one figure for each sample:
#'   * `"response"`: the probability, each class's probability, or the predicted number;
#'   * `"class"`; `"link"`, the calibrated log odds; `"score"` or `"lp"`, the model's own score;
#'   * `"risk"` and `"survival"`: the chance of the event by each horizon, and 1 less that.
#' @param horizons,times The times by which to give risks; by default those that were judged.
#' @param copy_number Log ratios, for a model with the instability index.
#' @param batches The new samples' batches, for a model that harmonises each on its own.
#' @param id,assay,annotation As in [vo_study()]. The first two are remembered from training.
#' @param cause Ignored: the model predicts the cause that it was trained for.
#' @param ... For `predict()` and `predictRisk()`, the arguments of `vo_predict()`.
#' @return A data frame of each sample's `score` and its `probability` and `predicted` class, or its
#'   risks, as in `risk_60`. `coef()` gives the change in log odds, log hazard or outcome for one
#'   unit of each input, or `NA` where the model is not linear. `predictRisk()` is for
#'   `riskRegression::Score()`, whose `data` must then hold the genes as columns.
#' @examples
#' X <- matrix(rnorm(50 * 45), 50) + outer(1:50 <= 5, rep_len(0:1, 45))
#' study <- vo_study(X[, 1:40], rep(0:1, 20), models = "lasso", repeats = 1)
#' vo_predict(study$model, X[, 41:45])
#' predict(study, X[, 41:45], type = "class")
#' @export
vo_predict <- function(model, X = NULL, covariates = NULL, threshold = NULL, type = NULL,
                       horizons = NULL, copy_number = NULL, batches = NULL, id = NULL, assay = NULL,
                       annotation = NULL) {
  model <- vo_model(if (is.character(model)) vo_load_model(model) else model)
  require_id(id, covariates)
  given <- new_samples(model, X, covariates, copy_number, id, assay)
  sheet <- if (is.data.frame(covariates)) as_sheet(covariates, c(id, attr(model, "inputs")$id)[1])
  given$batches <- per_sample(batches, if (is.null(sheet)) X else sheet)
  table <- python("predict", model = model, threshold = threshold, horizons = unname(horizons),
                  annotation = annotation_node(annotation), .arguments = do.call(cohort, given))
  for (note in attr(table, "notes")) message(note)
  table <- with_class_levels(table, model$labels)
  if (is.null(type)) table else prediction_of_type(table, type)
}

# The inputs of a frozen model, read as they were in training.
new_samples <- function(model, X, covariates, copy_number, id = NULL, assay = NULL) {
  known <- attr(model, "inputs")
  X <- with_assay(X, c(assay, known$assay)[1], first = !is.null(assay))
  id <- c(id, known$id)[1]
  if (length(model$covariates) > 0 && !is.null(known$design)) {
    covariates <- design_columns(known$design, sheet_of(X, covariates, id))
  } else if (length(model$covariates) > 0 && is.null(covariates) && is_container(X)) {
    covariates <- model$covariates
  } else if (is.data.frame(covariates)) {
    # Python ignores the other columns, which need not be of a kind that can cross.
    sheet <- as_sheet(covariates, id)
    covariates <- with_columns(sheet, Filter(function(x) is.atomic(x) && NCOL(x) == 1, c(sheet)))
  }
  list(X = per_sample_matrix(X), covariates = per_sample_table(covariates, X),
       copy_number = per_sample_matrix(copy_number))
}

with_class_levels <- function(table, labels) {
  if (is.character(labels) && length(labels) > 0) table$predicted <- factor(table$predicted, labels)
  table
}

prediction_of_type <- function(table, type) {
  columns <- function(prefix) {
    found <- as.matrix(table[startsWith(names(table), prefix)], rownames.force = TRUE)
    if (ncol(found) > 0) `colnames<-`(found, substring(colnames(found), nchar(prefix) + 1))
  }
  probability <- table[["probability"]]
  risks <- columns("risk_")
  number <- if (identical(table[["predicted"]], table[["score"]])) table[["score"]]
  response <- list(probability, columns("probability_"), number)
  types <- Filter(Negate(is.null), list(
    response = Find(Negate(is.null), response), class = if (is.null(number)) table[["predicted"]],
    link = if (!is.null(probability)) stats::qlogis(probability), score = table[["score"]],
    lp = table[["score"]], risk = risks, survival = if (!is.null(risks)) 1 - risks
  ))
  if (identical(type, "prob") && is.null(number)) type <- "response"
  if (!isTRUE(type %in% names(types))) fail("type is here one of ", toString(names(types)))
  # Samples that had no names get none: their numbers could later be matched with row names.
  samples <- if (is.null(table[["sample"]])) rownames(table) else table[["sample"]]
  ids <- if (is.character(samples)) samples
  if (length(withheld <- which(!is.na(table[["reason"]]))) > 0) {
    warning(warningCondition(class = "validomics_warning", paste0(
      "no prediction for ", toString(samples[withheld], 80), ": ", table$reason[withheld[1]]
    )))
  }
  if (is.matrix(found <- types[[type]])) `rownames<-`(found, ids) else stats::setNames(found, ids)
}

#' @rdname vo_predict
#' @export
predict.vo_frozen_model <- function(object, newdata = NULL, covariates = NULL, threshold = NULL,
                                    ..., data = NULL, expression = NULL, model = NULL, id = NULL) {
  object <- vo_model(object, model)
  genes <- as.character(object$features)
  if (!is.null(data)) covariates <- data
  in_columns <- is.data.frame(newdata) && all(genes %in% names(newdata)) &&
    (length(genes) > 0 || is.null(covariates))
  if (!is.null(expression) || in_columns) {
    if (is.null(covariates)) covariates <- newdata
    if (is.null(expression) && length(genes) > 0) {
      sheet <- as_sheet(newdata, c(id, attr(object, "inputs")$id)[1])
      expression <- t(numeric_matrix(list2DF(c(sheet)[genes])))
      colnames(expression) <- attr(sheet, "ids")
    }
    newdata <- expression
  }
  if (length(unknown <- setdiff(...names(), c("", names(formals(vo_predict))))) > 0) {
    fail("unused argument ", toString(unknown))
  }
  vo_predict(object, newdata, covariates, threshold, ..., id = id)
}

#' @rdname vo_predict
#' @export
predict.vo_study <- predict.vo_frozen_model

#' @rdname vo_predict
#' @export
predict.vo_prognosis <- predict.vo_frozen_model

#' @rdname vo_predict
#' @exportS3Method riskRegression::predictRisk
predictRisk.vo_frozen_model <- function(object, newdata, times = NULL, cause = NULL, ...) {
  if (!identical(vo_model(object)$kind, "survival")) {
    return(unname(predict(object, newdata, type = "response", ...)))
  }
  if (is.null(times)) return(unname(predict(object, newdata, type = "risk", ...)))
  later <- sort(unique(times[times > 0]))
  risks <- predict(object, newdata, type = "risk", horizons = later, ...)
  unname(cbind(0, risks)[, match(times, later, 0) + 1, drop = FALSE])
}

#' @rdname vo_predict
#' @exportS3Method riskRegression::predictRisk
predictRisk.vo_study <- predictRisk.vo_frozen_model

#' @rdname vo_predict
#' @exportS3Method riskRegression::predictRisk
predictRisk.vo_prognosis <- predictRisk.vo_frozen_model

#' @rdname vo_predict
#' @export
coef.vo_frozen_model <- function(object, model = NULL, ...) {
  table <- as.data.frame(vo_model(object, model))
  if (!is.null(table[["coefficient"]])) return(column_by_row(table, "coefficient"))
  by_class <- as.matrix(table[startsWith(names(table), "coefficient_")])
  `colnames<-`(by_class, sub("^coefficient_", "", colnames(by_class)))
}

column_by_row <- function(table, column) stats::setNames(table[[column]], rownames(table))

#' @rdname vo_predict
#' @export
coef.vo_study <- coef.vo_frozen_model

#' @rdname vo_predict
#' @export
coef.vo_prognosis <- function(object, model = NULL, ...) {
  # Version 0.1.0 kept no model, and gave each one's C.
  if (is.null(object[["model"]])) return(column_by_row(object$table, "concordance"))
  coef(vo_model(object, model))
}

#' Recalibrate a model for another hospital or platform
#'
#' The signature stays. Its intercept and slope, or its baseline hazard, and what new samples are
#' held against are learnt anew. The cohort is then spent: judge the copy on other patients.
#'
#' @param model A study, a prognosis or a frozen model.
#' @param X Genes in rows; `NULL` for a model without genes.
#' @param y The outcome, coded as in training: a vector, a column's name or a `Surv` object. By
#'   default, the left side of the model's formula.
#' @param covariates The sample data, unless `X` holds it.
#' @inheritParams vo_predict
#' @inheritParams vo_prognosis
#' @return A frozen model.
#' @examples
#' X <- matrix(rnorm(50 * 120), 50) + outer(1:50 <= 5, rep(0:1, 60))
#' study <- vo_study(X[, 1:60], rep(0:1, 30), models = "lasso", repeats = 1)
#' vo_recalibrate(study, X[, 61:120] + 0.3, rep(0:1, 30))
#' @export
vo_recalibrate <- function(model, X = NULL, y = NULL, covariates = NULL, copy_number = NULL,
                           event_value = NULL, cause = NULL, censored = NULL, id = NULL,
                           assay = NULL, batches = NULL, annotation = NULL) {
  model <- vo_model(model)
  known <- attr(model, "inputs")
  require_id(id, covariates)
  sheet <- sheet_of(X, if (is.data.frame(covariates)) covariates, c(id, known$id)[1])
  stated <- c(event_value, cause, censored)
  by_formula <- is.null(y) && !is.null(known$formula)
  outcome <- if (inherits(y, "Surv")) surv_argument("y", stated) else list(y = y)
  if (by_formula) outcome <- formula_outcome(known$formula, sheet, stated)
  given <- c(new_samples(model, X, covariates, copy_number, id, assay),
             lapply(outcome, per_outcome, sheet, stated, by_formula),
             list(batches = per_sample(batches, sheet)))
  copy <- python("recalibrate", model = model, event_value = event_value,
                 cause = cause, censored = censored, annotation = annotation_node(annotation),
                 .arguments = with_one_outcome(do.call(cohort, given), stated))
  structure(copy, inputs = known)
}
