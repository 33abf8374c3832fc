#' Score, rank and combine risk predictions
#'
#' Every model is scored by its concordance on the same patients, with a paired test against the
#' leader, the stability of its rank, and the score of the models' mean rank.
#'
#' @param time Follow-up times; or a right-censored `Surv` object, and then `event` is left out.
#' @param predictions Patients in rows and a column for each model, or a named list of risks.
#'   Higher means an earlier event.
#' @param test_sets The name of each patient's set. Models are ranked on the last of `phases`.
#' @param phases The sets to score, earliest first. Needless if `test_sets` is an ordered factor, or
#'   if its names are `live`, `hidden` and `new`.
#' @param manifest A data frame with models as row names: each one's `team`, `date`, and whether the
#'   team `selected` it.
#' @param models_per_team How many of a team's models are ranked.
#' @param subgroups A data frame of clinical variables. Each model is scored within each level.
#' @param cut_points For numeric subgroup variables, as in `list(nodes = c(0, 3, 9))`.
#' @param second_endpoint A `Surv` object, or `list(time, event)`.
#' @param subsamples How many subsamples of 80% of the patients show the ranks' stability.
#' @param permutations How many random predictions make the null distribution.
#' @param communities How many random sets of models are scored, of each size.
#' @param wilcoxon Add the rank-sum test of subsample ranks against the leader's. Its p-value
#'   shrinks as `subsamples` grows, so it is no evidence about new patients.
#' @param id The column of `predictions` or `subgroups` that holds the patients' IDs.
#' @param object A leaderboard.
#' @param parm The models; by default all.
#' @param level The confidence level.
#' @inheritParams vo_concordance
#' @inheritParams vo_study
#' @return A result (see [vo_result]) whose `table` has, by model, `rank`, `concordance`, `se`,
#'   `ci_low`, `ci_high`, the `difference` from the leader with `adjusted_pvalue`, which allows for
#'   the choice of the leader, whether the model `may_be_best`, and the ranks' stability.
#'   `crowd` is the C of the mean rank, and `crowd_minus_leader` its `htest`.
#' @seealso [vo_plot], [vo_write_report()]
#' @examples
#' cohort <- vo_load_gse1992()
#' risks <- t(cohort$expression[c("CENPA", "BUB1", "ESR1"), ])
#' board <- vo_leaderboard(cohort$samples$time, cohort$samples$event, risks)
#' board
#' confint(board, level = 0.9)
#' @export
vo_leaderboard <- function(time, ...) UseMethod("vo_leaderboard")

#' @export
vo_leaderboard.Surv <- function(time, ...) with_surv(vo_leaderboard.default, ...)

#' @rdname vo_leaderboard
#' @export
vo_leaderboard.default <- function(time, event, predictions, method = "harrell", horizon = NULL,
                                   event_value = NULL, test_sets = NULL, phases = NULL,
                                   manifest = NULL, models_per_team = 5, subgroups = NULL,
                                   cut_points = NULL, second_endpoint = NULL, subsamples = 100,
                                   permutations = 1000, communities = 100, wilcoxon = FALSE,
                                   seed = NULL, n_jobs = -1, progress = interactive(), id = NULL,
                                   ...) {
  refuse_more(...)
  require_id(id, predictions, subgroups)
  second <- second_endpoint
  if (inherits(second, "Surv")) second <- split_surv(second)
  if (!is.null(second) && (!is.list(second) || length(second) != 2)) {
    fail("second_endpoint must be a Surv object, or a list of its time and its event")
  }
  data <- cohort(
    time = per_sample(time),
    event = per_outcome(called(event, substitute(event)), NULL, event_value),
    predictions = per_sample_table(predictions, id = id),
    test_sets = per_sample(test_sets), subgroups = per_sample_table(subgroups, id = id),
    second_time = per_sample(second[[1]]), second_event = per_sample(second[[2]])
  )
  if (!is.null(second)) second <- node("tuple", node("list", data$second_time, data$second_event))
  data$second_time <- data$second_event <- NULL
  board <- python(
    "leaderboard", method = as_method(method), horizon = horizon, event_value = event_value,
    phases = optional_list(phases), manifest = manifest, models_per_team = models_per_team,
    cut_points = if (!is.null(cut_points)) lapply(cut_points, list_node), second_endpoint = second,
    subsamples = subsamples, permutations = permutations, communities = communities,
    wilcoxon = wilcoxon, seed = draw_seed(seed), n_jobs = n_jobs, progress = progress,
    .arguments = data
  )
  board$crowd_minus_leader <- describe_test(
    board$crowd_minus_leader, "Paired test of two concordance indices", "the mean rank",
    rownames(board$table)[1]
  )
  board
}

#' @rdname vo_leaderboard
#' @export
coef.vo_leaderboard <- function(object, ...) column_by_row(object$table, "concordance")

#' @rdname vo_leaderboard
#' @export
confint.vo_leaderboard <- function(object, parm = TRUE, level = 0.95, ...) {
  edges <- call_method(object, "confidence_intervals", level = level)[c("ci_low", "ci_high")]
  interval_matrix(edges, names(coef(object)), level)[parm, , drop = FALSE]
}
