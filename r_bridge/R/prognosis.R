#' What genes add to the clinic in predicting survival
#'
#' Fits prognostic models under repeated cross-validation. Normalisation, gaps, gene rankings and
#' penalties are all learnt within each training set. The added value is the mean difference in C,
#' fold by fold, between two models that are named before any is fitted. The first of them is the
#' result's `model`, which gives a new patient's absolute risk.
#'
#' @param time A formula such as `Surv(time, event) ~ age + log1p(nodes)`, whose right side is the
#'   clinical variables (`~ 1` for none). Or follow-up times, a column's name, or a `Surv` object.
#' @param event `TRUE` or 1 where the event was seen, or a column's name. Leave it out after a
#'   formula or a `Surv` object.
#' @param expression Genes in rows. See [validomics-package] for its forms.
#' @param clinical A data frame of numbers, factors and gaps, with patients in rows; or columns'
#'   names.
#' @param data The sample data, as a data frame. By default, that of `expression`.
#' @param copy_number Genes or regions in rows, as log ratios, for the instability index.
#' @param validation An independent cohort: a list with `data`, or with `time`, `event` and
#'   `clinical`, and whichever of `expression`, `copy_number` and `groups` the training cohort has.
#'   After a formula or columns' names, a container or a data frame is enough. Or a named list of
#'   several cohorts.
#' @param models Names such as `"forest:clinical+top_genes"`, or a named list, which may hold a
#'   [vo_learner()]. The learners are cox, blend, lasso, elastic_net, ridge, forest, knn and
#'   boosting; the features are clinical, genes, top_genes, metagenes, attractors, signature and
#'   instability. `"signature"`, `"instability"`, `"winner"` and `"mean_rank"` stand alone.
#' @param compare The headline's two models; by default `"cox:clinical+genes"`, or a learner that
#'   comes first in `models`, and `"cox:clinical"`. Choose them before seeing any result.
#' @param horizons The times by which absolute risks are judged. By default five years, or else a
#'   round time to which a fifth of the patients were followed.
#' @param cause The value of `event` that is predicted, where other events compete with it.
#' @param censored With `cause`, the value that means censored, if not 0 or a word like `"alive"`.
#' @param groups Each sample's patient, or a column's name.
#' @param profile The good-prognosis profile of `"signature"`: a vector named by gene, or a file.
#' @param gene_lists A named list of each metagene's genes; by default CIN, MES and LYM.
#' @param top_genes How many genes `"top_genes"` keeps.
#' @param instability_threshold The absolute log ratio that a gain or loss exceeds.
#' @inheritParams vo_study
#' @inheritParams vo_concordance
#' @return A result (see [vo_result]) with `table` (by model: `rank`, `concordance`, `se`, `ci_low`,
#'   `ci_high`), `added_value` and `validation_added_value` (each an `htest`), `model`, `folds`, the
#'   held-out `predictions`, their `leaderboard`, `survival_curves` and `gene_ranking`.
#' @seealso [vo_estimate()], [vo_predict()], [vo_tidy], [vo_plot], [vo_write_report()]
#' @examples
#' cohort <- vo_load_gse1992()
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   result <- vo_prognosis(Surv(time, event) ~ age + grade + nodes, data = cohort$samples,
#'                          expression = cohort$expression[1:100, ], models = "ridge",
#'                          horizons = 24, repeats = 1)
#'   print(result$added_value)
#'   predict(result, cohort$samples[1:3, ], expression = cohort$expression[, 1:3], type = "risk")
#' }
#' @export
vo_prognosis <- function(time, ...) UseMethod("vo_prognosis")

#' @export
vo_prognosis.Surv <- function(time, ...) with_surv(vo_prognosis.default, ...)

#' @rdname vo_prognosis
#' @export
vo_prognosis.default <- function(time, event = NULL, expression = NULL, clinical = NULL,
                                 copy_number = NULL, validation = NULL, models = NULL,
                                 compare = NULL, folds = 5, repeats = NULL, profile = NULL,
                                 gene_lists = NULL, top_genes = 50, instability_threshold = 0.2,
                                 log2 = FALSE, method = "harrell", horizon = NULL,
                                 event_value = NULL, seed = NULL, n_jobs = -1,
                                 progress = interactive(), data = NULL, id = NULL, horizons = NULL,
                                 cause = NULL, censored = NULL, permutations = 0, groups = NULL,
                                 batches = NULL, cohorts = NULL, assay = NULL, scale = "auto",
                                 harmonize = NULL, annotation = NULL, checkpoint = NULL, ...) {
  refuse_more(...)
  outcome <- list(time = called(time, substitute(time)), event = called(event, substitute(event)))
  if (is_formula(time)) data <- formula_data(time, data, list(event))
  plan <- sample_plan(expression, outcome, clinical, c(event_value, cause, censored), copy_number)
  roles <- c("expression", "time", "clinical")
  others <- each_cohort(validation, is_survival_cohort, function(cohort, name) {
    later_cohort(plan, survival_parts(cohort), roles)
  })
  result <- forward(
    "prognosis", training_cohort(plan, roles), validation = part_of(others, identity),
    profile = if (is.numeric(profile)) per_gene(profile) else file_path(profile),
    gene_lists = gene_sets_node(gene_lists), scale = scale_of(expression, scale)
  )
  remember(name_tests(result), plan)
}

survival_roles <- c("time", "event", "expression", "clinical", "copy_number", "groups", "data")

is_survival_cohort <- function(x) {
  is.null(names(x)) || any(names(x) %in% c("", survival_roles)) ||
    any(vapply(x, inherits, NA, "Surv"))
}

survival_parts <- function(cohort) {
  if (is_container(cohort)) return(list(X = cohort))
  if (is.data.frame(cohort)) return(list(data = cohort))
  if (!is_plain_list(cohort)) fail("validation must be a list; see ?vo_prognosis")
  is_surv <- vapply(cohort, inherits, NA, "Surv")
  if (any(is_surv)) cohort <- c(split_surv(cohort[is_surv][[1]]), cohort[!is_surv])
  # Unnamed items fill the free places in order, as in a call.
  names <- if (is.null(names(cohort))) character(length(cohort)) else names(cohort)
  names[names == ""] <- setdiff(survival_roles, names)[seq_len(sum(names == ""))]
  if (length(unknown <- setdiff(names, survival_roles)) > 0) {
    fail("a validation cohort has no part '", unknown[1], "'; it takes ", toString(survival_roles))
  }
  stats::setNames(cohort, replace(names, names == "expression", "X"))
}
