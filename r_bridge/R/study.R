#' How well expression predicts a yes/no outcome
#'
#' Every selector meets every classifier. In each outer resample, genes are chosen afresh and an
#' inner cross-validation picks the signature's size, so no held-out case touches its own model.
#' Quote `best`, the procedure that also picks the selector and classifier in the inner loop, and
#' not the top row of `table`.
#'
#' @param X The training cohort, with genes in rows. See [validomics-package] for its forms.
#' @param y Its outcome, or the name of a column of `X`'s sample data. Samples without one are left
#'   out and counted.
#' @param validation An independent cohort, as `list(X, y)`. Where `y` is a column's name, the
#'   cohort's `ExpressionSet` or `SummarizedExperiment` is enough.
#' @param selectors Any of `"welch"`, `"decorrelated"`, `"metagene"`, `"bss_wss"` and
#'   `"mean_difference"`; by default all.
#' @param classifiers Any of `"lda"`, `"dlda"`, `"qda"`, `"logistic"`, `"knn3"`, `"knn11"`,
#'   `"svm05"` and `"svm2"` (by default all), or others as in `"knn:k=5"`, `"svm:gamma=0.1:C=10"`,
#'   `"logistic:C=0.1"` and `"lda:ridge=1"`. Names on the vector label them.
#' @param sizes The signature sizes to choose from; by default 2, 5, ..., 41.
#' @param repeats Repeats of the outer 5-fold cross-validation.
#' @param bootstraps Replicates of the leave-pair-out bootstrap.
#' @param permutations Shuffles of the outcome, each with the whole outer cross-validation.
#' @param groups,validation_groups Each sample's patient, or a column's name. A patient's samples
#'   stay together in every split.
#' @param covariates,validation_covariates Clinical variables that are in every model: a data frame
#'   with samples in rows, or columns' names. Names given for the training cohort serve for both.
#' @param batches Each sample's batch, or a column's name, for leave-one-batch-out
#'   cross-validation and a check of confounding.
#' @param log2 Take log2 of the expression values first.
#' @param seed By default it is drawn from R's generator, so [set.seed()] governs it. A number
#'   gives the result that Python gives with that seed.
#' @param checkpoint A file that keeps finished work. The same call resumes from it, so it needs
#'   a `seed`.
#' @param progress Show a bar with the time left.
#' @inheritParams vo_auc
#' @inheritParams vo_concordance
#' @return A result (see [vo_result]) with:
#'   * `table`: by selector and classifier, `cv_auc`, `cv_se`, `cv_sem`, `lpo_auc`, `lpo_se`,
#'     `size`, `validation_auc`, `validation_se`, `validation_mean`, `training_sd`, `testing_sd`;
#'   * `best`: the same for the best of the grid, and `model`, that model frozen;
#'   * `added_value`: with covariates, an `htest` of what the genes add;
#'   * `signatures`, `rankings` and `stability`: the genes, by selector;
#'   * `predictions`, `roc`, `performance`, `calibration`, `by_size`, `rmse`, `information`,
#'     `permutation`, `batches`, `notes`, `settings` and `versions`.
#' @seealso [vo_estimate()], [vo_predict()], [vo_plot], [vo_write_report()]
#' @examples
#' cohort <- vo_load_gse1992()
#' set.seed(1)
#' study <- vo_study(cohort$expression, cohort$samples$er, selectors = "welch",
#'                   classifiers = c("dlda", "knn:k=5"), repeats = 2, bootstraps = 50)
#' summary(study)
#' confint(study)
#' vo_compare(study, "welch/dlda", "welch/knn:k=5")
#' head(predict(study, cohort$expression))
#' coef(study)
#' @export
vo_study <- function(X, y, validation = NULL, positive = NULL, selectors = NULL, classifiers = NULL,
                     sizes = NULL, repeats = 40, bootstraps = 1000, permutations = 0, groups = NULL,
                     validation_groups = NULL, covariates = NULL, validation_covariates = NULL,
                     batches = NULL, log2 = FALSE, seed = NULL, n_jobs = -1, checkpoint = NULL,
                     progress = interactive()) {
  if (!is.null(checkpoint) && is.null(seed)) {
    fail("give a seed with a checkpoint: without one, the same call could not resume")
  }
  data <- labelled_cohort(X, y, groups, covariates, batches, name_of(substitute(y)))
  other <- list(groups = validation_groups, covariates = validation_covariates)
  if (!is.null(validation)) {
    validation <- as_pair(validation, if (is_column_name(y, X)) y)
    if (is.null(other$groups) && is_column_name(groups, validation[[1]])) other$groups <- groups
    if (is.null(other$covariates) && is.character(covariates)) other$covariates <- covariates
    other <- labelled_cohort(validation[[1]], validation[[2]], other$groups, other$covariates)
    validation <- node("tuple", node("list", other$X, other$y))
  }
  study <- python(
    "study", validation = validation, positive = positive, selectors = selectors,
    classifiers = classifiers, sizes = unname(sizes), repeats = repeats, bootstraps = bootstraps,
    permutations = permutations, validation_groups = other$groups,
    validation_covariates = other$covariates, log2 = log2, seed = draw_seed(seed), n_jobs = n_jobs,
    checkpoint = file_path(checkpoint), progress = progress, .arguments = data
  )
  name_study_tests(study)
}

