# Formulas. They only make columns: Python codes the factors and fills the gaps.

is_formula <- function(x) inherits(x, "formula")

# The left side, as list(y) or list(time, event), each with the name that it was typed under.
formula_outcome <- function(formula, sheet, stated = NULL) {
  if (length(formula) != 3) fail("the formula needs an outcome on the left of the ~")
  left <- formula[[2]]
  if (length(both <- intersect(all.vars(left), all.vars(formula[[3]]))) > 0 && !is.null(sheet)) {
    if (any(both %in% names(sheet))) fail("'", both[1], "' is on both sides of the formula")
  }
  value <- in_sheet(left, sheet, formula)
  if (!inherits(value, "Surv")) return(list(y = called(value, left)))
  split_surv(value, left, function(typed) in_sheet(typed, sheet, formula), stated)
}

in_sheet <- function(expression, sheet, formula) {
  used <- unclass(sheet)[intersect(all.vars(expression), names(sheet))]
  if (is.call(expression)) used <- lapply(used, plain_values)
  if ("Surv" %in% setdiff(all.names(expression), names(used))) used$Surv <- survival::Surv
  tryCatch(eval(expression, used, environment(formula)), error = function(condition) {
    fail("in ", deparse1(expression), ": ", conditionMessage(condition))
  })
}

# The right side, as a rule that makes the same columns of any table. NULL if it has no term.
# `.` stands for every column but the outcome's and `others`.
formula_design <- function(formula, sheet, others = NULL) {
  if (is.null(sheet)) fail("a formula needs `data`, or a container with sample data")
  free <- sheet_columns(sheet, setdiff(names(sheet), others))
  terms <- stats::terms(formula, data = free, specials = c("strata", "cluster", "tt", "frailty"))
  if (length(c(unlist(attr(terms, "specials")), attr(terms, "offset"))) > 0) {
    fail("a model's formula cannot hold strata(), cluster() or offset(). Give a patient's samples ",
         "as `groups`, and centres as `batches` or `cohorts`")
  }
  if (length(labels <- attr(terms, "term.labels")) == 0) return(NULL)
  right <- stats::reformulate(labels)
  needed <- intersect(all.vars(right), names(sheet))
  environment(right) <- portable_environment(right, needed, environment(formula), nrow(sheet))
  design <- list(terms = stats::terms(right), needed = needed)
  frame <- design_frame(design, sheet)
  design$terms <- attr(frame, "terms")
  if (any(attr(design$terms, "order") > 1)) {
    design$levels <- stats::.getXlevels(design$terms, frame)
    design$contrasts <- attr(stats::model.matrix(design$terms, frame), "contrasts")
  }
  require_own_row(design, sheet, frame)
  design
}

# The functions and constants that the terms use. The formula's own environment may hold whole
# cohorts, which saveRDS() would keep, and is gone in the next session.
portable_environment <- function(right, columns, from, samples) {
  kept <- new.env(parent = baseenv())
  for (name in setdiff(all.vars(right), columns)) {
    value <- get0(name, from)
    if (is.null(value) || samples %in% c(length(value), dim(value))) {
      fail("the formula's variable '", name, "' must be a column of the sample data")
    }
    kept[[name]] <- value
  }
  for (name in setdiff(all.names(right), all.vars(right))) {
    found <- get0(name, from, mode = "function")
    if (!is.null(found) && !identical(found, get0(name, baseenv()))) kept[[name]] <- found
  }
  kept
}

design_frame <- function(design, sheet, rows = TRUE) {
  columns <- lapply(sheet_columns(sheet, design$needed), function(column) {
    column <- plain_values(column)
    if (is.null(dim(column))) column[rows] else column[rows, , drop = FALSE]
  })
  tryCatch(
    stats::model.frame(design$terms, columns, na.action = stats::na.pass, xlev = design$levels),
    error = function(condition) fail("in the formula: ", conditionMessage(condition))
  )
}

