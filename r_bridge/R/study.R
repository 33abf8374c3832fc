#' How well expression predicts an outcome
#'
#' Everything that learns from the data, from normalising to choosing genes, is repeated in each
#' training set, so no held-out case touches its own model. The answer quotes the first model, which
#' is named before any is fitted. Quote that, and not the top row of `table`.
#'
#' @param X The training cohort, with genes in rows. See [validomics-package] for its forms.
#' @param y Its outcome; the name of a column of the sample data; or a formula such as
#'   `response ~ age + log1p(nodes)`, whose right side is the clinical variables (`~ 1` for none).
#'   Samples without an outcome are left out and counted.
#' @param data The sample data, as a data frame. By default, that of `X`.
#' @param id The column that holds the sample names, in any table that has it.
#' @param validation An independent cohort, as `list(X, y)`. Where `y` is a formula or a column's
#'   name, `list(X, data)` or a container. Or a named list of several cohorts.
#' @param kind `"binary"`, `"classes"` or `"continuous"`. It is never guessed.
#' @param models Any of `"blend"`, `"lasso"`, `"elastic_net"`, `"ridge"`, `"centroids"`, `"forest"`
#'   and `"grid"`, which is every selector with every classifier; or a named list, which may hold a
#'   [vo_learner()]. By default the blend, with the grid beside it for a yes/no outcome in up to 500
#'   samples; but the grid alone if its options are given.
#' @param selectors Any of `"welch"`, `"decorrelated"`, `"metagene"`, `"bss_wss"` and
#'   `"mean_difference"`; by default all. A named list may hold functions: see [vo_learner()].
#' @param classifiers Any of `"lda"`, `"dlda"`, `"qda"`, `"logistic"`, `"knn3"`, `"knn11"`,
#'   `"svm05"` and `"svm2"` (by default all), or others as in `"knn:k=5"`, `"svm:gamma=0.1:C=10"`,
#'   `"logistic:C=0.1"` and `"lda:ridge=1"`. Names on the vector label them.
#' @param sizes The signature sizes to choose from; by default 2, 5, ..., 41.
#' @param folds The number of outer folds, or each sample's fold in each repeat, as in a result's
#'   `folds`.
#' @param repeats Repeats of the outer cross-validation; by default 40. With few, the interval is
#'   wider.
#' @param bootstraps Replicates of MAQC-II's leave-pair-out bootstrap; by default 1,000 where the
#'   grid is the first model, and 200 where it runs beside another.
#' @param permutations Shuffles of the outcome, each with the whole outer cross-validation.
#' @param groups,validation_groups Each sample's patient, or a column's name. A patient's samples
#'   stay together in every split.
#' @param covariates,validation_covariates Clinical variables that are in every model: a data frame
#'   with samples in rows, or columns' names. Names given for the training cohort serve for both.
#' @param batches Each sample's batch, or a column's name, for leave-one-batch-out
#'   cross-validation and a check of confounding. By default, any column that is named `batch`.
#' @param cohorts Each sample's cohort, or a column's name. Each is left out in turn: see the
#'   result's `transfer`.
#' @param assay Which assay of a `SummarizedExperiment` to read.
#' @param scale `"log"`, `"counts"`, `"tpm"`, `"fpkm"` or `"intensities"`. By default, values that
#'   cannot be logs are recognised, and the answer says what was done. A `DGEList` holds counts.
#' @param harmonize Makes cohorts and batches comparable, inside the folds: `"standardize"` or
#'   `"combat"`, which need a whole cohort at prediction, or `"ranks"` within each sample.
#' @param annotation Maps probe sets or Ensembl IDs to genes, as for [vo_enrich()].
#' @param log2 Take a plain log2 of the expression values first.
#' @param seed By default it is drawn from R's generator, so [set.seed()] governs it. A number
#'   gives the result that Python gives with that seed.
#' @param checkpoint A file that keeps finished work. The same call resumes from it, so it needs
#'   a `seed`.
#' @param progress Show a bar with the time left.
#' @inheritParams vo_auc
#' @inheritParams vo_concordance
#' @return A result (see [vo_result]) with:
#'   * `answer`, `notes` and `caveats`, in words;
#'   * `comparison`: each model's figure and interval; `table`: the same within the grid;
#'   * `model`: the first model, trained on the whole cohort and frozen;
#'   * `added_value`: with covariates, an `htest` of what the genes add;
#'   * `signatures`, `rankings` and `stability`: the genes;
#'   * `folds`, `predictions`, `roc`, `performance`, `calibration`, `confusion`, `permutation`,
#'     `batches`, `transfer`, `settings` and `versions`, where they apply.
#' @seealso [vo_estimate()], [vo_predict()], [vo_tidy], [vo_plot], [vo_write_report()]
#' @examples
#' cohort <- vo_load_gse1992()
#' set.seed(1)
#' study <- vo_study(cohort$expression, er ~ age + grade, data = cohort$samples,
#'                   models = c("blend", "lasso"), repeats = 2)
#' study
#' confint(study, c("blend", "clinical"))
#' vo_compare(study, "blend", "lasso")
#' head(predict(study, cohort$expression, data = cohort$samples, type = "response"))
#' head(coef(study))
#' @export
vo_study <- function(X, y, validation = NULL, positive = NULL, selectors = NULL, classifiers = NULL,
                     sizes = NULL, repeats = NULL, bootstraps = NULL, permutations = 0,
                     groups = NULL, validation_groups = NULL, covariates = NULL,
                     validation_covariates = NULL, batches = NULL, log2 = FALSE, seed = NULL,
                     n_jobs = -1, checkpoint = NULL, progress = interactive(), data = NULL,
                     id = NULL, kind = "binary", models = NULL, folds = 5, cohorts = NULL,
                     assay = NULL, scale = "auto", harmonize = NULL, annotation = NULL) {
  # As in lm(), the table may follow the formula.
  if (is_formula(y) && is.null(data) && is.data.frame(validation)) {
    data <- validation
    validation <- NULL
  }
  y <- called(y, substitute(y))
  plan <- sample_plan(X, list(y = y), covariates, stated_label(kind == "continuous", positive))
  given <- training_cohort(plan, c("X", "y", "covariates"))
  if (!is.null(given$time)) fail("for survival, use vo_prognosis()")
  others <- each_cohort(validation, is_study_cohort, function(cohort, name) {
    study_validation(cohort, plan, of_cohort(validation_groups, name),
                     of_cohort(validation_covariates, name))
  })
  if (is.null(validation) && length(c(validation_groups, validation_covariates)) > 0) {
    fail("validation_groups and validation_covariates need a validation cohort")
  }
  pairs <- part_of(others, function(own) node("tuple", node("list", own$X, own$y)))
  study <- forward(
    "study", given, validation = pairs,
    validation_groups = part_of(others, function(own) own$groups),
    validation_covariates = part_of(others, function(own) own$covariates),
    scale = scale_of(X, scale)
  )
  remember(name_tests(study), plan)
}

is_study_cohort <- function(x) {
  is_container(x) || (is_plain_list(x) && !any(vapply(x, is_plain_list, NA)) &&
                        !all(vapply(x, is_container, NA)))
}

study_validation <- function(cohort, plan, groups, covariates) {
  if (is_container(cohort)) cohort <- list(cohort, NULL)
  if (setequal(names(cohort), c("expression", "data"))) cohort <- cohort[c("expression", "data")]
  if (!is_plain_list(cohort) || length(cohort) != 2) {
    fail("validation must be a list of two: the cohort's expression, and its outcome or its data")
  }
  given <- list(X = cohort[[1]], groups = groups, clinical = covariates)
  by_name <- is_column_name(plan$outcome$y, plan$sheet) && NCOL(cohort[[2]]) > 1
  is_data <- is.data.frame(cohort[[2]]) && (by_name || !is.null(plan$formula))
  given[[if (is_data) "data" else "y"]] <- cohort[[2]]
  later_cohort(plan, given, c("X", "y", "covariates"))
}