as_pair <- function(validation, column) {
  if (is_container(validation) && !is.null(column)) return(list(validation, column))
  if (!is_plain_list(validation) || length(validation) != 2) {
    fail("validation must be a list of two: the cohort's expression, and its outcome")
  }
  validation
}

labelled_cohort <- function(X, y, groups = NULL, covariates = NULL, batches = NULL, name = NULL) {
  cohort(X = per_sample_matrix(X), y = per_sample(y, X, name), groups = per_sample(groups, X),
         covariates = per_sample_table(covariates, X), batches = per_sample(batches, X))
}

name_study_tests <- function(study) {
  if (!is.null(study$added_value)) {
    study$added_value <- describe_test(study$added_value, "What genes add to the covariates' AUC",
                                       "best", "clinical")
  }
  study
}

#' Estimates and comparisons within a study
#'
#' @param study,object A result of [vo_study()].
#' @param model,a,b A model, as `"selector/classifier"` or `c(selector, classifier)`. `"best"` is
#'   the best of the grid, and `"clinical"` the best without genes.
#' @param parm Several such models, as `"selector/classifier"`.
#' @param by `"cv"`, `"bootstrap"` or `"validation"`. By default the bootstrap where it was run,
#'   since the interval from CV is often too narrow when genes are selected.
#' @inheritParams vo_result
#' @return One model's AUC (see [vo_result]); an `htest` of `a` less `b`, paired on the same splits;
#'   or a matrix of intervals.
#' @examples
#' X <- matrix(rnorm(50 * 40), 50)
#' study <- vo_study(X, rep(0:1, 20), selectors = "welch", repeats = 1, bootstraps = 0)
#' vo_estimate(study, "welch/lda")
#' confint(study, c("best", "welch/lda"), level = 0.9)
#' @export
vo_estimate <- function(study, model = "best", by = NULL) {
  require_class(study, "vo_study")
  call_method(study, "estimate", model = paste(model, collapse = "/"), by = by)
}

#' @rdname vo_estimate
#' @export
vo_compare <- function(study, a, b, by = NULL) {
  require_class(study, "vo_study")
  a <- paste(a, collapse = "/")
  b <- paste(b, collapse = "/")
  describe_test(call_method(study, "compare", a = a, b = b, by = by),
                "Paired test of two models' AUCs", a, b)
}

#' @rdname vo_estimate
#' @export
confint.vo_study <- function(object, parm = "best", level = 0.95, by = NULL, ...) {
  estimates <- python("study_estimates", study = object, models = list_node(parm), by = by)
  edges <- do.call(rbind, lapply(estimates, confint, level = level))
  rownames(edges) <- parm
  edges
}

#' How many patients are needed
#'
#' `vo_learning_curve()` cross-validates a study's whole procedure on subsamples of growing size,
#' and fits AUC = a + b / training size. `vo_patients_needed()` is the training size from which that
#' curve stays at or above a target; it is infinite if the curve never gets there.
#'
#' @param sample_sizes The numbers of patients to draw, of whom four fifths train each model. By
#'   default, eight even steps up to the whole cohort.
#' @param subsamples How many subsamples to draw at each size.
#' @param groups Each sample's patient, or a column's name.
#' @param covariates Clinical variables that are in every model, as for [vo_study()].
#' @param curve,object A learning curve.
#' @param target An AUC.
#' @param training_sizes Where to read the fitted curve.
#' @param level The confidence level of its band.
#' @param ... Ignored.
#' @inheritParams vo_study
#' @return A result (see [vo_result]) with `table`, `subsamples`, `a`, `b` and their `covariance`;
#'   one with `patients`, `low`, `high` and `extrapolated`; or a data frame.
#' @examples
#' cohort <- vo_load_gse1992()
#' curve <- vo_learning_curve(cohort$expression, cohort$samples$er, c(40, 60, 90, 120),
#'                            selectors = "welch", classifiers = "dlda", subsamples = 3)
#' coef(curve)
#' predict(curve, c(100, 200))
#' vo_patients_needed(curve, 0.85)
#' @export
vo_learning_curve <- function(X, y, sample_sizes = NULL, positive = NULL, selectors = NULL,
                              classifiers = NULL, sizes = NULL, subsamples = 10, groups = NULL,
                              covariates = NULL, log2 = FALSE, seed = NULL, n_jobs = -1,
                              progress = interactive()) {
  python(
    "learning_curve", sample_sizes = optional_list(sample_sizes), positive = positive,
    selectors = selectors, classifiers = classifiers, sizes = unname(sizes),
    subsamples = subsamples, log2 = log2, seed = draw_seed(seed), n_jobs = n_jobs,
    progress = progress, .arguments = labelled_cohort(X, y, groups, covariates)
  )
}

#' @rdname vo_learning_curve
#' @export
vo_patients_needed <- function(curve, target) {
  require_class(curve, "vo_learning_curve")
  call_method(curve, "patients_needed", target = target)
}

#' @rdname vo_learning_curve
#' @export
predict.vo_learning_curve <- function(object, training_sizes = object$table$training_size,
                                      level = 0.95, ...) {
  refuse_more(...)
  call_method(object, "predict", training_sizes = list_node(training_sizes), level = level)
}

#' @rdname vo_learning_curve
#' @export
coef.vo_learning_curve <- function(object, ...) c(a = object$a, b = object$b)
