#' Run a challenge whose entries are code
#'
#' Trains each entry in a sandbox, scores it on patients whose outcomes it never sees, and ranks the
#' entries as [vo_leaderboard()] does. `vo_write_starter_kit()` writes entries to start from.
#'
#' An entry is an R or Python file, or a folder that holds one. It defines
#' `train(expression, clinical, copy_number, time, event)`, which returns a model, and
#' `predict(model, expression, clinical, copy_number)`, which returns a risk for each patient. Both
#' get data frames with patients in rows. The sandbox needs Linux and bubblewrap.
#'
#' @param entries A folder of entries, or one file.
#' @param copy_number Genes or regions in rows, as log ratios.
#' @param split The name of each patient's set, or a column's name.
#' @param training The name of the training set, unless it is `train` or `training`.
#' @param phases The test sets, earliest first. Needless if `split` is an ordered factor, or if its
#'   names are `live`, `hidden` and `new`.
#' @param final The last test set, if entries are to be retrained for it on all earlier patients. A
#'   set called `new` is treated so unasked.
#' @param manifest As in [vo_leaderboard()], or its file. Only the entries that it lists are run.
#' @param models_per_team How many of a team's entries run in the last phase.
#' @param live Run the first phase only.
#' @param watch Run the first phase whenever the entries change, until interrupted.
#' @param cross_validate Run no phase, but 5-fold cross-validation on the training patients.
#' @param timeout,memory The seconds and gigabytes that an entry has in each phase.
#' @param trusted If the sandbox cannot start, run the entries with your own rights.
#' @param private Files to hide that lie among installed software. Nothing elsewhere is visible.
#' @param output A folder for the report, the entrants' site `public`, and finished runs, which are
#'   not repeated.
#' @param folder Made if it is absent.
#' @param overwrite Use the folder though it holds other files.
#' @param seed Of each entry's random generator, the folds and the leaderboard. It is not drawn from
#'   R's generator, since another seed reruns every entry.
#' @param time Follow-up times or a column's name; or a `Surv` object, and then `event` is left out.
#' @inheritParams vo_prognosis
#' @return The [vo_leaderboard()] of the last phase, with `entry_scores` for each test set, the
#'   `predictions`, and the entries that were `rejected`, with their causes.
#' @examples
#' entries <- vo_write_starter_kit(tempfile())
#' cohort <- vo_load_gse1992()
#' patients <- cohort$samples
#' vo_challenge(patients$time, patients$event, file.path(entries, "cox_in_r.R"),
#'              clinical = patients[c("age", "grade", "nodes")],
#'              split = rep(c("train", "test"), 62), trusted = TRUE)
#' @export
vo_challenge <- function(time, ...) UseMethod("vo_challenge")

#' @export
vo_challenge.Surv <- function(time, ...) with_surv(vo_challenge.default, ...)

#' @rdname vo_challenge
#' @export
vo_challenge.default <- function(time, event, entries, expression = NULL, clinical = NULL,
                                 copy_number = NULL, split = NULL, training = NULL, phases = NULL,
                                 final = NULL, manifest = NULL, models_per_team = 5, live = FALSE,
                                 watch = FALSE, cross_validate = FALSE, timeout = 600, memory = 4,
                                 trusted = FALSE, private = NULL, output = NULL, overwrite = FALSE,
                                 method = "harrell", horizon = NULL, event_value = NULL, seed = 0,
                                 n_jobs = -1, progress = interactive(), ...) {
  refuse_more(...)
  # Entries get this session's packages.
  before <- Sys.getenv("R_LIBS")
  on.exit(Sys.setenv(R_LIBS = before))
  Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  result <- python(
    "run_challenge", entries = file_path(entries), training = training,
    phases = optional_list(phases), final = final, manifest = file_path(manifest),
    models_per_team = models_per_team, live = live, watch = watch, cross_validate = cross_validate,
    timeout = timeout, memory = memory, trusted = trusted,
    private = optional_list(file_path(private)), output = file_path(output), overwrite = overwrite,
    method = as_method(method), horizon = horizon, event_value = event_value, seed = seed,
    n_jobs = n_jobs, progress = progress,
    .arguments = cohort(
      time = per_sample(time, expression),
      event = per_outcome(called(event, substitute(event)), expression, event_value),
      expression = per_sample_matrix(expression), clinical = per_sample_table(clinical, expression),
      copy_number = per_sample_matrix(copy_number), split = per_sample(split, expression)
    )
  )
  if (!is.null(result)) class(result) <- append(class(result), "vo_leaderboard", after = 1)
  result
}

#' @rdname vo_challenge
#' @export
vo_write_starter_kit <- function(folder, overwrite = FALSE) {
  python("write_starter_kit", folder = file_path(folder), overwrite = overwrite)
  invisible(folder)
}
