# The cohorts of a study, a prognosis or a learning curve.

sample_labels <- c("groups", "batches", "cohorts")

# What the calling function was given for its training cohort, and how to read a later one alike.
# `outcome` is list(y) or list(time, event), of which the first may be a formula.
sample_plan <- function(X, outcome, clinical, stated, copy_number = NULL, find_batch = TRUE) {
  frame <- parent.frame()
  require_seed(frame$checkpoint, frame$seed)
  require_id(frame$id, frame$data, clinical)
  X <- with_assay(X, frame$assay)
  plan <- list(X = X, outcome = outcome, clinical = clinical, copy_number = copy_number,
               stated = stated, id = frame$id, assay = frame$assay, folds = frame$folds,
               sheet = sheet_of(X, frame$data, frame$id))
  for (name in sample_labels) {
    typed <- do.call(substitute, list(as.name(name), frame))
    plan[[name]] <- column_or_value(typed, frame[[name]], frame$data)
  }
  plan <- with_patients(plan)
  if (is_formula(outcome[[1]])) {
    if (!is.null(clinical)) fail("with a formula, the clinical variables go on its right side")
    plan$formula <- outcome[[1]]
    roles <- Filter(function(x) is_column_name(x, plan$sheet), plan[sample_labels])
    plan$design <- formula_design(plan$formula, plan$sheet, c(unlist(roles), plan$patient_column))
  }
  if (is.null(plan$batches) && find_batch && !is.null(X)) {
    plan$batches <- batch_of(plan$sheet)
    if (is.null(plan$batches) && !is.null(frame$data)) plan$batches <- batch_of(sheet_of(X))
  }
  plan
}

with_patients <- function(plan) {
  if (!is.null(plan$groups) || is.null(name <- patient_column(plan$sheet))) return(plan)
  c(plan, list(patient_column = name, groups = patients_of(plan$sheet, name, plan$X, "training")))
}

require_seed <- function(checkpoint, seed) {
  if (!is.null(checkpoint) && is.null(seed)) {
    fail("give a seed with a checkpoint: without one, the same call could not resume")
  }
}

# `roles` is what Python calls the expression, a one-part outcome and the clinical variables.
cohort_inputs <- function(plan, roles) {
  sheet <- plan[["sheet"]]
  lookup <- if (is.null(sheet)) plan[["X"]] else sheet
  by_formula <- !is.null(plan[["formula"]])
  outcome <- if (by_formula) formula_outcome(plan$formula, sheet, plan$stated) else plan$outcome
  clinical <- if (by_formula) design_columns(plan$design, sheet) else plan$clinical
  if (!all(names(outcome) %in% c(roles, "time", "event"))) {
    fail("a prognosis needs a Surv() outcome")
  }
  outcome <- lapply(outcome, per_outcome, lookup, plan$stated, by_formula)
  refuse_bare_beside_sheet(outcome, sheet, plan[["X"]])
  inputs <- list(per_sample_matrix(plan[["X"]]), per_sample_table(clinical, sheet, plan[["id"]]))
  names(inputs) <- roles[c(1, 3)]
  inputs <- if (roles[1] == "X") append(inputs, outcome, 1) else c(outcome, inputs)
  labels <- lapply(plan[intersect(sample_labels, names(plan))], function(x) {
    if (!is.null(x) && identical(x, plan[["id"]])) x <- stats::setNames(nm = attr(sheet, "ids"))
    per_sample(x, lookup)
  })
  c(inputs, list(copy_number = per_sample_matrix(plan$copy_number)), labels)
}

# A vector without names may have been taken from `data`, or follow the matrix.
refuse_bare_beside_sheet <- function(outcome, sheet, X) {
  ids <- if (isFALSE(attr(sheet, "numbered"))) attr(sheet, "ids")
  bare <- Filter(function(x) !is.null(x) && is.null(x$ids) && x$count == length(ids), outcome)
  if (length(bare) == 0 || is.null(colnames(X)) || identical(colnames(X), ids)) return()
  if (ncol(X) != length(ids)) return()
  sample_orders(c(list(X = colnames(X), data = ids), lapply(bare, `[[`, "ids")), length(ids))
}

training_cohort <- function(plan, roles) {
  inputs <- cohort_inputs(plan, roles)
  if (length(plan$folds) < 2 && is.null(dim(plan$folds))) return(do.call(cohort, inputs))
  folds <- plan$folds
  if (is.null(dim(folds))) folds <- matrix(as_ids(folds), dimnames = list(names(folds), "1"))
  folds <- per_sample_table(folds, id = plan[["id"]])
  # Named folds may cover other samples too, such as those who have no outcome.
  if (is.null(folds$ids) || folds$numbered) return(do.call(cohort, c(inputs, list(folds = folds))))
  c(do.call(cohort, inputs), list(folds = folds$make(folds$ids)))
}

# A validation cohort. What training named as a column is looked up again, unless it is `given`.
later_cohort <- function(plan, given, roles) {
  X <- with_assay(given[["X"]], plan$assay, first = FALSE)
  own <- list(X = X, sheet = sheet_of(X, given[["data"]], plan[["id"]]), id = plan[["id"]],
              stated = plan$stated, copy_number = given[["copy_number"]], design = plan$design,
              formula = plan[["formula"]], outcome = plan$outcome)
  outcome <- given[intersect(c("y", "time", "event"), names(given))]
  if (length(outcome) > 0) {
    if (!is.null(own$formula)) fail("with a formula, a validation cohort needs its `data`")
    own$outcome <- outcome
  } else if (is.null(own$sheet) || !(is_formula(own$formula) || is.character(own$outcome[[1]]))) {
    fail("the validation cohort has no outcome")
  }
  own$clinical <- given[["clinical"]]
  if (is.null(own$clinical) && is.character(plan$clinical)) own$clinical <- plan$clinical
  own$groups <- later_groups(plan, own, given[["groups"]])
  do.call(cohort, cohort_inputs(own, roles))
}

later_groups <- function(plan, own, given) {
  if (!is.null(given)) return(given)
  if (is_column_name(plan$groups, own$sheet)) return(plan$groups)
  if (!is.null(name <- plan$patient_column)) patients_of(own$sheet, name, own$X, "validation")
}

# One cohort gives an unnamed list of one, and several a named list.
each_cohort <- function(validation, is_one, read) {
  if (is.null(validation)) return(NULL)
  if (!is_plain_list(validation) || is_one(validation)) return(list(read(validation, NULL)))
  if (is.null(names(validation))) fail("name each validation cohort, as in list(oslo = ...)")
  Map(read, validation, names(validation))
}

of_cohort <- function(x, name) if (!is.null(name) && is_plain_list(x)) x[[name]] else x

part_of <- function(cohorts, pick) {
  parts <- Filter(Negate(is.null), lapply(cohorts, pick))
  if (length(parts) > 0 && is.null(names(parts))) parts[[1]] else if (length(parts) > 0) parts
}

# Where Python takes a survival outcome as one frame, `y`.
with_one_outcome <- function(given, stated = NULL) {
  if (is.null(given$time)) return(given)
  given$y <- node("survival", given$time, given$event, !is.null(stated))
  given[setdiff(names(given), c("time", "event"))]
}

# What predict() needs in order to read new samples as these were read.
remember <- function(result, plan) {
  known <- list(design = plan$design, id = plan[["id"]], assay = plan$assay)
  if (!is.null(formula <- plan[["formula"]])) {
    known$formula <- formula
    environment(known$formula) <- globalenv()
  }
  if (all(vapply(known, is.null, NA))) return(result)
  attr(result$model, "inputs") <- known
  structure(result, inputs = known)
}
