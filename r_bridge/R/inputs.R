# R's own inputs. Each `per_*` function describes one input by its sample names, its number of
# samples, and how to make its node once cohort() has settled the names.

input <- function(ids, count, make, numbered = FALSE) {
  list(ids = ids, count = count, make = make, numbered = numbered)
}

# Python matches named inputs by name. An unnamed one takes the names of the first named one.
cohort <- function(...) {
  inputs <- Filter(Negate(is.null), list(...))
  named <- Filter(function(x) !is.null(x$ids) && !x$numbered, inputs)
  first <- c(named, inputs)[1]
  ids <- if (length(named) > 0) first[[1]]$ids
  Map(function(x, name) {
    # Whole-number row names may be IDs, or only what subsetting left behind.
    if (!is.null(x$ids) && (!x$numbered || any(x$ids %in% ids))) return(x$make(x$ids))
    if (x$count != first[[1]]$count) {
      fail(name, " has ", x$count, " samples, but ", names(first), " has ", first[[1]]$count,
           ". Expression has genes in rows and samples in columns; tables have samples in rows")
    }
    x$make(ids)
  }, inputs, names(inputs))
}

# The same for vectors alone, whose names need not cross unless they differ.
vectors <- function(...) {
  given <- list(...)
  given <- lapply(given[!vapply(given, is.null, NA)], as_variable)
  ids <- lapply(given, names)
  ids <- ids[lengths(ids) > 0]
  same <- length(ids) < 2 || all(vapply(ids, identical, NA, ids[[1]]))
  nodes <- if (same) lapply(given, array_node) else do.call(cohort, lapply(given, per_sample))
  attr(nodes, "ids") <- if (length(ids) > 0) ids[[1]]
  nodes
}

as_variable <- function(x) {
  if (is.language(x)) fail("give a variable's values or its column's name, not a formula")
  if (is.null(dim(x))) return(x)
  if (inherits(x, "Surv")) fail("a Surv object can only stand for both time and event")
  if (NCOL(x) != 1) fail("expected one value for each sample; got ", ncol(x), " columns")
  if (is.data.frame(x)) stats::setNames(x[[1]], row_ids(x)) else stats::setNames(c(x), rownames(x))
}

per_sample <- function(x, data = NULL, name = NULL) {
  if (is.null(x)) return(NULL)
  if (is.character(x) && length(x) == 1 && !is.null(data) && !is_container(data)) {
    fail("'", x, "' can name a column only of an ExpressionSet or a SummarizedExperiment")
  }
  if (is_column_name(x, data)) {
    name <- x
    x <- sample_columns(data, x)
  }
  x <- as_variable(x)
  input(names(x), length(x), function(ids) series_node(x, ids, name))
}

# Samples in rows: clinical variables, or the predictions of models.
per_sample_table <- function(x, data = NULL) {
  if (is.null(x)) return(NULL)
  if (is.character(x) && is.null(dim(x)) && is_container(data)) x <- sample_columns(data, x)
  if (is.matrix(x) && is.numeric(x)) {
    columns <- names_or_numbers(colnames(x), ncol(x))
    return(input(rownames(x), nrow(x), function(ids) {
      node("transpose", matrix_node(as_doubles(x), columns, ids))
    }))
  }
  x <- as_table(x)
  numbered <- is.integer(attr(x, "row.names"))
  input(row_ids(x), nrow(x), function(ids) frame_node(x, ids), numbered)
}

as_table <- function(x) {
  if (is.data.frame(x)) return(x)
  if (is.language(x)) fail("give variables as a data frame or as columns' names, not a formula")
  if (is.atomic(x) && is.null(dim(x))) x <- list(variable = x)
  if (is.list(x) && !isS4(x)) x <- in_one_order(x)
  as.data.frame(x, check.names = FALSE, optional = !is.matrix(x))
}

