# Matrices, tables and special vectors, as the plain values that can cross.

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

numeric_matrix <- function(x) {
  if (is_container(x)) x <- container_values(x)
  if (is.data.frame(x)) x <- table_of_numbers(x)
  if (length(dim(x)) == 2 && !is.matrix(x)) x <- as.matrix(x)
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    fail("expected a matrix of numbers with samples in columns; got a ", class(x)[1])
  }
  as_doubles(x)
}

table_of_numbers <- function(x) {
  if (!all(numbers <- vapply(x, is.numeric, NA))) {
    fail("the column '", names(x)[!numbers][1], "' does not hold numbers. Genes go in rows, ",
         "with their names as row names")
  }
  if (!any(vapply(x, is.object, NA))) return(as.matrix(x))
  array(unlist(lapply(x, plain_numbers), use.names = FALSE), dim(x), list(row_ids(x), names(x)))
}

as_doubles <- function(x) {
  if (inherits(x, "integer64")) x <- array(plain_numbers(x), dim(x), dimnames(x))
  if (!is.double(x)) storage.mode(x) <- "double"
  x
}

plain_numbers <- function(x) as.double(plain_values(x))

# The values that haven's and bit64's vectors stand for.
plain_values <- function(x) {
  if (inherits(x, c("Period", "Duration", "Interval"))) {
    fail("give a lubridate ", class(x)[1], " as a difftime, with lubridate::as.difftime()")
  }
  if (inherits(x, "integer64")) {
    loadNamespace("bit64")
    text <- as.character(x)
    numbers <- as.double(text)
    exact <- all(abs(numbers) < 2^53, na.rm = TRUE)
    return(stats::setNames(if (exact) numbers else text, names(x)))
  }
  if (!inherits(x, "haven_labelled")) return(x)
  values <- stats::setNames(as.vector(unclass(x)), names(x))
  absent <- values %in% attr(x, "na_values")
  if (!is.null(range <- attr(x, "na_range"))) {
    absent <- absent | (values >= range[1] & values <= range[2])
  }
  replace(values, which(absent), NA)
}
