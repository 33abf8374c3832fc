#' Score, rank and combine risk predictions
#'
#' Every model is scored by its concordance on the same patients, with a paired test against the
#' leader, the stability of its rank, and the score of the models' mean rank.
#'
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
vo_leaderboard.Surv <- function(time, ...) with_surv(vo_leaderboard.default, time, ...)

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
  if (!is.null(id)) {
    if (!id %in% c(names(predictions), names(subgroups))) fail("no table has the column '", id, "'")
    predictions <- rows_named_by(predictions, id)
    subgroups <- rows_named_by(subgroups, id)
  }
  second <- second_endpoint
  if (inherits(second, "Surv")) second <- split_surv(second)
  if (!is.null(second) && (!is.list(second) || length(second) != 2)) {
    fail("second_endpoint must be a Surv object, or a list of its time and its event")
  }
  data <- cohort(
    time = per_sample(time), event = per_sample(event), predictions = per_sample_table(predictions),
    test_sets = per_sample(test_sets), subgroups = per_sample_table(subgroups),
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

rows_named_by <- function(table, id) {
  if (!id %in% names(table)) return(table)
  table <- as.data.frame(table, check.names = FALSE)
  ids <- table[[id]]
  if (anyNA(ids) || anyDuplicated(ids)) fail("the column '", id, "' must name each patient once")
  rownames(table) <- if (is.double(ids)) sprintf("%.15g", ids) else as.character(ids)
  table[names(table) != id]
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

model_intervals <- function(object, parm, level, df) {
  intervals(coef(object), object$table$se, df, c(0, 1), level)[parm, , drop = FALSE]
}

#' What genes add to the clinic in predicting survival
#'
#' Fits prognostic models under repeated cross-validation. Gaps, gene rankings, metagenes and
#' penalties are all learnt within each training set. The added value is the mean difference in C,
#' fold by fold, between two models that are named before any is fitted, with Nadeau and Bengio's
#' standard error.
#'
#' @param time Follow-up times, or a column's name in the sample data of `expression`; or a `Surv`
#'   object, and then `event` is left out.
#' @param event `TRUE` or 1 where the event was seen, or a column's name.
#' @param expression Genes in rows, on a log scale. See [validomics-package] for its forms.
#' @param clinical A data frame of numbers, factors and gaps, with patients in rows; or columns'
#'   names.
#' @param copy_number Genes or regions in rows, as log ratios, for the instability index.
#' @param validation An independent cohort: a list with `time`, `event` and whichever of
#'   `expression`, `clinical` and `copy_number` the training cohort has, in the same forms. Where
#'   those are columns' names, the cohort's `ExpressionSet` or `SummarizedExperiment` is enough.
#' @param models Names such as `"forest:clinical+top_genes"`. The learners are cox, forest, knn and
#'   boosting; the features are clinical, genes, top_genes, metagenes, attractors, signature and
#'   instability. `"signature"`, `"instability"`, `"winner"` and `"mean_rank"` stand alone. Boosting
#'   and `"winner"` need `vo_setup(extras = "boost")`.
#' @param compare The headline's two models; by default `"cox:clinical+genes"` and
#'   `"cox:clinical"`. Choose them before seeing any result.
#' @param folds,repeats Folds of each repeat, stratified by event, and repeats.
#' @param profile The good-prognosis profile of `"signature"`: a vector named by gene, or a file.
#' @param gene_lists A named list of each metagene's genes; by default CIN, MES and LYM.
#' @param top_genes How many genes `"top_genes"` keeps.
#' @param instability_threshold The absolute log ratio that a gain or loss exceeds.
#' @param object A prognosis.
#' @inheritParams vo_leaderboard
#' @inheritParams vo_study
#' @return A result (see [vo_result]) with `table` (by model: `rank`, `concordance`, `se`, `ci_low`,
#'   `ci_high`), `added_value` and `validation_added_value` (each an `htest`), the held-out
#'   `predictions`, their `leaderboard`, `survival_curves` and `gene_ranking`.
#' @seealso [vo_plot], [vo_write_report()]
#' @examples
#' cohort <- vo_load_gse1992()
#' patients <- cohort$samples
#' result <- vo_prognosis(patients$time, patients$event, cohort$expression[1:100, ],
#'                        patients[c("age", "grade", "nodes")], repeats = 1,
#'                        models = c("cox:clinical", "cox:clinical+genes"))
#' result$added_value
#' @export
vo_prognosis <- function(time, ...) UseMethod("vo_prognosis")

#' @export
vo_prognosis.Surv <- function(time, ...) with_surv(vo_prognosis.default, time, ...)

#' @rdname vo_prognosis
#' @export
vo_prognosis.default <- function(time, event, expression = NULL, clinical = NULL,
                                 copy_number = NULL, validation = NULL, models = NULL,
                                 compare = NULL, folds = 5, repeats = 5, profile = NULL,
                                 gene_lists = NULL, top_genes = 50, instability_threshold = 0.2,
                                 log2 = FALSE, method = "harrell", horizon = NULL,
                                 event_value = NULL, seed = NULL, n_jobs = -1,
                                 progress = interactive(), ...) {
  refuse_more(...)
  if (is_container(validation) && is_column_name(time, expression)) {
    validation <- list(time = time, event = event, expression = validation, clinical = clinical)
  }
  if (!is.null(validation)) {
    if (!is_plain_list(validation)) fail("validation must be a list; see ?vo_prognosis")
    validation <- do.call(survival_cohort, without_surv(validation))
  }
  if (is.numeric(profile)) profile <- per_gene(profile)
  result <- python(
    "prognosis", validation = validation,
    models = if (is.null(names(models))) optional_list(models) else models,
    compare = optional_list(compare), folds = folds, repeats = repeats,
    profile = file_path(profile), gene_lists = gene_sets_node(gene_lists), top_genes = top_genes,
    instability_threshold = instability_threshold, log2 = log2, method = as_method(method),
    horizon = horizon, event_value = event_value, seed = draw_seed(seed), n_jobs = n_jobs,
    progress = progress,
    .arguments = survival_cohort(time, event, expression, clinical, copy_number)
  )
  tests <- c(added_value = "Added concordance under cross-validation",
             validation_added_value = "Added concordance in the validation cohort")
  for (name in names(tests)[lengths(result[names(tests)]) > 0]) {
    result[[name]] <- describe_test(result[[name]], tests[[name]], result$compared[1],
                                    result$compared[2])
  }
  result
}

without_surv <- function(parts) {
  outcome <- vapply(parts, inherits, NA, "Surv")
  if (any(outcome)) c(split_surv(parts[outcome][[1]]), parts[!outcome]) else parts
}

survival_cohort <- function(time = NULL, event = NULL, expression = NULL, clinical = NULL,
                            copy_number = NULL, ...) {
  refuse_more(...)
  cohort(time = per_sample(time, expression), event = per_sample(event, expression),
         expression = per_sample_matrix(expression),
         clinical = per_sample_table(clinical, expression),
         copy_number = per_sample_matrix(copy_number))
}

#' @rdname vo_prognosis
#' @export
coef.vo_prognosis <- coef.vo_leaderboard

#' @rdname vo_prognosis
#' @export
confint.vo_prognosis <- function(object, parm = TRUE, level = 0.95, ...) {
  model_intervals(object, parm, level, object$added_value$df)
}
