# The inputs that the single statistics share.

# The calling statistic's variables, from its vectors or from a formula in their place.
variables <- function(outcome, scores, optional = NULL) {
  frame <- parent.frame()
  typed <- function(name) do.call(substitute, list(as.name(name), frame))
  value <- function(name) if (!eval(call("missing", as.name(name)), frame)) frame[[name]]
  first <- frame[[outcome[1]]]
  data <- formula_data(first, frame$data, lapply(c(outcome[-1], scores), value))
  require_id(frame$id, data)
  sheet <- sheet_of(NULL, data, frame$id)
  stated <- c(frame$positive, frame$event_value, frame$cause, frame$censored)
  if (is_formula(first)) {
    given <- formula_variables(first, sheet, outcome, scores, optional, stated)
  } else {
    given <- lapply(stats::setNames(nm = c(outcome, scores)), value)
    if (length(outcome) == 2) given["event"] <- list(called(given$event, typed("event")))
  }
  for (name in optional) {
    own <- column_or_value(typed(name), frame[[name]], data)
    if (is.null(own)) next
    if (!is.null(given[[name]])) fail("give ", name, " in the formula or beside it, not both")
    given[[name]] <- labels_from(own, sheet, frame$id)
  }
  last <- outcome[length(outcome)]
  given[last] <- list(in_words(given[[last]], stated))
  vectors(.given = given, .complete = frame$na.rm)
}

# As in lm(), the table may follow the formula, where the vectors would have been.
formula_data <- function(first, data, vectors) {
  if (!is_formula(first)) return(if (!is.null(data)) fail("`data` goes with a formula"))
  vectors <- Filter(Negate(is.null), vectors)
  if (length(vectors) == 0) return(data)
  if (length(vectors) > 1 || !is.null(data) || !is.data.frame(vectors[[1]])) {
    fail("after a formula, give the other arguments by name")
  }
  vectors[[1]]
}

labels_from <- function(x, sheet, id) {
  if (!is_column_name(x, sheet)) return(x)
  if (identical(x, id)) return(stats::setNames(nm = attr(sheet, "ids")))
  named_from_sheet(sheet_columns(sheet, x)[[1]], as.name(x), sheet)
}

with_influence <- function(result, given) {
  if (!is.null(attr(given, "ids"))) names(result$influence) <- attr(given, "ids")
  result
}

describe_pair <- function(test, method, first, a, b) {
  if (!is_formula(first)) return(describe_test(test, method, a, b))
  labels <- attr(stats::terms(first, keep.order = TRUE, allowDotAsName = TRUE), "term.labels")
  labels <- grep("^(survival::)?(strata|cluster)\\(", labels, value = TRUE, invert = TRUE)
  describe_test(test, method, labels[1], labels[2])
}