# data.frame() would bind named vectors by position, and recycle short ones.
in_one_order <- function(columns) {
  if (length(unique(lengths(columns))) > 1) fail("the vectors of a list differ in length")
  if (is.null(names(columns))) names(columns) <- seq_along(columns)
  ids <- Find(Negate(is.null), lapply(columns, names))
  lapply(columns, function(column) {
    if (is.null(names(column)) || identical(names(column), ids)) return(column)
    if (anyDuplicated(ids) || !setequal(names(column), ids)) {
      fail("the vectors of a list do not name the same samples")
    }
    column[ids]
  })
}

# Samples in columns: genes x samples, or with `transpose = FALSE`, replicates x cases.
per_sample_matrix <- function(x, transpose = TRUE, row_names = TRUE, complete = FALSE) {
  if (is.null(x)) return(NULL)
  x <- numeric_matrix(x)
  rows <- if (row_names) names_or_numbers(rownames(x), nrow(x))
  input(colnames(x), ncol(x), function(ids) {
    values <- matrix_node(x, ids, rows, complete)
    if (transpose) values else node("transpose", values)
  })
}

per_gene <- function(x) {
  if (!is.null(names(x))) series_node(x, names(x)) else if (!is.null(x)) array_node(x)
}

names_or_numbers <- function(names, count) {
  if (is.null(names)) as.character(seq_len(count)) else names
}

numeric_matrix <- function(x) {
  if (is_container(x)) x <- container_values(x)
  if (is.data.frame(x) && !all(numbers <- vapply(x, is.numeric, NA))) {
    fail("the column '", names(x)[!numbers][1], "' does not hold numbers. Genes go in rows, ",
         "with their names as row names")
  }
  if (length(dim(x)) == 2 && !is.matrix(x)) x <- as.matrix(x)
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    fail("expected a matrix of numbers with samples in columns; got a ", class(x)[1])
  }
  as_doubles(x)
}

as_doubles <- function(x) {
  if (!is.double(x)) storage.mode(x) <- "double"
  x
}

is_container <- function(x) {
  isS4(x) && (inherits(x, "ExpressionSet") || inherits(x, "SummarizedExperiment"))
}

is_column_name <- function(x, data) {
  is.character(x) && length(x) == 1 && is_container(data)
}

container_values <- function(x) {
  if (inherits(x, "ExpressionSet")) return(Biobase::exprs(x))
  assays <- SummarizedExperiment::assays(x)
  if (length(assays) != 1) {
    fail("the SummarizedExperiment must have one assay, but has ", length(assays),
         ". Choose with assays(x) <- assays(x)[\"name\"]")
  }
  assays[[1]]
}

sample_columns <- function(data, columns) {
  table <- if (inherits(data, "ExpressionSet")) {
    Biobase::pData(data)
  } else {
    SummarizedExperiment::colData(data)
  }
  if (length(absent <- setdiff(columns, names(table))) > 0) {
    fail("the sample data has no column '", absent[1], "'; it has ", toString(names(table), 200))
  }
  found <- structure(
    lapply(stats::setNames(nm = columns), function(name) table[[name]]),
    class = "data.frame", row.names = .set_row_names(nrow(table))
  )
  rownames(found) <- rownames(table)
  found
}

# A Surv object as its time and its event.
split_surv <- function(x) {
  if (!identical(attr(x, "type"), "right")) {
    fail("only right-censored times can be used; this Surv object is of type ", attr(x, "type"))
  }
  x <- unclass(x)
  list(time = x[, 1], event = x[, 2])
}

# Call `default` with a Surv object in place of its first two arguments.
with_surv <- function(.default, .surv, ...) {
  outcome <- split_surv(.surv)
  .default(time = outcome$time, event = outcome$event, ...)
}

# For a report to call the outcome by what the user typed.
name_of <- function(expression) {
  if (is.call(expression) && identical(expression[[1]], quote(`$`))) expression <- expression[[3]]
  if (is.name(expression)) as.character(expression)
}
