#' Files that Python and the command line share
#'
#' [saveRDS()] keeps any result for R. These files are for passing a study or a model to and from
#' Python and the `validomics` command. They hold no R code: no [vo_learner()] model, and no
#' formula, so a term such as `log1p(nodes)` must then be a column of that name.
#'
#' @param x A study, a prognosis, or the `model` of one.
#' @param path The file.
#' @param overwrite Replace a file that exists.
#' @return The path, invisibly; a study or a prognosis; or a model.
#' @examples
#' X <- matrix(rnorm(50 * 40), 50)
#' study <- vo_study(X, rep(0:1, 20), classifiers = "dlda", repeats = 1, bootstraps = 0)
#' vo_load_model(vo_save(study$model, tempfile()))
#' @export
vo_save <- function(x, path, overwrite = FALSE) {
  require_class(x, c("vo_study", "vo_prognosis", "vo_frozen_model"))
  call_method(x, "save", path = file_path(path), overwrite = overwrite)
  invisible(path)
}

#' @rdname vo_save
#' @export
vo_load_study <- function(path) name_tests(python("load_study", source = file_path(path)))

#' @rdname vo_save
#' @export
vo_load_model <- function(path) python("load_model", source = file_path(path))