# A term such as age > median(age) would mean something else for each new set of patients.
require_own_row <- function(design, sheet, frame) {
  values <- function(x) if (is.numeric(x)) as.vector(x) else as.character(x)
  variables <- as.list(attr(design$terms, "predvars"))[-1]
  for (j in which(vapply(variables, is.call, NA))) {
    column <- as.matrix(frame[[j]])
    for (row in order(column[, 1])[unique(round(seq(1, nrow(column), length.out = 7)))]) {
      own <- lapply(sheet_columns(sheet, design$needed), function(x) plain_values(x)[row])
      alone <- tryCatch(suppressWarnings(eval(variables[[j]], own, environment(design$terms))),
                        error = function(condition) NULL)
      if (is.null(alone) || isTRUE(all.equal(values(alone), values(column[row, ])))) next
      fail("the term ", names(frame)[j], " depends on the other patients, so a new patient would ",
           "get another value. Write its cut points or centre as numbers")
    }
  }
}

design_columns <- function(design, sheet) {
  if (is.null(design)) return(NULL)
  if (is.null(sheet)) fail("the formula needs a table with ", toString(design$needed))
  frame <- design_frame(design, sheet)
  single <- attr(design$terms, "order") == 1
  columns <- list()
  for (j in which(rowSums(attr(design$terms, "factors")[, single, drop = FALSE]) > 0)) {
    columns <- c(columns, by_column(frame[[j]], names(frame)[j]))
  }
  if (!all(single)) {
    products <- stats::model.matrix(design$terms, frame, design$contrasts)
    wanted <- attr(products, "assign") %in% which(!single)
    columns <- c(columns, as.list(as.data.frame(products[, wanted, drop = FALSE])))
  }
  with_columns(sheet, columns)
}

by_column <- function(x, name) {
  if (inherits(x, "AsIs")) oldClass(x) <- setdiff(oldClass(x), "AsIs")
  if (!is.matrix(x)) return(stats::setNames(list(x), name))
  names <- if (ncol(x) == 1) name else paste0(name, names_or_numbers(colnames(x), ncol(x)))
  stats::setNames(lapply(seq_len(ncol(x)), function(j) as.vector(x[, j])), names)
}

# A statistic's variables from `outcome ~ scores`, with any strata() and cluster().
formula_variables <- function(formula, sheet, outcome, scores, optional, stated) {
  found <- formula_outcome(formula, sheet, stated)
  if (!identical(names(found), outcome)) {
    fail("the left side of the formula must ", if (length(outcome) == 1) "not ", "be Surv()")
  }
  found <- lapply(found, named_from_sheet, formula[[2]], sheet)
  terms <- stats::terms(formula, data = sheet, keep.order = TRUE)
  for (term in lapply(attr(terms, "term.labels"), str2lang)) {
    role <- if (is.call(term)) sub("^survival::", "", deparse1(term[[1]])) else ""
    if (role %in% intersect(c("strata", "cluster"), optional)) {
      if (!is.null(found[[role]])) fail("give ", role, " once, as in ", role, "(a, b)")
      term[[1]] <- quote(interaction)
    } else {
      free <- setdiff(scores, names(found))
      role <- if (!role %in% c(":", "strata", "cluster")) free[1] else NA
    }
    if (is.na(role)) fail("the formula cannot take the term ", deparse1(term), " here")
    found[[role]] <- named_from_sheet(in_sheet(term, sheet, formula), term, sheet)
  }
  if (!all(scores %in% names(found)) || !is.null(attr(terms, "offset"))) {
    fail("the right side of the formula must be ", paste(scores, collapse = " + "))
  }
  found
}

# What was made from the sheet's columns has its sample names. Anything else keeps its own.
named_from_sheet <- function(x, typed, sheet) {
  ids <- if (isFALSE(attr(sheet, "numbered"))) attr(sheet, "ids")
  x <- as_variable(x)
  if (!any(all.vars(typed) %in% names(sheet))) {
    if (!is.null(sheet) && is.null(ids) && !is.null(names(x))) x <- in_order_of(sheet, x)
  } else if (length(x) == nrow(sheet)) {
    names(x) <- ids
  }
  x
}

# A named vector beside a sheet whose rows are at most numbered.
in_order_of <- function(sheet, x) {
  numbers <- own_ids(sheet_input(sheet), "data", names(x))
  if (is.null(numbers)) x else x[sample_orders(list(data = numbers, score = names(x)))$score]
}
