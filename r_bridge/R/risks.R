#' The accuracy of fixed risks
#'
#' `vo_brier()` is the mean squared error of probabilities, beside that of a model which gives
#' everyone the same. `vo_brier_at()` and `vo_auc_at()` judge survival at a horizon; patients who
#' were censored before it are made up for by weighting the others. The predictions are taken as
#' fixed, which suits a model that was not trained on these patients.
#'
#' @param y The class of each case, or a formula, `y ~ p`.
#' @param time Follow-up times, a `Surv` object, or a formula, `Surv(time, event) ~ risk`.
#' @param p Each case's probability of the positive class.
#' @param probability Each patient's chance of the event (not of survival) by `horizon`.
#' @param risk Each patient's risk, on any scale.
#' @param horizon The time by which the event counts. If the times are a `difftime`, it is too.
#' @inheritParams vo_auc
#' @inheritParams vo_concordance
#' @inheritParams vo_prognosis
#' @return An estimate (see [vo_result]).
#' @examples
#' p <- runif(200)
#' vo_brier(rbinom(200, 1, p), p)
#' patients <- vo_load_gse1992()$samples
#' with(patients, vo_auc_at(time, event, size, horizon = 24, na.rm = TRUE))
#' @export
vo_brier <- function(y, p, positive = NULL, cluster = NULL, data = NULL, id = NULL, na.rm = FALSE) {
  forward("brier", variables("y", "p", "cluster"))
}

#' @rdname vo_brier
#' @export
vo_brier_at <- function(time, ...) UseMethod("vo_brier_at")

#' @export
vo_brier_at.Surv <- function(time, ...) with_surv(vo_brier_at.default, ...)

#' @rdname vo_brier
#' @export
vo_brier_at.default <- function(time, event, probability, horizon, cause = NULL, event_value = NULL,
                                censored = NULL, cluster = NULL, data = NULL, id = NULL,
                                na.rm = FALSE, ...) {
  refuse_more(...)
  forward("brier_at", variables(c("time", "event"), "probability", "cluster"))
}

#' @rdname vo_brier
#' @export
vo_auc_at <- function(time, ...) UseMethod("vo_auc_at")

#' @export
vo_auc_at.Surv <- function(time, ...) with_surv(vo_auc_at.default, ...)

#' @rdname vo_brier
#' @export
vo_auc_at.default <- function(time, event, risk, horizon, cause = NULL, event_value = NULL,
                              censored = NULL, cluster = NULL, data = NULL, id = NULL,
                              na.rm = FALSE, ...) {
  refuse_more(...)
  forward("auc_at", variables(c("time", "event"), "risk", "cluster"))
}

#' Calibration and net benefit of fixed risks
#'
#' Calibration asks whether risks can be taken at their word. Net benefit asks whether treating the
#' patients above a threshold does better than treating all or none.
#'
#' @param thresholds The risks from which treatment is worth its harm; by default 1% to 99%.
#' @inheritParams vo_brier
#' @return A result (see [vo_result]) that can be plotted. Calibration has the estimates
#'   `observed_over_expected`, `intercept` and `slope`, a smooth `curve`, `groups` and `faults`. A
#'   decision curve has a `table` by threshold.
#' @examples
#' p <- runif(300)
#' y <- rbinom(300, 1, p^2)
#' vo_calibration(y, p)
#' plot(vo_net_benefit(y, p), main = "Is the model worth using?")
#' @export
vo_calibration <- function(y, p, positive = NULL, cluster = NULL, data = NULL, id = NULL,
                           na.rm = FALSE) {
  forward("calibration", variables("y", "p", "cluster"))
}

#' @rdname vo_calibration
#' @export
vo_calibration_at <- function(time, ...) UseMethod("vo_calibration_at")

#' @export
vo_calibration_at.Surv <- function(time, ...) with_surv(vo_calibration_at.default, ...)

#' @rdname vo_calibration
#' @export
vo_calibration_at.default <- function(time, event, probability, horizon, cause = NULL,
                                      event_value = NULL, censored = NULL, cluster = NULL,
                                      data = NULL, id = NULL, na.rm = FALSE, ...) {
  refuse_more(...)
  forward("calibration_at", variables(c("time", "event"), "probability", "cluster"))
}

#' @rdname vo_calibration
#' @export
vo_net_benefit <- function(y, p, thresholds = NULL, positive = NULL, cluster = NULL, data = NULL,
                           id = NULL, na.rm = FALSE) {
  forward("net_benefit", variables("y", "p", "cluster"))
}

#' @rdname vo_calibration
#' @export
vo_net_benefit_at <- function(time, ...) UseMethod("vo_net_benefit_at")

#' @export
vo_net_benefit_at.Surv <- function(time, ...) with_surv(vo_net_benefit_at.default, ...)

#' @rdname vo_calibration
#' @export
vo_net_benefit_at.default <- function(time, event, probability, horizon, cause = NULL,
                                      thresholds = NULL, event_value = NULL, censored = NULL,
                                      cluster = NULL, data = NULL, id = NULL, na.rm = FALSE, ...) {
  refuse_more(...)
  forward("net_benefit_at", variables(c("time", "event"), "probability", "cluster"))
}

#' Precision, recall and predictive values
#'
#' Both hold only where the positive class is as common as it is in these cases.
#'
#' @param score The score of each case.
#' @param threshold A case is called positive from this score up.
#' @inheritParams vo_auc
#' @return The average precision, as an estimate (see [vo_result]) with a `curve` that can be
#'   plotted; or a data frame of sensitivity, specificity, PPV and NPV with Wilson's intervals.
#' @examples
#' score <- rnorm(200)
#' y <- rbinom(200, 1, plogis(2 * score - 1))
#' vo_precision_recall(y, score)
#' vo_predictive_values(y, score, threshold = 0.5)
#' @export
vo_precision_recall <- function(y, score, positive = NULL, cluster = NULL, data = NULL, id = NULL,
                                na.rm = FALSE) {
  forward("precision_recall", variables("y", "score", "cluster"))
}

#' @rdname vo_precision_recall
#' @export
vo_predictive_values <- function(y, score, threshold, positive = NULL, cluster = NULL, data = NULL,
                                 id = NULL, na.rm = FALSE) {
  forward("predictive_values", variables("y", "score", "cluster"))
}
