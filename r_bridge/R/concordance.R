#' The concordance index
#'
#' C is the share of comparable pairs of patients in which the earlier event has the higher risk.
#' Its standard error is the infinitesimal jackknife's. **A higher risk always means an earlier
#' event**, as with `reverse = TRUE` in [survival::concordance()].
#' `vo_compare_concordance()` tests C of `a` less C of `b` on the same patients.
#' `vo_column_concordance()` gives C, without a standard error, for each column of a matrix.
#'
#' @param time Follow-up times; or a right-censored `Surv` object, and then `event` is left out; or
#'   a formula such as `Surv(time, event) ~ risk + strata(site)`, and then the risks are too.
#'   `vo_concordance()` also takes a `coxph` fit, whose C on its own patients is optimistic.
#' @param newdata Other patients, on whom a `coxph` fit is judged.
#' @param event `TRUE` or 1 where the event was seen.
#' @param risk,a,b Each patient's predicted risk.
#' @param risks Patients in rows, and a column for each model or gene.
#' @param method `"harrell"`; `"uno"`, which weights by the inverse chance of being uncensored; or
#'   `"dream"`, the rule of the DREAM Breast Cancer Prognosis Challenge.
#' @param strata Only patients with the same label are compared.
#' @param weights Case weights. A pair weighs their product.
#' @param cluster Labels of patients who are not independent. They change only the standard error.
#'   By default, the patient that a barcode or a repeated name shows.
#' @param horizon Events after this time start no pair. If the times are a `difftime`, it is too.
#' @param event_value The value of `event` that means an event, where the coding is not plain.
#' @param n_jobs Threads; -1 is every core. They change no result.
#' @param ... The arguments of the default method.
#' @inheritParams vo_auc
#' @return An estimate (see [vo_result]) with the pairs that are `concordant`, `discordant`,
#'   `tied_risk`, `tied_time` and `tied_both`, and each patient's `influence`; an `htest`; or a
#'   vector by column.
#' @examples
#' patients <- vo_load_gse1992()$samples
#' patients <- patients[complete.cases(patients), ]
#' with(patients, vo_concordance(time, event, size))
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   vo_concordance(Surv(time, event) ~ size + strata(er), data = patients)
#' }
#' with(patients, vo_compare_concordance(time, event, size, grade))
#' with(patients, vo_column_concordance(time, event, cbind(size, grade, age)))
#' @export
vo_concordance <- function(time, ...) UseMethod("vo_concordance")

#' @export
vo_concordance.Surv <- function(time, ...) with_surv(vo_concordance.default, ...)

#' @rdname vo_concordance
#' @export
vo_concordance.default <- function(time, event, risk, method = "harrell", strata = NULL,
                                   weights = NULL, cluster = NULL, horizon = NULL,
                                   event_value = NULL, data = NULL, id = NULL, na.rm = FALSE,
                                   ...) {
  refuse_more(...)
  given <- variables(c("time", "event"), "risk", c("strata", "weights", "cluster"))
  with_influence(forward("concordance", given), given)
}

#' @rdname vo_concordance
#' @export
vo_concordance.coxph <- function(time, newdata = NULL, cluster = NULL, ...) {
  fit <- time
  loadNamespace("survival")
  if (!is.null(newdata)) newdata <- as.data.frame(newdata)
  frame <- do.call(stats::model.frame, c(list(fit), if (!is.null(newdata)) list(data = newdata)))
  if (inherits(fit, "coxphms") || !is.null(attr(fit$terms, "specials")$tt)) {
    fail("a multi-state or time-transformed fit has no single risk for each patient")
  }
  risk <- fit$linear.predictors
  if (!is.null(newdata)) {
    known <- newdata[rownames(frame), , drop = FALSE]
    risk <- stats::predict(fit, known, type = "lp")
  }
  strata <- frame[attr(fit$terms, "specials")$strata]
  outcome <- split_surv(stats::model.response(frame))
  vo_concordance.default(
    stats::setNames(outcome$time, rownames(frame)), outcome$event, unname(risk),
    strata = if (length(strata) > 0) interaction(strata),
    weights = unname(stats::model.weights(frame)),
    cluster = if (is.null(cluster)) frame[["(cluster)"]] else cluster, ...
  )
}

as_method <- function(method) {
  if (is.character(method) && length(method) == 1) return(method)
  fail("method must be one name, such as \"harrell\". After a Surv object, leave the event out")
}

# A method must take `...`, which would otherwise swallow a misspelt argument.
refuse_more <- function(...) {
  if (...length() > 0) fail("unused argument ", toString(...names()), call = user_call())
}

#' @rdname vo_concordance
#' @export
vo_compare_concordance <- function(time, ...) UseMethod("vo_compare_concordance")

#' @export
vo_compare_concordance.Surv <- function(time, ...) {
  with_surv(vo_compare_concordance.default, ...)
}

#' @rdname vo_concordance
#' @export
vo_compare_concordance.default <- function(time, event, a, b, method = "harrell", strata = NULL,
                                           weights = NULL, cluster = NULL, horizon = NULL,
                                           event_value = NULL, data = NULL, id = NULL,
                                           na.rm = FALSE, ...) {
  refuse_more(...)
  given <- variables(c("time", "event"), c("a", "b"), c("strata", "weights", "cluster"))
  describe_pair(forward("compare_concordance", given), "Paired test of two concordance indices",
                time, substitute(a), substitute(b))
}

#' @rdname vo_concordance
#' @export
vo_column_concordance <- function(time, ...) UseMethod("vo_column_concordance")

#' @export
vo_column_concordance.Surv <- function(time, ...) {
  with_surv(vo_column_concordance.default, ...)
}

#' @rdname vo_concordance
#' @export
vo_column_concordance.default <- function(time, event, risks, method = "harrell", strata = NULL,
                                          weights = NULL, horizon = NULL, event_value = NULL,
                                          n_jobs = -1, ...) {
  refuse_more(...)
  data <- cohort(time = per_sample(time),
                 event = per_outcome(called(event, substitute(event)), NULL, event_value),
                 risks = per_sample_table(risks), strata = per_sample(strata),
                 weights = per_sample(weights))
  scores <- python("column_concordance", method = as_method(method), horizon = horizon,
                   event_value = event_value, n_jobs = n_jobs, .arguments = data)
  stats::setNames(scores, if (is.list(risks)) names(risks) else colnames(risks))
}
